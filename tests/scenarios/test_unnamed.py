"""Time with no name is a finding, and naming more of it is no change."""
import json

import pytest

from databases import on_database
from harness import FIXTURES, lapwing
from transcript import DB, Transcript, shop

EXPORT = FIXTURES / "formats/naming-0/export.jsonl"


def silent(day, seconds):
    return Transcript(day).apply().wait(seconds).play()


@pytest.mark.parametrize("output", ["text", "markdown", "html"])
def test_every_report_says_how_much_has_no_name_and_where(tmp_path, output):
    report = lapwing("show", silent(1, 132).save(tmp_path), "-o", output).stdout
    assert "2m12s (50%) has no name" in report and "from line 6" in report


def test_a_little_is_not_mentioned(tmp_path):
    assert "no name" not in lapwing("show", silent(1, 5).save(tmp_path)).stdout


def test_a_diff_that_blames_it_says_where_it_lies_and_how_to_name_it(tmp_path):
    report = " ".join(lapwing("diff", silent(1, 5).save(tmp_path), silent(2, 95).save(tmp_path),
                              status=1).stdout.split())
    assert "between aws_instance.web and ansible" in report and "lapwing run -- bash -x" in report


def apply(day, db=60):
    return Transcript(day).init(20 + day % 3).apply({DB: db + day % 2, "aws_instance.web": 30})


def job(day, db=60):
    log = Transcript(day).say("Current runner version: '2.331.0'")
    log.say("##[group]Run make deploy\n##[endgroup]", 1).init(20).apply({DB: db + day % 2})
    return log.say("Post job cleanup.\nCleaning up orphan processes")


SERIES = {"apply": apply, "job": job, "script": lambda day, db=60: shop(day, db=db + day % 2)}
OLD_DAYS = range(1, 13)


def write_days(folder, series, days, **times):
    return [SERIES[series](day, **times).save(folder, f"{series}-{day}.log") for day in days]


@pytest.fixture(params=SERIES)
def series(request):
    return request.param


@pytest.fixture
def upgraded(make_server):
    """Has the OLD_DAYS of each series, as the first release's agent and server stored them."""
    server = make_server()
    on_database(server.database, "import", EXPORT)
    return server.start()


def count_runs(server, series):
    return len(server.json("runs", series)["runs"])


def test_a_series_of_the_first_release_goes_on_with_no_alarm(upgraded, series, tmp_path):
    answers = upgraded.submit(series, *write_days(tmp_path, series, range(13, 33)))
    assert {answer["verdict"] for answer in answers} == {"ok"}
    assert '"added"' not in json.dumps([answer["causes"] for answer in answers])
    assert upgraded.json("alerts")["alerts"] == []
    assert count_runs(upgraded, series) == 32


def test_a_tool_that_the_first_release_did_not_read_is_no_added_work(upgraded, tmp_path):
    log = Transcript(13).say("Current runner version: '2.331.0'")
    log.say("##[group]Run make deploy\n##[endgroup]", 1).say("Step 1/1 : RUN make", 19)
    log.say("Successfully built 0123456789ab").init(1).apply({DB: 60})
    log.say("Post job cleanup.\nCleaning up orphan processes")
    assert "RUN make" in [step["key"] for step in log.shown()["steps"]]
    answer, = upgraded.submit("job", log.save(tmp_path))
    assert answer["verdict"] == "ok" and '"added"' not in json.dumps(answer["causes"])


def test_its_history_still_tells_a_slow_step_at_once(upgraded, series, tmp_path):
    answers = upgraded.submit(series, *write_days(tmp_path, series, range(13, 16), db=120))
    assert [answer["verdict"] for answer in answers] == ["slower", "slower", "regressed"]
    assert [alert["key"] for alert in upgraded.json("alerts")["alerts"]] == [DB]


@pytest.mark.parametrize("flags", [(), ("--all",)])
def test_a_log_that_the_first_release_stored_is_not_stored_again(upgraded, series, tmp_path, flags):
    upgraded.submit(series, *write_days(tmp_path, series, OLD_DAYS), *flags)
    assert count_runs(upgraded, series) == len(OLD_DAYS)
