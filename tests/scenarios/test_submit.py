"""From a log to a stored, judged run, and back."""
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from deployments import DATABASE, USUAL
from harness import FIXTURES, corpus, lapwing_json, show

REFERENCE_LOGS = ["juju-machine-lock.log", "openshift-install.log", "kubernetes-events.yaml",
                  "heat-event-list.txt", "terraform-trace.log"]


def verdicts(answers):
    return [answer["verdict"] for answer in answers]


def assert_reads_back_unchanged(server, series, path):
    [answer] = server.submit(series, path)
    assert server.json("show", answer["run"]) == {**show(path), "runs_in_file": 1}, path


def test_runs_are_numbered_and_judged(server, logs):
    answers = server.submit("shop", *logs.healthy(2), *logs.slow(), logs.cut_off(),
                            *logs.slow(extra=-40))
    assert [answer["run"] for answer in answers] == [f"shop@{n}" for n in range(1, 6)]
    assert verdicts(answers) == ["unknown", "ok", "slower", "failed", "faster"]
    assert (answers[2]["series"], answers[2]["delta_s"]) == ("shop", 40)
    assert answers[2]["causes"][0]["key"] == DATABASE
    runs = server.json("runs", "shop")["runs"]
    assert verdicts(runs) == verdicts(answers)
    assert [run["outcome"] for run in runs] == ["ok", "ok", "ok", "incomplete", "ok"]
    [series] = server.json("series")["series"]
    assert (series["name"], series["runs"], series["latest"]["run"]) == ("shop", 5, "shop@5")


@pytest.mark.parametrize("flags, extra, verdict", [
    ((), 9, "ok"),
    ((), 10, "slower"),
    (("--min-percent", "5"), 9, "slower"),
    (("--min-seconds", "11"), 10, "ok"),
])
def test_thresholds_are_flags_of_both_programs(make_server, logs, flags, extra, verdict):
    runs = [*logs.healthy(), *logs.slow(extra=extra)]
    assert make_server(*flags).start().submit("a", *runs)[1]["verdict"] == verdict
    assert make_server().start().submit("a", *runs, *flags)[1]["verdict"] == verdict
    assert lapwing_json("diff", *runs, *flags, status=None)["verdict"] == verdict


def test_a_resent_run_is_stored_once_with_the_same_answer(server, logs):
    runs = [*logs.healthy(2), *logs.slow(3)]
    first = server.submit("shop", *runs)
    server.submit("shop", *logs.slow(2, extra=-20))
    assert server.submit("shop", *runs) == first
    assert len(server.json("runs", "shop")["runs"]) == 7
    assert len(server.json("alerts")["alerts"]) == 1


def test_an_id_or_another_ci_job_makes_another_run(server, logs):
    [log] = logs.healthy()
    job = {"GITLAB_CI": "true", "CI_JOB_ID": "7", "CI_COMMIT_SHA": "abc", "CI_COMMIT_REF_NAME": "m"}
    answers = [*server.submit("a", log), *server.submit("a", log, "--id", "x"),
               *server.submit("a", log, env=job), *server.submit("a", log, env=job)]
    assert [answer["run"] for answer in answers] == ["a@1", "a@2", "a@3", "a@3"]
    assert server.json("show", "a@3")["labels"] == {"branch": "m", "commit": "abc"}


def test_an_id_of_a_different_run_is_refused(server, logs):
    server.submit("a", *logs.healthy(), "--id", "x")
    done = server.lapwing("submit", "-s", "a", *logs.slow(), "--id", "x", status=2)
    assert "belongs to a@1" in done.stderr


def test_one_unreadable_file_stores_nothing(server, logs):
    server.lapwing("submit", "-s", "a", *logs.healthy(), "no-such.log", status=2)
    assert server.json("series")["series"] == []


def test_no_changes_is_good_and_stays_out_of_the_baseline(server, logs):
    answers = server.submit("a", *logs.healthy(), logs.write({}), *logs.healthy())
    assert verdicts(answers) == ["unknown", "ok", "ok"]
    assert answers[2]["before_s"] == sum(USUAL.values())


def test_diff_takes_files_stored_runs_and_the_baseline(server, logs):
    healthy, [slow] = logs.healthy(3), logs.slow()
    submitted = server.submit("a", *healthy, slow)[-1]
    for arguments in ([*healthy, slow], ["a@1", "a@2", "a@3", "a@latest"], ["a@baseline", slow]):
        diff = server.json("diff", *arguments, status=1)
        assert (diff["causes"], diff["steps"]) == (submitted["causes"], submitted["steps"])
    assert server.json("diff", healthy[0], "a@4", status=1)["delta_s"] == 40


@pytest.mark.parametrize("gate, statuses", [
    ("never", [0, 0, 0, 0]), ("failed", [3, 0, 0, 1]), ("regressed", [3, 0, 0, 1]),
    ("slower", [3, 0, 1, 1]),
])
def test_the_gate_sets_the_exit_status(server, logs, gate, statuses):
    for log, status in zip([*logs.healthy(2), *logs.slow(), logs.cut_off()], statuses):
        server.submit("a", log, "--fail-on", gate, status=status)


def test_lists_are_paged(server, logs):
    server.submit("a", *logs.healthy(5))
    first = server.json("runs", "a", "--limit", 3)
    rest = server.json("runs", "a", "--limit", 3, "--after", first["next"])
    assert [run["run"] for run in first["runs"] + rest["runs"]] == [f"a@{n}" for n in range(1, 6)]
    assert rest["next"] is None
    assert "a@5" in server.lapwing("runs", "a").stdout
    assert "1 to 1000" in server.lapwing("runs", "a", "--limit", 1001, status=2).stderr


def test_what_is_not_stored_is_named(server, logs):
    server.submit("a", logs.cut_off())
    for arguments, text in [(["show", "b@1"], "no series 'b'"), (["show", "a@2"], "no run 2"),
                            (["show", "a@baseline"], "no baseline"), (["runs", "b"], "no series"),
                            (["alerts", "--series", "b"], "no series")]:
        assert text in server.lapwing(*arguments, status=2).stderr


def test_concurrent_runs_get_one_number_each_and_survive_a_kill(server, logs):
    with ThreadPoolExecutor(8) as agents:
        answers = list(agents.map(lambda log: server.submit("a", log)[0], logs.healthy(24)))
    server.stop(signal.SIGKILL)
    stored = [run["run"] for run in server.start().json("runs", "a")["runs"]]
    assert stored == [f"a@{n}" for n in range(1, 25)]
    assert sorted(stored) == sorted(answer["run"] for answer in answers)


def test_the_server_needs_no_configuration(make_server, logs, home):
    server = make_server()
    server.database = None
    server.start().submit("a", *logs.healthy())
    database = sqlite3.connect(home / ".local/share/lapwing/lapwing.db")
    assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    assert database.execute("SELECT count(*) FROM runs").fetchone() == (1,)


def test_every_fixture_reads_back_unchanged(server):
    paths = [path for path in sorted((FIXTURES / "logs").rglob("*")) if path.is_file()]
    assert paths
    for number, path in enumerate(paths):
        assert_reads_back_unchanged(server, f"s{number}", path)


@pytest.mark.parametrize("name", REFERENCE_LOGS)
def test_reference_logs_read_back_unchanged(server, name):
    assert_reads_back_unchanged(server, "a", corpus("reference") / name)


@pytest.mark.parametrize("folder, suffix, history, slow, step, healthy, failed", [
    ("terraform-webshop-json", "jsonl", 12, 13, "module.database.terraform_data.primary",
     range(20, 25), 16),
    ("heat-overcloud", "log", 8, 9, "AllNodesDeploySteps.ControllerDeployment_Step2.1.PuppetApply",
     range(11, 13), 10),
])
def test_recorded_series(server, folder, suffix, history, slow, step, healthy, failed):
    def submit(numbers):
        return server.submit("a", *(corpus(f"recorded/{folder}/run-{number:02}.{suffix}")
                                    for number in numbers))

    assert submit(range(1, history + 1))[0]["verdict"] == "unknown"
    [answer] = submit([slow])
    assert (answer["verdict"], answer["causes"][0]["key"]) == ("slower", step)
    assert set(verdicts(submit(healthy))) == {"ok"}
    assert verdicts(submit([failed])) == ["failed"]
    assert server.json("alerts")["alerts"] == []
