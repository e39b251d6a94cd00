"""Usage, settings and bad input."""
import random
import re
import socket
import subprocess

import pytest

from harness import BUILD, ROOT, TIMEOUT, environment, lapwing, lapwing_json, show


def test_every_command_has_help_with_an_example():
    commands = re.findall(r"^  (\w+)  ", lapwing("--help").stdout, re.MULTILINE)
    assert {"show", "diff", "submit", "series", "runs", "alerts"} <= set(commands)
    for command in commands:
        assert f"lapwing {command}" in lapwing(command, "--help").stdout.split("Example:")[1]


@pytest.mark.parametrize("arguments, complaint", [
    (["frobnicate"], "unknown command 'frobnicate'"),
    (["show", "--colour", "x"], "unknown flag '--colour'"),
    (["show", "--fail-on", "slower", "x"], "show has no flag --fail-on"),
    (["show", "x", "-o"], "--output needs a value"),
    (["show", "x", "-o", "pdf"], "unknown output 'pdf'"),
    (["show", "--format", "puppet", "-"], "choose one of terraform"),
    (["diff", "x"], "too few arguments"),
    (["diff", "x", "y", "--fail-on", "always"], "--fail-on takes"),
    (["diff", "x", "y", "--min-percent", "nan"], "must be a number"),
    (["submit", "x"], "--series"),
    (["submit", "--series", "a/b", "x"], "cannot name a series"),
    (["series", "--server", "localhost"], "not a server's address"),
])
def test_bad_usage_says_what_is_wrong(arguments, complaint):
    done = lapwing(*arguments, status=2)
    assert complaint in done.stderr and done.stdout == ""


def test_flags_go_anywhere(logs):
    [log] = logs.healthy()
    assert lapwing("-o", "json", "show", log).stdout == lapwing("show", log, "-ojson").stdout


@pytest.mark.parametrize("content, complaint", [
    (b"", "it is empty"),
    (b"\n \r\n", "it is empty"),
    (b"\x7fELF\0" + random.Random(1).randbytes(3 << 20), "it is binary"),
    (b"Dear diary,\nnothing was deployed today.\n", "no known format"),
], ids=["empty", "blank", "binary", "prose"])
def test_a_file_that_is_no_log_is_named_with_the_cause(tmp_path, content, complaint):
    path = tmp_path / "input.log"
    path.write_bytes(content)
    done = lapwing("show", path, status=2)
    assert complaint in done.stderr and str(path) in done.stderr and done.stdout == ""


def test_a_missing_file_is_named_without_its_escape_codes():
    assert "No such file" in lapwing("show", "no-such.log", status=2).stderr
    assert "\033" not in lapwing("show", "\033[2Jx.log", status=2).stderr


def test_standard_input_and_numbered_runs(logs, tmp_path):
    both = tmp_path / "both.log"
    both.write_bytes(b"".join(log.read_bytes() for log in logs.healthy() + logs.slow()))
    assert show("-", stdin=both.read_bytes())["duration_s"] == 140
    assert show(f"{both}#1")["duration_s"] == 100
    assert "holds 2 runs" in lapwing("show", both).stderr
    assert "from 1 to 2" in lapwing("show", f"{both}#3", status=2).stderr


def test_an_existing_path_wins_over_a_stored_name(logs, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    logs.healthy()[0].rename("prod@7")
    assert show("prod@7")["duration_s"] == 100


@pytest.mark.parametrize("listens, cause", [(False, "refused"), (True, "Timed out")])
def test_no_server_is_named_with_the_cause(listens, cause):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        url = "tcp://127.0.0.1:%d" % port.getsockname()[1]
        message = lapwing("series", "--server", url, status=2).stderr
    assert url in message and cause in message and "start lapwingd" in message


def test_a_flag_beats_the_environment_which_beats_the_file(server, logs, home):
    config = home / ".config/lapwing/lapwing.yaml"
    config.parent.mkdir(parents=True)
    config.write_text(f"server: {server.url}\nseries: file\n")
    [log], env = logs.healthy(), {"LAPWING_SERIES": "environment"}
    assert lapwing_json("submit", log)["series"] == "file"
    assert lapwing_json("submit", log, env=env)["series"] == "environment"
    assert lapwing_json("submit", log, "-s", "flag", env=env)["series"] == "flag"
    config.write_text("series: a\nsrever: b\n")
    assert "line 2: unknown key 'srever'" in lapwing("formats", status=2).stderr


def test_a_result_that_cannot_be_written_is_an_error(logs):
    with open("/dev/full", "w") as full:
        done = subprocess.run([BUILD / "lapwing", "show", *logs.healthy()], stdout=full,
                              stderr=subprocess.PIPE, text=True, env=environment())
    assert done.returncode == 2 and "cannot write" in done.stderr


def test_the_demo_shows_a_script_an_alert_and_the_report_and_cleans_up(tmp_path):
    done = subprocess.run([ROOT / "docs/examples/demo.sh", BUILD], capture_output=True, text=True,
                          env=environment({"TMPDIR": str(tmp_path)}), timeout=TIMEOUT)
    assert done.returncode == 0, done.stderr
    for step in "RUN npm ci", "module.app.aws_lb.public", "Shop / Migrate the database":
        assert step in done.stdout.split("SLOWER")[0]
    assert "Alert 1 open  shop  module.db.aws_db_instance.main" in done.stdout
    assert "module.db.aws_db_instance.main" in done.stdout.split("$ lapwing report\n")[1]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("start, end", [("Feb 28", "Mar  1"), ("Feb 28", "Feb 29"),
                                        ("Feb 29", "Mar 01"), ("Dec 31", "Jan  1")])
def test_stamps_with_no_year_pass_midnight(start, end):
    log = (f"{start} 23:59:00 aws_vpc.a: Creating...\n"
           f"{end} 00:01:00 aws_vpc.a: Creation complete after 2m0s\n"
           f"{end} 00:01:00 Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n")
    assert show("-", stdin=log.encode())["duration_s"] == 120
