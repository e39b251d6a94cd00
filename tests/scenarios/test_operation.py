"""Settings and their reload, retention, deleting and renaming."""
import signal

import pytest

from daemon import lapwingd
from databases import execute
from harness import wait_until


def numbers(server, series="a"):
    return [run["number"] for run in server.json("runs", series)["runs"]]


def reload(server, awaited):
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: awaited in server.log.read_text(), awaited)


@pytest.mark.parametrize("text, complaint", [
    ("lisen: x\n", "line 1: unknown key 'lisen'"),
    ("min_percent: 7,5\n", "line 1: 'min_percent' must be a number"),
    ("series:\n  match: a\n", "line 1: 'series' needs a list"),
    ("series:\n- budget: 1m\n", "line 2: say which series"),
    ("series:\n- match: a\n  budget: soon\n", "line 3: 'budget' must be a time"),
    ("\nkeep_for: 90\n", "line 2: 'keep_for' needs a unit"),
    ("allow_anonymous: maybe\n", "line 1: 'allow_anonymous' must be true or false"),
])
def test_a_mistake_in_the_settings_names_its_line(tmp_path, text, complaint):
    (tmp_path / "c.yaml").write_text(text)
    assert complaint in lapwingd("--config", tmp_path / "c.yaml", "--check-config", status=2).stderr


def test_a_reload_applies_good_settings_and_ignores_bad_ones(make_server, logs, tmp_path):
    config = tmp_path / "c.yaml"
    config.write_text("")
    server = make_server("--config", config).start()
    config.write_text("min_percent: 50\n")
    assert "valid" in lapwingd("--config", config, "--check-config").stdout
    reload(server, "reloaded")
    config.write_text("min_percent: [\n")
    reload(server, "stay as they were")
    assert server.submit("a", *logs.healthy(), *logs.slow())[1]["verdict"] == "ok"


def test_retention_spares_pins_the_baseline_and_open_alerts(make_server, logs, tmp_path):
    config = tmp_path / "c.yaml"
    config.write_text("")
    server = make_server("--config", config).start()
    server.submit("a", *logs.healthy(4), *logs.slow(7))
    server.submit("b", *logs.healthy(5))
    server.lapwing("baseline", "pin", "a@1")
    [alert] = server.json("alerts")["alerts"]
    config.write_text("series:\n- {match: a, keep_runs: 2, baseline_runs: 2}\n")
    reload(server, "old runs of a")
    assert numbers(server) == [1, 3, 4, *range(5, alert["opened_run"] + 1), 10, 11]
    assert numbers(server, "b") == [1, 2, 3, 4, 5]
    assert server.json("series")["series"][0]["runs"] == len(numbers(server))
    config.write_text("keep_for: 1ms\nseries:\n- {match: b, baseline_runs: 1}\n")
    reload(server, "old runs of b")
    assert numbers(server, "b") == [5]


def test_a_series_that_fails_does_not_end_the_sweep(make_server, logs, tmp_path):
    config = tmp_path / "c.yaml"
    config.write_text("")
    server = make_server("--config", config).start()
    for series in "abc":
        server.submit(series, *logs.healthy(3))
    execute(server.database, "CREATE TABLE obstacle (run_id BIGINT REFERENCES runs);"
                             "INSERT INTO obstacle SELECT id FROM runs WHERE series_id = 2")
    config.write_text("series:\n- {match: '*', keep_runs: 1, baseline_runs: 1}\n")
    reload(server, "old runs of c")
    assert "cannot delete the old runs of b" in server.log.read_text()
    assert [numbers(server, series) for series in "abc"] == [[3], [1, 2, 3], [3]]


def test_a_deleted_run_is_gone_and_its_number_is_not_used_again(server, logs):
    server.submit("a", *logs.healthy(), "--label", "commit=kept")
    server.submit("a", *logs.healthy(), "--label", "commit=wrongly-sent")
    assert "number" in server.lapwing("delete", "a@latest", status=2).stderr
    assert server.json("delete", "a@2")["deleted"] == "a@2"
    server.submit("a", *logs.healthy())
    assert numbers(server) == [1, 3]
    server.stop()
    assert not any(b"wrongly-sent" in path.read_bytes() for path in server.folder.iterdir())


def test_a_series_whose_runs_are_all_deleted_has_no_latest(server, logs):
    server.submit("a", *logs.healthy())
    server.lapwing("delete", "a@1")
    assert "has no runs left" in server.lapwing("show", "a@latest", status=2).stderr


def test_a_deleted_run_leaves_no_trace_in_the_file(make_server, logs):
    server = make_server()
    server.database = server.folder / "own.db"
    server.start().submit("a", *logs.healthy(2))
    server.submit("a", *logs.healthy(), "--label", "branch=pasted-by-mistake")
    server.stop()
    assert b"pasted-by-mistake" in server.database.read_bytes()
    server.start().lapwing("delete", "a@3")
    server.stop()
    assert not any(b"pasted-by-mistake" in path.read_bytes() for path in server.folder.iterdir())


def test_a_series_is_renamed_and_deleted_with_its_alerts(server, logs):
    server.submit("a", *logs.healthy(), *logs.slow(3))
    server.submit("b", *logs.healthy())
    assert "already" in server.lapwing("rename", "a", "b", status=2).stderr
    server.lapwing("rename", "a", "c")
    assert numbers(server, "c") == [1, 2, 3, 4]
    assert server.json("alerts")["alerts"][0]["series"] == "c"
    server.lapwing("delete", "c")
    assert server.json("alerts")["alerts"] == []
    assert [series["name"] for series in server.json("series")["series"]] == ["b"]
