"""The GitHub Action and the workflows pass actionlint, and the GitLab template is YAML."""
import shutil
import subprocess

import pytest
import yaml
from harness import ROOT, TIMEOUT

ACTION = ROOT / "deploy/action"


def as_workflow(action):
    """actionlint reads no steps of an Action, but those of a workflow with the same inputs."""
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    return {"on": {"workflow_call": {"inputs": inputs}},
            "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}}}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on the PATH")
def test_actionlint(tmp_path):
    workflows = tmp_path / ".github/workflows"
    shutil.copytree(ACTION, tmp_path / ".github/actions/lapwing")
    workflows.mkdir()
    (tmp_path / ".git").mkdir()
    shutil.copy(ACTION / "example.yml", workflows)
    shutil.copy(ROOT / "deploy/ci/github-actions.yml", workflows)
    action = yaml.safe_load((ACTION / "action.yml").read_text())
    (workflows / "steps.yml").write_text(yaml.safe_dump(as_workflow(action)))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True,
                          timeout=TIMEOUT)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_template_is_one_hidden_job_with_one_script():
    template = yaml.safe_load((ROOT / "deploy/gitlab/lapwing.yml").read_text())
    assert list(template) == [".lapwing"] and len(template[".lapwing"]["script"]) == 1
