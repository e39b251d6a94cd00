"""Ansible's output and log_path files. Corpus values are worked out again from the logs."""
import csv
import re
from datetime import datetime

import pytest

from harness import FIXTURES, corpus, lapwing_json, show, steps_of

LOGS = FIXTURES / "logs" / "ansible"


def tasks_of(run):
    return {step["key"]: step["duration_s"] for step in run["steps"] if step["parent"]}


def test_only_the_fatal_failure_is_blamed():
    run = show(LOGS / "profile-failed.log")
    steps = steps_of(run)
    assert (run["outcome"], run["duration_s"]) == ("failed", 20.13)
    assert run["root_causes"] == ["Roll out#2 / Switch release"]
    assert steps["Roll out#2 / Switch release"]["error"].endswith("disk full")
    assert steps["Roll out / Switch release"]["duration_s"] == 1.035
    assert steps["Prepare / Fetch [stable] : index"]["parent"] == "Prepare"
    assert steps["Prepare / Only elsewhere"]["outcome"] == "skipped"
    assert steps["Prepare / Wait for the port"]["attempts"] == 2
    assert {steps[f"Prepare / {name}"]["outcome"] for name in ("Probe", "Try the mirror")} == {"ok"}


def test_hidden_tasks_are_charged_to_no_other():
    run = show(LOGS / "profile-hidden-hosts.log")
    assert tasks_of(run)["Prepare / Fetch [stable] : index"] == pytest.approx(4.70, abs=0.01)
    assert tasks_of(run)["Prepare / Probe"] == pytest.approx(1.85, abs=0.01)
    assert {step["attempts"] for step in run["steps"]} == {1}
    assert "hidden tasks" in run["warnings"][0]


def test_the_free_strategy_is_warned_of():
    assert "not to be trusted" in show(LOGS / "log-path-free.log")["warnings"][0]


def test_log_path_is_split_into_runs():
    path = LOGS / "log-path-many-runs.log"
    killed, failed, good, ad_hoc = (show(f"{path}#{number}") for number in (1, 2, 3, 4))
    assert (killed["outcome"], killed["root_causes"]) == ("incomplete", ["Web / web : Warm up"])
    assert tasks_of(killed) == {"Web / web : Install": 4, "Web / web : Warm up": 0}
    assert (failed["outcome"], tasks_of(failed)) == ("failed", {"Database / Migrate": 7})
    assert steps_of(failed)["Database / Migrate"]["error"] == "store: relation is locked"
    assert (good["outcome"], good["started_at"]) == ("ok", "2026-03-03T10:00:00Z")
    assert (ad_hoc["kind"], ad_hoc["runs_in_file"]) == ("auxiliary", 4)
    assert show(path)["steps"] == good["steps"]


def test_a_wrapper_gives_the_clock():
    run = show(LOGS / "stamped.log")
    assert (run["outcome"], run["duration_s"], run["warnings"]) == ("ok", 21.05, [])
    assert tasks_of(run) == {"Web / Gathering Facts": 1, "Web / web : Install": 20}


def test_a_summary_gives_durations_without_a_clock():
    run = show(LOGS / "summary-only.log")
    assert run["duration_s"] is None and "summary" in run["warnings"][0]
    assert {step["key"]: step["duration_s"] for step in run["steps"] if step["duration_s"]} == {
        "Web / web : Install": 12.84, "Restart": 2.5, "Restart#2": 1.25}


@pytest.mark.parametrize("series", ["ansible-site-profile", "ansible-site-logpath"])
def test_recorded_series_tell_their_truth(series):
    folder = corpus(f"recorded/{series}")
    with open(folder / "truth.tsv", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    healthy = [row["file"] for row in rows[:8] if row["verdict"] == "healthy"]
    for row in rows:
        baseline = [folder / name for name in healthy if name != row["file"]]
        if not baseline:
            continue
        report = lapwing_json("diff", *baseline, folder / row["file"], status=None)
        verdicts = {"healthy": "ok", "regressed": "slower", "failed": "failed"}
        assert report["verdict"] == verdicts[row["verdict"]], row
        if row["verdict"] == "regressed":
            assert report["causes"][0]["key"].endswith(f" / {row['step']}")
            assert report["causes"][0]["delta_s"] == pytest.approx(int(row["extra_s"]), abs=1)
        elif row["verdict"] == "failed":
            assert report["root_causes"] == [f"Deploy application#2 / {row['step']}"]


@pytest.mark.parametrize("name", ["base1", "base2", "slowdb"])
def test_both_forms_give_the_printed_durations(name):
    output = corpus(f"recorded/small/ansible/stdout-{name}.log")
    printed = re.findall(r"\(0:00:([\d.]+)\)", output.read_text())[1:]
    tasks = tasks_of(show(output))
    assert list(tasks.values()) == pytest.approx([float(each) for each in printed], abs=0.002)
    assert tasks_of(show(output.with_name(f"logpath-{name}.log"))) == tasks


def runs_in(path):
    """For each run: its outcome, and its tasks as [name, start, end]."""
    runs, running, recapped = [], {}, {}
    for stamp, pid, text in re.findall(r"^(\S+ \S+) p=(\d+) [^|]*\| +(.*)", path.read_text(), re.M):
        at = datetime.strptime(stamp, "%Y-%m-%d %H:%M:%S,%f").timestamp()
        if text.startswith("PLAY [") and pid not in running:
            running[pid] = {"outcome": "incomplete", "tasks": []}
            runs.append(running[pid])
        if text.startswith(("TASK [", "RUNNING HANDLER [", "PLAY RECAP")):
            for task in running[pid]["tasks"][-1:]:
                task[2] = at
        if name := re.match(r"(?:TASK|RUNNING HANDLER) \[(.*)\] \*", text):
            running[pid]["tasks"].append([name[1], at, None])
        elif text.startswith("PLAY RECAP"):
            recapped[pid] = running.pop(pid)
            recapped[pid]["outcome"] = "ok"
        elif re.search(r" : ok=.*(unreachable|failed)=[1-9]", text):
            recapped[pid]["outcome"] = "failed"
    return runs


@pytest.mark.parametrize("name, count", [
    ("2018-elk-many-runs", 52), ("file-server-runs", 28), ("kubernetes-runs", 32),
    ("profile-tasks-multi-run", 7)])
def test_every_public_run(name, count):
    path = corpus(f"public/ansible/logpath-{name}.log")
    expected = runs_in(path)
    assert len(expected) == count
    for number, truth in enumerate(expected, 1):
        run = show(f"{path}#{number}")
        assert (run["runs_in_file"], run["outcome"]) == (count, truth["outcome"]), number
        assert bool(run["root_causes"]) == (truth["outcome"] != "ok"), number
        assert not truth["tasks"] or all("interrupted" in each for each in run["warnings"])
        tasks = tasks_of(run)
        assert len(tasks) == len(truth["tasks"])
        for (key, duration), (task, start, end) in zip(tasks.items(), truth["tasks"]):
            assert task in key
            assert end is None or duration == pytest.approx(end - start, abs=0.005)
