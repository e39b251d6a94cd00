"""What a period cost, what would save the most, and when things happened."""
import csv
import io
import json
import statistics

import pytest

from deployments import DATABASE, USUAL
from harness import corpus, lapwing, lapwing_json, show
from test_pages import Page

PARALLEL = "step,start,seconds\ndb,0,{}\ncache,0,45\napp,{},10\n"


@pytest.fixture
def month(server, logs):
    """From 2 January: eight usual runs of 100 s, four of 140 s, and one that broke off."""
    server.submit("prod", *logs.healthy(8), *logs.slow(4), logs.cut_off())
    return server


def figures(server, *flags, **options):
    return {each["name"]: each for each in server.json("report", *flags, **options)["series"]}


def test_a_series_figures(month):
    assert figures(month)["prod"] == {
        "name": "prod", "runs": 13, "failed": 1, "median_s": 100, "p90_s": 140,
        "total_s": 1460, "lost_s": 160, "trend_s": 40, "replayed": 12}


def test_a_period_goes_by_when_runs_started_and_leaves_its_end_out(month):
    prod = figures(month, "--since", "2026-01-09", "--until", "2026-01-12")["prod"]
    assert (prod["runs"], prod["lost_s"]) == (3, 80)
    assert figures(month, "--until", "2026-01-02") == {}


def test_pull_requests_and_teardowns_are_left_out(month, logs):
    month.submit("prod", *logs.slow(), "--label", "pull_request=4")
    month.submit("prod", logs.write(USUAL, destroy=True))
    assert figures(month)["prod"]["runs"] == 13


@pytest.mark.parametrize("action, lost", [("ack", 240), ("accept", 160), ("dismiss", 0)])
def test_time_is_lost_until_an_alert_ends(month, logs, action, lost):
    month.lapwing("alerts", action, 1)
    month.submit("prod", *logs.slow(2))
    assert figures(month)["prod"]["lost_s"] == lost


def test_a_run_without_the_slow_step_loses_nothing(month, logs):
    month.submit("prod", logs.write({"aws_vpc.main": 10, "aws_instance.web": 30}))
    assert figures(month)["prod"]["lost_s"] == 160


def test_each_alert_is_charged_only_to_runs_of_its_kind_that_have_its_step(server, logs):
    def round_of(extra):
        return [logs.write({DATABASE: 60 + extra}), logs.write({"aws_instance.web": 30 + extra}),
                logs.write({DATABASE: 20 + extra}, destroy=True)]

    server.submit("prod", logs.write(USUAL),
                  *(log for extra in [0] * 8 + [100] * 6 for log in round_of(extra)))
    assert len(server.json("alerts")["alerts"]) == 3
    assert figures(server)["prod"]["lost_s"] == 12 * 100


@pytest.mark.parametrize("beside", [58, 50])
def test_steps_that_slow_side_by_side_do_not_hide_each_others_cost(server, beside):
    for number, extra in enumerate([0] * 8 + [40] * 6):
        table = f"step,start,seconds\ndb,0,{60 + extra}\ncache,0,{beside + extra}\n"
        server.submit("prod", "-", "--id", number, stdin=table.encode())
    assert [alert["cost_s"] for alert in server.json("alerts")["alerts"]] == [40]
    assert figures(server)["prod"]["lost_s"] == 6 * 40


def test_savings_are_ranked_and_end_where_another_step_limits_the_run(month):
    for number in range(3):
        month.submit("wide", "-", "--id", number, stdin=PARALLEL.format(60, 60).encode())
    savings = month.json("report")["savings"]
    assert [each["total_s"] for each in savings] == sorted(
        (each["total_s"] for each in savings), reverse=True)
    assert (savings[0]["key"], round(savings[0]["total_s"])) == (DATABASE, 8 * 30 + 4 * 50)
    wide = next(each for each in savings if each["series"] == "wide")
    assert (wide["key"], wide["low_s"], wide["high_s"], wide["next_key"]) == ("db", 15, 25, "cache")
    assert "cache" not in [each["key"] for each in savings]


def test_series_side_by_side(month, logs):
    month.submit("prod-us", *logs.slow(2, extra=15))
    flags = "report", "--series", "prod*", "--side-by-side"
    assert month.json(*flags)["steps"][0] == {
        "key": DATABASE, "median_s": {"prod": 60, "prod-us": 75}}
    assert f'"{DATABASE}",60,75' in month.lapwing(*flags, "-o", "csv").stdout
    assert "1m15s" in Page(month, "/report?since=&side_by_side=true").text


def test_a_token_sees_only_its_own_series(month, logs):
    month.submit("secret", *logs.healthy())
    token = month.token("reader", "--role", "read", "--series", "prod*")
    assert list(figures(month, env={"LAPWING_TOKEN": token})) == ["prod"]
    for path in ("/api/v1/report", "/report?since="):
        answer = month.http(path, token=token)
        assert DATABASE in answer.text and "secret" not in answer.text


def test_every_output_of_a_report(month):
    assert json.loads(month.http("/api/v1/report").text) == month.json("report")
    for output in ("text", "markdown"):
        assert "2m40s was lost" in month.lapwing("report", "-o", output).stdout
    [row] = csv.DictReader(io.StringIO(month.lapwing("report", "-o", "csv").stdout))
    assert (row["name"], row["lost_s"], row["saving_key"]) == ("prod", "160", DATABASE)
    assert "no series matches" in month.lapwing("report", "--series", "x*", status=2).stderr
    for day in ("soon", "2026-02-30"):
        assert month.http(f"/api/v1/report?since={day}").status == 400


def test_what_if_on_the_command_line_and_in_the_api(month):
    answer = month.json("show", "prod@1", "--what-if", "db_instance=50%", "--what-if", "vpc=+5s")
    assert answer["what_if"] == {"duration_s": 75, "low_s": 75, "high_s": 75,
                                 "next_key": "aws_instance.web"}
    served = month.http("/api/v1/runs/prod@1?what_if=db_instance=50%25&what_if=vpc=%2B5s")
    assert json.loads(served.text)["what_if"] == answer["what_if"]
    assert "took only 10s" in month.lapwing("show", "prod@1", "--what-if", "vpc=-11s",
                                            status=2).stderr


@pytest.mark.parametrize("number", [13, 14, 17])
def test_corpus_what_ifs_bracket_the_real_runs(number):
    """Other steps vary too, so the real run lies among the what-ifs of the healthy ones."""
    folder = corpus("recorded/terraform-webshop-json")
    with (folder / "truth.tsv").open() as file:
        truth = list(csv.DictReader(file, delimiter="\t"))
    real, healthy = truth[number - 1], [row["file"] for row in truth if row["verdict"] == "healthy"]
    wish = f"{real['step']}={int(real['extra_s']):+}s"
    answers = [lapwing_json("show", folder / name, "--what-if", wish)["what_if"]
               for name in healthy]
    took = show(folder / real["file"])["duration_s"]
    assert min(each["low_s"] for each in answers) <= took <= max(each["high_s"] for each in answers)
    assert abs(statistics.median(each["duration_s"] for each in answers) - took) < 2.5


def test_lists_and_alerts_show_when_a_run_happened(month):
    for words in (["runs", "prod"], ["history", "prod"], ["alerts"]):
        assert "2026-01-10" in month.lapwing(*words).stdout
    for path in ("/series/prod", f"/series/prod/step?key={DATABASE}", "/alerts", "/alerts/1"):
        assert "2026-01-10" in Page(month, path).text
    assert "2026-01-14" in Page(month, "/").text + month.lapwing("series").stdout


def test_runs_and_history_as_csv(month, logs):
    month.submit("prod", *logs.healthy(), "--label", "commit==cmd()")
    runs = list(csv.DictReader(io.StringIO(month.lapwing("runs", "prod", "-o", "csv").stdout)))
    assert (runs[0]["date"], runs[-1]["commit"]) == ("2026-01-02T00:00:00Z", "'=cmd()")
    history = month.lapwing("history", "prod", "db_instance", "-o", "csv").stdout
    assert [row["duration_s"] for row in csv.DictReader(io.StringIO(history))][7:9] == ["60", "100"]


def test_a_backfill_is_summed_up_and_is_not_the_importing_jobs_work(server, logs):
    job = {"GITLAB_CI": "true", "CI_JOB_ID": "7", "CI_COMMIT_SHA": "abc123"}
    files = [*logs.healthy(8), *logs.slow(3)]
    words = "submit", "--series", "prod", "--backfill", *files
    first = server.lapwing(*words, env=job).stdout.splitlines()
    assert len(first) == 2 and "11 of 11 runs in prod, from 2026-01-02 to 2026-01-12" in first[0]
    assert {run["commit"] for run in server.json("runs", "prod")["runs"]} == {None}
    assert "Stored before: 11" in server.lapwing(*words, env={**job, "CI_JOB_ID": "8"}).stdout


@pytest.mark.parametrize("name, typed, number", [
    ("commit:4f2a", "4f2a", 15), ("commit:20261226013", "20261226013", 16), ("pr:42", "%2342", 16),
    ("date:2026-01-05", "2026-01-05", 4), ("7", "7", 7)])
def test_a_run_is_found_by_what_is_known_of_it(month, logs, name, typed, number):
    month.submit("prod", *logs.healthy(2), "--label", "commit=4f2a9c1")
    month.submit("prod", *logs.healthy(), "--label", "commit=20261226013",
                 "--label", "pull_request=https://example.com/shop/pull/42")
    assert f"prod@{number} " in month.lapwing("show", f"prod@{name}").stdout
    found = month.http(f"/series/prod/find?q={typed}")
    assert found.getheader("Location") == f"/runs/prod@{number}"


@pytest.mark.parametrize("name", ["commit:ffff", "pr:2", "date:2025-01-01"])
def test_a_run_that_is_not_there_is_not_replaced_by_another(month, name):
    assert "has no run" in month.lapwing("show", f"prod@{name}", status=2).stderr


def test_a_what_if_needs_a_clock():
    refusal = lapwing("show", "-", "--what-if", "a=1s", stdin=b"step,seconds\na,5\n", status=2)
    assert "no clock" in refusal.stderr
