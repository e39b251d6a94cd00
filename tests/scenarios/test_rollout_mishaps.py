"""Rollouts that are retried, rolled back, or share their namespace."""
import json

from captures import PROBE, Capture
from databases import on_database
from harness import FIXTURES, lapwing_json, show
from transcript import seconds_of

WATCH = "lapwing-kubernetes: "


def watched(capture, end, ending="well"):
    """The log that `lapwing run --kubernetes` keeps."""
    news = [f"{capture.time(end)[:-1]}.000Z {WATCH}{json.dumps(thing)}\n"
            for thing in capture.objects + capture.events]
    return "".join([f"{capture.time(0)[:-1]}.000Z {WATCH}watching\n", *capture.lines, *news,
                    f"{capture.time(end)[:-1]}.000Z {WATCH}the command ended {ending}\n"])


def saved(path, text):
    path.write_text(text)
    return path


def waits(capture, at, name="web"):
    capture.say(at, f'Waiting for deployment "{name}" rollout to finish: 0 of 1 updated...')


def test_the_failed_hook_of_the_deploy_before_does_not_fail_this_one(tmp_path):
    capture = Capture()
    capture.job("migrate", -9, exit_code=1)
    capture.deployment("web", 1)
    capture.helm(0, 18)
    assert show(capture.save(tmp_path))["outcome"] == "ok"


def test_a_wait_that_succeeds_at_its_second_try_is_ok(tmp_path):
    capture = Capture()
    capture.deployment("web", 1, ready=[10], release=None)
    waits(capture, 1)
    capture.say(6, "error: timed out waiting for the condition")
    waits(capture, 7)
    capture.say(14, 'deployment "web" successfully rolled out')
    assert show(saved(tmp_path / "log", watched(capture, 14)))["outcome"] == "ok"


def test_a_rollback_leaves_the_run_failed_by_the_pod_that_it_removed(tmp_path):
    capture = Capture()
    top, [pod] = capture.deployment("web", 1, ready=[None], release=None)
    waits(capture, 1)
    capture.say(44, "error: timed out waiting for the condition\ndeployment.apps/web rolled back")
    capture.stop(pod, 45)
    capture.condition(top, "Progressing", 45, reason="NewReplicaSetAvailable")
    capture.say(46, 'deployment "web" successfully rolled out')
    shown = show(saved(tmp_path / "log", watched(capture, 46)))
    assert (shown["outcome"], shown["root_causes"]) == ("failed", ["shop/web/pod#1/ready"])
    assert any(PROBE in (step["error"] or "") for step in shown["steps"])


def two_rollouts(pause, second):
    capture = Capture()
    for at, name in ((0, "web"), (10 + pause, second)):
        capture.say(at, f"+ kubectl set image deploy/{name} app=app:{at}")
        capture.say(at, f"deployment.apps/{name} image updated\n+ kubectl rollout status {name}")
        capture.deployment(name, at + 1, ready=[5], release=None)
        capture.say(at + 10, f'deployment "{name}" successfully rolled out')
        if at == 0:
            capture.say(10, f"+ sleep {pause}")
    return watched(capture, 20 + pause)


def test_a_pause_between_two_rollouts_of_a_script_is_its_own_cause(tmp_path):
    for second in ("api", "web"):
        diff = lapwing_json("diff", saved(tmp_path / "a", two_rollouts(2, second)),
                            saved(tmp_path / "b", two_rollouts(22, second)), status=1)
        assert [(each["key"], each["delta_s"]) for each in diff["causes"]] == [("sleep", 20)]
    assert show(tmp_path / "b")["warnings"] == []


def test_a_failed_upgrade_counts_only_the_release_that_helm_names(tmp_path):
    capture = Capture()
    capture.deployment("web", 1, ready=[None])
    capture.deployment("other", 1, ready=[None], release="other")
    capture.say(45, 'level=WARN msg="upgrade failed" name=shop error="context deadline exceeded"')
    capture.helm(0, 45, "context deadline exceeded")
    shown = show(saved(tmp_path / "log", watched(capture, 45, "badly")))
    assert shown["root_causes"] == ["shop/web/pod#1/ready"]


def test_pods_that_no_command_names_are_not_left_out_in_silence(tmp_path):
    capture = Capture()
    _, [pod] = capture.deployment("cart", 1, ready=[2], release=None)
    capture.helm(0, capture.upgrade())
    [warning] = show(saved(tmp_path / "log", watched(capture, 25)))["warnings"]
    assert pod["metadata"]["name"] in warning


def test_a_sidecar_that_is_killed_after_a_jobs_work_is_no_failure(tmp_path):
    capture = Capture()
    capture.job("migrate", 1, work=20)
    capture.objects[-1]["status"]["initContainerStatuses"] = [{"name": "proxy", "state": {
        "terminated": {"startedAt": capture.time(1), "finishedAt": capture.time(25),
                       "exitCode": 143, "reason": "Error"}}}]
    shown = show(capture.save(tmp_path, "events", "objects"))
    assert (shown["outcome"], seconds_of(shown)["shop/migrate/pod#1/run"]) == ("ok", 20)


def test_a_restart_after_the_rollout_does_not_lengthen_it(tmp_path):
    capture = Capture()
    _, [pod] = capture.deployment("web", 0, ready=[7])
    pod["status"]["conditions"][-1]["lastTransitionTime"] = capture.time(615)
    pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = capture.time(610)
    assert show(capture.save(tmp_path, "events", "objects"))["duration_s"] == 10


def test_readiness_begins_with_the_container_that_started_last(tmp_path):
    capture = Capture()
    _, [pod] = capture.deployment("web", 0, ready=[65])
    for event in capture.events:
        if event["reason"] in ("Pulled", "Started", "Unhealthy"):
            event["firstTimestamp"] = event["lastTimestamp"] = capture.time(63)
            event["message"] = ""
    capture.tell(pod, 4, "Started")
    capture.events[-1]["involvedObject"]["fieldPath"] = "spec.containers{proxy}"
    assert seconds_of(show(capture.save(tmp_path, "events", "objects")))[
        "shop/web/pod#1/ready"] == 5


def deploys(folder, count):
    """One every half minute. The events of the earlier ones have not expired."""
    capture = Capture()
    for number in range(count):
        end = capture.upgrade(30 * number)
    capture.helm(30 * (count - 1), end)
    return capture.save(folder / str(count))


def test_an_alert_on_the_runs_that_the_first_release_merged_ends(make_server, tmp_path):
    """The fixture has deploys(1) to deploys(7), each as one ever longer run."""
    server = make_server()
    on_database(server.database, "import", FIXTURES / "formats/naming-0/merged-rollouts.jsonl")
    assert [alert["state"] for alert in server.start().json("alerts")["alerts"]] == ["open"]
    server.submit("shop", *(deploys(tmp_path, count) for count in range(8, 18)))
    assert [alert["state"] for alert in server.json("alerts")["alerts"]] == ["resolved"]


def test_a_pod_whose_own_times_come_before_its_events_still_has_events(tmp_path):
    capture = Capture()
    capture.deployment("web", 0, ready=[5])
    capture.events = [event for event in capture.events if event["reason"] != "Scheduled"]
    assert show(capture.save(tmp_path, "events", "objects"))["warnings"] == []
