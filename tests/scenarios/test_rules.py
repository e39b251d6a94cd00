"""--rules, through the real agent."""
import shutil

from harness import FIXTURES, lapwing, lapwing_json, show, steps_of

RULES = FIXTURES / "rules"
TABLE = FIXTURES / "logs" / "csv" / "nightly.csv"


def under(name, run=1):
    return show(RULES / f"{name}.log#{run}", "--rules", RULES / f"{name}.yaml")


def summary(shown):
    return {step["key"]: (step["duration_s"], step["outcome"], step["lower_bound"])
            for step in shown["steps"] if not step["group"]}


def test_three_patterns_make_a_format():
    shown = under("simple")
    assert summary(shown) == {"fetch": (4, "ok", False), "migrate": (66, "ok", False),
                              "restart": (6, "failed", False)}
    steps = steps_of(shown)
    assert (steps["migrate"]["attempts"], steps["restart"]["error"]) == (2, "port in use")
    assert (shown["format"], shown["outcome"], shown["duration_s"]) == ("custom", "failed", 76)


def test_numbered_steps_with_printed_durations_and_repeated_headers():
    shown = under("image-build")
    assert summary(shown) == {
        "[internal] load build definition from Dockerfile": (0.1, "ok", False),
        "tools/FROM example.test/base:3": (1.7, "ok", False),
        "tools/COPY lock.txt .": (None, "skipped", False),
        "tools/RUN make tools": (22.7, "ok", False),
        "web/RUN make web": (8, "ok", False)}
    assert steps_of(shown)["web/RUN make web"]["parent"] == "web"
    assert [note["text"] for note in shown["notes"]] == ["the cache is cold", "cached"]
    assert (shown["outcome"], shown["duration_s"], shown["runs_in_file"]) == ("ok", None, 2)


def test_progress_lines_give_lower_bounds():
    shown = under("image-build", 2)
    assert summary(shown)["web/RUN make web"] == (3.1, "cancelled", True)
    assert summary(shown)["tools/RUN make tools"] == (12.34, "failed", True)
    assert shown["root_causes"] == ["tools/RUN make tools"]


def test_paths_banners_and_several_boots():
    first, second = under("boot"), under("boot", 2)
    assert {key: values[0] for key, values in summary(first).items()} == {
        "init-local": 0.5, "init-network": 1, "init-network/config-set-hostname": 0.499,
        "modules-final": 61.1, "modules-final/config-scripts-user": 60}
    assert steps_of(first)["modules-final/config-scripts-user"]["parent"] == "modules-final"
    assert (first["outcome"], first["duration_s"], first["warnings"]) == ("ok", 70, [])
    assert second["outcome"] == "incomplete"
    assert summary(second)["init-local/check-cache"] == (2, "unfinished", True)


def test_rename_and_ignore_apply_to_both_sides_of_a_diff():
    diff = lapwing_json("diff", f"{TABLE}#1", f"{TABLE}#2", "--rules", RULES / "keys.yaml")
    assert set(steps_of(diff)) == {"image", "test"}


def test_a_format_in_the_settings_leaves_other_logs_alone(tmp_path):
    shutil.copy(RULES / "simple.yaml", tmp_path)
    settings = tmp_path / "lapwing.yaml"
    settings.write_text("rules: simple.yaml\n")
    assert show(RULES / "simple.log", "--config", settings)["format"] == "custom"
    assert show(TABLE, "--config", settings)["format"] == "csv"


def test_a_format_on_the_command_line_must_match():
    done = lapwing("show", TABLE, "--rules", RULES / "simple.yaml", status=2)
    assert "no line matches 'start' or 'end'" in done.stderr


def test_a_wrong_sample_stops_the_command(tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text((RULES / "simple.yaml").read_text().replace("12s", "13s"))
    done = lapwing("show", RULES / "simple.log", "--rules", rules, status=2)
    assert f"{rules}, line 7: the sample gives 'build: 12s ok'" in done.stderr
