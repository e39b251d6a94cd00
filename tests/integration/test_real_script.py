"""A real script of OpenTofu or Terraform and Ansible, under `lapwing run`."""
import json
import shutil
import subprocess

import pytest
from harness import BUILD, TIMEOUT, environment, steps_of

TOOL = "tofu" if shutil.which("tofu") else "terraform"
pytestmark = pytest.mark.skipif(not shutil.which(TOOL), reason="needs tofu or terraform")

STACK = """\
variable "release" {}
variable "seconds" {}
resource "terraform_data" "service" {
  triggers_replace = var.release
  provisioner "local-exec" { command = "sleep ${var.seconds}" }
}
"""
PLAYBOOK = """\
- name: Shop
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Restart
      raw: sleep 0.2
    - name: Check health
      raw: exit {{ health }}
"""
SCRIPT = f"""\
set -eux
for stack in network app; do
  {TOOL} -chdir=$stack init -no-color
  seconds=0.1
  [ $stack = network ] || seconds=$APP_SECONDS
  {TOOL} -chdir=$stack apply -auto-approve -var release=$RELEASE -var seconds=$seconds | tee log
done
ansible-playbook -i localhost, site.yml -e health=$HEALTH -e password=Tr0ub4dor
echo done
"""
SLOW_KEY = f"{TOOL} -chdir=app apply / terraform_data.service"


@pytest.fixture
def deploy(tmp_path, server):
    for stack in ("network", "app"):
        (tmp_path / stack).mkdir()
        (tmp_path / stack / "main.tf").write_text(STACK)
    (tmp_path / "site.yml").write_text(PLAYBOOK)
    (tmp_path / "deploy.sh").write_text(SCRIPT)

    def run(release, app_seconds=0.1, health=0):
        settings = {"RELEASE": release, "APP_SECONDS": str(app_seconds), "HEALTH": str(health),
                    "CHECKPOINT_DISABLE": "1", "LC_ALL": "C.UTF-8", "LAPWING_SERVER": server.url}
        done = subprocess.run(
            [BUILD / "lapwing", "run", "--series", "shop", "--min-seconds", "3", "-o", "json", "--",
             "sh", "-c", "bash deploy.sh 2>&1"],
            cwd=tmp_path, env=environment(settings), stdin=subprocess.DEVNULL, text=True,
            capture_output=True, timeout=2 * TIMEOUT)
        return done, json.loads(done.stderr.splitlines()[-1])

    return run


def test_one_run_has_every_command_and_names_what_slowed_hung_or_failed(deploy):
    deploy("4be81a0")
    done, usual = deploy("c09d3f2")
    assert (done.returncode, usual["outcome"]) == (0, "ok")
    assert {SLOW_KEY, f"{TOOL} -chdir=network apply / terraform_data.service", "Shop / Restart",
            f"{TOOL} -chdir=app init / terraform (init)", "ansible (init)",
            f"{TOOL} -chdir=app apply / terraform (plan)"} <= set(steps_of(usual))
    assert usual["unnamed_s"] < usual["after_s"] / 20
    assert "Tr0ub4dor" not in done.stderr

    done, slow = deploy("77e5b1d", app_seconds=12)
    assert set(steps_of(slow)) == set(steps_of(usual))
    assert slow["causes"][0]["key"] == SLOW_KEY
    assert f"warning: {SLOW_KEY}: running" in done.stderr

    done, failed = deploy("0a9c64e", health=1)
    assert (done.returncode, failed["root_causes"]) == (2, ["Shop / Check health"])
