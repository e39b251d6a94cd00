"""The server on PostgreSQL: the same behaviour as on SQLite, and several servers as one."""
import os
import random
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster import PASSWORD, Cluster
from databases import everything, fill, new_schema, on_database, psql, start_on
from harness import BUILD, ROOT, wait_until
from test_load import survive_kills

SCENARIOS = ["submit", "alerts", "baselines", "access", "operation", "notify", "backup",
             "formats_kept", "pages", "run", "damaged_runs", "rename", "report", "incidents"]
FILES = [*(f"scenarios/test_{name}.py" for name in SCENARIOS), "integration/test_browser.py"]


@pytest.fixture(scope="module")
def cluster():
    cluster = Cluster()
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.remove()


@pytest.fixture
def database(cluster):
    return new_schema(cluster.url)


@pytest.fixture
def pair(make_server, database):
    return [start_on(make_server(), database) for _ in range(2)]


def assert_passes_on(cluster, *command):
    done = subprocess.run(command, env={**os.environ, "LAPWING_TEST_DB": cluster.url}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=900)
    assert done.returncode == 0, done.stdout


def submit_at_once(pair, series, runs):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda i: pair[i % 2].submit(series, runs[i])[0], range(len(runs))))


def test_the_store_suite(cluster):
    assert_passes_on(cluster, BUILD / "tests" / "test_store")
    assert_passes_on(cluster, BUILD / "tests" / "test_submit")


@pytest.mark.parametrize("name", FILES)
def test_the_scenarios(cluster, name):
    count = "SELECT count(*) FROM pg_tables WHERE tablename = 'runs'"
    before = psql(cluster.url, count)
    assert_passes_on(cluster, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider",
                     "-k", "not sqlite", ROOT / "tests" / name)
    assert psql(cluster.url, count) != before, "the scenarios did not use PostgreSQL"


def test_servers_that_start_together_migrate_once(make_server, database):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(start_on, [make_server() for _ in range(6)], [database] * 6))
    assert psql(database, "SELECT version FROM lapwing_schema ORDER BY 1").split() == ["1", "2"]


def test_two_servers_number_and_judge_runs_in_order(pair, logs):
    answers = submit_at_once(pair, "a", logs.healthy(40))
    assert sorted(int(answer["run"][2:]) for answer in answers) == list(range(1, 41))
    assert [answer["run"] for answer in answers if answer["verdict"] != "ok"] == ["a@1"]


def test_a_run_sent_to_both_servers_is_stored_once(pair, logs):
    assert {answer["run"] for answer in submit_at_once(pair, "a", logs.healthy() * 8)} == {"a@1"}


def test_two_servers_open_one_alert(pair, logs):
    pair[0].submit("a", *logs.healthy(5))
    submit_at_once(pair, "a", logs.slow(12))
    for server in pair:
        assert [alert["opened_run"] for alert in server.json("alerts")["alerts"]] == [8]


def test_a_server_that_is_held_up_in_one_series_holds_up_no_other(pair, database, logs):
    pair[0].submit("a", *logs.healthy())
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    stalled, other = logs.healthy(2)
    with subprocess.Popen(["psql", "-qAt", database], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as holder, \
            ThreadPoolExecutor(1) as pool:
        print("BEGIN; SELECT name FROM series FOR UPDATE;", file=holder.stdin, flush=True)
        assert holder.stdout.readline().strip() == "a"
        held = pool.submit(pair[0].submit, "a", stalled)
        wait_until(lambda: psql(database, waiting).strip() == "1", "the first server to wait")
        assert pair[1].submit("b", other)[0]["run"] == "b@1"
        assert not held.done()
        holder.stdin.close()
        assert held.result()[0]["run"] == "a@2"


def test_a_follower_hears_of_the_other_servers_alert(pair, logs):
    follower = pair[0].follow()
    pair[1].submit("a", *logs.healthy(3), *logs.slow(3), *logs.healthy(3))
    assert [alert["state"] for alert in follower.wait_for(2)] == ["open", "resolved"]


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_servers_ride_out_a_database_restart(cluster, pair, logs, mode):
    busy, idle = pair
    follower = busy.follow()
    busy.submit("a", *logs.healthy(3), *logs.slow(2))
    cluster.stop(mode)
    try:
        assert "database is unavailable" in busy.lapwing("series", status=2).stderr
    finally:
        cluster.start()
    assert idle.submit("a", *logs.slow())[0]["run"] == "a@6"
    wait_until(lambda: busy.lapwing("series", status=None).returncode == 0, "a new connection")
    assert [alert["opened_run"] for alert in follower.wait_for(1)] == [6]
    assert all(PASSWORD not in server.log.read_text() for server in pair)


def test_kills_of_two_servers_lose_and_duplicate_nothing(pair):
    survive_kills(pair)


def test_a_run_on_a_broken_page_is_marked_for_every_server(cluster, pair, database, logs):
    chance = random.Random(2)
    steps = {f"aws_vpc.n{chance.getrandbits(64):x}": 1 for _ in range(1000)}
    pair[0].submit("a", *(logs.write(steps) for _ in range(3)))
    toast = psql(database, "SELECT pg_relation_filepath(reltoastrelid) FROM pg_class"
                           " WHERE oid = 'run_bodies'::regclass")
    cluster.stop()
    with (cluster.folder / "data" / toast).open("r+b") as file:
        file.write(b"\xff" * 64)
    cluster.start()
    assert pair[0].admin("check", status=1).stdout.splitlines()[:2] == [
        "a@1 is damaged: the database cannot read its steps", "Checked 3 runs: 1 damaged run."]
    # PostgreSQL ends the transaction that meets it, so this one run waits in the spool.
    assert "is spooled" in pair[1].lapwing("submit", "-s", "a", logs.write(steps)).stderr
    wait_until(lambda: "damaged" in pair[0].http("/healthz").text, "the mark")
    assert "a@4" in pair[1].lapwing("flush").stdout
    assert "cannot delete a@1" in pair[0].admin("check", "--delete-damaged", status=2).stderr


def test_an_agent_goes_on_with_the_server_that_is_left(pair, logs):
    pair[0].stop(signal.SIGKILL)
    assert pair[1].submit("a", *logs.healthy(), "--server", pair[0].url)[0]["run"] == "a@1"


def test_an_installation_moves_to_postgresql_and_back(make_server, database, logs, tmp_path):
    before = start_on(make_server(), tmp_path / "before.db")
    fill(before, logs)
    on_database(database, "import", "-", stdin=on_database(before.database, "export", "-"))
    moved = start_on(make_server(), database)
    assert everything(moved) == everything(before)
    assert moved.submit("new", *logs.healthy(), *logs.slow(3))[-1]["verdict"] == "regressed"
    on_database(tmp_path / "back.db", "import", "-", stdin=on_database(database, "export", "-"))
    assert everything(start_on(make_server(), tmp_path / "back.db")) == everything(moved)


def test_backup_and_export_say_what_to_do_and_change_nothing(make_server, database, tmp_path):
    assert "never used" in on_database(database, "export", "-", status=2)
    assert psql(database, "SELECT to_regclass('lapwing_schema')") == ""
    start_on(make_server(), database)
    assert "pg_dump" in on_database(database, "backup", tmp_path / "copy", status=2)
    assert list(tmp_path.iterdir()) == []


def test_a_failure_to_connect_names_its_cause_and_no_password(cluster):
    psql(cluster.url, "CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        nowhere = cluster.url.replace(f":{cluster.port}/", f":{silent.getsockname()[1]}/")
        for url, cause in [
            (cluster.url.replace(PASSWORD, PASSWORD + "x"), "authentication failed"),
            (cluster.url.replace(PASSWORD, PASSWORD + "%zz"), "percent-encode"),
            (cluster.url + "x", '"postgresx" does not exist'),
            (cluster.url + "?dbname=latin", "UTF8"),
            (nowhere, "timeout"),
        ]:
            said = on_database(url, "export", "-", status=2)
            assert cause in said and PASSWORD not in said
