"""Terragrunt and OpenTofu. The logs were recorded from the programs; only their folder differs."""
import json
import re

import pytest

from harness import FIXTURES, lapwing, show, steps_of

LOGS = FIXTURES / "logs" / "terraform"
NET, WEB = "[vpc] terraform_data.net", "[app] terraform_data.web"
TREE = ("The following units will be run, starting with dependencies and then their dependents:\n"
        ".\n├── vpc\n│   ╰── app\n╰── app\n")


def text_of(name):
    return (LOGS / name).read_text()


def read(text):
    return show("-", stdin=text.encode())


def with_tree(text):
    return text.replace("- Unit vpc\n- Unit app\n", TREE)


@pytest.mark.parametrize("name, seconds", [
    ("terragrunt.log", 4), ("terragrunt-key-value.log", 6), ("terragrunt.jsonl", 5)])
def test_presets(name, seconds):
    shown = show(LOGS / name)
    steps = steps_of(shown)
    assert (shown["outcome"], int(shown["duration_s"]), shown["warnings"]) == ("ok", seconds, [])
    assert (round(steps[NET]["duration_s"]), round(steps[WEB]["duration_s"])) == (1, 2)
    assert {key.split()[0] for key in steps} == {"[vpc]", "[app]"}


def test_the_bare_preset_names_no_units():
    shown = show(LOGS / "terragrunt-bare.log")
    assert (shown["outcome"], shown["runs_in_file"]) == ("ok", 1)
    assert {key: step["duration_s"] for key, step in steps_of(shown).items()} == {
        "terraform_data.net": 1, "terraform_data.web": 2}


@pytest.mark.parametrize("zone, offset", [("CET", "+01:00"), ("+03", "+03:00"), ("T", "Z")])
def test_the_zone_in_place_of_t(zone, offset):
    shown = read(text_of("terragrunt-key-value.log").replace("CET", zone).replace("+01:00", offset))
    assert shown["duration_s"] == 6


def test_a_nested_unit_has_one_name_in_json():
    text = re.sub(r'("working-dir":"(/srv/shop/)?)', r"\1eu/", text_of("terragrunt.jsonl"))
    assert {key.split()[0] for key in steps_of(read(text))} == {"[eu/vpc]", "[eu/app]"}


def test_a_retry_is_an_attempt():
    shown = show(LOGS / "terragrunt-retry.log")
    web = steps_of(shown)[WEB]
    assert (shown["outcome"], shown["runs_in_file"], shown["duration_s"]) == ("ok", 1, 5.589)
    assert web["attempts"] == 2 and web["error"].endswith("Output: throttled")


def test_colours_inside_json():
    text = text_of("terragrunt.jsonl").replace('"msg":"terraform_', r'"msg":"\u001b[1mterraform_')
    assert steps_of(read(text)) == steps_of(show(LOGS / "terragrunt.jsonl"))


@pytest.mark.parametrize("name", ["retry", "failed", "hook"])
def test_terragrunts_own_lines_behind_a_jobs_timestamps(name):
    text = text_of(f"terragrunt-{name}.log")
    plain, stamped = read(text), read(re.sub("(?m)^", "2026-01-01T04:00:00.0000000Z ", text))
    for field in ("outcome", "error", "runs_in_file", "duration_s"):
        assert stamped[field] == plain[field]


def test_the_closing_list_of_errors_is_no_run():
    shown = show(LOGS / "terragrunt-failed.log")
    assert (shown["outcome"], shown["runs_in_file"]) == ("failed", 1)
    assert [key for key, step in steps_of(shown).items() if step["outcome"] == "failed"] == [NET]


@pytest.mark.parametrize("change", [str, with_tree, lambda text: text.split("❯❯")[0]])
def test_a_failed_hook_fails_the_run(change):
    shown = read(change(text_of("terragrunt-hook.log")))
    assert shown["outcome"] == "failed" and 'Hook "check"' in shown["error"]


@pytest.mark.parametrize("arrows", ["❯❯", "??"])
@pytest.mark.parametrize("rows, outcome", [
    ("Succeeded    2\n   Failed       1", "failed"), ("Succeeded    3", "incomplete"),
    ("Succeeded    2\n   Excluded     1", "ok")])
def test_the_summary_is_a_check(arrows, rows, outcome):
    text = text_of("terragrunt.log").replace("Succeeded    2", rows).replace("❯❯", arrows)
    assert read(text)["outcome"] == outcome


@pytest.mark.parametrize("change", [str, with_tree])
def test_no_cut_before_the_last_total_is_ok(change):
    lines = change(text_of("terragrunt.log")).splitlines(keepends=True)
    first = next(n for n, line in enumerate(lines) if "Plan:" in line)
    last = max(n for n, line in enumerate(lines) if "Apply complete!" in line)
    assert {read("".join(lines[:n]))["outcome"] for n in range(first + 1, last + 1)} == {
        "incomplete"}
    assert read("".join(lines))["outcome"] == "ok"


def test_appended_commands_keep_their_own_times():
    shown = read(text_of("terragrunt-failed.log") + text_of("terragrunt.log"))
    assert (shown["outcome"], shown["runs_in_file"]) == ("ok", 2)
    assert shown["duration_s"] == show(LOGS / "terragrunt.log")["duration_s"]


def test_concise_is_named():
    assert "-concise" in lapwing("show", FIXTURES / "refused/tofu-concise.log", status=2).stderr


def test_ephemeral_resources_in_opentofu_json():
    """These need a provider, so their lines are added to a recorded log."""
    def record(second, words, kind):
        return json.dumps({
            "@message": "ephemeral.vault_key.a: " + words, "@module": "tofu.ui",
            "@timestamp": f"2020-01-01T00:00:{second:02}.000Z", "type": "ephemeral_action_" + kind,
            "hook": {"resource": {"addr": "ephemeral.vault_key.a"}, "Msg": words}}) + "\n"

    lines = re.sub(r"\d{4}-[\d-]+T[\d:]+", "2020-01-01T00:00:00",
                   text_of("tofu.jsonl")).splitlines(keepends=True)
    lines[1:1] = [record(1, "Opening...", "started"), record(21, "Open complete", "complete"),
                  record(22, "Closing...", "started"), record(25, "Close complete", "complete")]
    steps = steps_of(read("".join(lines)))
    assert [steps[f"ephemeral.vault_key.a ({action})"]["duration_s"]
            for action in ("open", "close")] == [20, 3]


def test_more_changes_than_the_total_counts():
    shown = read("".join(f"aws_vpc.{name}: Creation complete after 2s\n" for name in "ab")
                 + "Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n")
    assert shown["outcome"] == "incomplete" and "total counts 1" in shown["warnings"][0]


@pytest.mark.parametrize("bar", ["│ ", ""])
def test_a_command_that_fails_after_its_init_is_the_latest_run(bar):
    init = "Initializing the backend...\nOpenTofu has been successfully initialized!\n"
    shown = read(init + "aws_vpc.a: Creating...\naws_vpc.a: Creation complete after 2s\n"
                 "Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n"
                 + init + f"{bar}Error: Unknown region\n{bar}\n{bar}  on main.tf line 3:\n")
    assert (shown["outcome"], shown["error"], shown["runs_in_file"]) == (
        "failed", "Unknown region", 2)
