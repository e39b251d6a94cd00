"""CodeBuild, Packer and the legacy Docker builder: rules files with lanes and sections."""
import pytest

from harness import FIXTURES, ROOT, corpus, lapwing_json, show, steps_of
from samples import check_cuts, check_sample, in_job, show_text, times_of
from transcript import Transcript

LOGS = FIXTURES / "logs"
CODEBUILD, PACKER = LOGS / "codebuild/terraform.log", LOGS / "packer/retried.log"
DOCKER = LOGS / "docker-legacy/two-builds.log"
SCRIPT = "image.null.jobs/Running local shell script: "
FIRST_IMAGE = DOCKER.read_text().partition("2025-04-01T10:01:00Z")[0]


def test_codebuild_has_phases_commands_and_the_tools_in_them():
    shown = show(CODEBUILD)
    assert times_of(shown) == {
        "DOWNLOAD_SOURCE": 3, "INSTALL": 11, "INSTALL/pip install -r tools.txt": 10,
        "INSTALL/printf ready": 0.5, "BUILD": 95, "BUILD/terraform apply -auto-approve": 95,
        "aws_db_instance.main": 90, "POST_BUILD": 1, "UPLOAD_ARTIFACTS": 4}
    assert steps_of(shown)["aws_db_instance.main"]["parent"].startswith("BUILD/terraform")
    assert (shown["format"], shown["outcome"], shown["duration_s"]) == ("codebuild", "ok", 115)


def test_a_slow_resource_is_the_cause_of_a_slow_build():
    slow = CODEBUILD.read_text().replace("1m30s", "2m30s").replace("10:01:5", "10:02:5")
    diff = lapwing_json("diff", CODEBUILD, "-", stdin=slow.encode(), status=1)
    assert diff["causes"][0]["key"] == "aws_db_instance.main"


def test_a_failed_phase_fails_the_build_though_later_ones_succeed():
    shown = show(LOGS / "codebuild/failed-2018.log")
    assert (shown["outcome"], shown["root_causes"]) == ("failed", ["RUN npm ci"])
    assert steps_of(shown)["BUILD"]["error"].startswith("COMMAND_EXECUTION_ERROR")


def test_packer_builds_interleave_and_a_scripts_output_is_no_action():
    shown = show(PACKER)
    assert {key: seconds for key, seconds in times_of(shown).items() if "jobs" in key} == {
        "image.null.jobs": 9.23, SCRIPT + "inline": 2, SCRIPT + "harden.sh": 3,
        "image.null.jobs/Pausing 1s before the next provisioner": 1, SCRIPT + "register.sh": 3,
        "image.null.jobs/Running post-processor: (type manifest)": 0}
    assert steps_of(shown)[SCRIPT + "register.sh"]["attempts"] == 2
    assert (shown["outcome"], shown["duration_s"], shown["warnings"]) == ("ok", 9.231, [])


def test_packer_blames_the_provisioner_and_not_the_cleaning_up():
    errored = "1798517733,,ui,error,Build"
    shown = show_text((LOGS / "packer/failed-machine-readable.log").read_text().replace(
        errored, f"1798517733,,ui,say,==> image.null.jobs: Deleting instance...\n{errored}"))
    assert (shown["outcome"], shown["root_causes"]) == ("failed", [SCRIPT + "register.sh"])
    assert "exit status: 3" in steps_of(shown)[SCRIPT + "register.sh"]["error"]
    assert steps_of(shown)["image.null.jobs/Deleting instance"]["outcome"] == "ok"


def test_an_interrupted_packer_has_failed():
    assert show(LOGS / "packer/interrupted.log")["outcome"] == "failed"


def test_the_clock_beats_a_duration_in_hours_and_minutes():
    log = Transcript().say("==> win: Provisioning with powershell script: update.ps1", 3940)
    log.say("Build 'win' finished after 1 hour 5 minutes.")
    shown = log.say("==> Wait completed after 1 hour 5 minutes").shown()
    assert (shown["duration_s"], times_of(shown)["win"]) == (3940, 3940)


def test_docker_has_stages_and_what_follows_a_build_is_not_its_own():
    first, second = show(f"{DOCKER}#1"), show(f"{DOCKER}#2")
    assert times_of(first) == {
        "wheels": 48, "wheels/FROM python:3.12": 8, "wheels/COPY requirements.txt .": 0,
        "wheels/RUN pip wheel -r requirements.txt": 40, "FROM python:3.12-slim": 3,
        "COPY --from=wheels /wheels /wheels": 2, "LABEL revision": 1}
    assert (first["outcome"], first["duration_s"], first["warnings"]) == ("ok", 54, [])
    assert (second["duration_s"], second["root_causes"]) == (13, ["RUN npm ci"])


@pytest.mark.parametrize("log", [CODEBUILD, PACKER], ids=["codebuild", "packer"])
def test_a_second_build_in_a_file_is_a_run(log):
    text = log.read_text()
    for number in 1, 2:
        assert times_of(show(f"-#{number}", stdin=(text * 2).encode())) == times_of(show(log))


def test_cuts_are_incomplete():
    check_cuts(CODEBUILD.read_text(), "Phase complete: POST_BUILD")
    check_cuts(PACKER.read_text(), "==> Wait completed")
    check_cuts(FIRST_IMAGE, "91a2b3c4\n2025-04-01T10:00:54Z Successfully tagged")


@pytest.mark.parametrize("text, key, seconds", [
    (CODEBUILD.read_text(), "INSTALL", 11), (PACKER.read_text(), SCRIPT + "harden.sh", 3),
    (FIRST_IMAGE, "wheels", 48)], ids=["codebuild", "packer", "docker"])
def test_in_a_job(text, key, seconds):
    shown = in_job(text)
    assert (shown["format"], shown["outcome"], times_of(shown)[key]) == ("ci", "ok", seconds)


def test_in_a_script():
    log = Transcript().command("packer build .")
    log.say("==> web: Provisioning with shell script: app.sh", 40)
    log.say("Build 'web' finished after 40 seconds.\n\n==> Wait completed after 40 seconds\n\n"
            "==> Builds finished. The artifacts of successful builds are:")
    shown = log.command("terraform apply").apply().shown()
    assert (shown["format"], shown["outcome"]) == ("script", "ok")
    assert steps_of(shown)["web"]["parent"].startswith("packer build")
    assert not any("Wait completed" in key for key in times_of(shown))


@pytest.mark.parametrize("name", ["packer", "codebuild", "custom"])
@pytest.mark.parametrize("log", [LOGS / "codebuild/failed-2018.log", PACKER],
                         ids=["codebuild", "packer"])
def test_a_users_older_rules_for_the_tool_still_read_it(tmp_path, name, log):
    rules = tmp_path / "rules.yaml"
    rules.write_text(f"format: {name}\n"
                     "start: '(?:Entering phase|api: Running local \\w+) (?<step>\\w+)'\n")
    shown = show(log, env={"LAPWING_RULES": str(rules)})
    assert shown["format"] == name
    assert shown["steps"] == show(log, "--rules", rules)["steps"]


@pytest.mark.parametrize("rules", sorted((ROOT / "parsers/rules/shipped").glob("*.yaml")),
                         ids=lambda path: path.stem)
def test_every_shipped_file_is_a_format_that_reads_as_its_copy_does(rules):
    for log in (LOGS / rules.stem).iterdir():
        assert show(log)["format"] == rules.stem
        assert show(log, "--rules", rules)["steps"] == show(log)["steps"]


@pytest.mark.parametrize("name, longest", [
    ("codebuild/ok.log", "BUILD"), ("codebuild/failed.log", "BUILD"),
    ("packer/timestamp-ui-usual.log", "base.null.worker"),
    ("packer/timestamp-ui-slow.log", "base.null.worker"),
    ("packer/plain-failed.log", "base.null.worker"),
    ("packer/machine-readable-aws.log", "amazon-ebssurrogate"),
    ("docker-legacy/timestamped.log", "RUN apt-get update && DEBIAN_FRONTEND=noninteractive"),
    ("docker-legacy/cloud-build-no-clock.log", None)])
def test_corpus(name, longest):
    check_sample(name, longest)


def test_corpus_slow_provisioner_is_the_first_cause():
    diff = lapwing_json("diff", corpus("pipelines/packer/timestamp-ui-usual.log"),
                        corpus("pipelines/packer/timestamp-ui-slow.log"), status=1)
    assert diff["causes"][0]["key"] == "base.null.worker/Running local shell script: install.sh"
