"""Each limit refuses, while other agents are still served."""
import contextlib
import re
import select
import socket
import struct
import subprocess

import pytest

import daemon
from harness import TIMEOUT, wait_until
from peer import (LIST_SERIES, LONG_POLL, RECEIPT, SERIES, Peer, field, frame, large_submission,
                  locked, request, submission, varint)


@pytest.fixture(autouse=True)
def peers():
    """
    Opens connections that outlast the test's servers, as an autouse fixture ends last. A reply that
    meets a closing connection can be lost inside nng, which the sanitizer reports as a leak.
    """
    with contextlib.ExitStack() as stack:
        yield lambda server, count: [stack.enter_context(Peer(server.url)) for _ in range(count)]


def is_served(peer):
    try:
        return peer.ask(LIST_SERIES).startswith(SERIES)
    except ConnectionError:
        return False


def answered(peers):
    """Those that have an answer, as soon as one has."""
    ready = select.select([peer.socket for peer in peers], [], [], TIMEOUT)[0]
    return [peer for peer in peers if peer.socket in ready]


def metric(server, name):
    return int(re.search(rf"^lapwing_{name} (\d+)", server.http("/metrics").text, re.M)[1])


def zstd_header(size):
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", size)


def claiming(size):
    """A submission whose zstd frame has a header that claims this size, and nothing more."""
    return request(10, field(1, b"a") + field(2, b"x") + field(4, zstd_header(size)))


def padded(name, size):
    """A small submission of a good run, which an unknown field of zeros fills up when unpacked."""
    def block(kind, length, last=False):
        return struct.pack("<I", length << 3 | kind << 1 | last)[:3]

    start = field(1, b"csv") + varint(999 << 3 | 2) + varint(size)
    zeros = (block(1, 1 << 17) + b"\0") * (size >> 17) + block(0, 0, last=True)
    body = zstd_header(len(start) + size) + block(0, len(start)) + start + zeros
    return request(10, field(1, b"a") + field(2, name.encode()) + field(4, body))


def test_connections_past_the_limit_are_closed(make_server, peers):
    server = make_server("--max-connections", "3").start()
    held = peers(server, 3)
    assert all(map(is_served, held)) and not is_served(*peers(server, 1))
    assert metric(server, "agent_connections") == 3
    assert metric(server, "refused_connections_total") == 1
    assert "out of connections" in server.lapwing("series", status=2).stderr
    wait_until(lambda: "refused so far" in server.log.read_text(), "a warning")
    held.pop().socket.close()
    wait_until(lambda: is_served(*peers(server, 1)), "a free place")
    assert all(map(is_served, held))


def test_the_limit_on_open_files_lowers_that_on_connections(make_server, peers, monkeypatch):
    server, popen = make_server(), subprocess.Popen
    with monkeypatch.context() as patch:
        patch.setattr(daemon.subprocess, "Popen", lambda command, **options: popen(
            ["prlimit", "--nofile=64:128", *command], **options))
        server.start()
    assert "taking 64 connections" in server.log.read_text()
    assert [is_served(*peers(server, 1)) for _ in range(66)] == [True] * 64 + [False] * 2


def test_idle_and_half_sent_connections_expire_but_not_a_waiting_one(make_server, peers, tmp_path):
    (tmp_path / "server.yaml").write_text("idle_timeout: 1s\nmax_connections: 10\n")
    server = make_server("--config", tmp_path / "server.yaml").start()
    follower, idle, half_sent, served = peers(server, 4)
    follower.send(LONG_POLL)
    half_sent.send_half()
    assert is_served(served)
    for peer in idle, half_sent, served:
        peer.wait_for_close()
    assert is_served(follower) and metric(server, "expired_connections_total") == 3


@pytest.mark.parametrize("flag, value", [("--idle-timeout", "0s"), ("--idle-timeout", "soon"),
                                         ("--max-connections", "0")])
def test_a_senseless_limit_is_refused(flag, value):
    assert flag in daemon.lapwingd("--check-config", flag, value, status=2).stderr


def test_followers_past_the_limit_are_refused_until_others_leave(server, peers):
    followers = [peer.send(LONG_POLL) for peer in peers(server, 257)]
    [refused] = answered(followers)
    assert b"256 followers are waiting" in refused.receive() and is_served(refused)
    assert (metric(server, "parked_polls"), metric(server, "refused_polls_total")) == (256, 1)
    for follower in followers:
        follower.socket.close()
    wait_until(lambda: metric(server, "parked_polls") == 0, "the places to be freed")


def test_a_follower_hears_of_an_alert_from_another_server(server, make_server, peers, logs):
    other = make_server()
    other.database = server.database
    other.start().submit("a", *logs.healthy(8))
    [follower] = peers(server, 1)
    follower.send(LONG_POLL)
    wait_until(lambda: metric(server, "parked_polls") == 1, "the poll to wait")
    other.submit("a", *logs.slow(4))
    assert b"aws_db_instance.main" in follower.receive()


def test_one_connection_cannot_take_every_slot(server, peers):
    flooder, other = peers(server, 2)
    flooder.socket.sendall(frame(LONG_POLL) * 600)
    wait_until(lambda: metric(server, "refused_requests_total") == 600 - 16, "the surplus to go")
    assert is_served(other)


def test_a_message_may_have_16_mib_and_no_more(server, peers):
    fits, too_large = peers(server, 2)
    too_large.socket.sendall(struct.pack(">Q", (16 << 20) + 1))
    too_large.wait_for_close()
    assert fits.ask(LIST_SERIES + field(999, bytes((16 << 20) - 100))).startswith(SERIES)


def test_a_run_that_would_unpack_too_large_is_refused(server, peers):
    [peer] = peers(server, 1)
    assert b"larger than 64 MiB" in peer.ask(claiming((64 << 20) + 1))
    empty_steps = request(10, field(3, field(8, b"") * 1000000))
    assert b"too much memory" in peer.ask(empty_steps) and is_served(peer)


def test_large_requests_share_a_budget_which_small_ones_pass(server, peers):
    large = peers(server, 3)
    with locked(server.database):
        refused = answered([peer.send(padded(name, 60 << 20)) for name, peer in zip("xyz", large)])
        assert len(refused) == 1 and b"busy with large requests" in refused[0].receive()
        assert is_served(*peers(server, 1))
    assert all(peer.receive().startswith(RECEIPT) for peer in large if peer not in refused)
    assert metric(server, "large_request_bytes") == 0
    assert metric(server, "refused_requests_total") == 1
    assert b"damaged" in refused[0].ask(claiming(60 << 20))


def test_a_small_run_passes_the_large_ones_of_another_series(server):
    large = [large_submission("large", number, 30000) for number in range(10)]
    with contextlib.ExitStack() as stack:
        peers = [stack.enter_context(Peer(server.url)) for _ in large]
        small = stack.enter_context(Peer(server.url))
        for peer, run in zip(peers, large):
            peer.send(run)
        select.select([peer.socket for peer in peers], [], [], TIMEOUT)
        assert small.ask(submission("small", 1)).startswith(RECEIPT)
        assert all(peer.receive().startswith(RECEIPT) for peer in peers)
    stored = re.findall(r"stored (\S+):", server.log.read_text())
    assert stored.index("small@1") < stored.index("large@7")


@pytest.mark.parametrize("other", ["/healthz", "/metrics", "/api/v1/alerts", "/series/small"])
def test_other_requests_pass_the_heavy_pages_of_one_series(server, other):
    with Peer(server.url) as peer:
        for run in large_submission("large", 1, 30000), submission("small", 1):
            assert peer.ask(run).startswith(RECEIPT)
    with contextlib.ExitStack() as stack:
        pages = [stack.enter_context(socket.create_connection(("127.0.0.1", server.http_port)))
                 for _ in range(12)]
        for page in pages:
            page.sendall(b"GET /runs/large@1 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        select.select(pages, [], [], TIMEOUT)
        assert server.http(other).status == 200
        assert len(select.select(pages, [], [], 0)[0]) < len(pages) - 2
