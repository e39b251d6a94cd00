"""Heat events in every form, through `lapwing show`."""
import csv
import re
from datetime import datetime

import pytest

from harness import FIXTURES, corpus, lapwing, lapwing_json, show, steps_of

HEAT = FIXTURES / "logs" / "heat"
CREATE_FORMS = sorted(HEAT.glob("create*"))
CREATE_STEPS = {
    "loadbalancer": (None, 1, 8, "ok", 1),
    "db-key": (None, 1, 0, "ok", 1),
    "web": (None, 10, 79, "ok", 1),
    "web.member#1": ("web", 13, 43, "ok", 1),
    "web.member#2": ("web", 14, 73, "ok", 1),
    "web.member#1.server": ("web.member#1", 15, 40, "ok", 1),
    "web.member#2.server": ("web.member#2", 16, 70, "ok", 2),
}


def timings(shown):
    return {step["key"]: (step["parent"], step["start_s"], step["duration_s"], step["outcome"],
                          step["attempts"]) for step in shown["steps"]}


def failed_leaves(shown):
    failed = [step for step in shown["steps"] if step["outcome"] == "failed"]
    return sorted({step["key"] for step in failed} - {step["parent"] for step in failed})


@pytest.mark.parametrize("path", CREATE_FORMS, ids=lambda path: path.name)
def test_every_form_gives_the_same_run(path):
    shown = show(path)
    assert (shown["format"], shown["outcome"], shown["duration_s"]) == ("heat", "ok", 90)
    assert timings(shown) == CREATE_STEPS
    assert shown["warnings"] == []


@pytest.mark.parametrize("path", CREATE_FORMS, ids=lambda path: path.name)
def test_a_cut_off_list_invents_no_step_and_no_time(path):
    text = path.read_bytes()
    for size in range(len(text) // 3, len(text), len(text) // 40):
        shown = show("-", stdin=text[:size])
        assert shown["runs_in_file"] == 1, size
        assert shown["outcome"] == "incomplete" or shown["duration_s"] == 90, size
        for key, step in steps_of(shown).items():
            assert key.removesuffix(" (delete)") in CREATE_STEPS, size
            if step["outcome"] == "ok" and not step["lower_bound"] and "member" not in key:
                assert step["duration_s"] in (None, CREATE_STEPS[key][2]), (size, key)


def test_a_wrapped_update_with_a_split_line():
    shown = show(HEAT / "tripleo-update-failed.log")
    assert (shown["outcome"], shown["duration_s"]) == ("failed", 53)
    assert timings(shown) == {
        "Network": (None, 0, 20, "ok", 1),
        "Network.Port": ("Network", 2, 12, "ok", 1),
        "Network.Port (delete)": ("Network", 15, 3, "ok", 1),
        "Gateway": (None, 21, 30, "failed", 1),
        "Cache": (None, 21, 32, "cancelled", 1),
    }
    assert len(shown["warnings"]) == 1 and "start event is missing" in shown["warnings"][0]


def test_a_life_is_three_runs_and_the_update_is_the_default():
    path = HEAT / "life.log"
    assert (show(path)["runs_in_file"], show(path)["duration_s"]) == (3, 15)
    assert show(f"{path}#1")["duration_s"] == 42
    assert timings(show(f"{path}#3")) == {"server (delete)": (None, 1, 5, "ok", 1)}


def test_a_table_without_its_header_is_refused_with_the_cause():
    rows = (HEAT / "create-table.txt").read_bytes().splitlines(keepends=True)[3:]
    assert "header" in lapwing("show", "-", stdin=b"".join(rows), status=2).stderr


def test_the_reference_log():
    shown = show(corpus("reference/heat-event-list.txt"))
    steps = steps_of(shown)

    def node(number, resource=""):
        step = steps[f"openshift_nodes.member#{number}{resource}"]
        return step["outcome"], step["duration_s"], step["attempts"]

    assert (shown["outcome"], shown["duration_s"], shown["warnings"]) == ("failed", 1807, [])
    assert failed_leaves(shown) == ["openshift_nodes.member#3.deployment_run_ansible"]
    assert node(3, ".deployment_run_ansible") == ("failed", 42, 1)
    assert node(1)[0] == node(2)[0] == "cancelled"
    assert node(1, ".deployment_run_ansible") == ("ok", 1181, 1)
    assert node(2, ".deployment_run_ansible") == ("ok", 1152, 1)
    assert node(1, ".host") == ("ok", 70, 2)
    assert steps["infra_host"]["duration_s"] == 644
    assert "loadbalancer" in steps and not any("(delete)" in key for key in steps)


def test_recorded_runs_match_their_truth():
    folder = corpus("recorded/heat-overcloud")
    healthy_keys = set(steps_of(show(folder / "run-01.log")))
    with open(folder / "truth.tsv") as file:
        truths = list(csv.DictReader(file, delimiter="\t"))
    for truth in truths:
        shown = show(folder / truth["file"])
        log = folder / (re.search(r"run-\d+", truth["file"])[0] + ".log")
        assert shown["duration_s"] == float(truth["wall_s"]), truth
        assert shown["warnings"] == [], truth
        assert timings(shown) == timings(show(log)), truth
        if truth["verdict"] == "failed":
            assert (shown["outcome"], failed_leaves(shown)) == ("failed", [truth["step"]])
        else:
            assert (shown["outcome"], set(steps_of(shown))) == ("ok", healthy_keys), truth


@pytest.mark.parametrize("name, outcome, duration, count, causes", [
    ("api-2014-events-list.json", "failed", 0, 1, ["port"]),
    ("log-2016-vrrp.txt", "ok", 61, 13, []),
    ("table-2015-vrrp-newest-first.txt", "ok", 39, 13, []),
    ("osp13-vcp-run1-create-failed-30m.log", "failed", 1828, 647,
     ["AllNodesDeploySteps.ControllerHostPrepDeployment.0"]),
    ("osp13-vcp-run2-create-failed-32m.log", "failed", 1933, 655,
     ["AllNodesDeploySteps.ComputeDeployment_Step1.0"]),
    ("osp13-vcp-run3-create-complete-2h49m.log", "ok", 10137, 693, []),
    ("osp13-vcp-run4-update.log", "failed", 4142, 226, ["Controller.1.Controller"]),
    ("tripleo-2019-quickstart-double-timestamp.log", "ok", 479, 592, []),
])
def test_public_logs(name, outcome, duration, count, causes):
    shown = show(corpus("public/heat/" + name))
    assert (shown["outcome"], shown["duration_s"]) == (outcome, duration)
    assert (len(shown["steps"]), failed_leaves(shown)) == (count, causes)


@pytest.mark.parametrize("name", ["osp13-vcp-run3-create-complete-2h49m.log",
                                  "tripleo-2019-quickstart-double-timestamp.log"])
def test_a_created_step_lasts_from_its_first_event_to_its_last(name):
    path = corpus("public/heat/" + name)
    times = {}
    for time, key in re.findall(r"(\S+ \S+)Z \[\w+\.(\S+)\]: CREATE_", path.read_text()):
        times.setdefault(key, []).append(datetime.fromisoformat(time))
    assert {key: step["duration_s"] for key, step in steps_of(show(path)).items()} == {
        key: (seen[-1] - seen[0]).total_seconds() for key, seen in times.items()}


def test_an_update_has_the_keys_of_its_create():
    created = steps_of(show(corpus("public/heat/osp13-vcp-run3-create-complete-2h49m.log")))
    updated = steps_of(show(corpus("public/heat/osp13-vcp-run4-update.log")))
    added = re.compile(r"(Controller|Compute)\.[12]\b")
    assert [key for key in updated if key not in created and not added.match(key)] == []


@pytest.mark.parametrize("recase", [
    str.upper, str.title, lambda header: header.replace("_", " ").title(),
    lambda header: header.replace('","', ' "," ')])
def test_a_csv_header_may_be_in_any_case(recase):
    header, rows = (HEAT / "create.csv").read_text().split("\n", 1)
    assert timings(show("-", stdin=f"{recase(header)}\n{rows}".encode())) == CREATE_STEPS


def test_a_stack_that_failed_early_did_not_wait_less():
    whole, failed = (next(corpus("public/heat").glob(f"osp13-vcp-run{number}-*"))
                     for number in (3, 1))
    causes = lapwing_json("diff", "--fail-on", "never", whole, failed)["causes"]
    # The step that failed had ended after 5,466 of the whole run's 10,137 seconds.
    assert causes[0]["kind"] == "removed" and abs(causes[0]["delta_s"] + 10137 - 5466) < 120
    assert not [cause for cause in causes if cause["kind"] == "queued"]
