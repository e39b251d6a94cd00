"""Databases for the tests: SQLite files, or schemas of the PostgreSQL in LAPWING_TEST_DB."""
import functools
import json
import os
import sqlite3
import subprocess
import uuid
from contextlib import closing

from harness import BUILD, TIMEOUT, environment


def psql(url, sql):
    return subprocess.run(["psql", "-XAtqc", sql, url], stdout=subprocess.PIPE, text=True,
                          check=True, timeout=TIMEOUT).stdout.strip()


def new_schema(url):
    """The URL of an empty schema, which to a server is a database of its own."""
    name = f"test_{uuid.uuid4().hex}"
    psql(url, f"CREATE SCHEMA {name}")
    return f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3D{name}"


def new_database(folder):
    url = os.environ.get("LAPWING_TEST_DB")
    return new_schema(url) if url else folder / "lapwing.db"


def select_numbers(database, sql):
    if isinstance(database, str):
        return [int(number) for number in psql(database, sql).split()]
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        return [row[0] for row in connection.execute(sql)]


def execute(database, sql):
    if isinstance(database, str):
        psql(database, sql)
    else:
        with closing(sqlite3.connect(database, isolation_level=None)) as connection:
            connection.executescript(sql)


def change_body(database, series, number, change):
    """Replaces the stored steps of a run with `change` of them."""
    run = (f"WHERE run_id = (SELECT r.id FROM runs r JOIN series s ON s.id = r.series_id"
           f" WHERE s.name = '{series}' AND r.number = {number})")
    if isinstance(database, str):
        body = bytes.fromhex(psql(database, f"SELECT encode(body, 'hex') FROM run_bodies {run}"))
        psql(database, f"UPDATE run_bodies SET body = decode('{change(body).hex()}', 'hex') {run}")
    else:
        with closing(sqlite3.connect(database, isolation_level=None)) as connection:
            [body] = connection.execute(f"SELECT body FROM run_bodies {run}").fetchone()
            connection.execute(f"UPDATE run_bodies SET body = ? {run}", [change(body)])


def on_database(database, *words, status=0, stdin=b""):
    """Runs a command of lapwingd; returns its output, or its complaint if it is to fail."""
    done = subprocess.run([BUILD / "lapwingd", "--db", database, *words], input=stdin,
                          capture_output=True, env=environment(), timeout=TIMEOUT)
    assert done.returncode == status, done.stderr
    return done.stderr.decode() if status else done.stdout


def fill(server, logs):
    """A resolved alert, an acknowledged one, a pin, a failed run and text that needs escapes."""
    server.submit("shop", *logs.healthy(3), *logs.slow(3), *logs.healthy(3))
    server.submit("blog", *logs.healthy(3), logs.cut_off(), *logs.slow(3),
                  "--label", "commit=it's \"naïve\" \\ 雪")
    server.lapwing("baseline", "pin", "shop@2")
    server.lapwing("alerts", "ack", 2)


def everything(server, env=None):
    """What a user can ask the server, with every run's steps."""
    ask = functools.partial(server.json, env=env)
    series = ask("series")
    runs = [run for one in series["series"] for run in ask("runs", one["name"])["runs"]]
    return {"series": series, "runs": runs, "alerts": ask("alerts")["alerts"],
            "steps": [ask("show", run["run"]) for run in runs]}


def routes(server, token=None):
    """The answers of the routes that read, by their paths."""
    def get(path):
        return json.loads(server.http(f"/api/v1/{path}", token=token).text)

    paths = ["series", "alerts", "alerts?open=true", "alerts/1"]
    for name in (series["name"] for series in get("series")["series"]):
        paths += [f"series/{name}/runs", f"series/{name}/history?key=aws_db_instance.main",
                  f"runs/{name}@latest", f"diff?after={name}@latest",
                  f"diff?before={name}@1&after={name}@latest"]
    return {path: get(path) for path in paths}


def start_on(server, database):
    server.database = database
    return server.start()
