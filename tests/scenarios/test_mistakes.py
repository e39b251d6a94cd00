"""The slips that a new user makes, and what each is told."""
import json

import pytest
from daemon import lapwingd
from harness import FIXTURES, lapwing, lapwing_json, show
from installed import make_certificate

HEAT = FIXTURES / "logs/heat/create.log"


@pytest.mark.parametrize("line, advice", [
    ("shwo x", "(did you mean show?)"),
    ("hist x", "(did you mean history?)"),
    ("status", "unknown command 'status'; see"),
    ("/dev/null", "`lapwing show /dev/null`"),
    ("show x --stpes", "(did you mean --steps?); see `lapwing show --help`"),
    ("submit x --seires=a", "(did you mean --series?)"),
    ("submit --dry-run -s a -steps x", "write --steps with two dashes"),
    ("submit -series=a x", "write --series with two dashes"),
    ("show x -o report.html", "`-o FORMAT > report.html`"),
    ("show /dev/null --format json", "pass -o json"),
    ("show x --baseline y", "use `lapwing diff`"),
    ("show prod", "like prod@7, prod@latest or prod@baseline"),
    ("show prod@last", "like prod@7, prod@latest or prod@baseline"),
    ("diff x", "as in `lapwing diff monday.log tuesday.log`"),
    ("run terraform apply -auto-approve", "put -- before the command"),
    ("run terraform --version", "put -- before the command"),
    ("baseline prod", "as in `lapwing baseline show SERIES`"),
    ("alerts prod", "pass --series NAME"),
    ("runs a --series b", "name the series once"),
    ("history a b --series c", "name the series once"),
    ("delete prod@1-3", "delete takes one run"),
])
def test_the_agent_says_what_to_type(line, advice):
    done = lapwing(*line.split(), status=2)
    assert advice in done.stderr and done.stdout == ""


def test_a_missing_log_is_not_taken_for_a_series():
    assert "stored" not in lapwing("show", "apply.log", status=2).stderr


def test_a_value_may_look_like_a_flag(logs):
    sent = lapwing("submit", "--dry-run", "-s", "a", "--id", "-steps", *logs.healthy()).stdout
    assert json.loads(sent)["submit"]["id"] == "-steps"


def test_runs_of_standard_input_have_numbers(logs):
    [first], [second] = logs.healthy(), logs.slow()
    both = first.read_bytes() + second.read_bytes()
    assert [show(run, stdin=both)["duration_s"] for run in ("-#1", "-#2")] == [100, 140]
    assert "standard input#2 took 2m20s, +40s" in lapwing(
        "diff", "-#1", "-#2", stdin=both, status=1).stdout
    assert "holds only one run" in lapwing("show", f"{first}#2", status=2).stderr


def test_swapped_arguments_of_a_diff_are_pointed_out(logs):
    healthy, slow, mended = *logs.healthy(), *logs.slow(), *logs.healthy()
    assert "is the oldest" in lapwing("diff", slow, healthy).stderr
    assert lapwing("diff", slow, mended).stderr == ""


def test_a_gate_that_needs_a_series_is_pointed_out(logs):
    gate = ("--fail-on", "regressed")
    assert "use --fail-on slower" in lapwing("diff", *logs.healthy(), *logs.slow(), *gate).stderr
    assert "use --fail-on slower" in lapwing("run", *gate, "--", "true", status=3).stderr


def test_a_mistyped_series_is_announced_as_new(server, logs):
    first, second = (server.lapwing("submit", "-s", "prdo", log) for log in logs.healthy(2))
    assert "begins a new series, 'prdo'" in first.stderr and second.stderr == ""
    assert server.lapwing("rename", "prdo", "prod").stdout == "Renamed the series prdo to prod.\n"


def test_a_log_of_another_tool_is_pointed_out(server, logs):
    [apply], complaint = logs.healthy(), "format is heat, and the baseline's is terraform"
    assert complaint in lapwing("diff", apply, HEAT, status=3).stderr
    server.submit("a", apply)
    said = server.lapwing("submit", "-s", "a", HEAT).stderr
    assert complaint in said and "`lapwing delete a@2`" in said


@pytest.mark.parametrize("command, rest", [
    (["runs"], []), (["history"], []), (["history"], ["vpc"]), (["baseline", "show"], [])])
def test_every_command_takes_the_series_as_a_flag(server, logs, command, rest):
    server.submit("a", *logs.healthy(2))
    answer = server.json(*command, "a", *rest)
    assert "a@2" in json.dumps(answer)
    assert server.json(*command, *rest, "--series", "a") == answer
    if not rest:
        assert server.json(*command, env={"LAPWING_SERIES": "a"}) == answer


def test_replay_takes_rules(logs, tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text("rename: [{from: '^aws_db.*', to: database}]\n")
    replayed = lapwing_json("replay", "--rules", rules, *logs.healthy(10), *logs.slow(4))
    assert [alert["key"] for alert in replayed["alerts"]] == ["database"]


def test_a_series_outlasts_its_runs_in_every_list(server, logs):
    server.submit("a", *logs.healthy())
    server.lapwing("delete", "a@1")
    assert server.json("series")["series"] == [
        {"name": "a", "runs": 0, "open_alerts": 0, "latest": None}]
    assert server.lapwing("series").stdout.splitlines()[1].split() == [
        "a", "0", "0", "-", "-", "-"]
    assert {server.lapwing(command, "a").stdout for command in ("runs", "history")} == {
        "No runs.\n"}
    assert "no runs left" in server.http("/").text
    assert "All its runs were deleted" in server.http("/series/a").text
    metrics = server.http("/metrics").text
    assert 'lapwing_runs{series="a"} 0' in metrics and 'seconds{series="a"}' not in metrics
    server.lapwing("delete", "a")
    assert server.json("series")["series"] == []


@pytest.mark.parametrize("path, reason", [
    ("/series/b", "there is no series"), ("/runs/a@9", "has no run 9"),
    ("/alerts/9", "there is no alert 9"), ("/api/v1/series/b/runs", "there is no series"),
    ("/api/v1/series/a/history?key=nothing", "has the step")])
def test_http_errors_have_no_advice_for_the_command_line(server, logs, path, reason):
    server.submit("a", *logs.healthy())
    response = server.http(path)
    assert response.status == 404 and reason in response.text and "`" not in response.text


def test_a_slower_runs_page_has_no_second_verdict(server, logs):
    server.submit("a", *logs.healthy(5), *logs.slow())
    page = server.http("/runs/a@6").text
    assert "is-slower" in page and "<h1>Succeeded in 2m20s</h1>" in page


@pytest.mark.parametrize("line, advice", [
    ("tokens list", "(did you mean token?)"),
    ("--check-config /dev/null", "write --config /dev/null"),
    ("--check-config --role admin", "--role belongs to another command"),
    ("--check-config token list", "goes with no command"),
    ("--check-config --http 7421", "--http takes HOST:PORT"),
    ("--check-config --listen 127.0.0.1:7420", "--listen takes an address"),
    ("token list", "pass the server's --config or --db"),
])
def test_the_server_says_what_to_type(line, advice):
    said = lapwingd(*line.split(), status=2).stderr
    assert said.startswith("lapwingd: ") and advice in said


def test_a_check_without_a_file_says_so():
    assert "No file was read" in lapwingd("--check-config").stdout


def test_a_check_reads_the_certificate_and_key(tmp_path):
    settings = tmp_path / "lapwingd.yaml"
    settings.write_text("listen: tls+tcp://127.0.0.1:0\ntls_cert: cert.pem\ntls_key: key.pem\n")
    check = ("--config", settings, "--check-config")
    assert f"cannot read '{tmp_path}/cert.pem'" in lapwingd(*check, status=2).stderr
    make_certificate(tmp_path)
    assert "valid" in lapwingd(*check).stdout
    key = (tmp_path / "key.pem").read_text()
    make_certificate(tmp_path)
    (tmp_path / "key.pem").write_text(key)
    assert "is not the key of" in lapwingd(*check, status=2).stderr


def test_paths_in_settings_start_at_their_folder(make_server, tmp_path):
    server, settings = make_server(), tmp_path / "lapwingd.yaml"
    (tmp_path / "url").write_text("http://127.0.0.1:9/\n")
    settings.write_text("db: kept.db\nnotify: [{type: slack, url_file: url}]\n")
    server.database = tmp_path / "kept.db"
    made = lapwingd("--config", settings, "token", "create", "ci", "--role", "read")
    assert str(server.database) in made.stderr
    (tmp_path / "token").write_text(made.stdout)
    (tmp_path / "lapwing.yaml").write_text("token_file: token\n")
    server.start().lapwing("series", status=2)
    assert server.json("series", "--config", tmp_path / "lapwing.yaml")["series"] == []
