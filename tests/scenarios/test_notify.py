"""Alerts reach webhooks, Slack and Alertmanager, whatever happens on the way."""
import base64
import hmac
import signal
import subprocess

import pytest
from databases import execute, select_numbers
from deployments import DATABASE, USUAL
from harness import BUILD, TIMEOUT, environment, wait_until
from receivers import SILENCE, recover, regress, reload, to, write_settings

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()
LIFE = [("shop", "alert.opened"), ("shop", "alert.resolved")]


def outbox(server, column="id"):
    return select_numbers(server.database, f"SELECT {column} FROM outbox ORDER BY id")


def drained(server):
    wait_until(lambda: not outbox(server), "an empty outbox")


def logged(server, text):
    wait_until(lambda: text in server.log.read_text(), text)


def lapwingd(config, *args):
    return subprocess.run([BUILD / "lapwingd", "--config", config, *args], capture_output=True,
                          text=True, env=environment(), timeout=TIMEOUT)


def is_signed(sent):
    text = f"{sent.headers['webhook-id']}.{sent.headers['webhook-timestamp']}.".encode()
    mac = base64.b64encode(hmac.digest(KEY, text + sent.body, "sha256")).decode()
    return sent.headers["webhook-signature"] == f"v1,{mac}"


def test_a_webhook_gets_one_signed_opening_and_one_resolution(notifying, receiver, logs):
    hook = receiver().start()
    server = notifying(to(hook, secret=SECRET), public_url="https://lapwing.example/")
    regress(server, logs, "shop")
    [alert] = server.json("alerts")["alerts"]
    recover(server, logs, "shop")
    drained(server)
    assert hook.changes() == LIFE
    opened, resolved = hook.requests
    assert opened.json == {
        "type": "alert.opened", "timestamp": alert["changed_at"], "data": alert,
        "summary": f"Slower: {DATABASE} in shop, costs 40s a run",
        "url": "https://lapwing.example/alerts/1"}
    assert [resolved.json["data"]] == server.json("alerts")["alerts"]
    assert is_signed(opened) and is_signed(resolved)
    assert opened.headers["webhook-id"] != resolved.headers["webhook-id"]


def test_nothing_is_lost_when_the_receiver_is_down_and_the_server_is_killed(
        notifying, receiver, logs):
    hook = receiver()
    server = notifying(to(hook))
    regress(server, logs, "shop")
    logged(server, "cannot notify webhook-")
    server.stop(signal.SIGKILL)
    recover(server.start(), logs, "shop")
    server.stop(signal.SIGKILL)
    hook.start()
    drained(server.start())
    assert hook.changes() == LIFE
    opened = hook.requests[0]
    assert (opened.json["data"]["state"], opened.json["data"]["closed_run"]) == ("open", None)
    assert opened.json["url"] == f"http://127.0.0.1:{server.http_port}/alerts/1"
    assert "webhook-signature" not in opened.headers


def test_a_try_that_a_kill_cut_off_is_repeated_with_the_same_id(notifying, receiver, logs):
    hook = receiver(SILENCE).start()
    server = notifying(to(hook))
    regress(server, logs, "shop")
    hook.wait_for(1)
    server.stop(signal.SIGKILL)
    drained(server.start())
    first, second = hook.requests
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)


def test_a_silent_or_dead_receiver_holds_up_no_other(notifying, receiver, logs):
    silent, dead, well = receiver(SILENCE).start(), receiver(), receiver().start()
    server = notifying(to(silent, name="silent"), to(dead), to(well))
    regress(server, logs, "shop")
    recover(server, logs, "shop")
    well.wait_for(2)
    assert well.changes() == LIFE
    assert len(silent.wait_for(1)) == 1 and "notify silent" not in server.log.read_text()
    server.stop()


def test_failures_are_retried_in_order_and_redirects_are_not_followed(notifying, receiver, logs):
    elsewhere = receiver().start()
    hook = receiver((500, {}), (307, {"Location": elsewhere.url})).start()
    server = notifying(to(hook, secret=SECRET))
    regress(server, logs, "shop")
    recover(server, logs, "shop")
    drained(server)
    assert hook.changes() == LIFE[:1] * 2 + LIFE and not elsewhere.requests
    assert len({sent.headers["webhook-id"] for sent in hook.requests[:3]}) == 1
    assert len({sent.headers["webhook-timestamp"] for sent in hook.requests[:3]}) == 3
    assert all(map(is_signed, hook.requests))
    assert "HTTP 500; trying again in 1s" in server.log.read_text()
    assert "not followed; trying again in 2s" in server.log.read_text()


def test_retry_after_outlives_a_restart(notifying, receiver, logs):
    busy, well = receiver((429, {"Retry-After": "600"})).start(), receiver().start()
    server = notifying(to(busy), to(well))
    regress(server, logs, "shop")
    logged(server, "HTTP 429; trying again in 10m")
    server.stop()
    recover(server.start(), logs, "shop")
    well.wait_for(2)
    assert len(busy.requests) == 1
    assert outbox(server, "held_until - changed_at")[0] >= 600_000


def step_clock_back(server, hours=5):
    """To a server it is the same if all that it has stored moves ahead."""
    step = hours * 3600_000
    execute(server.database,
            f"UPDATE outbox SET held_until = held_until + {step} WHERE held_until > 0;"
            f"UPDATE outbox SET changed_at = changed_at + {step};"
            f"UPDATE alerts SET opened_at = opened_at + {step}, changed_at = changed_at + {step}")


@pytest.mark.parametrize("answer", [(500, {}), (429, {"Retry-After": "2"}), SILENCE],
                         ids=["failure", "retry-after", "lease"])
def test_a_clock_that_steps_back_stalls_no_queue(notifying, receiver, logs, answer):
    hook = receiver(*[answer] * 9).start()
    server = notifying(to(hook))
    regress(server, logs, "shop")
    recover(server, logs, "shop")
    hook.wait_for(1)
    server.stop(signal.SIGKILL if answer == SILENCE else signal.SIGTERM)
    hook.answers.clear()
    step_clock_back(server)
    drained(server.start())
    assert hook.changes()[-2:] == LIFE


def test_a_clock_that_steps_back_ends_no_hold_early(notifying, receiver, logs):
    busy = receiver((429, {"Retry-After": "600"})).start()
    server = notifying(to(busy))
    regress(server, logs, "shop")
    logged(server, "trying again in 10m")
    server.stop()
    [before] = outbox(server, "held_until")
    step_clock_back(server)
    server.start()
    wait_until(lambda: outbox(server, "held_until")[0] < before + 3600_000, "a mended hold")
    assert outbox(server, "held_until")[0] >= before and len(busy.requests) == 1


def test_alertmanager_gets_no_end_before_a_start_after_a_clock_step(notifying, receiver, logs):
    manager = receiver()
    server = notifying(to(manager, "alertmanager"))
    regress(server, logs, "shop")
    server.stop()
    step_clock_back(server)
    manager.start()
    server.start()
    [alert] = manager.wait_for(1)[0].json
    assert alert["startsAt"] < alert["endsAt"]


def test_a_receiver_that_is_gone_is_left_alone_until_a_reload(notifying, receiver, logs, config):
    gone, clock, moved = receiver((410, {})).start(), receiver(), receiver().start()
    server = notifying(to(gone, name="ops"), to(clock, name="clock"))
    regress(server, logs, "shop")
    recover(server, logs, "shop")
    logged(server, "trying again in 4s")  # by now any other failure has been retried twice
    assert len(gone.requests) == 1
    write_settings(config, to(moved, name="ops"))
    reload(server)
    moved.wait_for(2)
    assert moved.changes() == LIFE
    logged(server, "clock is not in the settings, but has notifications waiting (2)")


def test_two_servers_on_one_database_send_each_notification_once(
        notifying, make_server, receiver, logs, config):
    hook = receiver(SILENCE).start()
    first, second = notifying(to(hook)), make_server("--config", config)
    second.database = first.database
    second.start()
    regress(first, logs, "shop")
    hook.wait_for(1)
    [first_lease] = outbox(first, "held_until")
    recover(second, logs, "shop")
    wait_until(lambda: outbox(first, "held_until")[0] > first_lease + 5000, "renewals")
    hook.released.set()
    drained(first)
    assert hook.changes() == LIFE


def test_series_patterns_and_backfills_keep_a_receiver_quiet(notifying, receiver, logs):
    hook = receiver().start()
    server = notifying(to(hook, series=["prod-*"]))
    regress(server, logs, "staging")
    regress(server, logs, "prod-old", "--backfill")
    regress(server, logs, "prod-eu")
    server.lapwing("alerts", "ack", 3, "--note", "looking")
    server.lapwing("alerts", "dismiss", 3, "--note", "planned")
    drained(server)
    assert hook.changes() == [("prod-eu", f"alert.{change}")
                              for change in ("opened", "acknowledged", "dismissed")]
    assert [sent.json["data"]["note"] for sent in hook.requests] == [None, "looking", "planned"]


def test_an_announced_alert_has_its_end_announced_in_a_backfill_too(notifying, receiver, logs):
    hook = receiver().start()
    server = notifying(to(hook))
    regress(server, logs, "shop")
    server.submit("shop", *logs.healthy(5), "--backfill")
    drained(server)
    assert hook.changes() == LIFE


def test_a_backfilled_alert_is_silent_until_an_ordinary_run_bears_it_out(notifying, receiver, logs):
    hook = receiver().start()
    server = notifying(to(hook))
    for series in "over", "dismissed", "shop":
        regress(server, logs, series, "--backfill")
    recover(server, logs, "over")
    server.lapwing("alerts", "dismiss", 2)
    server.submit("shop", *logs.slow(), "--label", "pull_request=7")
    drained(server)
    assert hook.changes() == []
    server.submit("shop", *logs.slow(2))
    recover(server, logs, "shop")
    drained(server)
    assert hook.changes() == LIFE


def test_a_rejected_message_is_kept_and_holds_up_only_its_own_alert(notifying, receiver, logs):
    hook = receiver((400, {})).start()
    server = notifying(to(hook))
    for series in "odd", "shop":
        regress(server, logs, series)
        recover(server, logs, series)
    wait_until(lambda: len(hook.requests) == 3 and len(outbox(server)) == 2, "the other alert")
    assert hook.changes() == [("odd", "alert.opened")] + LIFE
    assert outbox(server, "alert_id") == [1, 1]
    assert "rejects a message: HTTP 400; it is set aside" in server.log.read_text()


def test_a_message_that_is_still_rejected_after_a_week_is_dropped(notifying, receiver, logs):
    hook = receiver((422, {}))
    server = notifying(to(hook))
    regress(server, logs, "shop")
    server.stop()
    assert select_numbers(server.database, "UPDATE outbox SET changed_at = 1 RETURNING id")
    hook.start()
    recover(server.start(), logs, "shop")
    drained(server)
    assert hook.changes() == LIFE and "too old to keep" in server.log.read_text()


def test_retention_spares_a_waiting_message_and_a_dismissal(notifying, receiver, logs, config):
    hook = receiver()
    server = notifying(to(hook, series="shop"))
    regress(server, logs, "shop")
    recover(server, logs, "shop")
    recover(server, logs, "shop")
    regress(server, logs, "pinned")
    server.lapwing("baseline", "pin", "pinned")
    server.lapwing("alerts", "dismiss", 2)
    server.submit("pinned", *logs.slow(4))
    write_settings(config, to(hook, series="shop"), keep_runs=2,
                   series=[{"match": "*", "baseline_runs": 2}])
    reload(server)
    logged(server, "old runs of pinned")
    server.submit("pinned", *logs.slow(4))
    assert [alert["state"] for alert in server.json("alerts")["alerts"]] == [
        "resolved", "dismissed"]
    hook.start()
    drained(server)
    assert hook.changes() == LIFE


def test_secrets_come_from_files_and_variables_and_are_kept_nowhere(
        notifying, receiver, logs, tmp_path):
    hook = receiver((503, {})).start()
    (tmp_path / "secret").write_text(f"\ufeff{SECRET}\r\n")
    server = notifying({"type": "webhook", "url_env": "HOOK", "secret_file": f"{tmp_path}/secret"},
                       to(receiver(), "slack"), env={"HOOK": hook.url})
    regress(server, logs, "shop")
    assert is_signed(hook.wait_for(2)[1]) and hook.requests[1].path == "/private-path"
    server.stop()
    for path in server.folder.iterdir():
        assert b"private-path" not in path.read_bytes(), path
        assert SECRET[6:].encode() not in path.read_bytes(), path


def test_slack_gets_the_facts_as_plain_text_within_its_limits(notifying, receiver, logs):
    slack = receiver().start()
    server = notifying(to(slack, "slack"), public_url="https://lapwing.example")
    step = 'aws_instance.web["<!channel>&*é*"]'
    for count, seconds, commit in (8, 60, "aaaa111"), (5, 120, "bbbb222"):
        runs = [logs.write({**USUAL, step: seconds}) for _ in range(count)]
        server.submit("shop", *runs, "--label", f"commit={commit}")
    server.lapwing("alerts", "ack", 1, "--note", "&é" * 600)
    opened, acknowledged = slack.wait_for(2)
    summary, details, link = (block["text"] for block in opened.json["blocks"])
    assert opened.json["text"] == summary["text"] == (
        'Slower: aws_instance.web["&lt;!channel&gt;&amp;*é*"] in shop, costs 1m00s a run')
    assert summary["type"] == details["type"] == "plain_text" and b"<!" not in opened.body
    assert "since shop@9 (commits aaaa111..bbbb222)" in details["text"]
    assert link["text"] == "<https://lapwing.example/alerts/1|Alert 1>"
    cut = acknowledged.json["blocks"][1]["text"]["text"]
    assert 2000 < len(cut) <= 3000 and cut.endswith(("&amp;...", "é..."))


def test_alertmanager_is_reminded_of_open_alerts_after_a_restart(notifying, receiver, logs):
    manager = receiver().start()
    server = notifying(to(manager, "alertmanager", resend_every="1h"))
    regress(server, logs, "old", "--backfill")
    server.lapwing("alerts", "ack", 1)
    regress(server, logs, "shop")
    drained(server)
    server.stop()
    server.start()
    manager.wait_for(2)
    recover(server, logs, "shop")
    drained(server)
    assert {sent.path for sent in manager.requests} == {"/private-path/api/v2/alerts"}
    [opened], [reminder], [resolved] = (sent.json for sent in manager.requests)
    assert opened["labels"] == reminder["labels"] == resolved["labels"] == {
        "alertname": "LapwingRegression", "severity": "warning", "alert_id": "2",
        "series": "shop", "step": DATABASE}
    assert resolved["endsAt"][:16] < opened["endsAt"][:16]
    assert opened["generatorURL"].endswith("/alerts/2")


def test_notify_test_reports_each_receiver(receiver, config):
    hook, slack, dead = receiver().start(), receiver((404, {})).start(), receiver()
    write_settings(config, to(hook, name="ops", secret=SECRET), to(slack, "slack", name="chat"),
                   to(dead, "alertmanager", name="pager"))
    done = lapwingd(config, "notify-test")
    assert done.stdout.startswith(
        "ops: delivered (HTTP 200)\nchat: failed (HTTP 404)\npager: failed (")
    assert done.returncode == 2 and "2 of 3" in done.stderr
    assert hook.requests[0].json["type"] == "test" and is_signed(hook.requests[0])
    done = lapwingd(config, "notify-test", "chat")
    assert (done.returncode, done.stdout) == (0, "chat: delivered (HTTP 200)\n")
    assert slack.requests[1].json["text"].startswith("Test: ") and len(hook.requests) == 1
    assert "ops, chat, pager" in lapwingd(config, "notify-test", "nobody").stderr
    assert "no receivers" in lapwingd(write_settings(config), "notify-test").stderr


URL = "url: http://127.0.0.1/hidden"


@pytest.mark.parametrize("lines, complaint", [
    ([URL, "type: mail"], "'type' must be"),
    (["type: slack"], "needs 'url'"),
    (["type: slack", "url: ftp://127.0.0.1/hidden"], "http:// or https://"),
    (["type: slack", "url: http://127.0.0.1/hidden path"], "http:// or https://"),
    (["type: alertmanager", f"{URL}?a=b"], "no query"),
    (["type: slack", "url_env: hidden"], "is not set"),
    (["type: slack", "url_file: hidden"], "No such file"),
    (["type: slack", "url_file: ."], "Is a directory"),
    (["type: slack", "url_env: A", URL], "only one of"),
    (["type: slack", URL, f"secret: {SECRET}"], "only a webhook"),
    (["type: webhook", URL, "secret: hidden"], "whsec_"),
    (["type: webhook", URL, "secret: whsec_hidden"], "base64"),
    (["type: webhook", URL, "secret: [hidden]"], "plain value"),
    (["type: webhook", URL, "name: a b"], "a name is"),
    (["type: webhook", URL, "sekret: hidden"], "sekret"),
    (["type: alertmanager", URL, "resend_every: 0s"], "from 1s to 1h"),
    (["{type: slack, url:http://127.0.0.1/hidden}"], "with the space"),
    ([f"{{type: slack, name: first, {URL}}}"], "two receivers"),
])
def test_a_mistake_names_its_line_and_no_value(config, lines, complaint):
    config.write_text(f"notify:\n- {{type: slack, name: first, {URL}}}\n- " + "\n  ".join(lines))
    done = lapwingd(config, "--check-config")
    assert done.returncode == 2 and f"line {2 + len(lines)}:" in done.stderr
    assert complaint in done.stderr and "hidden" not in done.stderr
