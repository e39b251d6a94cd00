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
