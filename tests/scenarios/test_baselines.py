"""What a series is judged against, and what people can do about an alert."""
import pytest

from deployments import DATABASE, USUAL
from harness import steps_of


@pytest.fixture
def configured(make_server, tmp_path):
    def start(text):
        (tmp_path / "lapwingd.yaml").write_text(text)
        return make_server("--config", tmp_path / "lapwingd.yaml").start()
    return start


def baseline(server, *words):
    return [run["number"] for run in server.json("baseline", *(words or ("show", "a")))["runs"]]


def states(server):
    return [alert["state"] for alert in server.json("alerts")["alerts"]]


def test_a_pinned_baseline_stays_until_it_is_unpinned(server, logs):
    server.submit("a", *logs.healthy(2), *logs.slow(2, extra=6))
    assert baseline(server, "pin", "a@1-2") == [1, 2]
    [answer] = server.submit("a", *logs.slow(extra=6))
    assert (answer["before_s"], answer["left_out"]) == (100, "the baseline is pinned")
    assert "pinned" in server.lapwing("baseline", "show", "a").stdout
    assert baseline(server, "pin", "a", 3, 4) == [3, 4]
    assert server.json("show", "a@baseline")["duration_s"] == 106
    assert baseline(server, "unpin", "a")[:2] == [1, 2]


def test_a_failed_run_cannot_be_pinned_and_the_pins_stay(server, logs):
    server.submit("a", *logs.healthy(2), logs.cut_off())
    assert baseline(server, "pin", "a") == [1, 2]
    assert "did not succeed" in server.lapwing("baseline", "pin", "a@2", "a@3", status=2).stderr
    assert baseline(server) == [1, 2]


def test_an_excluded_run_is_neither_baseline_nor_evidence(server, logs):
    server.submit("a", *logs.healthy(2), *logs.slow())
    assert baseline(server, "exclude", "a@2", "a@3") == [1]
    server.submit("a", *logs.slow(2))
    assert states(server) == []
    assert baseline(server, "include", "a@2") == [1, 2, 4, 5]


def test_a_pull_request_is_judged_but_feeds_nothing_and_pages_nobody(server, logs):
    server.submit("a", *logs.healthy(3))
    job = {"GITHUB_ACTIONS": "true", "GITHUB_HEAD_REF": "fix", "GITHUB_REF": "refs/pull/9/merge"}
    answers = server.submit("a", *logs.healthy(), *logs.slow(4), env=job)
    assert [answer["verdict"] for answer in answers] == ["ok"] + ["slower"] * 2 + ["regressed"] * 2
    assert (baseline(server), states(server)) == ([1, 2, 3], [])
    assert "pull request" in server.lapwing("submit", "-s", "a", *logs.healthy(), env=job).stdout


def test_only_the_named_branches_feed_the_baseline(configured, logs):
    server = configured("series:\n- match: a\n  baseline_branches: [main, release/*]\n")
    for branch in ("main", "topic", "release/2"):
        [answer] = server.submit("a", *logs.healthy(), "--label", f"branch={branch}")
        assert (answer["left_out"] is None) == (branch != "topic")
    assert baseline(server) == [1, 3]


def test_rules_apply_by_pattern_and_later_ones_override(configured, logs):
    server = configured("series:\n- {match: '*', min_percent: 50, baseline_runs: 2}\n"
                        "- {match: [prod-*], min_percent: 20}\n")
    for series, verdict in (("a", "ok"), ("prod-eu", "slower")):
        assert server.submit(series, *logs.healthy(3), *logs.slow())[-1]["verdict"] == verdict
    assert len(baseline(server)) == 2


def test_budgets_and_ignored_steps(configured, logs):
    server = configured("series:\n- {match: whole, budget: 1m30s}\n"
                        "- {match: step, step_budgets: {'aws_db*': 50s}}\n"
                        f"- {{match: ignored, ignore: {DATABASE}}}\n")
    for series in ("whole", "step"):
        [answer] = server.submit(series, *logs.healthy())
        assert answer["verdict"] == "slower" and "budget" in answer["reason"]
    assert server.submit("ignored", *logs.healthy(3), *logs.slow(3))[-1]["verdict"] == "ok"


def test_backfill_stores_alerts_without_telling_anyone(server, logs):
    follower = server.follow()
    server.submit("old", *logs.healthy(), *logs.slow(3), "--backfill")
    server.submit("new", *logs.healthy(), *logs.slow(3))
    assert states(server) == ["open", "open"]
    assert [alert["series"] for alert in follower.wait_for(1)] == ["new"]


def test_an_acknowledged_alert_still_resolves(server, logs):
    follower = server.follow()
    server.submit("a", *logs.healthy(3), *logs.slow(3))
    for _ in range(2):
        [alert] = server.json("alerts", "ack", 1, "--note", "on it")["alerts"]
        assert (alert["state"], alert["note"]) == ("acknowledged", "on it")
    server.submit("a", *logs.slow(), *logs.healthy(3))
    assert [a["state"] for a in follower.wait_for(3)] == ["open", "acknowledged", "resolved"]
    assert "already resolved" in server.lapwing("alerts", "accept", 1, status=2).stderr
    assert "no alert 7" in server.lapwing("alerts", "ack", 7, status=2).stderr


@pytest.mark.parametrize("pinned", [False, True])
def test_an_accepted_level_is_the_new_baseline(server, logs, pinned):
    server.submit("a", *logs.healthy(8))
    if pinned:
        baseline(server, "pin", "a")
    server.submit("a", *logs.slow(3))
    server.lapwing("alerts", "accept", 1)
    assert steps_of(server.json("show", "a@baseline"))[DATABASE]["duration_s"] == 100
    assert {answer["verdict"] for answer in server.submit("a", *logs.slow(5))} == {"ok"}
    assert states(server) == ["accepted"]


@pytest.mark.parametrize("verb", ["accept", "dismiss"])
def test_ending_one_alert_does_not_make_another_regression_normal(server, logs, verb):
    def both(count):
        return [logs.write({**USUAL, DATABASE: 100, "aws_instance.web": 93}) for _ in range(count)]

    server.submit("a", *logs.healthy(8), *logs.slow(4), *both(14))
    server.lapwing("alerts", verb, 1)
    assert max(baseline(server)) == 12
    server.submit("a", *logs.slow(6), *both(5))
    assert states(server) == [f"{verb}ed", "resolved", "open"]


def test_accepting_two_alerts_on_the_same_runs_makes_them_the_baseline(server, logs):
    slow = {**USUAL, DATABASE: 123, "aws_instance.web": 93}
    server.submit("a", *logs.healthy(8), *(logs.write(slow) for _ in range(4)))
    server.lapwing("alerts", "accept", 1)
    server.lapwing("alerts", "accept", 2)
    usual = steps_of(server.json("show", "a@baseline"))
    assert {key: step["duration_s"] for key, step in usual.items()} == slow
    assert server.submit("a", logs.write(slow))[0]["verdict"] == "ok"


@pytest.mark.parametrize("pinned", [False, True])
def test_accepting_incremental_applies_keeps_the_other_steps_history(server, logs, pinned):
    whole = {**{f"aws_instance.{name}": 23 for name in "abcdefghij"}, DATABASE: 64}
    server.submit("a", *(logs.write(whole) for _ in range(8)))
    if pinned:
        baseline(server, "pin", "a")
    server.submit("a", *(logs.write({DATABASE: 127}) for _ in range(5)))
    server.lapwing("alerts", "accept", 1)
    assert baseline(server) == list(range(1, 9))
    whole[DATABASE] = 127
    server.submit("a", *(logs.write(whole) for _ in range(4)))
    assert states(server) == ["accepted"]
    server.submit("a", *(logs.write({**whole, "aws_instance.c": 140}) for _ in range(4)))
    assert [alert["key"] for alert in server.json("alerts")["alerts"]] == [
        DATABASE, "aws_instance.c"]


def test_a_dismissed_alert_stays_away_until_it_gets_worse(server, logs):
    server.submit("a", *logs.healthy(12), *logs.slow(3))
    server.lapwing("alerts", "dismiss", 1)
    server.submit("a", *logs.slow(6))
    assert states(server) == ["dismissed"]
    server.submit("a", *logs.slow(6, extra=400))
    assert states(server) == ["dismissed", "open"]


def test_a_regression_does_not_seep_into_its_baseline(server, logs):
    answers = server.submit("a", *logs.healthy(5), *logs.slow(70))
    assert (answers[-1]["verdict"], answers[-1]["before_s"]) == ("regressed", 100)
    assert states(server) == ["open"]


def test_history_shows_a_step_over_time(server, logs):
    server.submit("a", *logs.healthy(2), logs.write({"aws_vpc.main": 10}), *logs.slow())
    trend = server.json("history", "a", "db_inst")
    assert trend["key"] == DATABASE
    assert [point["duration_s"] for point in trend["history"]] == [60, 60, None, 100]
    assert server.json("history", "a")["history"][0]["duration_s"] == sum(USUAL.values())
    assert "▅▅ █" in server.lapwing("history", "a", DATABASE).stdout
    assert "several keys" in server.lapwing("history", "a", "main", status=2).stderr
    assert "none of these runs" in server.lapwing("history", "a", "nope", status=2).stderr


def test_pinning_the_slow_runs_ends_their_alert(server, logs):
    server.submit("a", *logs.healthy(8), *logs.slow(5))
    baseline(server, "pin", "a@10-13")
    assert {answer["verdict"] for answer in server.submit("a", *logs.slow(5))} == {"ok"}
    assert states(server) == ["resolved"]


def test_a_run_under_two_alerts_names_the_costlier(server, logs):
    both = [logs.write({**USUAL, DATABASE: 160, "aws_instance.web": 60}) for _ in range(5)]
    server.submit("a", *logs.healthy(8), *logs.slow(4, extra=100), *both[:4])
    assert states(server) == ["open", "open"]
    assert f"{DATABASE} has been slow since run 9" in server.lapwing(
        "submit", "-s", "a", both[4]).stdout
