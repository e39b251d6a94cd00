"""What any release stored, exported or sent is still understood."""
import hashlib
import json
import re
import shutil
import sqlite3

import pytest

from daemon import lapwingd
from databases import everything, on_database, routes, start_on
from harness import FIXTURES, lapwing_json
from installed import make_certificate
from receivers import Receiver, write_settings

KEPT = FIXTURES / "formats"
VERSIONS = sorted(KEPT.glob("[0-9]*"))
each_version = pytest.mark.parametrize("kept", VERSIONS, ids=lambda folder: folder.name)
each_in_use = pytest.mark.parametrize("kept", sorted(KEPT.glob("*-in-use")),
                                      ids=lambda folder: folder.name)


def like(old, new):
    """`new` without the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: like(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [like(*pair) for pair in zip(old, new)]
    return new


def assert_serves(server, kept, logs):
    answers = json.loads((kept / "answers.json").read_text())
    env = {"LAPWING_TOKEN": (kept / "token.txt").read_text().strip()}
    assert "token" in server.lapwing("series", status=2).stderr
    assert like(answers, everything(server, env)) == answers
    logs.count = 100
    assert server.submit("shop", *logs.slow(3), env=env)[-1]["verdict"] == "regressed"


def restore(kept, path):
    sqlite3.connect(path).executescript((kept / "database.sql").read_text())
    return path


@each_version
def test_a_kept_sqlite_database_is_served_whole(kept, make_server, logs, tmp_path):
    assert_serves(start_on(make_server(), restore(kept, tmp_path / "kept.db")), kept, logs)


@each_version
def test_a_kept_sqlite_database_is_exported_as_it_is(kept, tmp_path):
    export = on_database(restore(kept, tmp_path / "kept.db"), "export", "-")
    assert export == (kept / "export.jsonl").read_bytes()


@each_version
def test_a_kept_sqlite_database_is_checked_and_stays_as_it_is(kept, tmp_path):
    database = restore(kept, tmp_path / "kept.db")
    before = database.read_bytes()
    assert b"no damage" in on_database(database, "check") and database.read_bytes() == before


@each_version
def test_a_kept_export_is_imported_whole(kept, make_server, logs):
    server = make_server()
    on_database(server.database, "import", kept / "export.jsonl")
    assert_serves(server.start(), kept, logs)


@each_version
def test_kept_requests_are_answered(kept, server):
    for request in map(json.loads, (kept / "requests.jsonl").read_text().splitlines()):
        assert request["answer"] in server.send_bytes(bytes.fromhex(request["hex"])), request


def test_the_sqlite_schema_changes_only_by_a_new_migration(make_server, tmp_path):
    def schema(path):
        start_on(make_server(), path).stop()
        return sorted(sqlite3.connect(path).execute("SELECT name, sql FROM sqlite_schema"))

    assert schema(restore(VERSIONS[0], tmp_path / "kept.db")) == schema(tmp_path / "new.db")


def test_nothing_that_was_released_is_recorded_again():
    sums = dict(line.split()[::-1] for line in (KEPT / "SHA256SUMS").read_text().splitlines())
    assert {name: hashlib.sha256((KEPT / name).read_bytes()).hexdigest() for name in sums} == sums
    assert {str(path.relative_to(KEPT)) for path in KEPT.glob("[0-9]*/**/*.*")} <= set(sums)


@pytest.fixture
def upgrade(kept, make_server, tmp_path):
    """Starts a server on the kept data."""
    def start(*flags):
        server = make_server(*flags)
        if isinstance(server.database, str):
            on_database(server.database, "import", kept / "export.jsonl")
        else:
            restore(kept, server.database)
        return server.start()

    return start


def token_of(kept):
    return (kept / "token.txt").read_text().strip()


@each_in_use
def test_kept_routes_give_their_answers(kept, upgrade):
    answers = json.loads((kept / "api.json").read_text())
    assert {alert["state"] for alert in answers["alerts"]["alerts"]} == {
        "open", "acknowledged", "resolved", "accepted", "dismissed"}
    assert like(answers, routes(upgrade(), token_of(kept))) == answers


@each_in_use
def test_kept_tokens_keep_their_limits(kept, upgrade):
    server, tokens = upgrade(), json.loads((kept / "tokens.json").read_text())
    seen = server.json("series", env={"LAPWING_TOKEN": tokens["narrow"]})["series"]
    assert {series["name"] for series in seen} == {"pinned", "pinned-accepted"}
    assert server.http("/api/v1/series", token=tokens["revoked"]).status == 401


@each_in_use
@pytest.mark.parametrize("series, slow, verdict", [
    ("open", True, "regressed"), ("blog", True, "regressed"), ("backfilled", True, "regressed"),
    ("accepted", True, "ok"), ("pinned-accepted", True, "ok"), ("dismissed", False, "ok"),
    ("pinned", False, "ok"), ("excluded", False, "ok"), ("excluded", True, "slower")])
def test_kept_series_go_on_with_no_new_alert(kept, upgrade, logs, series, slow, verdict):
    server, env = upgrade(), {"LAPWING_TOKEN": token_of(kept)}
    before = [(alert["id"], alert["state"]) for alert in server.json("alerts", env=env)["alerts"]]
    logs.count = 200
    answer, = server.submit(series, *(logs.slow() if slow else logs.healthy()), env=env)
    assert answer["verdict"] == verdict
    assert [(alert["id"], alert["state"])
            for alert in server.json("alerts", env=env)["alerts"]] == before


@each_in_use
def test_kept_notifications_are_delivered(kept, upgrade, tmp_path):
    receiver = Receiver().start()
    try:
        upgrade("--config", write_settings(
            tmp_path / "lapwingd.yaml", {"type": "webhook", "name": "kept", "url": receiver.url}))
        receiver.wait_for(12)
        assert receiver.changes() == [
            ("shop", "alert.opened"), ("shop", "alert.resolved"), ("blog", "alert.opened"),
            ("blog", "alert.acknowledged"), ("open", "alert.opened"), ("accepted", "alert.opened"),
            ("dismissed", "alert.opened"), ("pinned-accepted", "alert.opened"),
            ("accepted", "alert.accepted"), ("pinned-accepted", "alert.accepted"),
            ("dismissed", "alert.dismissed"), ("open", "step.overdue")]
    finally:
        receiver.close()


@each_in_use
def test_a_kept_spool_is_delivered(kept, server, tmp_path):
    spool = shutil.copytree(kept / "spool", tmp_path / "spool")
    assert server.json("flush", "--spool", spool)["delivered"] == [
        {"run": "spooled@1", "verdict": "unknown"}, {"run": "spooled@2", "verdict": "ok"}]
    assert server.json("runs", "spooled")["runs"][1]["commit"] == "cccc333"


@each_in_use
def test_kept_settings_are_read(kept, server, logs, tmp_path):
    for name in "lapwing.yaml", "lapwingd.yaml", "rules.yaml":
        text = re.sub("/(etc|var/lib|var/cache)/lapwing", str(tmp_path), (kept / name).read_text())
        (tmp_path / name).write_text(text.replace("tcp://127.0.0.1:7420", server.url))
    make_certificate(tmp_path)
    shutil.copy(tmp_path / "cert.pem", tmp_path / "ca.pem")
    (tmp_path / "slack-url").write_text("http://127.0.0.1/slack\n")
    (tmp_path / "webhook-secret").write_text("whsec_" + "c2VjcmV0" * 4 + "\n")
    (tmp_path / "token").write_text(server.token("ci", "--role", "submit"))
    assert "valid" in lapwingd("--config", tmp_path / "lapwingd.yaml", "--check-config").stdout
    answer = lapwing_json("submit", *logs.healthy(), "--config", tmp_path / "lapwing.yaml")
    assert answer["run"] == "prod-eu@1"
