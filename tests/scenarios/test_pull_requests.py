"""The scripts of the GitHub Action and of the GitLab template, against stand-ins."""
import functools
import hashlib
import http.server
import re
import subprocess
import textwrap
import threading

import pytest
from deployments import DATABASE
from forge import COMMENT_LIMITS, Forge
from harness import BUILD, ROOT, TIMEOUT, environment

ACTION = (ROOT / "deploy/action/action.yml").read_text()
TEMPLATE = (ROOT / "deploy/gitlab/lapwing.yml").read_text()
MARKER = "<!-- lapwing:preview -->"


class Job:
    """Runs one system's script for pull request 42."""

    def __init__(self, system, folder, server):
        self.system, self.folder, self.server = system, folder, server
        self.forge = Forge(folder)
        self.forge.user = {"id": 5} if system == "gitlab" else None
        self.program = folder / "bin/lapwing"
        self.program.symlink_to(BUILD / "lapwing")
        self.summary = folder / ("summary.md" if system == "github" else "lapwing.md")

    def github(self, inputs):
        """The step's own command, with its variables filled in as the runner would."""
        env = {name: inputs.get(key, "")
               for name, key in re.findall(r"(\w+): \$\{\{ inputs\.([\w-]+) }}", ACTION)}
        return ["bash", "-eo", "pipefail", "-c", re.search(r" run: (.*)", ACTION)[1]], {
            **env, "GITHUB_ACTION_PATH": ROOT / "deploy/action", "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_STEP_SUMMARY": self.summary}

    def gitlab(self, inputs):
        env = {f"LAPWING_{key.upper().replace('-', '_')}": value for key, value in inputs.items()}
        return ["sh", "-c", textwrap.dedent(TEMPLATE.split("- |\n")[1])], {
            **env, "CI_PROJECT_ID": "17", "CI_MERGE_REQUEST_IID": inputs["pull-request"]}

    def run(self, log, status=0, **inputs):
        command, env = getattr(self, self.system)({
            "series": "preview", "log": log, "server": self.server.url, "pull-request": "42",
            **{key.replace("_", "-"): value for key, value in inputs.items()}})
        with self.forge as own:
            done = subprocess.run(command, env=environment({**own, **env}), cwd=self.folder,
                                  capture_output=True, text=True, timeout=TIMEOUT)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def print_in_place_of_lapwing(self, report):
        (self.folder / "report").write_text(report)
        self.program.unlink()
        self.program.write_text(f'#!/bin/sh\ncat "{self.folder}/report"\n')
        self.program.chmod(0o755)

    def bodies(self):
        return [comment["body"] for comment in self.forge.comments]


@pytest.fixture(params=["github", "gitlab"])
def job(request, tmp_path, server, logs):
    server.submit("preview", *logs.healthy(5))
    return Job(request.param, tmp_path, server)


def test_one_comment_is_kept_up_to_date(job, logs):
    stranger = {"id": 6, "login": "stranger", "type": "User"}
    job.forge.comments = [{"id": n + 1, "user": stranger, "author": stranger, "body": MARKER}
                          for n in range(3)]
    job.forge.largest_page = 2
    job.run(logs.healthy()[0])
    assert job.bodies()[3].startswith(f"{MARKER}\n**OK**")
    job.run(logs.slow()[0])
    assert job.bodies()[:-1] == [MARKER] * 3
    assert DATABASE in job.bodies()[3] and DATABASE in job.summary.read_text()
    job.run(logs.healthy()[0], series="other")
    assert len(job.bodies()) == 5


def test_the_gate_comes_after_the_report(job, logs):
    job.run(logs.slow()[0], status=1, fail_on="slower")
    assert "SLOWER" in job.bodies()[0] and "SLOWER" in job.summary.read_text()


def test_no_comment_is_no_failure(job, logs):
    job.run(logs.healthy()[0], pull_request="")
    assert not job.forge.calls
    job.forge.refusals = {path: [(403, {})]
                          for path in ("issues/42/comments", "merge_requests/42/notes")}
    assert "cannot write the comment" in job.run(logs.healthy()[0])
    assert not job.bodies() and "OK" in job.summary.read_text()


def test_an_outage_fails_only_a_gate(job, logs):
    job.server.stop()
    job.run(logs.healthy()[0])
    job.run(logs.healthy()[0], status=3, fail_on="regressed")
    assert "spool" in job.bodies()[0]


def test_a_missing_log_is_an_error_and_no_comment(job):
    assert "cannot open" in job.run("none.log", status=2)
    assert not job.bodies()


def test_inputs_are_not_read_as_shell_or_as_flags(job, logs):
    name = "--a $(touch made) `touch made`; *.log"
    logs.healthy()[0].rename(job.folder / name)
    job.run(name, labels="commit=$(touch made)\nnote=a b\n")
    assert not (job.folder / "made").exists() and "**OK**" in job.bodies()[0]
    assert "${{" not in ACTION.split(" run: ")[1]


def test_a_report_mentions_nobody_and_gives_no_orders(job):
    job.print_in_place_of_lapwing("@all and (@acme/team) in preview@7\n/merge\n")
    job.run("any.log")
    assert "@\u200ball and (@\u200bacme/team) in preview@7\n" in job.bodies()[0]
    assert job.system == "github" or "\n/" not in job.bodies()[0]


def test_a_long_report_is_cut_between_lines(job):
    job.print_in_place_of_lapwing("| größer | @a |\n" * 80000)
    job.run("any.log")
    [body] = job.bodies()
    assert len(body) <= COMMENT_LIMITS["gh" if job.system == "github" else "glab"]
    assert body.endswith(" |\n\n_The rest is too long to be shown here._\n")
    assert job.system == "gitlab" or job.summary.stat().st_size <= 1024 * 1024


@pytest.fixture
def downloads(tmp_path_factory):
    """A folder, and its address on loopback."""
    folder = tmp_path_factory.mktemp("downloads")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.05,)).start()
        yield folder, f"http://127.0.0.1:{web.server_port}"
        web.shutdown()


def test_the_program_is_fetched_and_checked(job, logs, downloads):
    (folder, address), program = downloads, job.program.read_bytes()
    job.program.unlink()
    log, url = logs.healthy()[0], f"{address}/agent"
    assert "not on the PATH" in job.run(log, status=2)
    (folder / "agent").write_bytes(program)
    assert "cannot fetch the .sha256" in job.run(log, status=2, url=url)
    (folder / "agent.sha256").write_text(f"{'0' * 64}  agent\n")
    assert "does not match" in job.run(log, status=2, url=url)
    (folder / "agent.sha256").write_text(f"{hashlib.sha256(program).hexdigest()}  agent\n")
    job.run(log, url=url)
    assert "**OK**" in job.bodies()[0]
