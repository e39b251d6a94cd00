"""Backup, export and import keep everything, and harm nothing."""
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from databases import everything, fill, new_database, on_database, start_on


@pytest.fixture
def export(server, logs):
    fill(server, logs)
    return on_database(server.database, "export", "-")


def test_a_sqlite_backup_of_a_running_server_can_be_served(make_server, logs, tmp_path):
    server = start_on(make_server(), tmp_path / "live.db")
    fill(server, logs)
    (tmp_path / "backups").mkdir()
    copy = tmp_path / "backups" / "copy.db"
    on_database(server.database, "backup", copy)
    assert list(copy.parent.iterdir()) == [copy] and copy.stat().st_mode & 0o777 == 0o600
    assert everything(start_on(make_server(), copy)) == everything(server)


def test_an_import_has_everything_and_goes_on_counting(server, export, make_server, logs):
    copy = make_server()
    on_database(copy.database, "import", "-", stdin=export)
    assert on_database(copy.database, "export", "-") == export
    assert everything(copy.start()) == everything(server)
    cursor = server.json("alerts", "--follow", "--after", 3, "--limit", 1)["next"]
    follower = copy.follow("--after", str(cursor))
    assert copy.submit("shop", *logs.slow(3))[-1]["run"] == "shop@12"
    assert [alert["id"] for alert in follower.wait_for(1)] == [3]


def test_ids_of_deleted_alerts_are_not_used_again(export, make_server, logs):
    lines = [json.loads(line) for line in export.splitlines()]
    next(line for line in lines if line.get("table") == "alerts")["last_id"] = 2 ** 40
    copy = make_server()
    on_database(copy.database, "import", "-", stdin="\n".join(map(json.dumps, lines)).encode())
    copy.start().submit("shop", *logs.slow(3))
    assert copy.json("alerts")["alerts"][-1]["id"] == 2 ** 40 + 1


def test_an_export_during_submissions_is_of_one_moment(server, logs):
    server.submit("a", *logs.healthy())
    with ThreadPoolExecutor() as pool:
        submitting = pool.submit(server.submit, "a", *logs.healthy(150))
        exports = [on_database(server.database, "export", "-") for _ in range(10)]
        submitting.result()
    for export in exports:
        tables = {}
        for line in map(json.loads, export.splitlines()):
            if "table" in line:
                columns, rows = line["columns"], tables.setdefault(line["table"], [])
            elif "row" in line:
                rows.append(dict(zip(columns, line["row"])))
        assert tables["series"][0]["run_count"] == len(tables["runs"]) == len(tables["run_bodies"])


def test_a_damaged_export_imports_nothing(export, tmp_path):
    lines = export.splitlines(keepends=True)
    last_row = max(i for i, line in enumerate(lines) if line.startswith(b'{"row"'))
    database = new_database(tmp_path)
    for damaged, complaint in [
        (b"", "no end mark"),
        (b"".join(lines[:-1]), "no end mark"),
        (export[:-5], f"line {len(lines)}: it is cut off"),
        (b"".join(lines[:last_row] + lines[last_row + 1:]), "but the file has"),
        (export + export, "follows the end"),
        (b"".join(lines[1:]), "not from `lapwingd export`"),
        (b"[" * 100000, "not from `lapwingd export`"),
        (export.replace(b'"lapwing_export":1', b'"lapwing_export":2'), "newer release"),
        (export.replace(b'"schema":', b'"schema":9'), "newer release"),
        (export.replace(b'"table":"runs"', b'"table":"runs; --"'), "no table 'runs; --'"),
        (export.replace(b'"uid"', b'"uuid"'), "no column 'uuid'"),
        (export.replace(b'[1,"shop"', b'["1","shop"'), "'id' has the wrong type"),
        (export.replace(b'[1,"shop"', b'[7,"shop"'), "foreign key"),
    ]:
        said = on_database(database, "import", "-", stdin=damaged, status=2)
        assert complaint.lower() in said.lower()
    on_database(database, "import", "-", stdin=b"\xef\xbb\xbf" + export.replace(b"\n", b"\r\n"))
    assert on_database(database, "export", "-") == export


def test_an_import_goes_only_into_an_empty_database(server, export, make_server):
    assert "not empty" in on_database(server.database, "import", "-", stdin=export, status=2)
    assert on_database(server.database, "export", "-") == export
    unused = make_server().start()
    on_database(unused.database, "import", "-", stdin=export)
    assert unused.json("series") == server.json("series")


def test_an_export_is_private_and_replaces_no_file(server, export, tmp_path):
    path = tmp_path / "all.jsonl"
    on_database(server.database, "export", path)
    for command in "export", "backup":
        assert "exists" in on_database(server.database, command, path, status=2)
    assert path.read_bytes() == export and path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("command", ["backup", "export"])
def test_a_wrong_sqlite_path_makes_no_file(command, tmp_path):
    assert "No such file" in on_database(tmp_path / "typo.db", command, tmp_path / "out", status=2)
    assert list(tmp_path.iterdir()) == []
    sqlite3.connect(tmp_path / "other.db").executescript("CREATE TABLE recipes (name)")
    said = on_database(tmp_path / "other.db", command, tmp_path / "out", status=2)
    assert "another program" in said and not (tmp_path / "out").exists()
