"""lapwing import, against stand-ins for gh and glab."""
import io
import json
import signal
import subprocess
import zipfile

import pytest
from forge import Forge
from harness import BUILD, TIMEOUT, environment, steps_of
from pipelines import DB, Job, Pipeline, usual_jobs

RUNS = {"github": "actions/workflows/9/runs", "gitlab": "pipelines"}


class Service:
    """The past runs of acme/shop on one system, and a server to import them into."""

    def __init__(self, system, folder, server):
        self.system, self.server, self.forge = system, server, Forge(folder)
        self.temporary = folder / "tmp"
        self.temporary.mkdir()
        self.words = ["import", system, "acme/shop", "--series", "shop",
                      *(["--workflow", "Release"] if system == "github" else [])]
        self.forge.lists[RUNS[system]] = [], "workflow_runs" if system == "github" else None
        self.forge.lists["actions/workflows"] = [
            {"id": 8, "name": "Lint", "path": ".github/workflows/lint.yml"},
            {"id": 9, "name": "Release", "path": ".github/workflows/ship.yml"}], "workflows"

    def add(self, jobs=None, **fields):
        runs, _ = self.forge.lists[RUNS[self.system]]
        pipeline = Pipeline(jobs, len(runs) + 1)
        run = {"id": pipeline.id, "created_at": pipeline.at(0),
               **getattr(self, f"add_to_{self.system}")(pipeline)}
        runs.insert(0, {**run, **fields})
        return pipeline

    def add_to_github(self, pipeline):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in pipeline.download().items():
                archive.writestr(name, text)
        self.forge.lists[self.jobs_path(pipeline)] = pipeline.github()["jobs"], "jobs"
        self.forge.files[self.log_path(pipeline)] = packed.getvalue()
        return {"status": "completed", "conclusion": "success" if pipeline.ok else "failure",
                "event": "push", "head_branch": "main", "head_sha": pipeline.commit,
                "html_url": f"https://ci.example/{pipeline.id}", "pull_requests": [],
                "repository": {"id": 17, "html_url": "https://ci.example/shop"}}

    def add_to_gitlab(self, pipeline):
        self.forge.lists[self.jobs_path(pipeline)] = pipeline.gitlab(), None
        self.forge.lists[f"pipelines/{pipeline.id}/bridges"] = [], None
        for job in pipeline.jobs:
            self.forge.files[f"jobs/{pipeline.id_of(job)}/trace"] = (
                pipeline.gitlab_log(job).encode())
        return {"status": "success" if pipeline.ok else "failed", "ref": "main",
                "sha": pipeline.commit, "web_url": f"https://ci.example/{pipeline.id}"}

    def jobs_path(self, pipeline):
        return f"{'actions/runs' if self.system == 'github' else 'pipelines'}/{pipeline.id}/jobs"

    def log_path(self, pipeline):
        return (f"actions/runs/{pipeline.id}/logs" if self.system == "github"
                else f"jobs/{pipeline.id_of(pipeline.jobs[-1])}/trace")

    def fetch(self, *flags, status=0, env=None):
        self.forge.calls = []
        with self.forge as own:
            done = self.server.lapwing(*self.words, "-o", "json", *flags, status=status,
                                       env={**own, "TMPDIR": str(self.temporary), **(env or {})})
        assert not list(self.temporary.iterdir())
        done.counts = json.loads(done.stdout) if status == 0 else None
        return done

    def stored(self):
        return self.server.json("runs", "shop")["runs"]

    def numbers(self):
        return [int(run["commit"], 16) for run in self.stored()]


@pytest.fixture(params=RUNS)
def service(request, tmp_path, server):
    return Service(request.param, tmp_path, server)


@pytest.fixture
def github(tmp_path, server):
    return Service("github", tmp_path, server)


def test_history_comes_oldest_first_with_its_own_labels(service):
    pipelines = [service.add(usual_jobs(database)) for database in (60, 60, 60, 360)]
    service.forge.largest_page = 2
    done = service.fetch(env={
        "GITHUB_ACTIONS": "true", "GITHUB_REF": "refs/pull/5/merge", "GITHUB_HEAD_REF": "mine",
        "GITHUB_SHA": "abc", "GITHUB_RUN_ID": "1"})
    assert done.counts["imported"] == 4 and "4/4" in done.stderr and "warning" not in done.stderr
    assert [(run["started_at"], run["commit"], run["branch"], run["job_url"], run["in_baseline"])
            for run in service.stored()] == [
        (each.at(0), each.commit, "main", f"https://ci.example/{each.id}", True)
        for each in pipelines]
    diff = service.server.json("diff", "shop@3", "shop@4", status=1)
    assert [(cause["key"], cause["delta_s"]) for cause in diff["causes"]] == [(DB, 300)]


def test_it_goes_on_where_it_stopped(service):
    first, second = service.add(), service.add()
    service.forge.refusals[service.jobs_path(second)] = [(401, {})]
    assert "will go on" in service.fetch(status=2).stderr
    assert service.numbers() == [1]
    service.add()
    counts = service.fetch().counts
    assert (counts["imported"], counts["stored_before"], service.numbers()) == (2, 1, [1, 2, 3])
    assert service.jobs_path(first) not in service.forge.calls


def test_a_token_that_cannot_read_stores_nothing_twice(service):
    token = service.server.token("ci", "--role", "submit")
    pipeline = service.add()
    assert service.fetch("--token", token).counts["imported"] == 1
    del service.forge.files[service.log_path(pipeline)]
    assert service.fetch("--token", token).counts["stored_before"] == 1


def test_a_run_that_was_submitted_is_not_imported(service):
    pipeline = service.add()
    service.server.submit("shop", "-", stdin=pipeline.files(service.system)["jobs.json"].encode())
    assert (service.fetch().counts["stored_before"], service.numbers()) == (1, [1])


@pytest.mark.parametrize("refusal", [
    (429, {"Retry-After": 0}), (403, {"Retry-After": 0}), (502, {}),
    (403, {"X-Ratelimit-Remaining": 0, "X-Ratelimit-Reset": 1})])
def test_a_rate_limit_or_a_fault_is_waited_out(service, refusal):
    service.forge.refusals[service.log_path(service.add())] = [refusal]
    assert "waiting" in service.fetch().stderr
    assert DB in steps_of(service.server.json("show", "shop@1"))


def test_a_rate_limit_that_stays_stops_it(service):
    service.forge.refusals[service.log_path(service.add())] = [(429, {"Retry-After": 0})] * 5
    assert "at the rate limit" in service.fetch(status=2).stderr
    assert service.fetch().counts["imported"] == 1


def test_a_signal_ends_a_wait_and_leaves_no_logs_behind(github):
    github.forge.refusals[github.log_path(github.add())] = [(429, {"Retry-After": 3000})]
    with github.forge as env, subprocess.Popen(
            [BUILD / "lapwing", *github.words, "--server", github.server.url], text=True,
            stderr=subprocess.PIPE, env=environment({**env, "TMPDIR": github.temporary})) as agent:
        assert any("waiting 50m" in line for line in agent.stderr)
        agent.send_signal(signal.SIGTERM)
        assert agent.wait(TIMEOUT) == 2
    assert not list(github.temporary.iterdir())


@pytest.mark.parametrize("status", [404, 410])
def test_a_run_whose_logs_have_expired_keeps_its_jobs(service, status):
    service.forge.refusals[service.log_path(service.add())] = [(status, {})]
    assert service.fetch().counts["expired_logs"] == 1
    run = service.server.json("show", "shop@1")
    assert (run["outcome"], run["duration_s"], DB in steps_of(run)) == ("ok", 131, False)


def test_runs_without_work_are_passed_over(service):
    service.add(status="running")
    service.add(status="completed" if service.system == "github" else "skipped",
                conclusion="skipped")
    service.forge.lists[service.jobs_path(service.add())][0].clear()
    service.forge.files.clear()
    service.add([Job("deploy", 0, ok=False)])
    assert service.fetch().counts["left_out"] == 1
    assert (service.numbers(), service.stored()[0]["outcome"]) == ([4], "failed")


def test_a_pull_request_stays_out_of_the_baseline(service):
    service.add(event="pull_request", head_branch="main", ref="refs/merge-requests/42/head")
    service.fetch()
    assert not service.stored()[0]["in_baseline"]


@pytest.mark.parametrize("flags, numbers", [
    (["--limit", "2"], [3, 4]), (["--branch", "main"], [1, 2, 4]),
    (["--since", "2026-03-02", "--until", "2026-03-04"], [2, 3])])
def test_choosing_runs(service, flags, numbers):
    for branch in "main", "main", "other", "main":
        service.add(**{"head_branch" if service.system == "github" else "ref": branch})
    service.fetch("--no-logs", *flags)
    assert service.numbers() == numbers
    assert not [call for call in service.forge.calls if call.endswith(("logs", "trace"))]


def test_a_failure_that_the_workflow_allows_does_not_fail_the_run(github):
    github.add([Job("audit", 0, ok=False)], conclusion="success")
    github.fetch()
    assert github.stored()[0]["outcome"] == "ok"


def test_the_series_is_named_after_the_workflow(github):
    github.add()
    github.words = ["import", "github", "acme/shop", "--workflow", "ship.yml"]
    assert github.fetch().counts["series"] == "shop-ship"


@pytest.mark.parametrize("words, message", [
    (["github", "acme/shop", "--workflow", "Ship"], "lint.yml, ship.yml"),
    (["github", "acme/shop"], "--workflow must name"), (["github", "shop"], "OWNER/REPO"),
    (["gitlab", "acme/shop; true"], "GROUP/PROJECT"), (["gitlab", "acme/other"], "HTTP 404"),
    (["gitea", "acme/shop"], "github or gitlab")])
def test_mistakes(github, words, message):
    github.words = ["import", *words]
    assert message in github.fetch(status=2).stderr


def test_without_the_client_or_the_server(github):
    assert "gh auth login" in github.fetch(status=2, env={"PATH": str(github.temporary)}).stderr
    github.server.stop()
    github.fetch(status=2)
    assert not github.forge.calls
