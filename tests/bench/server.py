"""Measures the server beside its references, and prints a Markdown table."""
import ctypes
import os
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "scenarios"), str(TESTS / "integration")]

from cluster import Cluster  # noqa: E402
from daemon import Server  # noqa: E402
from peer import RECEIPT, Peer, field, request  # noqa: E402

AGENTS, STEPS, WARM_RUNS, TIMED_RUNS = 16, 500, 55, 100
MANY_SERIES, REPORT_SERIES = 500, 300
LANES = 10  # Terraform's workers
WORDS = "billing search gateway orders reports network identity queue archive edge".split()
TYPES = ("aws_iam_role_policy_attachment aws_security_group_rule aws_route53_record aws_instance "
         "aws_s3_bucket_policy aws_lambda_function helm_release").split()


def compress(data):
    zstd = ctypes.CDLL("libzstd.so.1")
    room = ctypes.create_string_buffer(len(data) + 1024)
    size = zstd.ZSTD_compress(room, ctypes.c_size_t(len(room)), data, ctypes.c_size_t(len(data)), 3)
    return room.raw[:size]


def healthy_run(seed, steps):
    """The same steps for every seed, with 8% of noise on each, in the order of their starts."""
    plan, noise = random.Random(0), random.Random(seed)
    ends, timed = [0] * LANES, []
    for index in range(steps):
        key = f"module.{plan.choice(WORDS)}.{plan.choice(TYPES)}.{plan.choice(WORDS)}_{index}"
        duration = round(200 * 600 ** plan.random() * noise.lognormvariate(0, 0.08))
        start = ends[index % LANES] + noise.randrange(30)
        ends[index % LANES] = start + duration
        timed.append((start, duration, key))
    body = b"".join(field(8, field(1, key.encode()) + field(3, start) + field(4, duration)
                          + field(8, 7 * index + noise.randrange(7)))
                    for index, (start, duration, key) in enumerate(sorted(timed)))
    return compress(field(1, b"terraform") + field(6, max(ends)) + field(7, 1) + body)


def submit(peer, series, name, frame):
    """As the agent does, which finds the causes itself."""
    answer = peer.ask(request(10, field(1, series.encode()) + field(2, str(name).encode())
                              + field(4, frame) + field(9, 1)))
    assert answer.startswith(RECEIPT), answer


def start_server(stack, folder, database=None):
    server = Server(Path(tempfile.mkdtemp(dir=folder)))
    server.database = database or server.database
    stack.callback(server.close)
    return server.start()


def cpu_seconds(servers):
    fields = [Path(f"/proc/{server.process.pid}/stat").read_text().split() for server in servers]
    return sum(int(stat[13]) + int(stat[14]) for stat in fields) / os.sysconf("SC_CLK_TCK")


def submit_rate(servers, frames, numbers, series_of=lambda agent, number: f"s{agent}"):
    """Runs a second, and the servers' CPU time for each, when every agent sends these numbers."""
    def agent(index):
        with Peer(servers[index % len(servers)].url) as peer:
            for number in numbers:
                submit(peer, series_of(index, number), f"{index}-{number}",
                       frames[(number + index * len(numbers)) % len(frames)])

    start, cpu = time.monotonic(), cpu_seconds(servers)
    with ThreadPoolExecutor(AGENTS) as agents:
        list(agents.map(agent, range(AGENTS)))
    runs = AGENTS * len(numbers)
    return runs / (time.monotonic() - start), (cpu_seconds(servers) - cpu) / runs


def warm_rate(servers, frames):
    submit_rate(servers, frames, range(WARM_RUNS))
    return submit_rate(servers, frames, range(WARM_RUNS, len(frames)))


def cold_rate(server, frames):
    """After a restart, no run of a baseline is in memory."""
    rounds = []
    for number in range(5):
        server.stop()
        rounds.append(submit_rate([server.start()], frames, [len(frames) + number]))
    return statistics.median_low(rounds)


def bare_commit_rate(folder, frames):
    with closing(sqlite3.connect(folder / "bare.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                               "CREATE TABLE IF NOT EXISTS runs (body BLOB)")
        runs, start = AGENTS * TIMED_RUNS, time.monotonic()
        for number in range(runs):
            database.execute("INSERT INTO runs VALUES (?)", [frames[number % len(frames)]])
        return runs / (time.monotonic() - start)


def repeat_runs(path, total):
    """Copies the one series' runs until it has `total`, far sooner than submitting them would."""
    with closing(sqlite3.connect(path)) as database, database:
        columns = [row[1] for row in database.execute("PRAGMA table_info(runs)")]
        copied = ", ".join({"id": "id + :n", "number": "number + :n", "uid": "'r' || (id + :n)"}
                           .get(column, column) for column in columns)
        while (count := database.execute("SELECT count(*) FROM runs").fetchone()[0]) < total:
            values = {"n": count, "more": total - count}
            database.execute(f"INSERT INTO runs SELECT {copied} FROM runs WHERE id <= :more",
                             values)
            database.execute("INSERT INTO run_bodies SELECT run_id + :n, body FROM run_bodies"
                             " WHERE run_id <= :more", values)
        database.execute("UPDATE series SET last_number = ?1, run_count = ?1", [total])


def latencies(stack, folder, frames, stored):
    server = start_server(stack, folder)
    with Peer(server.url) as peer:
        for number, frame in enumerate(frames):
            submit(peer, "s", number, frame)
    server.stop()
    repeat_runs(server.database, stored)
    peer = stack.enter_context(Peer(server.start().url))

    def get(path):
        assert server.http(path).status == 200

    def median_ms(action):
        times = []
        for number, frame in enumerate(frames):
            start = time.monotonic()
            action(number, frame)
            times.append(1000 * (time.monotonic() - start))
        return statistics.median(times)

    return {"submit": median_ms(lambda number, frame: submit(peer, "s", f"new{number}", frame)),
            "diff": median_ms(lambda *_: get("/api/v1/diff?before=s@baseline&after=s@latest")),
            "series page": median_ms(lambda *_: get("/series/s"))}


def row(case, result, reference, target, met):
    verdict = "" if met is None else ": met" if met else ": **missed**"
    print(f"| {case} | {result} | {reference} | {target}{verdict} |", flush=True)


def rate_row(case, measured, reference="", target="", met=None):
    rate, cpu = measured
    row(case, f"{rate:.0f} runs/s, {cpu * 1000:.1f} ms of CPU each", reference, target, met)


def measure_sqlite(stack, folder, frames):
    server = start_server(stack, folder)
    measured, bare = warm_rate([server], frames), bare_commit_rate(folder, frames)
    rate_row("Submit, SQLite", measured, f"bare commits: {bare:.0f}/s",
             f"at least 0.5x; is {measured[0] / bare:.2f}x", measured[0] >= 0.5 * bare)
    server.stop()
    size = server.database.stat().st_size / (AGENTS * len(frames))
    row("Storage of a run with its verdict", f"{size / 1000:.1f} KB",
        f"on the wire: {len(frames[0]) / 1000:.1f} KB", "at most 16 KB", size <= 16000)
    rate_row("Submit, all to one series",
             submit_rate([server.start()], frames, range(1000, 1030), lambda *_: "s0"))
    rate_row("Submit, with no baseline in memory", cold_rate(server, frames))
    server.stop()


def measure_many_series(stack, folder, frames):
    """Each series gets a full baseline, and then its runs come in turn with all the others'."""
    def spread(first, last):
        return submit_rate([server], frames, range(first * turn, last * turn),
                           lambda agent, number: f"s{agent}-{number % turn}")

    server, turn = start_server(stack, folder), -(-MANY_SERIES // AGENTS)
    spread(0, WARM_RUNS)
    measured, bare = spread(WARM_RUNS, WARM_RUNS + 32), bare_commit_rate(folder, frames)
    rate_row(f"Submit, over {turn * AGENTS} series", measured, f"bare commits: {bare:.0f}/s",
             f"at least 0.2x; is {measured[0] / bare:.2f}x", measured[0] >= 0.2 * bare)
    server.stop()
    server.start()
    rate_row("The same, just after a restart", spread(WARM_RUNS + 32, WARM_RUNS + 33))
    server.stop()


def measure_growth(stack, folder, frames):
    few, many = (latencies(stack, folder, frames[:60], stored) for stored in (1000, 100000))
    for name in few:
        ratio = many[name] / few[name]
        row(f"{name.capitalize()} with 100,000 stored runs", f"{many[name]:.1f} ms",
            f"with 1,000: {few[name]:.1f} ms", f"at most 1.5x; is {ratio:.2f}x", ratio <= 1.5)


def measure_report(stack, folder):
    """Runs of 100 steps, which all arrived today."""
    def timed(action):
        start = time.monotonic()
        action()
        return time.monotonic() - start

    def report():
        assert server.json("report", "--since", "30d")["savings"]

    frames = [healthy_run(seed, 100) for seed in range(100)]
    server, turn = start_server(stack, folder), -(-REPORT_SERIES // AGENTS)
    submit_rate([server], frames, range(100 * turn),
                lambda agent, number: f"s{agent}-{number % turn}")
    took = statistics.median(timed(report) for _ in range(3))
    row(f"Report of {turn * AGENTS} series, {100 * turn * AGENTS:,} runs", f"{took:.2f} s", "",
        "at most 2 s", took <= 2)
    with Peer(server.url) as peer, ThreadPoolExecutor(1) as reader:
        def slowest_submit(name):
            return 1000 * max(timed(lambda: submit(peer, "s0-0", f"{name}{number}", frame))
                              for number, frame in enumerate(frames))

        alone = slowest_submit("alone")
        reading = reader.submit(lambda: [report() for _ in range(2)])
        row("Slowest of 100 submits during a report", f"{slowest_submit('beside'):.0f} ms",
            f"alone: {alone:.0f} ms", "", None)
        reading.result()
    server.stop()


def measure_postgres(case, count, folder, frames):
    with ExitStack() as stack:
        cluster = Cluster()
        stack.callback(cluster.remove)
        cluster.start()
        servers = [start_server(stack, folder, cluster.url) for _ in range(count)]
        rate_row(case, warm_rate(servers, frames))


def measure(stack, folder):
    frames = [healthy_run(seed, STEPS) for seed in range(WARM_RUNS + TIMED_RUNS)]
    print("| Case | Lapwing | Reference | Target |\n|---|---|---|---|")
    measure_sqlite(stack, folder, frames)
    measure_many_series(stack, folder, frames)
    measure_growth(stack, folder, frames)
    measure_report(stack, folder)
    measure_postgres("Submit, one server on PostgreSQL", 1, folder, frames)
    measure_postgres("Submit, two servers on PostgreSQL", 2, folder, frames)
    # With next to nothing to judge, what is left is the network and the database.
    tiny = [healthy_run(seed, 1) for seed in range(len(frames))]
    rate_row("Runs of one step, SQLite", warm_rate([start_server(stack, folder)], tiny))
    measure_postgres("Runs of one step, two servers on PostgreSQL", 2, folder, tiny)


def main():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["LAPWING_TEST_HOME"] = folder
        measure(stack, Path(folder))


if __name__ == "__main__":
    main()
