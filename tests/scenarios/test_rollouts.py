"""A command's output and a capture of its cluster are one run."""
import csv
import json
import shutil
from datetime import timedelta

import pytest

from captures import ORIGIN, PROBE, Capture
from harness import corpus, lapwing, lapwing_json, show, steps_of
from transcript import seconds_of

WEB, WORK = "shop/web/pod#{}/ready", "shop/migrate/pod#1/run"


def upgraded(namespace="shop", origin=ORIGIN, **times):
    capture = Capture(namespace, origin)
    capture.helm(0, capture.upgrade(**times) + 1)
    return capture


def workloads_of(shown):
    return {step["key"] for step in shown["steps"] if step["parent"] in ("command", None)} - {
        "command"}


@pytest.mark.parametrize("parts", [("log", "events", "objects"), ("log", "watch"),
                                   ("log", "events", "objects", "watch")])
def test_the_command_gives_the_bounds_and_the_cluster_the_steps(tmp_path, parts):
    shown = show(upgraded().save(tmp_path, *parts))
    seconds, steps = seconds_of(shown), steps_of(shown)
    assert (shown["outcome"], shown["duration_s"], shown["warnings"]) == ("ok", 26, [])
    assert [seconds[key] for key in (WORK, "shop/migrate/finish", WEB.format(1))] == [4, 1, 5]
    assert steps["shop/web/pod#2/schedule"]["predecessor"] == WEB.format(1)
    assert steps["shop/web/pod#1/schedule"]["predecessor"] == "shop/migrate/finish"
    assert "inferred" not in {steps[key]["link"] for key in shown["critical_path"]}


def test_a_report_shows_a_pods_name_beside_its_key(tmp_path):
    capture = upgraded()
    name = capture.objects[-1]["metadata"]["name"]
    assert steps_of(show(capture.save(tmp_path)))[WEB.format(2)]["name"] == name
    assert name in lapwing("show", tmp_path).stdout


@pytest.mark.parametrize("change, cause", [({"work": 24}, WORK),
                                           ({"ready": (5, 25)}, WEB.format(2))])
def test_a_slow_hook_or_start_is_the_cause(tmp_path, change, cause):
    diff = lapwing_json("diff", upgraded().save(tmp_path / "a"),
                        upgraded(**change).save(tmp_path / "b"), status=1)
    assert [(each["key"], each["delta_s"]) for each in diff["causes"]] == [(cause, 20)]


def test_a_command_that_returns_late_is_blamed_itself(tmp_path):
    late = Capture()
    late.helm(0, late.upgrade() + 31)
    diff = lapwing_json("diff", upgraded().save(tmp_path / "a"),
                        late.save(tmp_path / "b"), status=1)
    assert [(each["key"], each["delta_s"]) for each in diff["causes"]] == [("command", 30)]


def test_only_this_rollouts_objects_count(tmp_path):
    capture = upgraded()
    capture.deployment("web", -100, ready=(None,))
    capture.deployment("blog", 3, release="blog")
    capture.deployment("operator", 4, release=None)
    capture.job("backup-29301120", 5, exit_code=1, hook=None,
                owner=capture.add("CronJob", "backup", -9000))
    shown = show(capture.save(tmp_path))
    assert (shown["outcome"], workloads_of(shown)) == ("ok", {"shop/migrate", "shop/web"})
    assert "shop/web/pod#3" not in steps_of(shown)


@pytest.mark.parametrize("parts", [("events",), ("objects",), ("watch",)])
def test_deploys_that_follow_each_other_are_separate_runs(tmp_path, parts):
    capture = Capture()
    capture.upgrade(capture.upgrade() + 4, work=9)
    shown = show(capture.save(tmp_path, *parts))
    assert shown["runs_in_file"] == 2 and 28 <= shown["duration_s"] <= 29
    assert shown["started_at"] == capture.time(30)


def test_the_last_pod_of_a_deploy_that_ended_a_moment_before_is_left_out(tmp_path):
    capture = upgraded()
    _, (pod,) = capture.deployment("web", -1, ready=(1,))
    capture.stop(pod, 17)
    assert "shop/web/pod#3" not in steps_of(show(capture.save(tmp_path)))


def test_since_and_until_bound_a_capture(tmp_path):
    capture = Capture()
    capture.upgrade(capture.upgrade(100, work=9) + 4)
    capture.upgrade(0)
    bounds = ("--since", capture.time(99), "--until", capture.time(132))
    shown = show(capture.save(tmp_path, "watch"), *bounds)
    assert (shown["runs_in_file"], seconds_of(shown)[WORK]) == (1, 9)
    assert "--since and --until" in lapwing("show", tmp_path, "--since", "1h", status=2).stderr
    assert "is no time" in lapwing("show", tmp_path, "--since", "soon", status=2).stderr


def test_since_and_until_pick_among_the_runs_of_any_log(tmp_path, logs):
    path = tmp_path / "all.log"
    path.write_text("".join(each.read_text() for each in logs.healthy(4)))
    shown = show(path, "--since", "2026-01-03", "--until", "2026-01-05")
    assert (shown["runs_in_file"], shown["started_at"]) == (2, "2026-01-04T00:00:00Z")


@pytest.mark.parametrize("parts", [("log", "events", "objects"), ("log", "events"), ("watch",)])
def test_a_pod_that_never_gets_ready_fails_the_run(tmp_path, parts):
    capture = Capture()
    capture.upgrade(ready=(None,))
    capture.helm(0, 55, error="context deadline exceeded")
    shown = show(capture.save(tmp_path, *parts))
    assert (shown["outcome"], shown["root_causes"]) == ("failed", [WEB.format(1)])
    assert PROBE in steps_of(shown)[WEB.format(1)]["error"]


def test_the_pod_that_a_rollback_deleted_is_still_the_root_cause(tmp_path):
    capture = Capture()
    capture.say(0, "+ helm upgrade shop ./chart --atomic")
    capture.stop(capture.deployment("web", 1, ready=(None,))[1][0], 50)
    capture.say(55, "Error: UPGRADE FAILED: release shop failed, and has been rolled back")
    assert show(capture.save(tmp_path))["root_causes"] == [WEB.format(1)]


def test_events_alone_with_probes_that_fail_to_the_end_are_not_ok(tmp_path):
    capture = Capture()
    capture.upgrade(ready=(None,))
    shown = show(capture.save(tmp_path, "events"))
    assert (shown["outcome"], shown["root_causes"]) == ("incomplete", [WEB.format(1)])
    assert "fail their probes until the events end" in shown["warnings"][0]


def test_a_failed_hook_gives_its_containers_message(tmp_path):
    capture = Capture()
    capture.deployment("web", -100)
    capture.job("migrate", 1, exit_code=3)
    capture.helm(0, 10, error="pre-upgrade hooks failed: 1 error occurred:\n\t* job migrate failed")
    shown = show(capture.save(tmp_path))
    assert (shown["root_causes"], workloads_of(shown)) == ([WORK], {"shop/migrate"})
    assert "exited with code 3 (Error): no such table" in steps_of(shown)[WORK]["error"]


def test_a_crash_loop_gives_how_its_container_died(tmp_path):
    capture = Capture()
    pod, = capture.deployment("web", 1, ready=(None,))[1]
    pod["status"]["containerStatuses"][0].update(
        lastState={"terminated": {"exitCode": 137, "reason": "OOMKilled"}},
        state={"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 40s"}})
    shown = show(capture.save(tmp_path, "events", "objects"))
    assert shown["outcome"] == "failed"
    assert "code 137 (OOMKilled)" in steps_of(shown)[shown["root_causes"][0]]["error"]


def test_a_passed_deadline_fails_the_run_without_the_command(tmp_path):
    capture = Capture()
    top, _ = capture.deployment("web", 0, ready=(None,))
    capture.condition(top, "Progressing", 600, "False", reason="ProgressDeadlineExceeded")
    shown = show(capture.save(tmp_path, "events", "objects"))
    assert (shown["outcome"], shown["duration_s"]) == ("failed", 600)
    assert "ProgressDeadlineExceeded" in steps_of(shown)[WEB.format(1)]["error"]


@pytest.mark.parametrize("kind, name, key", [("StatefulSet", "db-0", "shop/db/db-0/stop"),
                                             ("DaemonSet", None, "shop/db/pod#1/stop")])
def test_an_old_pods_end_is_a_step_where_the_new_one_waits_for_it(tmp_path, kind, name, key):
    capture = Capture()
    owner = capture.add(kind, "db", -9000)
    capture.stop(capture.serve(owner, -900, 2, name=name), 1)
    capture.serve(owner, 21, 5, name=name)
    capture.say(0, f"{kind.lower()}.apps/db configured")
    capture.say(29, "statefulset rolling update complete 1 pods at revision db-7...")
    assert seconds_of(show(capture.save(tmp_path)))[key] == 20


@pytest.mark.parametrize("strategy, stops", [("Recreate", True), ("RollingUpdate", False)])
def test_a_deployment_waits_for_old_pods_only_to_recreate_them(tmp_path, strategy, stops):
    capture = Capture()
    capture.stop(capture.deployment("web", -900, ready=(2,))[1][0], 1)
    capture.deployment("web", 11, ready=(2,), strategy=strategy)
    capture.helm(0, 17)
    assert ("shop/web/pod#1/stop" in steps_of(show(capture.save(tmp_path)))) == stops


def test_a_command_that_did_not_wait_lasts_until_its_last_pod_is_ready(tmp_path):
    capture = Capture()
    capture.say(0, "deployment.apps/web configured")
    capture.deployment("web", 1)
    capture.deployment("web", 40)
    assert show(capture.save(tmp_path))["duration_s"] == 17


def test_a_wait_that_began_late_has_the_rest_of_the_pod_that_was_coming_up(tmp_path):
    capture = Capture()
    capture.deployment("web", 0, ready=(30,))
    capture.say(13, 'Waiting for deployment "web" rollout to finish: 0 of 1 updated...')
    capture.say(33, 'deployment "web" successfully rolled out')
    shown = show(capture.save(tmp_path))
    ready = steps_of(shown)[WEB.format(1)]
    assert (shown["duration_s"], ready["duration_s"], ready["lower_bound"]) == (20, 20, True)


@pytest.mark.parametrize("hours", [-8, 5.5])
def test_stamps_in_a_local_time_are_put_on_the_clusters_clock(tmp_path, hours):
    capture = upgraded()
    capture.lines = upgraded(origin=ORIGIN + timedelta(hours=hours)).lines
    shown = show(capture.save(tmp_path))
    assert (shown["started_at"], seconds_of(shown)[WORK]) == (capture.time(0), 4)


def test_an_upgrade_that_changed_no_pod_says_so(tmp_path):
    capture = Capture()
    capture.upgrade(-900)
    capture.helm(0, 2)
    shown = show(capture.save(tmp_path))
    assert (shown["outcome"], seconds_of(shown)) == ("ok", {"command": 2})
    assert "no pod of this command" in shown["warnings"][0]


def test_a_watchs_first_pages_are_read(tmp_path):
    capture = upgraded()
    page = {"type": "ADDED", "object": {"items": capture.events, "kind": "EventList"}}
    (capture.save(tmp_path, "log", "objects") / "watch.json").write_text(json.dumps(page))
    assert seconds_of(show(tmp_path))["shop/web/pod#1/pull:app"] == 1


def test_a_rule_drops_the_namespace_so_that_previews_compare(tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text("rename: [{from: '^pr-[0-9]+/', to: ''}]")
    diff = lapwing_json("diff", upgraded("pr-41").save(tmp_path / "a"),
                        upgraded("pr-57", work=24).save(tmp_path / "b"), "--rules", rules, status=1)
    assert [cause["key"] for cause in diff["causes"]] == ["migrate/pod#1/run"]


def test_a_pod_that_has_been_crashing_for_days_is_no_deployment(tmp_path):
    capture = Capture()
    capture.tell(capture.add("Pod", "web-5d567cc74c-x2k9p", 0), 0, "BackOff", "Back-off restarting",
                 until=300000, count=9000)
    assert "nothing was deployed" in lapwing("show", capture.save(tmp_path, "events"),
                                             status=2).stderr


def truth(series):
    with corpus(f"rollouts/{series}/truth.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def recording(name, tmp_path, watch):
    return shutil.copytree(corpus(f"rollouts/{name}"), tmp_path / name,
                           ignore=None if watch else shutil.ignore_patterns("watch*"))


@pytest.mark.parametrize("watch", [True, False])
def test_corpus_upgrades(tmp_path, watch):
    rows = truth("helm-shop")
    folders = [recording(f"helm-shop/run-{row['run']}", tmp_path, watch) for row in rows]
    for row, folder in zip(rows, folders):
        shown = show(folder)
        workload = f"shop/{row['workload'].split('/')[-1]}/"
        assert abs(shown["duration_s"] - float(row["wall_s"])) <= 2
        assert shown["outcome"] == ("ok" if row["helm_exit"] == "0" else "failed")
        if shown["outcome"] == "failed":
            assert all(key.startswith(workload) for key in shown["root_causes"] or [""])
            continue
        diff = lapwing_json("diff", folders[0], folder, status=int(row["planted"] != "none"))
        assert row["planted"] == "none" or diff["causes"][0]["key"].startswith(workload)


@pytest.mark.parametrize("watch", [True, False])
def test_corpus_forms(tmp_path, watch):
    for row in truth("forms"):
        shown = show(recording(f"forms/{row['folder']}", tmp_path, watch))
        assert abs(shown["duration_s"] - float(row["wall_s"])) <= 2
        assert shown["outcome"] == ("ok" if row["exit"] == "0" else "failed")
        assert {key.rsplit("/")[-1] for key in shown["root_causes"]} == {
            "none": set(), "failing": {"run"}, "never": {"ready"}}[row["planted"].split()[0]]
