"""Ansible's other layouts, several playbooks in one command, and the text of its errors."""
import json
import textwrap

import pytest

from harness import FIXTURES, corpus, lapwing, show, steps_of

LOGS = FIXTURES / "logs" / "ansible"
WARNINGS = "WARNING: this option is deprecated and will go away in a later release\n" * 5
NOISE = "copying one more file to its place in the tree of the new release\n" * 9


def stamped(*lines, prefix=""):
    return "".join(f"2025-01-01 10:00:{at:06.3f} {prefix}{text}\n" for at, text in lines).encode()


def playbook(at, name, ok, changed=0, result="ok: [a]"):
    return [(at, f"PLAY [{name}] ****"), (at, "TASK [Work] ****"), (at + 5, result),
            (at + 5, "PLAY RECAP ****"),
            (at + 5, f"a : ok={ok} changed={changed} unreachable=0 failed=0")]


def durations(shown):
    return {key: step["duration_s"] for key, step in steps_of(shown).items() if " / " in key}


def error_of(result):
    log = stamped((0, "PLAY [Web] ****"), (0, "TASK [Work] ****"),
                  (1, "fatal: [a]: FAILED! => " + result), (1, "PLAY RECAP ****"),
                  (1, "a : ok=0 changed=0 unreachable=0 failed=1"))
    return steps_of(show("-", stdin=log))["Web / Work"]["error"]


def test_banners_before_version_2():
    shown = show("-", stdin=stamped(
        (0, "PLAY [db] ****"), (0, "GATHERING FACTS ****"), (1, "ok: [a]"),
        (1, "TASK: [pg | Tune] ****"), (4, "changed: [a]"), (4, "NOTIFIED: [pg | Reload] ****"),
        (9, 'failed: [a] => {"failed": true}'), (9, "msg: no such service"),
        (9, "PLAY RECAP ****"), (9, "a : ok=2 changed=1 unreachable=0 failed=1")))
    assert durations(shown) == {
        "db / Gathering Facts": 1, "db / pg | Tune": 3, "db / pg | Reload": 5}
    assert steps_of(shown)["db / pg | Reload"]["error"] == "a: no such service"


@pytest.mark.parametrize("prefix", ["", "p=7 u=ops n=ansible | "])
def test_cowsay(prefix):
    def banner(at, text):
        if prefix:
            return [(at, f" ____\n{text}\n ----\n   \\   ^__^")]
        return [(at, line) for line in f" ____\n{text}\n ----\n   \\   ^__^".split("\n")]

    shown = show("-", stdin=stamped(
        *banner(0, "< PLAY [Web] >"), *banner(0, "/ TASK [A name \\\n| that is      |\n\\ long] /"),
        (7, "changed: [a]"), *banner(7, "< PLAY RECAP >"),
        (7, "a : ok=1 changed=1 unreachable=0 failed=0"), prefix=prefix))
    assert (shown["outcome"], durations(shown)) == ("ok", {"Web / A name that is long": 7})


def test_the_recap_counts_more_changes_than_are_shown():
    shown = show("-", stdin=stamped(*playbook(0, "Web", 3, 3, "changed: [a]")))
    assert shown["outcome"] == "incomplete" and "counts 3 changes" in shown["warnings"][0]


def test_a_recap_of_changes_with_no_task_is_refused():
    lines = [line for line in playbook(0, "Web", 2, 2, "?") if "TASK" not in line[1]]
    assert "STDOUT_CALLBACK" in lapwing("show", "-", stdin=stamped(*lines), status=2).stderr


@pytest.mark.parametrize("resumed, runs, seconds", [(4, 1, 6.1), (0, 2, 2.1)])
def test_profile_tasks_counts_on_in_the_same_command(resumed, runs, seconds):
    def profiled(name, since, took, ok):
        time = "Monday 02 May 2026  09:00:00 +0000 (0:00:{:06.3f})       0:00:{:06.3f} ****\n"
        return (f"PLAY [{name}] ****\nTASK [Work] ****\n" + time.format(0.1, since + 0.1)
                + f"ok: [a]\nPLAY RECAP ****\na : ok={ok} changed=0 unreachable=0 failed=0\n"
                + time.format(took, since + 0.1 + took))

    shown = show("-", stdin=(profiled("A", 0, 3.9, 1) + profiled("B", resumed, 2, 2)).encode())
    assert (shown["runs_in_file"], shown["duration_s"]) == (runs, seconds)


def test_two_playbooks_of_one_process():
    shown = show(LOGS / "log-path-two-playbooks.log")
    assert (shown["outcome"], shown["runs_in_file"], shown["warnings"]) == ("ok", 1, [])
    assert list(durations(shown)) == ["Schema / Migrate", "Site / Publish"]
    assert 0 <= shown["duration_s"] - sum(durations(shown).values()) < 0.5


@pytest.mark.parametrize("counts, runs", [((1, 2, 3), 1), ((1, 1, 1), 3), ((1, 2, 1), 2)])
def test_a_recap_that_counts_on_is_of_the_same_command(counts, runs):
    lines = [line for n, ok in enumerate(counts) for line in playbook(6 * n, f"P{n}", ok)]
    assert show("-", stdin=stamped(*lines))["runs_in_file"] == runs


@pytest.mark.parametrize("result", [
    "\n    msg: 'no ''db'' in\n        the inventory'\n    rc: 1",
    "\n    msg: no 'db' in\n        the inventory",
    "\n  msg: |-\n    no 'db' in\n    the inventory",
    "\n    msg: \"no 'db' in\n        the inventory\"",
    "{\n    \"msg\": \"no 'db' in\\nthe inventory\",\n    \"rc\": 1\n}"])
def test_a_message_of_several_lines(result):
    assert error_of(result) == "a: no 'db' in the inventory"


@pytest.mark.parametrize("field", ["stderr", "stdout"])
@pytest.mark.parametrize("output", [
    WARNINGS + "disk is full", NOISE + "disk is full\n" + WARNINGS,
    NOISE + "Error: disk is full\n" + NOISE,
    "Traceback:\n" + "  except OSError: retry(one_more_time)\n" * 9 + "OSError: disk is full"])
def test_long_output_is_shown_where_it_tells_why(field, output):
    assert "disk is full" in error_of(json.dumps({"msg": "non-zero return code", field: output}))
    assert "disk is full" in error_of(
        f"\n  msg: non-zero return code\n  {field}: |-\n" + textwrap.indent(output, "    "))


def test_an_excerpt_never_begins_inside_a_private_key():
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "planted line\n" * 40
    assert "planted" not in error_of(json.dumps({"stderr": NOISE + key}))


def test_the_error_after_kubeadms_warnings():
    steps = steps_of(show(corpus("public/ansible/logpath-kubernetes-runs.log")))
    assert "couldn't validate the identity" in steps["worker / Join Kubernetes Cluster"]["error"]
