"""openshift-install logs, with values checked against the logs themselves."""
import pytest

from harness import FIXTURES, corpus, lapwing, show, steps_of

LOGS = FIXTURES / "logs" / "openshift"
CLUSTER_API = {
    "Infrastructure": 400, "Infrastructure Pre-provisioning": 4,
    "Network-infrastructure Provisioning": 300, "Machine Provisioning": 30,
    "Infrastructure Post-provisioning": 6, "Bootstrap Complete": 800, "API": 90,
    "Bootstrap Destroy": 60, "Cluster Operators Available": 600, "Cluster Operators Stable": 45,
    "Console": 0}


def check(run, outcome, seconds, durations):
    shown = show(run)
    steps = steps_of(shown)
    assert (shown["format"], shown["outcome"], shown["duration_s"]) == (
        "openshift", outcome, seconds)
    assert {key: steps[key]["duration_s"] for key in durations} == durations
    return shown, steps


def public(name):
    return corpus(f"public/openshift/{name}")


@pytest.mark.parametrize("name", ["cluster-api.log", "cluster-api-ci.txt"])
def test_the_file_and_a_ci_jobs_clock_agree(name):
    shown, steps = check(LOGS / name, "ok", 1915, CLUSTER_API)
    assert shown["runs_in_file"] == 1
    assert shown["started_at"] == "2025-03-04T09:00:00Z"
    assert steps["API"]["start_s"] == 410
    assert steps["API"]["parent"] == "Bootstrap Complete"


def test_the_console_has_the_same_keys_and_no_clock():
    shown, steps = check(LOGS / "cluster-api-console.txt", "ok", 1915, CLUSTER_API)
    assert set(steps) == set(steps_of(show(LOGS / "cluster-api.log")))
    assert {step["start_s"] for step in steps.values()} == {None}
    assert "no clock" in shown["warnings"][0]


def test_the_password_is_not_kept():
    assert "Plant-ed" not in lapwing("show", LOGS / "cluster-api.log", "-o", "json").stdout


def test_terraform_stages_hold_their_resources():
    log = LOGS / "terraform-stages.log"
    _, steps = check(log, "ok", 1285, {"Infrastructure": 140, "cluster": 100, "bootstrap": 40,
                                       "aws_vpc.nest": 94, "aws_instance.starter": 34})
    assert steps["aws_vpc.nest"]["parent"] == "cluster"
    assert steps["aws_instance.starter"]["parent"] == "bootstrap"
    assert [s["duration_s"] for s in steps.values() if s["parent"] == "Bootstrap Destroy"] == [30]
    check(f"{log}#2", "ok", 60, {"Destroy": 60, "delete/instance": 40, "delete/vpc": 50})


def test_commands_without_banners_are_split():
    log = LOGS / "2018-failed.log"
    shown, steps = check(log, "failed", 60, {"Assets": 10, "asset/Base Domain": 8,
                                             "Infrastructure": 50})
    assert shown["runs_in_file"] == 3
    assert steps["module.net.aws_eip.gate[1]"]["outcome"] == "failed"
    check(f"{log}#3", "ok", 45, {"deleteSubnets": 10, "deleteVPCs": 45})


def test_the_waits_of_one_install_are_one_run():
    shown, steps = check(LOGS / "wait-for.log", "ok", 3000,
                         {"Bootstrap Complete": 2300, "API": 100, "Cluster Operators": 600})
    assert shown["runs_in_file"] == 4
    assert steps["Bootstrap Complete"]["attempts"] == 2


def test_a_restarted_agent_wait_begins_nothing_new():
    shown, steps = check(LOGS / "agent.log", "ok", 1685, {
        "Cluster Validation": 60, "Cluster Preparation": 80, "Bootstrap Complete": 600,
        "API": 120, "Cluster Operators": 900, "host/node-b/Writing image to disk": 60,
        "host/node-b/Rebooting": 238})
    assert shown["runs_in_file"] == 1
    assert steps["host/node-a/Waiting for bootkube"]["lower_bound"]
    assert not steps["Cluster Operators"]["lower_bound"]


def test_reference():
    log = corpus("reference/openshift-install.log")
    shown, steps = check(log, "failed", 327, {"module.vpc.aws_lb.api_internal": 175,
                                              "module.vpc.aws_lb.api_external": 165})
    assert (shown["runs_in_file"], shown["started_at"]) == (3, "2018-12-14T18:05:21Z")
    resources = [s for s in steps.values() if s["parent"] == "Infrastructure"]
    errors = {s["key"]: s["error"] for s in resources if s["outcome"] == "failed"}
    assert (len(resources), sum(s["outcome"] == "ok" for s in resources)) == (129, 124)
    assert "AddressLimitExceeded" in errors.pop("module.vpc.aws_eip.nat_eip[5]")
    assert ["PendingVerification" in error for error in errors.values()] == [True] * 4
    check(f"{log}#1", "incomplete", 3, {})
    check(f"{log}#3", "ok", 249, {"deleteVPCs#2": 249})


@pytest.mark.parametrize("name, runs, seconds, durations", [
    ("4.8-baremetal-ipi-terraform-stage-summary.log", 1, 4941,
     {"Infrastructure": 2073, "Bootstrap Complete": 983, "API": 1, "Cluster Operators": 1825}),
    ("4.1-aws-ipi-terraform-10-commands.log", 10, 1645,
     {"Infrastructure": 415, "Bootstrap Complete": 639, "API": 380, "Bootstrap Destroy": 47,
      "Cluster Operators": 536}),
    ("4.11-aws-upi-7-commands.log", 5, 5379, {"Bootstrap Complete": 6, "Cluster Operators": 5}),
    ("4.17-agent-31-commands.log", 24, 2154,
     {"Bootstrap Complete": 568, "API": 109, "Cluster Operators": 1434}),
    ("5.0-okd-asset-generation.log", 5, 1803, {"asset/Base ISO Image": 1403}),
    ("2023-aws-two-runs-summaries-only.log", 2, 1465,
     {"cluster": 235, "bootstrap": 40, "Bootstrap Complete": 1007, "Cluster Operators": 36}),
    ("capi-azure-console-summary.txt", 1, 3804,
     {"Post-network, pre-machine Provisioning": 1165, "Cluster Operators Available": 743}),
])
def test_public(name, runs, seconds, durations):
    shown, _ = check(public(name), "ok", seconds, durations)
    assert shown["runs_in_file"] == runs


def test_public_earlier_runs():
    old = public("4.1-aws-ipi-terraform-10-commands.log")
    check(f"{old}#8", "failed", 415, {"aws_ami_copy.main": 310})
    check(f"{old}#9", "ok", 105, {"delete/dhcp-options": 95})
    agent = public("4.17-agent-31-commands.log")
    check(f"{agent}#10", "ok", 1986, {"Bootstrap Complete": 461, "Cluster Operators": 1324})
    _, steps = check(f"{agent}#8", "failed", 673, {})
    assert steps["host/master-0/Writing image to disk"]["outcome"] == "failed"
