"""Verdicts and alerts over the histories that real teams have."""
import os
import random
import time
from datetime import datetime, timedelta
from string import ascii_lowercase

import pytest

from deployments import Deployments
from harness import lapwing_json
from receivers import Receiver, write_settings

DB, APP = "aws_db.main", "aws_app.main"
CONFIRMED = ["slower", "slower", "regressed"]
GITHUB = {"GITHUB_ACTIONS": "true"}
AZURE = {"TF_BUILD": "True"}


class Shop:
    """A series that starts with 12 healthy runs."""

    def __init__(self, server, folder):
        self.server, self.logs = server, Deployments(folder)
        self.deploy(12)

    def write(self, runs, **seconds):
        """A step whose time is None is left out."""
        times = {"db": 240, "app": 120, **seconds}
        steps = {f"aws_{name}.main": each for name, each in times.items() if each}
        return [self.logs.write(steps) for _ in range(runs)]

    def deploy(self, runs, *flags, env=None, status=0, **seconds):
        answers = self.server.submit("shop", *self.write(runs, **seconds), *flags, env=env,
                                     status=status)
        return [answer["verdict"] for answer in answers]

    def alerts(self):
        return self.server.json("alerts")["alerts"]

    def states(self):
        return [(alert["key"], alert["state"]) for alert in self.alerts()]


@pytest.fixture
def shop(server, tmp_path):
    return Shop(server, tmp_path)


@pytest.fixture
def receiver():
    receiver = Receiver().start()
    yield receiver
    receiver.close()


@pytest.fixture
def notifying(make_server, receiver, tmp_path):
    settings = write_settings(tmp_path / "lapwingd.yaml", {"type": "webhook", "url": receiver.url})
    return make_server("--config", settings).start()


def actions(alert):
    return [event["action"] for event in alert["events"]]


@pytest.fixture(params=["rolling", "pinned"])
def twice_slowed(request, shop):
    if request.param == "pinned":
        shop.server.lapwing("baseline", "pin", "shop")
    shop.deploy(10, db=420)
    shop.deploy(4, db=420, app=300)
    assert shop.states() == [(DB, "open"), (APP, "open")]
    return shop


def test_two_alerts_accepted_newest_first_are_both_the_new_normal(twice_slowed):
    for alert in 2, 1:
        twice_slowed.server.lapwing("alerts", "accept", alert)
    assert twice_slowed.deploy(8, db=420, app=300) == ["ok"] * 8
    assert twice_slowed.states() == [(DB, "accepted"), (APP, "accepted")]
    assert twice_slowed.server.json("show", "shop@baseline")["duration_s"] == 720


@pytest.mark.parametrize("alert, kept, states", [
    (1, {"db": 420}, ["accepted", "resolved"]), (2, {"app": 300}, ["resolved", "accepted"])])
def test_accepting_one_of_two_alerts_moves_that_step_alone(twice_slowed, alert, kept, states):
    twice_slowed.server.lapwing("alerts", "accept", alert)
    assert twice_slowed.deploy(2, db=420, app=300) == ["regressed"] * 2
    assert twice_slowed.deploy(8, **kept) == ["ok"] * 8
    assert twice_slowed.states() == list(zip([DB, APP], states))


def test_a_partial_fix_keeps_the_alert_open_until_the_whole_one(shop):
    shop.deploy(6, db=900)
    assert shop.deploy(20, db=520) == ["regressed"] * 20
    [alert] = shop.alerts()
    assert (actions(alert), alert["after_s"], alert["current_s"]) == (["opened"], 900, 520)
    assert "now takes 8m40s, and costs 4m40s a run" in shop.server.lapwing("alerts").stdout
    assert shop.deploy(3) == ["ok"] * 3
    assert [actions(alert) for alert in shop.alerts()] == [["opened", "resolved"]]


def test_accepting_after_a_partial_fix_accepts_the_present_time(shop):
    shop.deploy(10, db=900)
    shop.deploy(3, db=520)
    [alert] = shop.server.json("alerts", "accept", 1)["alerts"]
    assert alert["current_s"] == 520
    assert shop.deploy(8, db=900)[-1] == "regressed"


def test_an_alert_that_gets_worse_sends_one_more_message(notifying, receiver, tmp_path):
    shop = Shop(notifying, tmp_path)
    shop.deploy(15, db=420)
    shop.deploy(10, db=1200)
    [alert] = shop.alerts()
    assert actions(alert) == ["opened", "worsened"]
    assert (alert["after_s"], alert["cost_s"], alert["current_s"]) == (420, 180, 1200)
    message = receiver.wait_for(2)[1].json
    assert (message["type"], message["data"]["current_s"]) == ("alert.worsened", 1200)
    assert "16m00s a run" in message["summary"]


def test_a_callers_thresholds_change_its_own_verdict_alone(shop):
    assert shop.deploy(3, "--min-seconds", 600, db=420) == ["ok"] * 3
    assert shop.states() == [(DB, "open")]
    assert shop.deploy(5, "--min-seconds", 600, "--fail-on", "slower", db=420) == ["ok"] * 5
    assert shop.states() == [(DB, "open")]
    assert shop.server.json("runs", "shop")["runs"][-1]["verdict"] == "regressed"


def test_runs_that_lack_the_step_are_no_recovery_and_no_gain(shop):
    shop.deploy(3, db=420)
    assert shop.deploy(35, db=None) == ["ok"] * 35
    assert shop.states() == [(DB, "open")]
    assert shop.deploy(1, db=420) == ["regressed"]


def spool_during_an_outage(shop, spool, runs, **seconds):
    shop.server.stop()
    shop.deploy(runs, "--spool", spool, **seconds)
    shop.server.start()


def flush_after_an_hour(shop, spool):
    for entry in spool.glob("*.run"):
        os.utime(entry, (time.time() - 3600,) * 2)
    return [run["verdict"] for run in shop.server.json("flush", "--spool", spool)["delivered"]]


def test_old_healthy_runs_from_a_spool_resolve_nothing(shop, tmp_path):
    spool_during_an_outage(shop, tmp_path / "spool", 5)
    shop.deploy(3, db=420)
    assert flush_after_an_hour(shop, tmp_path / "spool") == ["ok"] * 5
    assert [(alert["state"], alert["current_s"]) for alert in shop.alerts()] == [("open", 420)]
    assert shop.deploy(1) == ["ok"] and shop.states() == [(DB, "open")]


def test_old_slow_runs_from_a_spool_open_nothing(shop, tmp_path):
    spool_during_an_outage(shop, tmp_path / "spool", 5, db=420)
    shop.deploy(1)
    assert flush_after_an_hour(shop, tmp_path / "spool") == ["slower"] * 5
    assert shop.deploy(1, db=420) == ["slower"] and shop.alerts() == []


def test_spooled_runs_that_nothing_overtook_open_an_alert(shop, tmp_path):
    spool_during_an_outage(shop, tmp_path / "spool", 3, db=420)
    delivered = shop.server.json("flush", "--spool", tmp_path / "spool")["delivered"]
    assert [run["verdict"] for run in delivered] == CONFIRMED
    assert shop.states() == [(DB, "open")]


def push(shop, number, status=0, **seconds):
    job = {**GITHUB, "GITHUB_HEAD_REF": f"topic-{number}", "GITHUB_REF": f"refs/pull/{number}/head"}
    return shop.deploy(1, "--fail-on", "regressed", env=job, status=status, **seconds)[0]


def test_a_slow_pull_request_fails_from_its_third_push_until_it_is_fixed(shop):
    for status, verdict in zip([0, 0, 1, 1], CONFIRMED + ["regressed"]):
        assert push(shop, 7, status, db=910) == verdict
        assert (push(shop, 8), shop.deploy(1)) == ("ok", ["ok"])
    assert push(shop, 7) == "ok" and shop.alerts() == []


def test_slow_runs_of_different_pull_requests_confirm_nothing(shop):
    assert [push(shop, number, db=910) for number in (1, 2, 3, 4)] == ["slower"] * 4


def test_a_pull_request_is_judged_against_a_target_that_has_an_alert(shop):
    shop.deploy(4, db=420)
    assert [push(shop, 7, db=420) for _ in range(4)] == ["ok"] * 4
    assert [push(shop, 8, status, db=900) for status in (0, 0, 1)] == CONFIRMED
    assert [push(shop, 9) for _ in range(4)] == ["faster"] * 4
    assert [(actions(alert), alert["current_s"]) for alert in shop.alerts()] == [(["opened"], 420)]


@pytest.mark.parametrize("job", [
    {**GITHUB, "GITHUB_EVENT_NAME": "pull_request", "GITHUB_HEAD_REF": "topic",
     "GITHUB_REF": "refs/heads/main"},
    {**AZURE, "BUILD_SOURCEBRANCH": "refs/heads/main"}], ids=["github", "azure"])
def test_a_deployment_on_merge_builds_a_baseline_and_opens_alerts(server, logs, job):
    answers = server.submit("shop", *logs.healthy(12), *logs.slow(3), env=job)
    assert [answer["verdict"] for answer in answers] == ["unknown"] + ["ok"] * 11 + CONFIRMED
    assert [alert["first_run"] for alert in server.json("alerts")["alerts"]] == [13]
    assert server.json("show", "shop@1")["labels"] == {"branch": "main"}


@pytest.mark.parametrize("job", [
    {**GITHUB, "GITHUB_EVENT_NAME": "merge_group",
     "GITHUB_REF": "refs/heads/gh-readonly-queue/main/pr-7-0a1b2c3"},
    {**AZURE, "BUILD_SOURCEBRANCH": "refs/pull/7/merge", "SYSTEM_PULLREQUEST_PULLREQUESTID": "7",
     "SYSTEM_PULLREQUEST_SOURCEBRANCH": "refs/heads/topic"}], ids=["merge-queue", "azure"])
def test_unmerged_work_is_judged_but_opens_no_alert(shop, job):
    assert shop.deploy(3, env=job, db=420) == CONFIRMED
    assert shop.alerts() == []
    baseline = shop.server.json("baseline", "show", "shop")["runs"]
    assert [run["number"] for run in baseline] == list(range(1, 13))


def test_every_note_is_kept_with_its_author(shop):
    shop.deploy(3, db=420)
    server = shop.server
    server.lapwing("alerts", "ack", 1, "--note", "looking", env={"USER": "oncall"})
    server.lapwing("alerts", "ack", 1, "--note", "the disk is full", env={"USER": "dba"})
    token = ("--token", server.token("release-bot", "--role", "admin"))
    server.lapwing("alerts", "accept", 1, "--note", "as planned", *token, env={"USER": "runner"})
    server.stop()
    [alert] = server.start().json("alerts", *token)["alerts"]
    assert [(event["action"], event["by"], event["note"]) for event in alert["events"]] == [
        ("opened", None, None), ("acknowledged", "oncall", "looking"),
        ("acknowledged", "dba", "the disk is full"), ("accepted", "release-bot", "as planned")]
    text = server.lapwing("alerts", *token).stdout
    assert all(words in text for words in ("oncall", "looking", "dba", "disk", "release-bot"))


def steps(number, seconds):
    """Names with no digits, since numbered steps are taken for one family."""
    return {f"task-{ascii_lowercase[n // 26]}{ascii_lowercase[n % 26]}": seconds
            for n in range(number)}


def timings(folder, runs, clock=True):
    """A table of the runs, whose steps follow one another and vary by 2%."""
    noise, rows = random.Random(1), ["run,step,seconds,start"]
    for number, run in enumerate(runs, 1):
        start = 0
        for name, usual in run.items():
            seconds = round(usual * noise.uniform(0.98, 1.02), 2)
            rows.append(f"{number},{name},{seconds},{start:.2f}")
            start += seconds
    path = folder / "timings.csv"
    path.write_text("".join((row if clock else row.rsplit(",", 1)[0]) + "\n" for row in rows))
    return path


def lives(answer):
    return [(alert["key"], alert["first_run"], alert["state"]) for alert in answer["alerts"]]


def every_third_run(runs, seconds):
    return [{**steps(10, 20), **({"migrate": seconds} if n % 3 == 0 else {})} for n in range(runs)]


def test_a_step_that_runs_now_and_then_is_healthy(tmp_path):
    answer = lapwing_json("replay", timings(tmp_path, every_third_run(90, 60)))
    assert answer["alerts"] == [] and set(answer["verdicts"][1:]) == {"ok"}


def test_an_occasional_step_that_triples_has_one_alert_that_stays_open(tmp_path):
    history = every_third_run(30, 60) + every_third_run(45, 180)
    answer = lapwing_json("replay", timings(tmp_path, history))
    assert lives(answer) == [("migrate", 31, "open")]
    assert answer["verdicts"][36:] == ["regressed", "ok", "ok"] * 13


def test_a_series_that_has_shrunk_recovers_from_a_slow_spell(tmp_path):
    history = [steps(20, 20)] * 10 + [steps(9, 20)] * 40 + [steps(9, 30)] * 5 + [steps(9, 20)] * 5
    answer = lapwing_json("replay", timings(tmp_path, history))
    assert lives(answer) == [(None, 51, "resolved")]
    assert set(answer["verdicts"][10:50] + answer["verdicts"][55:]) == {"ok"}


def test_many_small_steps_that_double_without_a_clock_are_one_alert(tmp_path):
    history = [steps(100, 4)] * 20 + [{**steps(100, 4), **steps(40, 8)}] * 40
    answer = lapwing_json("replay", timings(tmp_path, history, clock=False))
    assert lives(answer) == [(None, 21, "open")]
    assert "40 of 100 steps" in answer["alerts"][0]["reason"]
    assert answer["verdicts"][22:] == ["regressed"] * 38


def test_numbered_steps_that_slow_at_different_times_each_send_a_message(
        notifying, receiver, tmp_path):
    history = [{"phase-1": first, "phase-2": second, "other": 50}
               for first, second in [(30, 30)] * 15 + [(60, 30)] * 10 + [(60, 600)] * 5]
    notifying.submit("shop", "--all", timings(tmp_path, history))
    assert lives(notifying.json("alerts")) == [("phase-1", 16, "open"), ("phase-2", 26, "open")]
    assert [sent.json["data"]["key"] for sent in receiver.wait_for(2)] == ["phase-1", "phase-2"]


def test_an_alert_about_new_tasks_names_them(tmp_path):
    added = {f"queue {n}": 5 for n in range(10)}
    history = [steps(10, 10)] * 12 + [{**steps(10, 10), **added}] * 8
    [alert] = lapwing_json("replay", timings(tmp_path, history))["alerts"]
    assert alert["key"] in added and alert["cost_s"] == pytest.approx(50, abs=2)
    assert "10 new steps" in alert["reason"] and alert["reason"].count("queue") >= 3


def jobs(folder, changes):
    """A GitHub job for each list of services, which its apply changes side by side."""
    noise = random.Random(1)

    def job(day, services):
        start = datetime(2026, 1, 1) + timedelta(days=day)
        plan = 60 * noise.uniform(0.9, 1.1)
        begin = plan + 40 * noise.uniform(0.9, 1.1)
        took = {name: round(usual * noise.uniform(0.9, 1.1)) for name, usual in services.items()}
        end = begin + max(took.values(), default=0) + 1
        lines = [(0, "Current runner version: '2.321.0'"),
                 (1, "##[group]Run make image"), (1, "##[endgroup]"),
                 (plan, "##[group]Run terraform apply -auto-approve"), (plan, "##[endgroup]"),
                 (plan + 1, "aws_vpc.main: Refreshing state... [id=vpc-1]")]
        for name, seconds in took.items():
            lines += [(begin, f"{name}: Modifying... [id=a]"),
                      (begin + seconds, f"{name}: Modifications complete after {seconds}s [id=a]")]
        lines += [(end, f"Apply complete! Resources: 0 added, {len(took)} changed, 0 destroyed."),
                  (end + 1, "Post job cleanup."), (end + 2, "Cleaning up orphan processes")]
        path = folder / f"job-{start:%j}.log"
        path.write_text("".join(f"{start + timedelta(seconds=at):%Y-%m-%dT%H:%M:%S.%f}0Z {text}\n"
                                for at, text in sorted(lines, key=lambda line: line[0])))
        return path

    return [job(day, services) for day, services in enumerate(changes)]


API, WEB = {"aws_ecs_service.api": 90}, {"aws_ecs_service.web": 55}
INCREMENTAL = [{}, API, {}, WEB, {}, {}, API | WEB, {}, {}, API, API, API, API, {}, WEB, WEB, WEB]


def test_incremental_applies_in_jobs_are_healthy(tmp_path):
    answer = lapwing_json("replay", *jobs(tmp_path, INCREMENTAL * 2))
    assert answer["alerts"] == [] and answer["verdicts"].count("ok") >= 30


@pytest.mark.parametrize("other", ["eu", "us"])
def test_a_baseline_does_not_differ_from_itself_or_its_twin(server, tmp_path, other):
    files = jobs(tmp_path, [API | WEB, API | WEB, API, API | WEB, WEB, API | WEB])
    for series in "eu", "us":
        server.submit(series, *files)
    diff = server.json("diff", "eu@baseline", f"{other}@baseline")
    assert (diff["verdict"], diff["delta_s"], diff["causes"]) == ("ok", 0, [])


@pytest.mark.parametrize("unlucky, alerts", [(7, 0), (8, 1)])
def test_a_different_slow_step_in_each_run_is_bad_luck_until_it_lasts(tmp_path, unlucky, alerts):
    logs, usual = Deployments(tmp_path), {f"aws_{name}.main": 30 for name in ascii_lowercase[:8]}
    files = [logs.write(usual) for _ in range(20)]
    files += [logs.write({**usual, key: 150}) for key in list(usual)[:unlucky]]
    opened = lapwing_json("replay", *files)["alerts"]
    assert [(alert["key"], alert["first_run"]) for alert in opened] == [(None, 21)] * alerts
    assert all("held up by a different step" in alert["reason"] for alert in opened)
