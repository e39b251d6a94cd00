"""Stack events as the AWS CLI lists them and as cdk prints them."""
import json
from datetime import datetime

import pytest

from harness import FIXTURES, corpus, show, steps_of

LOGS = FIXTURES / "logs" / "cloudformation"
CREATED = {"Queue1A2B3C4D": 3, "Database": 300}


def durations(run):
    return {step["key"]: step["duration_s"] for step in run["steps"]}


def test_each_operation_is_a_run():
    create, update, delete = (show(f"{LOGS}/events.json#{number}") for number in (1, 2, 3))
    assert (create["outcome"], create["duration_s"], durations(create)) == ("ok", 306, CREATED)
    assert (update["outcome"], update["root_causes"]) == ("failed", ["Database"])
    assert durations(update) == {"Database": 7.5, "Queue1A2B3C4D": 8, "Database (rollback)": 8}
    assert steps_of(update)["Queue1A2B3C4D"]["outcome"] == "cancelled"
    assert (delete["kind"], delete["outcome"]) == ("teardown", "ok")
    assert durations(delete) == {"Queue1A2B3C4D (delete)": 30, "Database (delete)": None}


def test_all_forms_give_the_same_keys():
    assert durations(show(LOGS / "events.yaml")) == CREATED
    assert durations(show(LOGS / "cdk-one-stack.log")) == {
        **CREATED, "cdk deploy": 315.5, "cdk synth": 4.2}


def test_order_and_overlapping_pages_do_no_harm():
    events = json.loads((LOGS / "events.json").read_text())["StackEvents"][-8:]
    for lists in ([events[::-1]], [events[:5], events[3:]]):
        text = "".join(json.dumps({"StackEvents": each}, indent=2) + "\n" for each in lists)
        assert durations(show("-", stdin=text.encode())) == CREATED


def test_a_lost_start_is_no_exact_duration():
    events = json.loads((LOGS / "events.json").read_text())["StackEvents"][-8:-3]
    run = show("-", stdin=json.dumps({"StackEvents": events}).encode())
    assert run["outcome"] == "incomplete" and "start" in run["warnings"][0]
    assert steps_of(run)["Queue1A2B3C4D"]["lower_bound"]


def test_cdk_under_a_clock_in_another_zone():
    run = show(LOGS / "cdk-stamped-failure.log")
    assert (run["started_at"], run["duration_s"]) == ("2026-03-02T09:00:00Z", 61)
    assert (run["outcome"], run["root_causes"]) == ("failed", ["Prod-Api/Store/Files"])
    assert durations(run) == {"cdk synth": 20, "Edge": 1, "Prod-Api": 38, "Prod-Api/Store": 13,
                              "Prod-Api/Store/Files": 7}
    files = steps_of(run)["Prod-Api/Store/Files"]
    assert (files["start_s"], files["attempts"], files["parent"]) == (36, 1, "Prod-Api/Store")


def test_public_cdk_with_several_stacks():
    path = corpus("public/cloudformation/cdk-deploy-multi-stack.log")
    first, second = show(f"{path}#1"), show(f"{path}#2")
    assert (first["runs_in_file"], first["outcome"], second["outcome"]) == (2, "ok", "ok")
    assert durations(first)["FsbsNetworkStack"] == 16.13
    assert durations(first)["FsbsNetworkStack/AlbSgfrompl4fa0452680655F098A"] == 2
    assert durations(second)["FsbsAppStack"] == 295.94
    assert durations(second)["FsbsAppStack/ApiServiceC9037CF0"] == 203


@pytest.mark.parametrize("number, seconds", [(1, 147), (2, 137)])
def test_public_cdk_failures(number, seconds):
    path = corpus(f"public/cloudformation/cdk-deploy-rapid-run{number}.log")
    run = show(path)
    assert (run["outcome"], run["duration_s"]) == ("failed", seconds)
    assert run["root_causes"] == [
        "RapidStack/FrontendDistributionOrigin1S3OriginAccessControl96CDF506",
        "RapidStack/ReviewProcessorReviewAgentMemoryBAD64FAC (delete)"]
    assert (sum(step["outcome"] == "cancelled" for step in run["steps"])
            == path.read_text().count("Resource creation cancelled\n"))


@pytest.mark.parametrize("name, causes", [("truncated-nexttoken", []), ("utf16", ["DbInstance"])])
def test_public_event_lists(name, causes):
    path = corpus(f"public/cloudformation/events-{name}.json")
    starts, expected = {}, {}
    for event in json.loads(path.read_bytes())["StackEvents"][::-1]:
        status, at = event["ResourceStatus"], datetime.fromisoformat(event["Timestamp"])
        key = event["LogicalResourceId"] + " (delete)" * status.startswith("DELETE")
        if status.endswith("IN_PROGRESS"):
            starts.setdefault(key, at)
        elif key != event["StackName"]:
            expected[key] = (at - starts[key]).total_seconds() if key in starts else None
    run = show(path)
    assert (run["outcome"], run["root_causes"], durations(run)) == ("failed", causes, expected)
