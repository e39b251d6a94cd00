"""A damaged run is never served, stops nothing else, and can be found, restored and deleted."""
import random
import sqlite3
from contextlib import closing

import pytest

from databases import change_body, execute, new_database, on_database, select_numbers, start_on
from deployments import DATABASE
from harness import wait_until
from receivers import reload


def flip(bit):
    return lambda body: (int.from_bytes(body, "big") ^ 1 << bit % (8 * len(body))).to_bytes(
        len(body), "big")


def damage(server, *numbers, series="a"):
    for number in numbers:
        change_body(server.database, series, number, flip(77))


def restart(server):
    server.stop()
    return server.start()


def numbers(server, *command):
    return [run["number"] for run in server.json(*command, "a")["runs"]]


def damage_metric(server, token=None):
    return [line for line in server.http("/metrics", token=token).text.splitlines()
            if line.startswith("lapwing_damaged_runs")]


def test_no_flipped_bit_is_served(server, logs):
    server.submit("a", *logs.healthy(2))
    shown = server.json("show", "a@1")
    for bit in random.Random(1).sample(range(1 << 16), 30):
        change_body(server.database, "a", 1, flip(bit))
        assert "a@1 is damaged" in server.lapwing("show", "a@1", status=2).stderr
        for path in "/runs/a@1", "/api/v1/runs/a@1", "/api/v1/diff?before=a@1&after=a@2":
            answer = server.http(path)
            assert answer.status == 409 and "a@1 is damaged" in answer.text
        change_body(server.database, "a", 1, flip(bit))
    assert server.json("show", "a@1") == shown


@pytest.mark.parametrize("in_memory", [True, False])
@pytest.mark.parametrize("damaged", [[2], [5], [4, 5]], ids=str)
def test_a_series_is_judged_around_its_damaged_runs(server, logs, damaged, in_memory):
    server.submit("a", *logs.healthy(5))
    damage(server, *damaged)
    if not in_memory:
        restart(server)
    answers = server.submit("a", logs.cut_off(), *logs.healthy(), *logs.slow(3))
    assert [answer["verdict"] for answer in answers] == [
        "failed", "ok", "slower", "slower", "regressed"]
    assert [alert["key"] for alert in server.json("alerts")["alerts"]] == [DATABASE]


@pytest.mark.parametrize("in_memory", [True, False])
@pytest.mark.parametrize("path", [
    "/series/a", f"/series/a/step?key={DATABASE}", "/alerts/1", "/diff?after=a@7", "/runs/a@7",
    "/api/v1/runs/a@baseline", f"/api/v1/series/a/history?key={DATABASE}"])
def test_the_first_page_to_meet_damage_is_served(server, logs, path, in_memory):
    server.submit("a", *logs.healthy(5), *logs.slow(3))
    damage(server, 2, 5, 8)
    assert (server if in_memory else restart(server)).http(path).status == 200


def test_a_history_has_no_time_for_a_damaged_run(server, logs):
    server.submit("a", *logs.healthy(3))
    damage(server, 2)
    points = server.json("history", "a", DATABASE)["history"]
    assert [point["duration_s"] for point in points] == [60, None, 60]
    wait_until(lambda: damage_metric(server), "the mark")
    assert "the run is damaged" in server.http(f"/series/a/step?key={DATABASE}").text
    assert "damaged" in server.http("/series/a").text


@pytest.mark.parametrize("pinned", [True, False])
def test_a_series_with_no_sound_run_begins_again(server, logs, pinned):
    server.submit("a", *logs.healthy(3))
    if pinned:
        server.lapwing("baseline", "pin", "a")
    damage(server, 1, 2)
    execute(server.database, "DELETE FROM run_bodies WHERE run_id = 3")
    answers = restart(server).submit("a", *logs.healthy(2))
    assert [answer["verdict"] for answer in answers] == ["unknown", "ok"]


def test_damage_is_told_until_the_run_is_deleted(server, logs):
    server.submit("a", *logs.healthy(3))
    damage(server, 2)
    done = restart(server).lapwing("submit", "-s", "a", *logs.healthy(2))
    assert "leaves out 1 damaged run" in done.stderr
    assert numbers(server, "baseline", "show") == [1, 3, 4, 5]
    assert server.log.read_text().count("a@2 is damaged: its steps do not match") == 1
    assert damage_metric(restart(server)) == ['lapwing_damaged_runs{series="a"} 1']
    health = server.http("/healthz")
    assert health.status == 200 and "damaged" in health.text
    server.lapwing("delete", "a@2")
    assert not damage_metric(server) and server.http("/healthz").text == "ok\n"
    assert "damaged" not in server.lapwing("submit", "-s", "a", *logs.healthy()).stderr


def test_a_token_is_not_told_of_damage_in_other_series(server, logs):
    server.submit("a", *logs.healthy())
    damage(server, 1)
    server.lapwing("show", "a@1", status=2)
    wait_until(lambda: damage_metric(server), "the mark")
    assert not damage_metric(server, server.token("b", "--role", "read", "--series", "b"))


def test_a_damaged_run_joins_the_baseline_only_once_it_reads_again(server, logs):
    server.submit("a", *logs.healthy(3))
    damage(server, 2)
    for verb in "pin", "include":
        assert "a@2 is damaged" in server.lapwing("baseline", verb, "a@2", status=2).stderr
    wait_until(lambda: numbers(server, "baseline", "show") == [1, 3], "the mark")
    damage(server, 2)  # flips the bit back
    server.lapwing("baseline", "include", "a@2")
    assert numbers(server, "baseline", "show") == [1, 2, 3]


def test_its_log_restores_a_damaged_run(server, logs):
    runs = logs.healthy(3)
    server.submit("a", *runs)
    shown = server.json("show", "a@2")
    damage(server, 2)
    relabelled = server.lapwing("submit", "-s", "a", runs[1], "--label", "commit=other").stderr
    assert "stored before, as a@2" in relabelled and "restored" not in relabelled
    assert "is now restored" in server.lapwing("submit", "-s", "a", runs[1]).stderr
    assert server.json("show", "a@2") == shown and not damage_metric(server)
    assert numbers(server, "runs") == numbers(server, "baseline", "show") == [1, 2, 3]


def test_another_run_does_not_pass_for_a_damaged_one(server, logs):
    server.submit("a", *logs.healthy(), "--id", "7")
    damage(server, 1)
    said = server.lapwing("submit", "-s", "a", *logs.slow(), "--id", "7", status=2).stderr
    assert "may be a different run" in said


def test_retention_keeps_sound_runs_for_the_baseline(make_server, logs, tmp_path):
    config = tmp_path / "c.yaml"
    config.write_text("")
    server = make_server("--config", config).start()
    server.submit("a", *logs.healthy(4))
    damage(server, 3)
    server.lapwing("show", "a@3", status=2)
    wait_until(lambda: damage_metric(server), "the mark")
    config.write_text("series:\n- {match: a, keep_runs: 1, baseline_runs: 2}\n")
    reload(server)
    wait_until(lambda: numbers(server, "runs") == [2, 4], "the sweep")


def test_a_fault_of_the_server_spools_the_run(server, logs):
    server.submit("a", *logs.healthy())
    execute(server.database, "ALTER TABLE change_points RENAME TO gone")
    assert "is spooled" in server.lapwing("submit", "-s", "a", *logs.healthy()).stderr
    execute(server.database, "ALTER TABLE gone RENAME TO change_points")
    assert "a@2" in server.lapwing("flush").stdout


def test_check_names_each_damaged_run_and_deletes_them_only_if_asked(server, logs):
    server.submit("a", *logs.healthy(5))
    assert server.admin("check").stdout == "Checked 5 runs: no damage.\n"
    damage(server, 1)
    execute(server.database, "DELETE FROM run_bodies WHERE run_id = 2;"
                             "UPDATE runs SET duration = duration + 64 WHERE id = 4")
    assert server.admin("check", status=1).stdout.splitlines()[:4] == [
        "a@1 is damaged: its steps do not match their checksum",
        "a@2 is damaged: its steps are missing",
        "a@4 is damaged: its summary does not match its steps",
        "Checked 5 runs: 3 damaged runs."]
    assert numbers(server, "runs") == [1, 2, 3, 4, 5]
    assert "Deleted 3 damaged runs." in server.admin("check", "--delete-damaged").stdout
    assert numbers(server, "runs") == [3, 5]
    assert server.admin("check").stdout == "Checked 2 runs: no damage.\n"


def test_check_misses_no_run_that_is_gone(server, logs):
    server.submit("a", *logs.healthy(2))
    execute(server.database, "DELETE FROM run_bodies WHERE run_id = 1;"
                             "DELETE FROM runs WHERE id = 1")
    assert "the series a does not hold the runs" in server.admin("check", status=1).stdout


def test_an_export_and_its_import_keep_all_and_name_the_damage(server, logs, tmp_path):
    server.submit("a", *logs.healthy(2))
    damage(server, 2)
    export, database = tmp_path / "all.jsonl", new_database(tmp_path)
    assert "a@2 is damaged" in on_database(server.database, "export", export, status=1)
    assert "a@2 is damaged" in on_database(database, "import", export, status=1)
    assert select_numbers(database, "SELECT count(*) FROM run_bodies") == [2]


def test_a_sqlite_backup_names_the_damage_and_is_kept(make_server, logs, tmp_path):
    server = start_on(make_server(), tmp_path / "live.db")
    server.submit("a", *logs.healthy(2))
    damage(server, 2)
    assert "a@2 is damaged" in on_database(server.database, "backup", tmp_path / "copy", status=1)
    assert start_on(make_server(), tmp_path / "copy").json("show", "a@1")["steps"]


def overwrite_page(database, page, data):
    with closing(sqlite3.connect(database)) as connection:
        [size] = connection.execute("PRAGMA page_size").fetchone()
        [number] = connection.execute(page).fetchone()
    with database.open("r+b") as file:
        file.seek((number - 1) * size)
        file.write(data)


@pytest.mark.parametrize("part", ["runs", "run_bodies", "alerts", "runs_counted"])
def test_a_broken_sqlite_page_is_found(make_server, logs, tmp_path, part):
    server = start_on(make_server(), tmp_path / "live.db")
    server.submit("a", *logs.healthy(2))
    server.stop()
    overwrite_page(server.database, f"SELECT rootpage FROM sqlite_schema WHERE name = '{part}'",
                   b"\xff" * 64)
    broken = server.database.read_bytes()
    assert "Restore a backup" in server.admin("check", "--delete-damaged", status=1).stdout
    assert server.database.read_bytes() == broken
    assert "database is damaged" in server.admin("backup", tmp_path / "copy", status=1).stderr


def test_a_run_on_a_broken_sqlite_page_is_served_around(make_server, logs, tmp_path):
    server = start_on(make_server(), tmp_path / "live.db")
    chance = random.Random(2)
    steps = {f"aws_vpc.n{chance.getrandbits(64):x}": 1 for _ in range(1000)}
    server.submit("a", *(logs.write(steps) for _ in range(3)))
    server.stop()
    overwrite_page(server.database, "SELECT min(pageno) FROM dbstat"
                   " WHERE name = 'run_bodies' AND pagetype = 'overflow'", b"\x7f" * 4)
    assert server.start().submit("a", logs.write(steps))[0]["verdict"] == "ok"
    assert "a@1 is damaged: the database cannot read" in server.admin("check", status=1).stdout
