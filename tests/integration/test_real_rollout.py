"""A real `helm upgrade` and `kubectl rollout`, under `lapwing run --kubernetes`."""
import json
import shutil
import subprocess

import pytest
from control_plane import PROGRAMS, ControlPlane, Kubelet
from harness import BUILD, TIMEOUT, environment, show, steps_of

MISSING = [program for program in PROGRAMS if not shutil.which(program)]
pytestmark = pytest.mark.skipif(bool(MISSING), reason=f"needs {', '.join(MISSING)}")

PASSWORD = "plain-words-in-an-environment"
TEMPLATE = """\
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "migrate:{{ .Values.tag }}"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: "web:{{ .Values.tag }}"
          env: [{name: DATABASE, value: "{{ .Values.database }}"}]
"""
READY = "shop/web/pod#{}/ready"


class Team:
    def __init__(self, plane, server, folder):
        self.plane, self.server, self.folder = plane, server, folder
        self.kubelet = Kubelet(plane)
        (folder / "chart/templates").mkdir(parents=True)
        (folder / "chart/Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
        (folder / "chart/values.yaml").write_text(f"database: {PASSWORD}")
        (folder / "chart/templates/all.yaml").write_text(TEMPLATE)

    def run(self, *words, status=0, user="admin"):
        settings = {"KUBECONFIG": str(self.plane.kubeconfig(user)),
                    "LAPWING_SERVER": self.server.url}
        done = subprocess.run(
            [BUILD / "lapwing", "run", "--kubernetes", "--log", "run.log", "-o", "json", *words],
            cwd=self.folder, env=environment(settings), stdin=subprocess.DEVNULL, text=True,
            capture_output=True, timeout=2 * TIMEOUT)
        assert done.returncode == status, done.stderr
        assert PASSWORD not in done.stderr + (self.folder / "run.log").read_text()
        return done.stderr, json.loads(done.stderr.splitlines()[-1])

    def upgrade(self, tag, *flags, timeout=50, status=0):
        return self.run(*flags, "--", "helm", "upgrade", "--install", "shop", "./chart", "-n",
                        "shop", "--create-namespace", "--wait", f"--timeout={timeout}s",
                        f"--set=tag={tag}", status=status)


@pytest.fixture
def team(server, tmp_path, tmp_path_factory):
    plane = ControlPlane(tmp_path_factory.mktemp("cluster"))
    try:
        plane.start()
        yield Team(plane, server, tmp_path)
    finally:
        plane.stop()


def test_a_rollout_is_timed_watched_and_explained(team):
    judged = ("--series", "shop", "--min-seconds", "3")
    team.upgrade(1)
    _, usual = team.upgrade(2, *judged)
    steps = steps_of(show(team.folder / "run.log"))
    assert usual["outcome"] == "ok" and set(steps_of(usual)) == set(steps)
    assert {"shop/migrate/pod#1/run", "shop/web/pod#2/pull:web", READY.format(2)} <= set(steps)
    assert steps["shop/web/pod#2/schedule"]["predecessor"] == READY.format(1)
    assert steps[READY.format(1)]["name"].startswith("web-")

    team.kubelet.seconds = {"web": 8}
    notices, slow = team.upgrade(3, *judged)
    assert {cause["key"] for cause in slow["causes"][:2]} == {READY.format(1), READY.format(2)}
    assert f"warning: {READY.format(1)}: running" in notices

    team.kubelet.seconds = {"web": 600}
    _, failed = team.upgrade(4, timeout=8, status=1)
    assert failed["root_causes"] == [READY.format(1)]
    assert "connection refused" in steps_of(failed)[READY.format(1)]["error"]

    team.kubelet.seconds = {}
    _, script = team.run("--", "bash", "-xec", "sleep 1; kubectl -n shop set image deploy/web "
                         "web=web:5 && kubectl -n shop rollout status deploy/web")
    assert (script["format"], script["outcome"]) == ("script", "ok")
    assert steps_of(script)["shop/web"]["parent"].startswith("kubectl -n shop")

    _, forbidden = team.run("--", "sleep", "1", user="nobody")
    assert forbidden["outcome"] == "ok"
    assert any("watch pods" in each and "forbidden" in each for each in forbidden["warnings"])
