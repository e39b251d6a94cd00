"""The server under kills, crowds and a long run. `pytest -s` shows the figures."""
import contextlib
import itertools
import os
import random
import re
import signal
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import TIMEOUT
from peer import ERROR, RECEIPT, Peer, connect, stored_numbers, submission

KILL_ROUNDS = int(os.environ.get("LAPWING_KILL_ROUNDS", 100))
# Several, so that runs of one series wait for their turn while those of others share a commit.
KILL_SERIES = ["kills-0", "kills-1", "kills-2"]


def survive_kills(servers, rounds=KILL_ROUNDS, agents=8):
    """
    Kills each of `servers`, which are running and share a database, in turn while agents submit.
    Like a spool, an agent resends a run until it is acknowledged, and never afterwards.
    """
    numbers, chance = itertools.count(), random.Random(9)
    progress, acknowledged, unanswered = threading.Semaphore(0), [], {}

    def submit_until_cut_off(agent, server, limit):
        with contextlib.suppress(ConnectionError), Peer(server.url) as peer:
            for _ in range(limit):
                if agent not in unanswered:
                    unanswered[agent] = next(numbers)
                series = KILL_SERIES[unanswered[agent] % len(KILL_SERIES)]
                if peer.ask(submission(series, unanswered[agent])).startswith(RECEIPT):
                    acknowledged.append(unanswered.pop(agent))
                    progress.release()

    resent = 0
    with ThreadPoolExecutor(agents) as pool:
        for turn in range(rounds):
            progress = threading.Semaphore(0)
            work = [pool.submit(submit_until_cut_off, agent,
                                servers[(agent + turn) % len(servers)], 10)
                    for agent in range(agents)]
            for _ in range(chance.randint(1, 3 * agents)):
                assert progress.acquire(timeout=TIMEOUT)
            victim = servers[turn // 2 % len(servers)]
            victim.stop(signal.SIGKILL)
            for each in work:
                each.result()
            resent += len(unanswered)
            # On new ports: while it was down, another program may have been given its own.
            victim.url, victim.http_port = "tcp://127.0.0.1:0", 0
            victim.start()
    for agent in list(unanswered):
        submit_until_cut_off(agent, servers[0], 1)
    assert resent > 0 and not unanswered
    for server in servers:
        stored = [number for series in KILL_SERIES for number in stored_numbers(server, series)]
        assert sorted(stored) == sorted(acknowledged)
    assert "no damage" in servers[0].admin("check").stdout
    print(f"{rounds} kills: {len(acknowledged)} runs stored once each, after {resent} resends")


def test_kills_lose_and_duplicate_nothing(server):
    survive_kills([server])


def misbehave(url, seed, stack):
    chance = random.Random(seed)
    stack.enter_context(connect(url))
    stack.enter_context(connect(url)).sendall(chance.randbytes(64))
    stack.enter_context(Peer(url)).send_half()
    with Peer(url) as peer:
        peer.send_half()
    with Peer(url) as peer:
        assert peer.ask(b"\xff" * 11 + chance.randbytes(500)).startswith(ERROR)
        peer.socket.sendall(struct.pack(">Q", 1 << 40))
        peer.wait_for_close()


def test_200_agents_are_served_among_broken_peers(server):
    agents, runs_each, broken = 200, 10, 20
    together = threading.Barrier(agents + broken, timeout=TIMEOUT)

    def agent(index):
        with Peer(server.url) as peer:
            together.wait()
            for number in range(index * runs_each, (index + 1) * runs_each):
                assert peer.ask(submission("crowd", number)).startswith(RECEIPT)

    def broken_peer(seed):
        together.wait()
        misbehave(server.url, seed, stack)

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(agents + broken) as pool:
        for each in [*(pool.submit(broken_peer, seed) for seed in range(broken)),
                     *(pool.submit(agent, index) for index in range(agents))]:
            each.result()
    assert sorted(stored_numbers(server, "crowd")) == list(range(agents * runs_each))


def resident_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


def test_memory_is_flat_over_50000_submits(server):
    """Connections come and go as agents' do, though each carries ten runs."""
    sizes = []
    for start in range(0, 50000, 250):
        with contextlib.ExitStack() as stack:
            peers = [stack.enter_context(Peer(server.url)) for _ in range(25)]
            for turn in range(10):
                # One series grows long. The others are short, and so quick to judge.
                peers[0].send(submission("long", start // 25 + turn))
                for index, peer in enumerate(peers[1:]):
                    peer.send(submission(f"short-{start + index}", turn))
                assert all([peer.receive().startswith(RECEIPT) for peer in peers])
        sizes.append(resident_mib(server))
    print("MiB after each 5,000:", [round(size, 1) for size in sizes[19::20]])
    assert stored_numbers(server, "long") == list(range(2000))
    # The first half fills the caches. The margin is a leak of 170 bytes for each submit.
    assert max(sizes[100:]) - max(sizes[:100]) < 4
