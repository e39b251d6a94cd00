"""Terraform, OpenTofu and Terragrunt logs, against values read from the logs themselves."""
import csv
import json
import textwrap
from collections import Counter

import pytest

import harness
from harness import FIXTURES, corpus, steps_of

LOGS = FIXTURES / "logs" / "terraform"
SHELF = 'terraform_data.shelf["z"]'


def show(*arguments, **options):
    """The resources alone: test_phases.py has the phases."""
    shown = harness.show(*arguments, **options)
    shown["steps"] = [step for step in shown["steps"] if "terraform (" not in step["key"]]
    return shown


def outcomes(shown):
    return dict(Counter(step["outcome"] for step in shown["steps"]))


def edges(shown):
    return {(edge["key"], edge["needs"]) for edge in shown["edges"]}


def rows(path):
    with open(path) as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_appended_commands_are_separate_runs():
    runs = [show(f"{LOGS}/human-commands.log#{n}") for n in range(1, 7)]
    assert [(run["kind"], run["outcome"], len(run["steps"])) for run in runs] == [
        ("deployment", "failed", 4), ("deployment", "ok", 3), ("auxiliary", "ok", 0),
        ("deployment", "ok", 7), ("deployment", "ok", 0), ("teardown", "ok", 4)]
    assert runs[0]["runs_in_file"] == 6


@pytest.mark.parametrize("name", ["human-commands.log#1", "trace-failed.log"])
def test_a_failure_and_its_victim(name):
    steps = steps_of(show(LOGS / name))
    assert {key: step["outcome"] for key, step in steps.items()} == {
        "terraform_data.vault": "ok", 'terraform_data.shelf["a.b: c"]': "ok", SHELF: "failed",
        "terraform_data.door": "skipped"}
    detail = ": exit status 1" if name.startswith("human") else ""
    assert steps[SHELF]["error"] == "local-exec provisioner error" + detail


def test_edges_pass_through_plumbing():
    found = edges(show(LOGS / "trace-failed.log"))
    assert len(found) == 4
    assert {(SHELF, "terraform_data.vault"), ("terraform_data.door", SHELF)} <= found


def test_json_output_and_json_trace_of_one_apply_agree():
    ui, trace = (steps_of(show(LOGS / name))
                 for name in ("ui-replace.jsonl", "trace-replace.jsonl"))
    assert ui.keys() == trace.keys() >= {SHELF, SHELF + " (destroy)"}
    for key in ui:
        assert ui[key]["duration_s"] == pytest.approx(trace[key]["duration_s"], abs=0.05)
    assert ui[SHELF]["duration_s"] == pytest.approx(1, abs=0.1)


def test_a_refresh_is_a_step_only_when_it_is_slow():
    def line(second, kind, address):
        return json.dumps({"@module": "tofu.ui", "@timestamp": f"2025-03-01T09:00:{second}Z",
                           "hook": {"resource": {"addr": address}}, "type": kind}) + "\n"

    log = (line(10, "refresh_start", "a_b.quick") + line(10, "refresh_start", "a_b.slow")
           + line(11, "refresh_complete", "a_b.quick") + line(50, "refresh_complete", "a_b.slow"))
    steps = show("-", stdin=log.encode())["steps"]
    assert [(step["key"], step["duration_s"]) for step in steps] == [("a_b.slow (refresh)", 40)]


def test_version_0_11():
    steps = show(LOGS / "human-0.11-failed.log")["steps"]
    assert [(s["key"], s["outcome"], s["duration_s"], s["lower_bound"]) for s in steps] == [
        ("module.depot.aws_eip.gate[0]", "ok", 14, False),
        ("module.depot.aws_eip.gate[1]", "failed", 20, True),
        ("module.depot.aws_route.out", "skipped", None, False)]
    assert steps[1]["error"] == "no address is left"


def test_terragrunt_bare_with_prefixes():
    shown = show(LOGS / "terragrunt-bare-prefixed.log")
    assert (shown["outcome"], int(shown["duration_s"])) == ("ok", 18)
    assert {step["key"]: int(step["duration_s"]) for step in shown["steps"]} == {
        "[north] aws_vpc.yard": 3, "[south] aws_vpc.yard": 12}


def test_heartbeats_alone():
    shown = show(LOGS / "trace-heartbeats.log")
    assert shown["outcome"] == "incomplete"
    assert [(s["key"], s["duration_s"], s["lower_bound"]) for s in shown["steps"]] == [
        ("module.depot.aws_eip.gate", 15, True), ("aws_route.out", None, False)]
    assert edges(shown) == {("aws_route.out", "module.depot.aws_eip.gate")}


def test_reference_trace():
    shown = show(corpus("reference/terraform-trace.log"))
    steps = steps_of(shown)
    assert (shown["outcome"], shown["duration_s"]) == ("incomplete", 25)
    for module in ("bootstrap", "compute", "control_plane"):
        stuck, file, config = (f"module.{module}.data.{name}" for name in (
            "external.ip_address", "ignition_file.static_ip", "ignition_config.ign"))
        assert (steps[stuck]["duration_s"], steps[stuck]["lower_bound"]) == (25, True)
        assert {(file, stuck), (config, file)} <= edges(shown)


@pytest.mark.parametrize("series", [
    "terraform-webshop-json", "terraform-webshop-plain", "terraform-webshop-trace",
    "terraform-webshop-destroy", "terraform-webshop-destroy-json", "opentofu-webshop-human",
    "opentofu-webshop-json"])
def test_recorded_series(series):
    folder = corpus("recorded") / series
    suffix = " (destroy)" if "destroy" in series else ""
    keys = {key + suffix for key in steps_of(
        show(corpus("recorded/terraform-webshop-json/run-01.jsonl")))}
    assert len(keys) == 30
    clocked = "json" in series or "trace" in series
    measured = {(row["file"], row["step"] + suffix): row for row in rows(folder / "steps.tsv")}
    for truth in rows(folder / "truth.tsv"):
        shown = show(folder / truth["file"])
        for step in shown["steps"] if shown["outcome"] == "ok" else ():
            row = measured[truth["file"], step["key"]]
            assert step["duration_s"] == pytest.approx(
                float(row["end_s"]) - float(row["start_s"]), abs=0.6 if clocked else 1.2)
        if truth["verdict"] == "healthy":
            assert (shown["outcome"], steps_of(shown).keys()) == ("ok", keys)
        if shown["outcome"] != "incomplete" and clocked:
            assert shown["duration_s"] == pytest.approx(float(truth["wall_s"]), abs=1)


WEBSHOP, SMALL = "recorded/terraform-webshop-json/", "recorded/small/terraform/"
PUBLIC, DATABASE = "public/terraform/", "terraform_data.database"


@pytest.mark.parametrize("name, outcome, counts, key, seconds", [
    (WEBSHOP + "run-16.jsonl", "failed", dict(ok=26, failed=1, skipped=3),
     "terraform_data.cdn_distribution", 22),
    (WEBSHOP + "run-19.jsonl", "incomplete", dict(ok=23, unfinished=1, skipped=6),
     "terraform_data.db_migrate", 90),
    *[(SMALL + name, "ok", dict(ok=8), DATABASE, 12) for name in (
        "human-1.15.log", "human-base.log", "json-base1.jsonl", "json-base2.jsonl",
        "opentofu-human-colour.log", "opentofu-json.jsonl", "trace-base.log")],
    *[(SMALL + name, "ok", dict(ok=8), DATABASE, 22) for name in (
        "human-slowdb.log", "json-slowdb.jsonl", "trace-slowdb.log")],
    (SMALL + "json-failed.jsonl", "failed", dict(ok=2, failed=1, skipped=5), DATABASE, 3),
    (SMALL + "human-replace-deposed.log", "ok", dict(ok=4), "terraform_data.cache (destroy)", 0),
    (SMALL + "terragrunt-run-all.log", "ok", dict(ok=24), "[eu] " + DATABASE, 4),
    (PUBLIC + "json-ui-rds-run1-errored.jsonl", "failed", dict(ok=4, failed=1),
     "aws_db_instance.postgres", 1),
    (PUBLIC + "json-ui-rds-run2-ok.jsonl", "ok", dict(ok=3), "aws_db_instance.postgres", 342),
    (PUBLIC + "terragrunt-2019-apply.log", "ok", dict(ok=4),
     "module.service.module.monochrome.aws_ecs_service.service", 1),
    (PUBLIC + "tf012-aws-apply.log#1", "failed", dict(ok=14, failed=1, skipped=3),
     "aws_instance.ptfe", 43),
    (PUBLIC + "tf012-aws-apply.log#2", "ok", dict(ok=4),
     "module.sslcert_letsencrypt.acme_certificate.certificate", 32),
    (PUBLIC + "tfprofile-all-operations.log", "ok", dict(ok=8),
     "aws_ssm_parameter.p4 (destroy)", 0),
    (PUBLIC + "tfprofile-argo-apply.log", "failed", dict(ok=96 + 32, failed=1, skipped=3),
     "module.eks_blueprints_kubernetes_addons.module.aws_ebs_csi_driver[0]."
     "aws_eks_addon.aws_ebs_csi_driver[0]", 912),
    (PUBLIC + "tfprofile-failures.log", "failed", dict(ok=4, failed=4),
     "aws_ssm_parameter.good", 1),
    (PUBLIC + "tfprofile-many-modules-apply-plain.log", "incomplete",
     dict(ok=1495, unfinished=15), "time_sleep.foo[65]", 4),
    (PUBLIC + "tfprofile-many-modules-apply-colour.log", "incomplete",
     dict(ok=1496, unfinished=14), "time_sleep.foo[72]", 6),
    (PUBLIC + "trace-1.5.7-apply.log", "ok", dict(ok=2),
     "google_storage_bucket.test_bucket (refresh)", 240),
    (PUBLIC + "trace-json-1.13.1-apply.jsonl", "failed", dict(ok=2, failed=1),
     "t1_vpc_vip.foo", 47),
    ("public/ci/github-actions-terraform-apply.log", "ok", dict(ok=48 + 10),
     'module.ec2-docker["mariadb"].aws_instance.ec2_docker', 1959),
])
def test_corpus(name, outcome, counts, key, seconds):
    shown = show(corpus(name), *(["--format", "terraform"] if "/ci/" in name else []))
    assert (shown["format"], shown["outcome"], outcomes(shown)) == ("terraform", outcome, counts)
    assert round(steps_of(shown)[key]["duration_s"]) == seconds


@pytest.mark.parametrize("name, count, key, seconds", [
    ("aks-utf16-run1.log", 4, "azurerm_kubernetes_cluster.aks", 395),
    ("aks-utf16-run2.log", 7, "azurerm_linux_virtual_machine.linux_vm", 49),
])
def test_powershell_output(name, count, key, seconds):
    steps = steps_of(show("-", stdin=corpus(PUBLIC + name).read_text("utf-16").encode()))
    assert (len(steps), steps[key]["duration_s"]) == (count, seconds)


def failure_in(form, detail):
    """The error of a step that fails with this detail."""
    if form == "json":
        lines = [json.dumps({"@message": "", "@module": "terraform.ui", **event,
                             "@timestamp": "2026-01-01T00:00:00Z"}) for event in (
            {"type": "apply_start", "hook": {"resource": {"addr": "a_b.c"}, "action": "create"}},
            {"type": "diagnostic", "diagnostic": {"severity": "error", "summary": "it broke",
                                                  "detail": detail, "address": "a_b.c"}})]
    else:
        lines = ["Error: it broke", "", "  with a_b.c,", '  on x.tf line 2, in resource "a_b" "c":',
                 "   2:   size = var.size", "    ├────", '    │ var.size is "XL"', "",
                 *textwrap.wrap(detail, 76)]
        lines = ["╷", *(f"│ {line}" for line in lines), "╵"] if form == "boxed" else [*lines, ""]
        lines = ["a_b.c: Creating...", *lines, "Uploading artifacts"]
    return steps_of(show("-", stdin="\n".join([*lines, ""]).encode()))["a_b.c"]["error"]


@pytest.mark.parametrize("form", ["json", "boxed", "plain"])
def test_an_error_has_its_detail(form):
    command = "Error running command 'deploy --now': exit status 1. Output: "
    assert failure_in(form, "") == "it broke"
    assert failure_in(form, "No XL is left.") == "it broke: No XL is left."
    assert failure_in(form, "No XL. " + "Sorry. " * 900).startswith("it broke: No XL. Sorry.")
    assert failure_in(form, command + "got 503") == "it broke: exit status 1. Output: got 503"
    error = failure_in(form, command + "waiting " * 900 + "password=hunter2x9 got 503")
    assert error.startswith("it broke: ... waiting") and error.endswith("[redacted] got 503")
    key = "-----BEGIN PRIVATE KEY----- " + "plantedkeybody " * 300
    assert "planted" not in failure_in(form, command + key)


def test_the_recorded_failure_names_its_status_code():
    shown = show(corpus("recorded/terraform-webshop-json/run-16.jsonl"))
    assert "503 Service Unavailable" in steps_of(shown)[shown["root_causes"][0]]["error"]


@pytest.mark.parametrize("name", ["ui-replace.jsonl", "trace-replace.jsonl", "terragrunt.jsonl"])
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("backwards", [False, True])
def test_json_that_a_tool_has_rewritten(name, indent, backwards):
    def timings(shown):
        return shown["duration_s"], {s["key"]: s["duration_s"] for s in shown["steps"]}

    records = [json.loads(line) for line in (LOGS / name).read_text().splitlines()
               if line.startswith("{")]
    text = "".join(json.dumps(dict(sorted(record.items(), reverse=backwards)), indent=indent) + "\n"
                   for record in records)
    assert timings(show("-", stdin=text.encode())) == timings(show(LOGS / name))


PLAN = "Plan: 1 to add, 0 to change, 0 to destroy."
APPLY = ["a_b.c: Creating...", "a_b.c: Creation complete after 30s",
         "Apply complete! Resources: 1 added, 0 changed, 0 destroyed."]


def job(*lines):
    log = "".join(f"2026-01-01T12:{at // 60:02}:{at % 60:02}.0000000Z {text}\n"
                  for at, text in lines)
    return show("-", "--format", "terraform", stdin=log.encode())


def test_a_plan_in_an_earlier_job_step_is_no_part_of_the_apply():
    apply = list(zip((903, 933, 933), APPLY))
    assert job((0, PLAN), (900, "##[group]Run terraform apply saved"), *apply)["duration_s"] == 33
    assert job((0, PLAN), (900, "##[group]Run make deploy"), *apply)["duration_s"] == 30
    assert "15m03s between the plan" in job((0, PLAN), *apply)["warnings"][0]


def test_a_finished_log_that_a_job_prints_has_no_clock():
    shown = job(*zip((7, 7, 7), APPLY))
    assert (shown["duration_s"], steps_of(shown)["a_b.c"]["duration_s"]) == (None, 30)
    assert "timestamps are ignored" in shown["warnings"][0]


def test_an_error_keeps_the_list_in_its_summary():
    shown = job((0, APPLY[0]), (9, "Error: 1 error occurred:"), (9, "\t* no quota"),
                (9, "  with a_b.c,"))
    assert steps_of(shown)["a_b.c"]["error"] == "1 error occurred: no quota"
