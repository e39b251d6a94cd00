"""What Helm, kubectl, Argo CD and Flux say by themselves, and `lapwing run --kubernetes`."""
import json
import os
import sys
from datetime import datetime, timedelta, timezone

import pytest

from captures import Capture
from harness import FIXTURES, corpus, lapwing, show, steps_of
from transcript import DB, Transcript, seconds_of

HELM_3 = ["history.go:56: [debug] getting history for release shop",
          "client.go:753: [debug] Watching for changes to Job migrate with timeout of 5m0s",
          "client.go:388: [debug] checking 3 resources for changes",
          "wait.go:50: [debug] beginning wait for 3 resources with timeout of 5m0s"]
HELM_4 = ['level=DEBUG msg="getting history for release" release=shop',
          'level=DEBUG msg="waiting for resources" count=1 timeout=5m0s\n'
          'level=DEBUG msg="waiting for resource" namespace=shop name=migrate kind=Job',
          'level=DEBUG msg="all resources achieved desired status" resourceCount=1',
          'level=DEBUG msg="waiting for resources" count=3 timeout=5m0s']
SUMMARY = "NAME: shop\nLAST DEPLOYED: Mon Mar  2 09:00:00 2026\nSTATUS: deployed"


def said(lines, pauses):
    log = Transcript()
    for line, pause in zip(lines, pauses):
        log.say(line, pause)
    return log


@pytest.mark.parametrize("lines", [HELM_3, HELM_4])
def test_helms_debug_lines_give_its_hooks_and_its_wait(lines):
    log = said(lines, (1, 20, 2, 40)).say(SUMMARY).say("USER-SUPPLIED VALUES:\npassword: hunter")
    shown = log.shown()
    assert seconds_of(shown) == {"command": 63, "job/migrate": 20, "helm (wait)": 40}
    assert shown["outcome"] == "ok" and "hunter" not in json.dumps(shown)
    assert said(lines, (1, 20, 2, 40)).shown()["outcome"] == "incomplete"


def test_a_hook_that_helm_4_calls_achieved_has_failed_if_helm_then_says_so():
    log = said(HELM_4, (1, 20, 0)).say("Error: UPGRADE FAILED: pre-upgrade hooks failed: not ready")
    assert log.shown()["root_causes"] == ["job/migrate"]


def test_a_start_in_another_zone_is_guessed_with_a_warning():
    shown = Transcript().wait(5 * 3600 + 70).say(SUMMARY).shown()
    assert shown["duration_s"] == 70 and "another time zone" in shown["warnings"][0]


def test_a_status_after_the_upgrade_is_no_second_run():
    assert Transcript().wait(9).say(SUMMARY, 1).say(SUMMARY).shown()["runs_in_file"] == 1


def waiting():
    return Transcript().say("deployment.apps/cart configured", 1).say(
        'Waiting for deployment "cart" rollout to finish: 1 old replicas are pending...', 30)


@pytest.mark.parametrize("ending, outcome", [
    ('deployment "cart" successfully rolled out', "ok"),
    ('error: deployment "cart" exceeded its progress deadline', "failed"),
    ("error: timed out waiting for the condition", "failed")])
def test_rollout_status_is_a_step(ending, outcome):
    shown = waiting().say(ending).shown()
    assert (shown["outcome"], seconds_of(shown)["deployment/cart"]) == (outcome, 30)


def test_output_with_no_times_of_pods_is_refused_with_a_hint():
    stderr = lapwing("show", "-", stdin=b"deployment.apps/cart configured\n", status=2).stderr
    assert "lapwing run --kubernetes" in stderr


def test_events_after_a_rollout_status_are_still_the_run():
    table = (FIXTURES / "logs/kubernetes/table.txt").read_text()
    log = waiting().say('deployment "cart" successfully rolled out').say(table)
    assert "shop/cart/pod#1/pull:cart" in steps_of(log.shown())


def test_in_a_script_the_waits_go_under_their_command_and_a_failure_counts():
    log = Transcript().command("terraform apply").apply().command("helm upgrade shop ./chart")
    log.say(HELM_3[0], 1).say(HELM_3[3], 300).say("Error: UPGRADE FAILED: timed out")
    shown = log.shown()
    assert shown["root_causes"] == ["helm (wait)"] and "command" not in steps_of(shown)
    assert DB in steps_of(shown)
    assert steps_of(shown)["helm (wait)"]["parent"] == "helm upgrade shop ./chart"


SYNC = """\
TIMESTAMP                  GROUP  KIND        NAMESPACE  NAME     STATUS  HEALTH  HOOK  MESSAGE
2026-03-02T10:00:00+01:00  apps  Deployment   shop   web  OutOfSync  Healthy
2026-03-02T10:00:01+01:00  batch        Job   shop   migrate   Running   Synced  PreSync  created
2026-03-02T10:00:21+01:00  apps  Deployment   shop   web    Synced  Progressing
2026-03-02T10:00:24+01:00  batch        Job   shop   migrate  Succeeded  Synced  PreSync  done
2026-03-02T10:00:51+01:00  apps  Deployment   shop   web    Synced  {health}     {message}

Sync Status:        Synced to main (4be81a0)
Sync Revision:      4be81a0
Phase:              {phase}
Start:              2026-03-02 10:00:00 +0100 CET
Finished:           2026-03-02 10:00:52 +0100 CET
Message:            {message}

GROUP  KIND        NAMESPACE  NAME  STATUS  HEALTH   HOOK  MESSAGE
apps   Deployment  shop       web   Synced  {health}
"""


def test_a_sync_has_its_hooks_and_workloads():
    shown = show("-", stdin=SYNC.format(health="Healthy", phase="Succeeded", message="").encode())
    assert seconds_of(shown) == {"command": 52, "job/migrate": 20, "deployment/web": 30}
    assert (shown["outcome"], shown["started_at"]) == ("ok", "2026-03-02T09:00:00Z")


def test_a_degraded_workload_is_the_root_cause_of_its_sync():
    text = SYNC.format(health="Degraded", phase="Failed", message="exceeded its deadline")
    shown = show("-", stdin=text.encode())
    assert (shown["outcome"], shown["root_causes"]) == ("failed", ["deployment/web"])


def test_a_sync_with_its_cluster_counts_what_it_names(tmp_path):
    capture = Capture()
    capture.job("migrate", 1, work=15, hook=None)
    capture.deployment("web", 21, ready=(12, 12), release=None)
    capture.deployment("blog", 5, release=None)
    capture.lines = [SYNC.format(health="Healthy", phase="Succeeded", message="")]
    seconds = seconds_of(show(capture.save(tmp_path)))
    assert (seconds["command"], seconds["shop/web/pod#2/ready"]) == (52, 12)
    assert "shop/blog" not in seconds


def test_an_applications_history_starts_a_series_that_syncs_go_on_with(server, tmp_path):
    history = [{"deployStartedAt": f"2026-02-{day:02}T09:00:00Z", "revision": f"{day:07x}",
                "deployedAt": f"2026-02-{day:02}T09:00:{51 + day % 3}Z"} for day in range(1, 11)]
    path = tmp_path / "application.json"
    path.write_text(json.dumps({"kind": "Application", "metadata": {"name": "shop"},
                                "status": {"history": history}}))
    assert len(server.submit("shop", path, "--all")) == 10
    assert server.json("show", "shop@3")["labels"]["commit"] == "0000003"
    sync = SYNC.format(health="Healthy", phase="Succeeded", message="")
    answers = [server.submit("shop", "-", stdin=text.encode())[0]["verdict"] for text in (
        sync, sync.replace("03-02", "03-03").replace("10:00:5", "10:01:5"))]
    assert answers == ["ok", "slower"]


@pytest.mark.parametrize("ending, outcome", [("✔ applied revision 6.3.5", "ok"),
                                             ("✗ context deadline exceeded", "failed")])
def test_a_reconciliation_is_a_step(ending, outcome):
    log = Transcript().say("► annotating HelmRelease shop in apps namespace")
    shown = log.say("◎ waiting for HelmRelease reconciliation", 45).say(ending).shown()
    assert (shown["outcome"], seconds_of(shown)["flux HelmRelease"]) == (outcome, 45)


@pytest.mark.parametrize("name, outcome, seconds", [
    ("argocd-sync-waves.txt", "ok", 50), ("argocd-sync-hooks-cut.txt", "ok", 42),
    ("argocd-sync-failed.txt", "failed", 0), ("argocd-application.json", "ok", 6)])
def test_corpus_syncs(name, outcome, seconds):
    shown = show(corpus(f"rollouts/public/{name}"))
    assert (shown["outcome"], shown["duration_s"]) == (outcome, seconds)


def test_a_recorded_watch_is_read_again_from_its_log():
    shown = show(FIXTURES / "logs/kubernetes/watched.log")
    assert shown["outcome"] == "ok"
    assert {"shop/migrate/pod#1/run", "shop/web/pod#2/ready"} <= set(steps_of(shown))


def test_a_watch_allows_for_a_cluster_whose_clock_is_off():
    text = (FIXTURES / "logs/kubernetes/watched.log").read_text()
    late = "".join(f"{datetime.fromisoformat(line[:23]) + timedelta(seconds=40):%FT%T.%f}"[:23]
                   + line[23:] for line in text.splitlines(keepends=True))
    usual, skewed = (show("-", stdin=each.encode()) for each in (text, late))
    assert set(steps_of(skewed)) == set(steps_of(usual))
    assert skewed["duration_s"] == usual["duration_s"]


class StandIn:
    """A kubectl that notes its words, prints a capture's things of the kind, and then acts."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "helm").write_text("#!/bin/sh\nexit ${STATUS:-0}\n")
        (folder / "helm").chmod(0o755)

    def install(self, then="time.sleep(60)", things=()):
        (self.folder / "kubectl").write_text(f"""#!{sys.executable}
import json, sys, time
print(*sys.argv[1:], file=open({str(self.folder / "calls")!r}, "a"), flush=True)
for thing in {list(things)!r}:
    if thing["kind"].lower() + "s" == sys.argv[2]:
        print(json.dumps({{"type": "ADDED", "object": thing}}), flush=True)
{then}
""")
        (self.folder / "kubectl").chmod(0o755)

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def run(self, *words, status=0):
        done = lapwing("run", "-o", "json", "--log", self.folder / "run.log", *words, status=status,
                       env={"PATH": str(self.folder), "STATUS": str(status)})
        return done.stderr, json.loads(done.stderr.splitlines()[-1])

    def until_called(self, count):
        """A command that lasts until kubectl has been called so often."""
        return [sys.executable, "-c", f"""
import os, time
path = {str(self.folder / "calls")!r}
while not os.path.exists(path) or len(open(path).readlines()) < {count}:
    time.sleep(0.05)
time.sleep(1)"""]


@pytest.fixture
def stand_in(tmp_path):
    return StandIn(tmp_path)


def test_the_watch_reads_only_and_keeps_no_environment(stand_in):
    capture = Capture(origin=datetime.now(timezone.utc))
    capture.deployment("web", 1, ready=(None,))
    stand_in.install(things=capture.objects + capture.events)
    _, shown = stand_in.run("--kubernetes", "--", *stand_in.until_called(7))
    assert "shop/web/pod#1/schedule" in steps_of(shown)
    assert "in-the-environment" not in (stand_in.folder / "run.log").read_text()
    assert {tuple(call.split()[:2]) for call in stand_in.calls()} == {("get", kind) for kind in (
        "events", "pods", "replicasets", "deployments", "statefulsets", "daemonsets", "jobs")}


@pytest.mark.parametrize("flags, words, passed", [
    ((), "", {""}),
    ((), "helm upgrade shop . -n shop --kube-context=eu", {"--namespace=shop --context=eu"}),
    ((), "kubectl apply -n a -f x && kubectl --namespace=b apply",
     {"--namespace=a", "--namespace=b"}),
    (("--namespace", "c", "--namespace", "d"), "flux reconcile ks shop -n flux-system",
     {"--namespace=c", "--namespace=d"})])
def test_the_watch_goes_where_the_command_does(stand_in, flags, words, passed):
    stand_in.install()
    stand_in.run("--kubernetes", *flags, "--", *stand_in.until_called(7 * len(passed)), words)
    assert {call.split("-o json")[1].strip() for call in stand_in.calls()} == passed


@pytest.mark.parametrize("status", [0, 3])
def test_without_kubectl_the_deployment_goes_on(stand_in, status):
    _, shown = stand_in.run("--kubernetes", "--", "helm", "upgrade", status=status)
    assert shown["outcome"] == ("failed" if status else "ok")
    assert shown["warnings"] == [
        "the cluster was not watched: kubectl is not in PATH, or cannot be run"]


@pytest.mark.parametrize("then, calls, warning", [
    ("sys.exit('Error from server (Forbidden): no')", 7, "could not watch pods: Error from server"),
    ("sys.exit('connection reset')", 14, "lost its watch of pods, so steps may be missing")])
def test_a_forbidden_or_lost_watch_is_reported(stand_in, then, calls, warning):
    capture = Capture()
    capture.upgrade()
    stand_in.install(then, capture.objects)
    _, shown = stand_in.run("--kubernetes", "--", *stand_in.until_called(calls))
    assert shown["outcome"] == "ok" and any(warning in each for each in shown["warnings"])


def test_no_watcher_outlives_the_run(stand_in):
    stand_in.install("import os; print(os.getpid(), file=open(sys.argv[0] + '.ids', 'a'), "
                     "flush=True); time.sleep(60)")
    stand_in.run("--kubernetes", "--", *stand_in.until_called(7))
    for number in (stand_in.folder / "kubectl.ids").read_text().split():
        path = f"/proc/{number}/cmdline"
        assert not os.path.exists(path) or not open(path).read()


def test_without_the_flag_there_is_a_hint(stand_in):
    notices, shown = stand_in.run("--", "helm", "upgrade")
    assert "lapwing run --kubernetes" in notices and list(steps_of(shown)) == ["command"]
