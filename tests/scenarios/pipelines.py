"""Writes a pipeline's list of jobs, and the jobs' logs, with chosen times."""
import json
from datetime import datetime, timedelta, timezone

DB = "aws_db_instance.shop"


class Job:
    """Waits for a runner, checks out for 3 s, works, and ends 2 s later."""

    def __init__(self, name, ready, wait=2, work=30, tool=None, ok=True):
        self.name, self.ready, self.wait, self.tool, self.ok = name, ready, wait, tool, ok
        self.start = ready + wait
        self.worked = self.start + 5 + work
        self.end = self.worked + 2

    def output(self):
        begun, done = self.start + 6, self.worked - 1
        if self.tool == "plan":
            return [(begun, f"{DB}: Refreshing state... [id=db-1]"),
                    (done, "Plan: 2 to add, 0 to change, 0 to destroy.")]
        if self.tool != "apply":
            return [(begun, "working")]
        return [(begun, "Plan: 2 to add, 0 to change, 0 to destroy."),
                (begun, "aws_vpc.main: Creating..."),
                (begun + 10, "aws_vpc.main: Creation complete after 10s [id=vpc-1]"),
                (begun + 10, f"{DB}: Creating..."),
                (done, f"{DB}: Creation complete after {done - begun - 10}s [id=db-1]"
                 if self.ok else "Error: creating RDS DB Instance: quota exceeded"),
                (done, "Apply complete! Resources: 2 added, 0 changed, 0 destroyed."
                 if self.ok else f"  with {DB},")]


def usual_jobs(database=60, wait=2, first_wait=2):
    build = Job("build", 0, first_wait, 40)
    return [build, Job("lint (3.12)", 0, work=70),
            Job("ship / deploy", build.end + 1, wait, database + 12, "apply")]


class Pipeline:
    """Number N runs on the Nth day."""

    def __init__(self, jobs=None, number=1, branch="main"):
        self.jobs, self.number, self.branch = jobs or usual_jobs(), number, branch
        self.id, self.commit = 7000 + number, f"{number:040x}"
        self.began = datetime(2026, 3, 1, 12, tzinfo=timezone.utc) + timedelta(days=number - 1)
        self.ok = all(job.ok for job in self.jobs)

    def at(self, seconds, digits=0):
        moment = self.began + timedelta(seconds=seconds)
        fraction = f".{moment.microsecond:06}0"[:digits + 1] if digits else ""
        return f"{moment:%Y-%m-%dT%H:%M:%S}{fraction}Z"

    def id_of(self, job):
        return self.id * 1000 + self.jobs.index(job)

    def github_steps(self, job):
        """Each step's number, name, start, end and lines."""
        command = f"terraform {job.tool}" if job.tool else "make"
        failure = [] if job.ok else [(job.worked, "##[error]Process completed with exit code 1.")]
        start = job.start
        return [
            (1, "Set up job", start, start + 2, [
                (start, "Current runner version: '2.331.0'"),
                (start + 1, f"Complete job name: {job.name}")]),
            (2, "Run actions/checkout@v4", start + 2, start + 5, [
                (start + 2, "##[group]Run actions/checkout@v4"), (start + 2, "##[endgroup]")]),
            (3, "Work", start + 5, job.worked, [
                (start + 5, f"##[group]Run {command}"), (start + 5, "shell: /usr/bin/bash -e {0}"),
                (start + 5, "##[endgroup]"), *job.output(), *failure]),
            (10, "Post Run actions/checkout@v4", job.worked, job.end,
             [(job.worked, "Post job cleanup.")]),
            (11, "Complete job", job.end, job.end, [(job.end, "Cleaning up orphan processes")])]

    def github_job(self, job):
        def task(name, start, end, ok):
            return {"name": name, "status": "completed", "started_at": self.at(start),
                    "conclusion": "success" if ok else "failure", "completed_at": self.at(end)}

        return {"id": self.id_of(job), "run_id": self.id, "run_attempt": 1,
                "run_url": f"https://api.github.example/repos/acme/shop/actions/runs/{self.id}",
                "workflow_name": "Release", "head_sha": self.commit, "runner_name": "runner-1",
                "created_at": self.at(job.ready), **task(job.name, job.start, job.end, job.ok),
                "steps": [{"number": number, **task(name, start, end, job.ok or name != "Work")}
                          for number, name, start, end, _ in self.github_steps(job)]}

    def github(self):
        return {"total_count": len(self.jobs), "jobs": [self.github_job(job) for job in self.jobs]}

    def stamped(self, lines):
        return "".join(f"{self.at(at + 0.25, 7)} {text}\n" for at, text in lines)

    def github_log(self, job):
        return "".join(self.stamped(step[-1]) for step in self.github_steps(job))

    def download(self, whole=True, steps=True):
        """The files of GitHub's download, by name."""
        files = {}
        for index, job in enumerate(self.jobs):
            name = job.name.replace("/", "_")
            if whole:
                files[f"{index}_{name}.txt"] = self.github_log(job)
            for number, step, _, _, lines in self.github_steps(job) if steps else []:
                files[f"{name}/{number}_{step.replace('/', '')}.txt"] = self.stamped(lines)
        return files

    def gitlab(self):
        pipeline = {"id": self.id, "sha": self.commit, "status": "success" if self.ok else "failed"}
        return [{"id": self.id_of(job), "name": job.name, "stage": "all", "allow_failure": False,
                 "status": "success" if job.ok else "failed", "created_at": self.at(0, 3),
                 "started_at": self.at(job.start, 3), "finished_at": self.at(job.end, 3),
                 "queued_duration": job.wait, "user": {"id": 1, "name": "ci"},
                 "pipeline": dict(pipeline)} for job in reversed(self.jobs)]

    def gitlab_log(self, job, stamps=True):
        def marker(kind, at, name):
            return at, f"section_{kind}:{int(self.began.timestamp()) + at}:{name}\r\x1b[0K"

        lines = [(job.start, "Running with gitlab-runner 18.4.0"),
                 marker("start", job.start, "get_sources"),
                 marker("end", job.start + 5, "get_sources"),
                 marker("start", job.start + 5, "step_script"), *job.output(),
                 marker("end", job.worked, "step_script"),
                 (job.worked, "Job succeeded" if job.ok else "ERROR: Job failed: exit code 1")]
        return "".join(f"{self.at(at + 0.25, 6)} 00O {text}\n" if stamps else f"{text}\n"
                       for at, text in lines)

    def files(self, system):
        """The list of jobs, and each log under its job's id."""
        log = self.github_log if system == "github" else self.gitlab_log
        return {"jobs.json": json.dumps(getattr(self, system)()),
                **{f"{self.id_of(job)}.log": log(job) for job in self.jobs}}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
