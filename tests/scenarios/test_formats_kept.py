"""What any release stored, exported or sent is still understood."""
import json
import sqlite3

import pytest

from databases import everything, on_database, start_on
from harness import FIXTURES

VERSIONS = sorted((FIXTURES / "formats").glob("[0-9]*"))
each_version = pytest.mark.parametrize("kept", VERSIONS, ids=lambda folder: folder.name)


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
def test_a_kept_export_is_imported_whole(kept, make_server, logs):
    server = make_server()
    on_database(server.database, "import", kept / "export.jsonl")
    assert_serves(server.start(), kept, logs)


@each_version
def test_kept_requests_are_answered(kept, server):
    for request in map(json.loads, (kept / "requests.jsonl").read_text().splitlines()):
        assert request["answer"] in server.send_bytes(bytes.fromhex(request["hex"])), request


def test_the_sqlite_schema_changes_only_by_a_new_migration(make_server, tmp_path):
    """Before a version's release, change it in place and run fixtures/formats/record.py."""
    def schema(path):
        start_on(make_server(), path).stop()
        return sorted(sqlite3.connect(path).execute("SELECT name, sql FROM sqlite_schema"))

    assert schema(restore(VERSIONS[0], tmp_path / "kept.db")) == schema(tmp_path / "new.db")
