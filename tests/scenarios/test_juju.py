"""Juju's logs, read by the real agent."""
import re

import pytest

from harness import FIXTURES, corpus, lapwing, show, steps_of

LOGS = FIXTURES / "logs" / "juju"
REFERENCE = "reference/juju-machine-lock.log"
RUN1 = "public/juju/lock-2.9-compute-node-run1-2021-08.log"
RUN2 = "public/juju/lock-2.9.22-compute-node-run2-2022-02.log"
MASTER = "public/juju/lock-2.9.22-kubernetes-master.log"
HADOOP = "public/juju/lock-2018-hadoop-docs.log"


def durations(shown):
    return {step["key"]: step["duration_s"] for step in shown["steps"]}


def test_a_lock_log_defaults_to_its_deployment():
    shown = show(LOGS / "machine-lock.log")
    assert (shown["started_at"], shown["duration_s"]) == ("2024-03-09T10:00:25Z", 300)
    assert steps_of(shown)["ledger-db/install"]["wait_s"] == 140
    assert durations(shown) == {
        "shop/install": 146, "ledger-db/install": 40, "shop/relation-created:ledger-db": 2,
        "ledger-db/data-storage-attached": 1, "machine/provisioner:bridging devices": 12,
        "shop/start": 4, "ledger-db/update-status": 9, "shop/relation-changed:ledger-db": 5,
        "shop/relation-changed:ledger-db#2": 11}
    assert durations(show(f"{LOGS}/machine-lock.log#2")) == {
        "shop/config-changed": 3, "ledger-db/action": 30}


def test_the_old_wording_gives_the_same_keys():
    assert durations(show(LOGS / "machine-lock-2018.log")) == {
        "shop/install": 65, "ledger-db/install": 20, "shop/relation-changed:ledger-db": 7}


@pytest.mark.parametrize("name", ["status-log.txt", "status-log.json", "status-log.yaml"])
def test_the_forms_of_a_status_log_agree(name):
    shown = show(LOGS / name)
    assert (shown["outcome"], shown["started_at"]) == ("ok", "2024-03-09T09:00:25Z")
    assert durations(shown) == {
        "unit/install": 146, "unit/db-relation-joined:ledger-db": 15, "unit/start": 6}
    assert steps_of(shown)["unit/db-relation-joined:ledger-db"]["attempts"] == 2


def test_a_status_log_takes_its_unit_from_the_file_name(tmp_path):
    path = tmp_path / "unit-shop-4.txt"
    path.write_bytes((LOGS / "status-log.txt").read_bytes())
    assert "shop/install" in steps_of(show(path))


def test_a_debug_log_without_dates_passes_midnight():
    shown = show(LOGS / "debug-log.log")
    assert (shown["outcome"], shown["started_at"], shown["duration_s"]) == ("ok", None, 105)
    assert durations(shown) == {
        "shop/install": 90, "ledger-db/install": 30, "shop/db-relation-created": 15}
    assert "upper bounds" in shown["warnings"][0]


def test_a_unit_log_uses_the_lock_lines_that_it_has():
    steps = steps_of(show(LOGS / "unit-shop-4.log"))
    assert (steps["shop/install"]["duration_s"], steps["shop/install"]["wait_s"]) == (149, None)
    assert (steps["shop/start"]["duration_s"], steps["shop/start"]["wait_s"]) == (4, 13)
    assert steps["shop/leader-elected"]["outcome"] == "skipped"


@pytest.mark.parametrize("name, seconds, runs, key, held, waited", [
    (REFERENCE, 7062, 1, "kubernetes-control-plane/install", 146, 91),
    (REFERENCE, 7062, 1, "ubuntu/install", 1, 236),
    (RUN1, 3071, 2, "nova-compute/install", 80, 104),
    (RUN2, 5033, 3, "neutron-openvswitch/relation-changed:neutron-api", 185, 57),
    (MASTER, 1015, 1, "containerd/install", 39, 36),
    (HADOOP, 695, 1, "namenode/install", 440, 0),
])
def test_real_lock_logs(name, seconds, runs, key, held, waited):
    shown = show(corpus(name))
    step = steps_of(shown)[key]
    assert (shown["outcome"], shown["duration_s"], shown["runs_in_file"]) == ("ok", seconds, runs)
    assert (step["duration_s"], step["wait_s"]) == (held, waited)


@pytest.mark.parametrize("name", [REFERENCE, MASTER, HADOOP])
def test_every_entry_of_deployment_work_is_a_step(name):
    periodic = re.compile("update-status|meter-status")
    lines = corpus(name).read_text().splitlines()
    work = [number for number, line in enumerate(lines, 1)
            if ", held " in line and not periodic.search(line)]
    steps = show(corpus(name))["steps"]
    assert sorted(step["line"] for step in steps if not periodic.search(step["key"])) == work


def test_the_compute_nodes_match_their_install_hooks():
    for name in RUN1, RUN2:
        assert {key for key in steps_of(show(corpus(name))) if key.endswith("/install")} == {
            "ceph-osd/install", "nova-compute/install", "neutron-openvswitch/install"}


def test_a_rotated_log_holds_no_deployment():
    refused = lapwing("show", corpus("public/juju/lock-2021-old-form-rotated.log"), status=2)
    assert "no deployment" in refused.stderr


@pytest.mark.parametrize("name, outcome, count, key, seconds", [
    ("unitlog-2.9.22-containerd.log", "ok", 7, "containerd/install", 36 + 39),
    ("debuglog-2025-postgresql-with-date.log", "ok", 13, "postgresql/install", 36),
    ("debuglog-k8s-cos-lite-time-only.log", "incomplete", 58, "prometheus/install", 3),
])
def test_real_debug_logs(name, outcome, count, key, seconds):
    shown = show(corpus("public/juju/" + name))
    assert (shown["outcome"], len(shown["steps"])) == (outcome, count)
    assert durations(shown)[key] == seconds
