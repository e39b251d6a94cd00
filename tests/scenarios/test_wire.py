"""The server as other programs see it: protoc and nngcat, and broken messages."""
import socket
import sqlite3
import struct

import pytest

from daemon import lapwingd
from harness import TIMEOUT


def submit(run, series="a", run_id="x"):
    return f'version: 1 submit {{ series: "{series}" id: "{run_id}" run {{ {run} }} }}'


def one_step(milliseconds):
    return (f'format: "mine" duration_ms: {milliseconds} resolution_ms: 1 '
            f'steps {{ key: "build" start_ms: 0 duration_ms: {milliseconds} }}')


def test_an_uncompressed_request_from_protoc_is_stored_and_judged(server):
    assert "VERDICT_UNKNOWN" in server.send_text(submit(one_step(60000)))
    answer = server.send_text(submit(one_step(90000), run_id="y"))
    assert "VERDICT_SLOWER" in answer and 'key: "build"' in answer and "delta_ms: 30000" in answer
    assert server.json("show", "a@2")["steps"][0]["duration_s"] == 90


@pytest.mark.parametrize("request_text, complaint", [
    ("list_series {}", "no version"),
    ("version: 2 list_series {}", "version 2"),
    ("version: 1", "no call"),
    ('version: 1 submit { series: "a" id: "x" }', "holds no run"),
    ('version: 1 submit { series: "a" id: "x" run_zstd: "junk" }', "not a zstd frame"),
    ("version: 1 list_runs {}", "cannot name a series"),
    ("version: 1 list_series { page { limit: 1001 } }", "1 to 1000"),
    (submit(one_step(1), series="a b"), "cannot name a series"),
    (submit(one_step(1), run_id=""), "id must be"),
    (submit(one_step(-1)), "out of range"),
    (submit('format: "f" steps { key: "a" parent: 1 }'), "parent"),
    (submit('format: "f" steps { key: "a" } steps { key: "a" }'), "same key"),
    (submit(r'format: "f" steps { key: "\033[2J" }'), "not plain text"),
    (submit('format: "f" steps { key: "a" } edges: [1, 2]'), "edge"),
])
def test_a_bad_request_is_refused_with_its_cause(server, request_text, complaint):
    assert complaint in server.send_text(request_text)
    assert server.json("series")["series"] == []


def test_bytes_that_are_no_message_are_refused(server):
    assert "not a Request" in server.send_bytes(b"\xff" * 100)


def test_an_oversize_message_drops_only_its_connection(server):
    with socket.create_connection(("127.0.0.1", int(server.url.rsplit(":")[-1])), TIMEOUT) as peer:
        peer.sendall(b"\0SP\0\0\x30\0\0")  # nng's greeting of a REQ socket
        assert peer.recv(8, socket.MSG_WAITALL) == b"\0SP\0\0\x31\0\0"
        peer.sendall(struct.pack(">Q", 1 << 30))
        assert peer.recv(1) == b""
    assert server.json("series")["series"] == []


def refusal_to_start(*flags):
    return lapwingd(*flags, status=2).stderr


def test_a_port_in_use_is_named(server, tmp_path):
    message = refusal_to_start("--db", tmp_path / "db", "--listen", server.url)
    assert server.url in message and "--listen" in message


@pytest.mark.parametrize("sql, complaint", [
    ("CREATE TABLE lapwing_schema (version); INSERT INTO lapwing_schema VALUES (99)", "newer"),
    ("CREATE TABLE recipes (name)", "another program"),
])
def test_a_database_that_is_not_ours_is_left_untouched(tmp_path, sql, complaint):
    path = tmp_path / "db"
    sqlite3.connect(path).executescript(sql)
    before = path.read_bytes()
    assert complaint in refusal_to_start("--db", path, "--listen", "tcp://127.0.0.1:0")
    assert path.read_bytes() == before
