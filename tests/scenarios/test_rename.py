"""A series is the same series under a new name, to resends and to spooled runs."""
import pytest

from harness import lapwing, lapwing_json


def counts(server, **options):
    return {one["name"]: one["runs"] for one in server.json("series", **options)["series"]}


def spool(server, series, *runs):
    server.stop()
    server.submit(series, *runs)
    server.start()


def delivered(*flags):
    return [each["run"] for each in lapwing_json("flush", *flags)["delivered"]]


@pytest.fixture
def journal(logs):
    """Adds runs to one growing log."""
    path = logs.folder / "all.log"

    def grow(count):
        with path.open("a") as file:
            file.writelines(log.read_text() for log in logs.healthy(count))
        return path

    return grow


def test_a_growing_log_is_stored_once_through_every_rename(server, journal):
    server.submit("a", journal(2), "--all")
    for total, (old, new) in enumerate(["ab", "bc", "ca", "ab"], 3):
        server.lapwing("rename", old, new)
        answers = server.submit(new, journal(1), "--all")
        assert [each["run"] for each in answers] == [f"{new}@{n + 1}" for n in range(total)]
        assert counts(server) == {new: total}


def test_runs_that_were_spooled_under_the_new_name_are_stored_once(server, journal):
    server.submit("a", journal(2), "--all")
    server.lapwing("rename", "a", "b")
    spool(server, "b", journal(1), "--all")
    assert delivered() == ["b@1", "b@2", "b@3"]


def test_another_id_or_job_is_still_another_run(server, logs):
    [log] = logs.healthy()
    server.submit("a", log)
    server.lapwing("rename", "a", "b")
    server.submit("b", log, "--id", "again")
    server.submit("b", log, env={"GITLAB_CI": "true", "CI_JOB_ID": "7"})
    assert counts(server) == {"b": 3}


def test_a_spooled_run_follows_its_series(server, logs):
    stored, new = logs.healthy(2)
    server.submit("a", stored)
    spool(server, "a", stored, new)
    server.lapwing("rename", "a", "b")
    server.lapwing("rename", "b", "c")
    assert delivered() == ["c@1", "c@2"] and counts(server) == {"c": 2}
    assert server.submit("c", new)[0]["run"] == "c@2"


def test_a_name_that_is_used_again_gets_only_the_runs_sent_since(server, logs, tmp_path):
    server.submit("a", *logs.healthy())
    spool(server, "a", *logs.healthy())
    server.lapwing("rename", "a", "old")
    anew = server.lapwing("submit", "-s", "a", *logs.healthy(), "--spool", tmp_path / "other")
    assert "has been renamed" in anew.stderr
    spool(server, "a", *logs.healthy())
    assert delivered() == ["old@2", "a@2"]


def test_a_spooled_run_needs_a_token_for_the_new_name(server, logs):
    server.submit("a", *logs.healthy())
    spool(server, "a", *logs.healthy())
    server.lapwing("rename", "a", "b")
    old, new = (server.token(name, "--role", "submit", "--series", name) for name in "ab")
    assert "stays in the spool" in server.lapwing("flush", "--token", old, status=2).stderr
    assert delivered("--server", server.url, "--token", new) == ["b@2"]


def test_a_deleted_series_gives_up_its_names(server, logs):
    server.submit("a", *logs.healthy())
    spool(server, "a", *logs.healthy())
    server.lapwing("rename", "a", "b")
    server.lapwing("delete", "b")
    lapwing("flush")
    assert counts(server) == {"a": 1}
