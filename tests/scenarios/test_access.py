"""Tokens, their roles and series, and the refusal to serve the network without them."""
import json

import pytest

from daemon import lapwingd
from databases import execute
from deployments import DATABASE
from harness import wait_until


def operations(log):
    """Every call of the protocol, with the role that it needs."""
    return [
        ("submit", ["submit", "--series", "a", log]),
        ("read", ["show", "a@1"]),
        ("read", ["show", "a@baseline"]),
        ("submit", ["show", "a@baseline"]),
        ("read", ["series"]),
        ("read", ["runs", "a"]),
        ("read", ["history", "a", "aws_vpc.main"]),
        ("read", ["baseline", "show", "a"]),
        ("read", ["alerts"]),
        ("read", ["alerts", "--series", "a"]),
        ("read", ["alerts", "--follow", "--series", "a", "--limit", 1]),
        ("admin", ["baseline", "pin", "a@1"]),
        ("admin", ["baseline", "unpin", "a"]),
        ("admin", ["baseline", "exclude", "a@1"]),
        ("admin", ["baseline", "include", "a@1"]),
        ("admin", ["alerts", "ack", 1]),
        ("admin", ["alerts", "dismiss", 1]),
        ("admin", ["delete", "a@2"]),
        ("admin", ["rename", "a", "a2"]),
        ("admin", ["delete", "a2"]),
    ]


def test_every_operation_needs_a_valid_token_with_its_role_and_series(server, logs):
    server.submit("a", *logs.healthy(), *logs.slow(3))
    tokens = {role: server.token(role, "--role", role, "--series", "a*")
              for role in ("submit", "read", "admin")}
    elsewhere = server.token("elsewhere", "--role", "admin", "--series", "b,c")
    revoked = server.token("gone", "--role", "admin")
    server.admin("token", "revoke", "gone")
    for role, words in operations(*logs.healthy()):
        refusals = {"": "needs a token", "lpw_00": "does not know", revoked: "was revoked"}
        refusals.update({tokens[other]: f"lacks the role '{role}'" for other in ("submit", "read")
                         if other != role and "a@baseline" not in words})
        if words not in (["series"], ["alerts"], ["delete", "a2"]):
            refusals[elsewhere] = "not for that series"
        for token, complaint in refusals.items():
            done = server.lapwing(*words, env={"LAPWING_TOKEN": token}, status=2)
            assert complaint in done.stderr and done.stdout == "", words
        server.lapwing(*words, env={"LAPWING_TOKEN": tokens[role]})


def test_reporting_an_overdue_step_needs_the_submit_role_for_its_series(server, logs):
    server.submit("a", *logs.healthy())
    answers = {"": "needs a token",
               server.token("r", "--role", "read"): "lacks the role",
               server.token("b", "--role", "submit", "--series", "b"): "not for that series",
               server.token("a", "--role", "submit", "--series", "a"): "done: true"}
    for token, answer in answers.items():
        assert answer in server.send_text(f'version: 1 token: "{token}" report_overdue {{'
                                          'series: "a" id: "x" key: "k" running_ms: 9 }')


def test_lists_hold_only_the_series_of_the_token(server, logs):
    for series in ("a", "b", "c"):
        server.submit(series, *logs.healthy(), *logs.slow(3))
    env = {"LAPWING_TOKEN": server.token("t", "--role", "admin", "--series", "c")}
    assert [s["name"] for s in server.json("series", "--limit", 1, env=env)["series"]] == ["c"]
    for words in (["--limit", 1], ["--follow", "--limit", 1]):
        assert [a["series"] for a in server.json("alerts", *words, env=env)["alerts"]] == ["c"]
    assert "not for that" in server.lapwing("rename", "c", "d", env=env, status=2).stderr
    assert "not for that" in server.lapwing("delete", "b", env=env, status=2).stderr


def test_revoking_the_last_token_does_not_open_the_server(server):
    server.token("only", "--role", "read")
    server.admin("token", "revoke", "only")
    assert "needs a token" in server.lapwing("series", status=2).stderr
    assert "revoked" in server.admin("token", "list").stdout


def test_a_secret_is_in_no_log_database_or_dry_run(server, logs, tmp_path):
    secret = server.token("ci", "--role", "submit,read")
    (tmp_path / "token").write_text(secret + "\r\n")
    server.submit("a", *logs.healthy(), "--token-file", tmp_path / "token")
    done = server.lapwing("submit", "-s", "a", *logs.healthy(), "--dry-run",
                          env={"LAPWING_TOKEN": secret})
    assert secret not in done.stdout + done.stderr + server.admin("token", "list").stdout
    assert "stored a@1" in server.log.read_text()
    for path in server.folder.iterdir():
        assert secret.encode() not in path.read_bytes(), path


@pytest.mark.parametrize("words, complaint", [
    (["create", "x"], "--role"),
    (["create", "x", "--role", "root"], "not 'root'"),
    (["create", "x", "--role", "read", "--series", "a b"], "--series takes"),
    (["revoke", "x"], "no valid token"),
])
def test_mistakes_make_no_token(server, words, complaint):
    done = server.admin("token", *words, status=2)
    assert complaint in done.stderr and done.stdout == ""
    server.lapwing("series")


def test_another_address_is_refused_without_tokens(tmp_path):
    done = lapwingd("--db", tmp_path / "db", "--listen", "tcp://0.0.0.0:0", status=2)
    assert "--allow-anonymous" in done.stderr


def test_a_follower_loses_a_revoked_token(server, logs):
    follower = server.follow("--token", server.token("t", "--role", "read"))
    writer = {"LAPWING_TOKEN": server.token("w", "--role", "submit")}
    server.admin("token", "revoke", "t")
    server.submit("a", *logs.healthy(), *logs.slow(3), env=writer)
    wait_until(lambda: follower.process.poll() == 2, "the follower to be refused")
    assert follower.alerts() == []


def test_lists_are_filtered_before_they_are_cut_into_pages(server, logs):
    runs = [*logs.healthy(), *logs.slow(3)]
    for series in "prod-a", "dev", "prod-b", "Prod-c", "prod-c":
        server.submit(series, *runs)
    columns = ("series_id, run_kind, step_key, state, first_run, opened_run, closed_run,"
               " opened_at, changed_at, reason")
    copy = f"INSERT INTO alerts ({columns}) SELECT {columns} FROM alerts WHERE series_id = 2;"
    execute(server.database, copy * 11)  # dev now has the newest 2,047
    token = server.token("prod", "--role", "read", "--series", "prod-*")
    env, mine = {"LAPWING_TOKEN": token}, ["prod-a", "prod-b", "prod-c"]
    for text in server.lapwing("alerts", env=env).stdout, server.http("/alerts", token=token).text:
        assert all(name in text for name in mine) and "Prod-c" not in text
    last = json.loads(server.http("/api/v1/alerts?last=true&limit=2", token=token).text)
    assert [alert["series"] for alert in last["alerts"]] == mine[1:]
    for kind, name in ("alerts", "series"), ("series", "name"):
        first = server.json(kind, "--limit", 2, env=env)
        rest = server.json(kind, "--limit", 1, "--after", first["next"], env=env)
        assert [[item[name] for item in page[kind]] for page in (first, rest)] == [
            mine[:2], mine[2:]]
        assert rest["next"] is None


def test_a_steps_page_finds_its_alert_behind_a_thousand_others(server, logs):
    server.submit("a", *logs.healthy(), *logs.slow(3))
    columns = "series_id, run_kind, first_run, opened_run, closed_run, opened_at, changed_at"
    copy = (f"INSERT INTO alerts ({columns}, step_key, state, reason)"
            f" SELECT {columns}, 'other', 2, '' FROM alerts;")
    page = server.http(f"/series/a/step?key={DATABASE}").text
    execute(server.database, copy * 10)
    assert "/alerts/1" in page and server.http(f"/series/a/step?key={DATABASE}").text == page
