"""Tables of steps, through the real agent."""
from harness import FIXTURES, lapwing, lapwing_json, show, steps_of

TABLES = FIXTURES / "logs" / "csv"


def durations(shown):
    return {step["key"]: step["duration_s"] for step in shown["steps"]}


def test_a_table_without_starts_has_runs_and_dates_but_no_clock():
    shown = show(TABLES / "nightly.csv#1")
    assert durations(shown) == {"fetch sources": 12, "build image": 1234.5, "smoke test": 61.25}
    assert [step["resolution_s"] for step in shown["steps"]] == [1, 0.1, 0.01]
    assert (shown["format"], shown["runs_in_file"], shown["outcome"]) == ("csv", 2, "ok")
    assert (shown["started_at"], shown["duration_s"]) == ("2025-04-01T02:00:00Z", None)


def test_starts_parents_and_outcomes():
    shown = show(TABLES / "timeline.csv")
    steps = steps_of(shown)
    assert (shown["outcome"], shown["duration_s"]) == ("failed", 135.5)
    assert shown["root_causes"] == ["restart api, workers"]
    assert (steps["migrate"]["parent"], steps["backend"]["duration_s"]) == ("backend", 135.5)
    assert (steps["warm cache"]["start_s"], steps["announce"]["outcome"]) == (100, "skipped")


def test_as_a_spreadsheet_saves_it():
    shown = show(TABLES / "spreadsheet.csv")
    assert durations(shown) == {"build image": 1234.5, "soak test": 3723, "tag; push": 2.25}
    assert shown["warnings"] == []


def test_tabs_and_a_first_column_that_looks_like_a_log_timestamp():
    table = b"start\tstep\tseconds\n10:00:00\ta\t5\n10:00:05\tb\t7\n"
    assert show("-", stdin=table)["duration_s"] == 12


def test_an_unclear_number_stops_the_command():
    done = lapwing("show", "-", stdin=b"step;seconds\nbuild;1,234\n", status=2)
    assert "line 2: seconds '1,234' could have decimals or thousands" in done.stderr


def test_two_runs_of_one_table_match_their_steps():
    diff = lapwing_json("diff", TABLES / "nightly.csv#1", TABLES / "nightly.csv#2")
    step = steps_of(diff)["build image"]
    assert (step["before_s"], step["after_s"]) == (1234.5, 1302.5)
