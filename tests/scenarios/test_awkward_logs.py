"""Logs whose outcome, cause, bounds or clock are easily misread."""
import zipfile

import pytest

from harness import FIXTURES, corpus, lapwing, show, steps_of
from transcript import DB, Transcript, seconds_of


def shown(text, run="-"):
    return show(run, stdin=text if isinstance(text, bytes) else text.encode())


def github_job():
    return Transcript().say("Current runner version: '2.331.0'", 1)


def test_what_hung_is_the_root_cause_and_not_the_clean_up_after_it():
    log = github_job().say("##[group]Run make deploy\n##[endgroup]").plan()
    log.say(f"{DB}: Creating...", 1200).say("##[error]The operation was canceled.")
    log.say("##[group]Run cat report\n##[endgroup]", 0.1)
    log.say("##[error]Process completed with exit code 1.\nCleaning up orphan processes")
    assert (log.shown()["outcome"], log.shown()["root_causes"]) == ("failed", [DB])


@pytest.mark.parametrize("steps_first", [True, False])
def test_githubs_download_is_its_job(tmp_path, steps_first):
    log = github_job().say("##[group]Run make deploy\n##[endgroup]", 60)
    log.say("Cleaning up orphan processes")
    files = [("0_ship.txt", log.text()), ("ship/1_Set up job.txt", log.lines[0]),
             ("ship/2_Deploy.txt", "".join(log.lines[1:3]))]
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        for name, text in files[::-1] if steps_first else files:
            archive.writestr(name, text)
    run = show(tmp_path / "logs.zip")
    assert (run["outcome"], run["duration_s"], run["warnings"]) == ("ok", 61, [])


def gitlab_job(start):
    return (f"Running with gitlab-runner 18.4.0\nsection_start:{start}:prepare_executor\n"
            f"section_end:{start + 5}:prepare_executor\nsection_start:{start + 5}:step_script\n")


def test_a_gitlab_job_that_was_cut_off_and_its_retry_are_two_runs():
    text = gitlab_job(1772355600) + "half a li" + gitlab_job(1772356000)
    text += "section_end:1772356040:step_script\nJob succeeded\n"
    assert [(shown(text, f"-#{n}")["outcome"], len(shown(text, f"-#{n}")["steps"]))
            for n in (1, 2)] == [("incomplete", 2), ("ok", 2)]


def installer(*lines):
    return "".join(f'time="2026-03-02T09:{minute:02}:00Z" level=info msg="{text}"\n'
                   for minute, text in lines)


def test_an_agents_wait_for_the_bootstrap_ends_well():
    run = shown(installer((0, "Cluster is ready for install"),
                          (1, "Cluster installation in progress"),
                          (15, "cluster bootstrap is complete")))
    assert run["outcome"] == "ok" and "ends after the bootstrap" in run["warnings"][-1]


def test_the_bootstrap_lasts_until_its_etcd_member_is_removed():
    run = shown(installer((0, "Creating infrastructure resources..."),
                          (5, "Waiting up to 45m0s for bootstrapping to complete..."),
                          (15, "Bootstrap status: complete"),
                          (15, "Waiting for the bootstrap etcd member to be removed..."),
                          (19, "Bootstrap etcd member has been removed"),
                          (19, "Destroying the bootstrap resources..."), (20, "Install complete!")))
    assert (seconds_of(run)["Bootstrap Complete"], run["unnamed_s"]) == (14 * 60, 0)


def heat(*events):
    return "".join(f"2026-03-02 09:{at}Z [{name}]: {rest}\n" for at, name, rest in events)


UPDATING, UPDATED = "UPDATE_IN_PROGRESS  state changed", "UPDATE_COMPLETE  state changed"
ROOT_DONE = "UPDATE_COMPLETE  Stack UPDATE completed successfully"


@pytest.mark.parametrize("events", [
    [("01:00", "Mail", "CREATE_IN_PROGRESS  state changed"),
     ("01:01", "Mail", "CREATE_IN_PROGRESS  Stack CREATE started"),
     ("01:02", "Mail.Relay", "CREATE_IN_PROGRESS  state changed"),
     ("19:58", "Mail.Relay", "CREATE_COMPLETE  state changed"),
     ("19:59", "Mail", "CREATE_COMPLETE  Stack CREATE completed successfully"),
     ("20:00", "Mail", "CREATE_COMPLETE  state changed"), ("20:00", "shop", ROOT_DONE)],
    [("15:00", "Web", UPDATING), ("20:00", "Web", UPDATED), ("20:00", "shop", ROOT_DONE)],
    [("20:00", "shop", ROOT_DONE), ("20:03", "shop.Web.0", "DELETE_IN_PROGRESS  state changed")],
], ids=["a new nested stack", "a long silence", "events after the end"])
def test_a_heat_update_is_one_run(events):
    run = shown(heat(("00:00", "Nets", UPDATING), ("00:20", "Nets", UPDATED), *events))
    assert (run["runs_in_file"], run["outcome"], run["duration_s"]) == (1, "ok", 1200)


def cdk(sparkles="✨", tick="✅", rows=()):
    rows = [("00:00", "UPDATE_IN_PROGRESS", "CloudFormation::Stack", "Shop User Initiated"), *rows,
            ("05:00", "UPDATE_COMPLETE", "CloudFormation::Stack", "Shop ")]
    return (f"{sparkles}  Synthesis time: 4s\nShop: deploying... [1/1]\n"
            + "".join(f"Shop | 0/2 | 09:{at} | {status} | AWS::{kind} | {rest}\n"
                      for at, status, kind, rest in rows)
            + f" {tick}  Shop\n{sparkles}  Deployment time: 305s\n")


@pytest.mark.parametrize("garble", [lambda sign: sign.encode().decode("cp437"), lambda sign: "?",
                                    lambda sign: ""])
def test_cdk_depends_on_no_sign_and_mends_broken_rows(garble):
    rows = [(at, status, "S3::Bucket   \n   ", "Files") for at, status in (
        ("00:10", "CREATE_IN_PROGRESS"), ("00:30", "CREATE_COMPLETE"))]
    run = shown(cdk(garble("✨"), garble("✅"), rows).encode("utf-16"))
    assert (run["outcome"], seconds_of(run)) == (
        "ok", {"cdk synth": 4, "cdk deploy": 305, "Files": 20})


def test_a_deletion_that_cdk_skips_has_failed():
    rows = [(f"0{n}:{second}", status, "S3::Bucket", "Old in use") for n in (1, 2)
            for second, status in (("00", "DELETE_IN_PROGRESS"), ("05", "DELETE_FAILED (skipped)"))]
    run = shown(cdk(rows=rows))
    step = steps_of(run)["Old (delete)"]
    assert (run["outcome"], step["outcome"], step["attempts"]) == ("ok", "failed", 2)


@pytest.mark.parametrize("text", [
    "|   DescribeStackEvents   |\n"
    + "|  2026-03-02T09:00:40+00:00|  shop |  CREATE_COMPLETE |\n" * 99,
    "STACKEVENTS\tb7e1\tshop\tCREATE_COMPLETE\n"])
def test_the_aws_clis_other_outputs_are_refused_by_name(text):
    assert "--output json" in lapwing("show", "-", stdin=text.encode(), status=2).stderr


def boot(later, finished=True):
    return ("2026-03-02 09:00:04,000 - util.py[DEBUG]: Cloud-init v. 25.1 running 'init-local' at "
            "x. Up 4.00 seconds.\n"
            "2026-03-02 09:00:05,000 - handlers.py[DEBUG]: finish: init-local: SUCCESS: ran\n"
            "2026-03-02 09:00:05,000 - handlers.py[DEBUG]: start: modules-final: running\n"
            + f"{later}:35,000 - util.py[DEBUG]: Cloud-init v. 25.1 finished. Up 35.00 seconds\n"
            * finished
            + f"{later}:35,000 - handlers.py[DEBUG]: finish: modules-final: SUCCESS: ran\n")


@pytest.mark.parametrize("later", ["2026-03-02 09:00", "2026-03-02 10:00", "2026-03-02 08:57",
                                   "2081-01-01 00:00"])
def test_a_clock_that_is_set_during_a_boot_adds_no_time(later):
    run = shown(boot(later))
    assert (run["duration_s"], seconds_of(run)["modules-final"]) == (31, 30)
    assert bool(run["warnings"]) == (later != "2026-03-02 09:00")


def test_a_leap_of_years_is_no_duration_even_without_an_uptime():
    run = shown(boot("2081-01-01 00:00", finished=False))
    assert run["duration_s"] == 1 and "the clock was set" in run["warnings"][0]


def test_a_failed_modules_error_is_its_exception():
    run = shown("2026-03-02 09:00:00,000 - handlers.py[DEBUG]: start: init-network/users: running\n"
                "2026-03-02 09:00:01,000 - handlers.py[DEBUG]: finish: init-network/users: FAIL: "
                "running\nTraceback (most recent call last):\n  File \"x.py\", line 1\n"
                "cloudinit.subp.ProcessExecutionError: no such group\n")
    assert steps_of(run)["init-network/users"]["error"].endswith("Error: no such group")


def test_corpus_exceptions():
    run = show(corpus("public/cloud-init/v22.4-failed-final.log"))
    assert [steps_of(run)[key]["error"].split(":")[0] for key in run["root_causes"]] == [
        "OSError", "RuntimeError"]


def test_a_script_whose_lines_end_in_carriage_returns_alone():
    text = (FIXTURES / "logs/script/traced.log").read_bytes()
    assert show("-", stdin=text.replace(b"\n", b"\r")) == show("-", stdin=text)


@pytest.mark.parametrize("step", ["Init terraform", "Run the smoke test"])
def test_a_wrapper_that_counts_its_steps_is_no_docker_build(logs, step):
    text = f"Step 1/2 : Deploy infra\n{logs.healthy()[0].read_text()}Step 2/2 : {step}\n"
    shown = show("-", stdin=text.encode())
    assert (shown["format"], shown["outcome"]) == ("terraform", "ok")


def test_a_folder_keeps_the_tool_that_the_first_release_read_in_it(logs):
    logs.healthy()
    (logs.folder / "build.log").write_text("Step 1/9 : FROM base\n" + "".join(
        f"Step {n}/9 : RUN make {n}\n" for n in range(2, 10)) + "Successfully built 0123456789ab\n")
    assert show(logs.folder)["format"] == "terraform"
