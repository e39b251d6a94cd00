"""The lists of a pipeline's jobs, alone and with the jobs' logs."""
import copy
import csv
import json
import zipfile

import pytest
from harness import FIXTURES, corpus, lapwing, lapwing_json, show, steps_of
from pipelines import DB, Job, Pipeline, usual_jobs, write_files

LISTS = FIXTURES / "logs/pipeline"
DEPLOY = "ship / deploy"
SYSTEMS = ["github", "gitlab"]


def shown(*documents, **options):
    return show("-", stdin="".join(json.dumps(each, **options) for each in documents).encode())


def summary(run):
    return run["outcome"], run["duration_s"]


def jobs_of(run):
    return {step["key"]: (step["start_s"], step["wait_s"], step["duration_s"], step["outcome"])
            for step in run["steps"] if not step["parent"] and step["key"] != "Pipeline created"}


def timeline(run):
    return {step["key"]: (step["parent"], step["start_s"], step["duration_s"])
            for step in run["steps"]}


def causes(*runs):
    return [(cause["kind"], cause["key"], cause["delta_s"])
            for cause in lapwing_json("diff", *runs, status=None)["causes"]]


@pytest.mark.parametrize("system", SYSTEMS)
def test_jobs_wait_and_work(system):
    run = shown(getattr(Pipeline(), system)())
    assert (run["format"], *summary(run), run["warnings"]) == ("pipeline", "ok", 131, [])
    assert jobs_of(run) == {"build": (2, 2, 47, "ok"), "lint (3.12)": (2, 2, 77, "ok"),
                            DEPLOY: (52, 2, 79, "ok")}


def test_a_step_is_known_by_its_job_and_not_by_its_version():
    assert timeline(shown(Pipeline().github()))["build / Post Run actions/checkout"] == (
        "build", 47, 2)


def test_a_number_that_alone_tells_jobs_apart_stays_in_their_keys():
    listed = Pipeline().github()
    names = ["deploy (111122223333)", "deploy (444455556666)", "tag 20260301120000"]
    for job, name in zip(listed["jobs"], names):
        job["name"] = name
    assert set(jobs_of(shown(listed))) == {*names[:2], "tag *"}


def test_pages_in_every_wrapping(tmp_path):
    whole = Pipeline().github()
    pages = [{**whole, "jobs": whole["jobs"][:2]}, {**whole, "jobs": whole["jobs"][1:]}]
    folder = write_files(tmp_path, {f"page-{n}.json": json.dumps(pages[n]) for n in (0, 1)})
    for run in (shown(*pages), shown(pages), shown(*pages, indent=2, sort_keys=True), show(folder),
                shown(whole["jobs"]), shown(*whole["jobs"])):
        assert (run["outcome"], timeline(run)) == ("ok", timeline(shown(whole)))
    jobs = Pipeline().gitlab()
    assert timeline(shown(jobs[:1], jobs[1:], indent=2)) == timeline(shown(jobs))


@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_list_short_of_its_count_is_incomplete(sort_keys):
    run = shown({**Pipeline().github(), "total_count": 31}, sort_keys=sort_keys)
    assert run["outcome"] == "incomplete" and "3 of 31 jobs" in run["warnings"][0]


def test_a_page_that_was_refused_leaves_the_list_incomplete():
    assert shown(Pipeline().gitlab(), {"message": "429 Too Many Requests"})["outcome"] != "ok"


def test_one_full_page_of_gitlab_is_suspect():
    run = shown(Pipeline([Job(f"test {n}/20", 0) for n in range(20)]).gitlab())
    assert "--paginate" in run["warnings"][0]


@pytest.mark.parametrize("path", sorted(LISTS.iterdir()), ids=lambda path: path.name)
def test_a_list_that_is_cut_off_is_never_ok(path):
    text = path.read_bytes().rstrip()
    for length in [*range(0, len(text), 97), len(text) - 1]:
        done = lapwing("show", "-", "-o", "json", stdin=text[:length], status=None)
        assert done.returncode == 2 or json.loads(done.stdout)["outcome"] == "incomplete"


def test_skipped_jobs_and_other_apps_checks():
    run = show(LISTS / "github-rest.json")
    assert summary(run) == ("ok", 150)
    assert jobs_of(run) == {"test (linux, 3.12)": (4, 4, 56, "ok"), "deploy": (90, 29, 60, "ok"),
                            "roll back": (None, None, None, "skipped")}


def test_gh_while_a_job_runs():
    run = show(LISTS / "github-cli.json")
    assert summary(run) == ("incomplete", 70)
    assert jobs_of(run) == {"build": (0, None, 60, "ok"), "deploy": (65, None, 5, "unfinished")}


def test_a_retry_and_a_failure_that_is_allowed():
    run = show(LISTS / "gitlab.json")
    assert (*summary(run), steps_of(run)["deploy"]["attempts"]) == ("ok", 140, 2)
    assert jobs_of(run) == {
        "audit": (1, 0.5, 19, "failed"), "deploy (attempt 1)": (21, 1, 9, "cancelled"),
        "deploy": (80, 49, 60, "ok"), "roll back": (None, None, None, "skipped")}


@pytest.mark.parametrize("status, outcome", [
    ("failed", "failed"), ("canceled", "failed"), ("running", "incomplete"),
    ("manual", "incomplete")])
def test_gitlab_has_the_pipelines_own_status(status, outcome):
    jobs = Pipeline().gitlab()
    for job in jobs:
        job["pipeline"]["status"] = status
    assert shown(jobs)["outcome"] == outcome


def test_a_wait_with_an_exponent():
    jobs = Pipeline().gitlab()
    jobs[0]["queued_duration"] = 9.5e-05
    assert steps_of(shown(jobs))[DEPLOY]["wait_s"] == 0


def test_a_partial_rerun_is_a_run_of_the_jobs_that_ran_again():
    first = Pipeline([Job("build", 0), Job("deploy", 40, ok=False)]).github()["jobs"]
    later = Pipeline([Job("build", 0), Job("deploy", 7200)])
    again = copy.deepcopy(later.github()["jobs"])
    for job in again:
        job.update(id=job["id"] + 100, run_attempt=2, created_at=later.at(7200))
    for jobs in (again, again + first):
        run = shown({"total_count": len(jobs), "jobs": jobs})
        assert (*summary(run), run["runs_in_file"]) == ("ok", 39, len(jobs) // 2)
        assert jobs_of(run) == {"deploy": (2, 2, 37, "ok"), "build": (None, None, None, "skipped")}


def test_a_list_that_a_job_prints_is_not_the_jobs_work():
    pipeline = Pipeline()
    log = pipeline.github_log(pipeline.jobs[0])
    printed = log.replace("working", json.dumps(pipeline.github()))
    assert timeline(show("-", stdin=printed.encode())) == timeline(show("-", stdin=log.encode()))


def test_a_list_that_a_script_prints_is_not_the_scripts_work():
    pipeline = Pipeline()
    log = pipeline.stamped([(0, "+ gh run view --json jobs"), (1, json.dumps(pipeline.github())),
                            (2, "+ make build"), (5, "+ make deploy"), (9, "done")])
    run = show("-", stdin=log.encode())
    assert (run["format"], run["duration_s"]) == ("script", 9)


def test_a_list_after_its_prompt_and_a_list_of_nothing():
    pasted = f"$ gh api repos/acme/shop/actions/runs/1/jobs\n{json.dumps(Pipeline().github())}\n"
    assert summary(show("-", stdin=pasted.encode())) == ("ok", 131)
    assert "holds no steps" in lapwing("show", "-", stdin=b'{"total_count":0,"jobs":[]}',
                                       status=2).stderr


@pytest.mark.parametrize("system, step", [("github", "Work"), ("gitlab", "step_script")])
def test_tools_lie_in_their_jobs_step_and_keep_their_keys(tmp_path, system, step):
    run = show(write_files(tmp_path, Pipeline().files(system)))
    assert (*summary(run), run["warnings"]) == ("ok", 131, [])
    assert timeline(run)[DB] == (f"{DEPLOY} / {step}", 68.25, 60)
    assert steps_of(run)[DB]["tool"] == "terraform"
    assert {"build", DEPLOY, DB} <= set(run["critical_path"])


@pytest.mark.parametrize("system, name", [
    ("github", "anything.txt"), ("gitlab", "ship-deploy.log"), ("gitlab", "job-7001002.txt"),
    ("gitlab", "7001002/trace"), ("gitlab", "anything.txt")])
def test_a_log_finds_its_job(tmp_path, system, name):
    files = Pipeline().files(system)
    files[name] = files.pop("7001002.log")
    assert timeline(show(write_files(tmp_path, files)))[DB][0].startswith(DEPLOY)


def test_a_log_that_a_tool_saved_finds_its_job(tmp_path):
    pipeline = Pipeline()
    saved = "".join(f"{text}\n" for _, text in pipeline.jobs[2].output())
    run = show(write_files(tmp_path, {"jobs.json": json.dumps(pipeline.github()),
                                      "ship_deploy/apply.log": saved}))
    assert timeline(run)[DB] == (f"{DEPLOY} / Work", None, 60)


def test_the_log_of_another_day_is_left_out(tmp_path):
    run = show(write_files(tmp_path, {"jobs.json": json.dumps(Pipeline().github()),
                                      **Pipeline(number=2).download(steps=False)}))
    assert summary(run) == ("ok", 131) and DB not in steps_of(run)
    assert "was not written while the job" in run["warnings"][0]


def test_two_pipelines_in_a_folder_are_refused(tmp_path):
    write_files(tmp_path, {f"{n}.json": json.dumps(Pipeline(number=n).github()) for n in (1, 2)})
    assert "several times" in lapwing("show", tmp_path, status=2).stderr


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("other, keys", [
    ("plan", {DB}), ("apply", {f"eu / {DB}", f"us / {DB}"})])
def test_keys_gain_their_job_where_several_deploy(tmp_path, system, other, keys):
    pipeline = Pipeline([Job("eu", 0, tool=other), Job("us", 40, tool="apply")])
    steps = steps_of(show(write_files(tmp_path, pipeline.files(system))))
    assert {key for key in steps if key.endswith(DB)} == keys
    assert not [key for key in steps if "#" in key]


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_failed_resource_is_the_root_cause(tmp_path, system):
    pipeline = Pipeline([Job("build", 0), Job("deploy", 40, tool="apply", ok=False)])
    run = show(write_files(tmp_path, pipeline.files(system)))
    assert (run["outcome"], run["root_causes"]) == ("failed", [DB])


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("usual_runs", [1, 5])
@pytest.mark.parametrize("change, cause", [
    ({"database": 360}, ("slower", DB, 300)), ({"wait": 302}, ("queued", DEPLOY, 300)),
    ({"first_wait": 302}, ("queued", "build", 300))])
def test_the_cause_of_a_slow_pipeline(tmp_path, system, usual_runs, change, cause):
    pipelines = [Pipeline(number=n + 1) for n in range(usual_runs)]
    pipelines.append(Pipeline(usual_jobs(**change), 9))
    assert causes(*(write_files(tmp_path / str(each.number), each.files(system))
                    for each in pipelines)) == [cause]


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_only_jobs_wait_is_queueing(tmp_path, system):
    assert causes(*(write_files(tmp_path / str(wait), Pipeline([Job("all", 0, wait)]).files(system))
                    for wait in (2, 302))) == [("queued", "all", 300)]


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("with_logs", [range(9, 21), range(1, 9)])
def test_logs_that_only_some_runs_have_raise_no_alert(tmp_path, system, with_logs):
    for number in range(1, 21):
        files = Pipeline(number=number).files(system)
        write_files(tmp_path / f"{number:02}",
                    files if number in with_logs else {"jobs.json": files["jobs.json"]})
    replay = lapwing_json("replay", *sorted(tmp_path.iterdir()))
    assert (replay["alerts"], set(replay["verdicts"][1:])) == ([], {"ok"})


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(files, reverse=True):
            archive.writestr(name, "\ufeff" + files[name])
    return path


@pytest.mark.parametrize("whole, steps", [(True, True), (True, False), (False, True)])
def test_githubs_download_is_one_run(tmp_path, whole, steps):
    files = Pipeline().download(whole, steps)
    for path in zipped(tmp_path / "logs.zip", files), write_files(tmp_path / "logs", files):
        run = show(path)
        assert (run["format"], *summary(run), run["warnings"]) == ("pipeline", "ok", 129, [])
        assert timeline(run)[DB] == (f"{DEPLOY} / Run terraform apply", 66, 60)
        assert set(jobs_of(run)) == {"build", "lint (3.12)", DEPLOY}


def test_a_jobs_file_that_begins_with_other_lines_is_not_read_twice(tmp_path):
    pipeline = Pipeline()
    files = pipeline.download()
    files["0_build.txt"] = pipeline.stamped([(2, "##[debug]Starting")]) + files["0_build.txt"]
    for path in zipped(tmp_path / "logs.zip", files), write_files(tmp_path / "logs", files):
        assert summary(show(path)) == ("ok", 129)


def test_the_download_beside_the_list(tmp_path):
    folder = write_files(tmp_path / "zipped", {"jobs.json": json.dumps(Pipeline().github())})
    zipped(folder / "logs.zip", Pipeline().download(whole=False))
    assert timeline(show(folder)) == timeline(
        show(write_files(tmp_path / "by-id", Pipeline().files("github"))))


def test_the_steps_of_a_single_job_are_that_job(tmp_path):
    pipeline = Pipeline([Job("deploy", 0, tool="apply")])
    run = show(write_files(tmp_path, pipeline.download(whole=False)))
    alone = show("-", stdin=pipeline.github_log(pipeline.jobs[0]).encode())
    assert (run["format"], run["outcome"], timeline(run)) == ("ci", "ok", timeline(alone))


def test_the_jobs_of_two_runs_are_no_download(tmp_path):
    write_files(tmp_path, Pipeline().download(steps=False))
    write_files(tmp_path, Pipeline([Job("other", 0)], 60).download(steps=False))
    assert "name the files" in lapwing("show", tmp_path, status=2).stderr


def test_a_download_that_lacks_the_end_of_a_job_is_incomplete(tmp_path):
    files = Pipeline().download(whole=False)
    del files["build/11_Complete job.txt"]
    assert show(write_files(tmp_path, files))["outcome"] == "incomplete"


def test_corpus():
    with corpus("pipelines/truth.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if "-jobs/" in row["file"]]
    assert rows
    for row in rows:
        run = show(corpus(f"pipelines/{row['file']}"))
        assert summary(run) == (row["outcome"].replace("cancelled", "failed"), float(row["wall_s"]))
        ran = {key: job for key, job in jobs_of(run).items() if job[0] is not None}
        ended = [(job[2], key.split(" (attempt")[0]) for key, job in ran.items()
                 if job[3] != "unfinished"]
        assert len(ran) == int(row["steps"]), row["file"]
        assert max(ended, default=(0, "")) == (
            pytest.approx(float(row["longest_s"] or 0), abs=0.0015), row["longest_step"])
