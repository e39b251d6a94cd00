"""An outage of the server: the spool, `flush`, and several addresses."""
import json
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from databases import execute
from harness import BUILD, environment, lapwing, lapwing_json, wait_until
from peer import field, locked


@pytest.fixture
def spool(home):
    return home / ".local/state/lapwing/spool"


@pytest.fixture
def down(make_server):
    server = make_server().start()
    server.stop()
    return server


def waiting(spool):
    return sorted(spool.glob("*.run"))


def timed(logs, *seconds):
    return [logs.write({"aws_vpc.main": each}) for each in seconds]


def durations(server, series="a"):
    return [run["duration_s"] for run in server.json("runs", series)["runs"]]


def test_a_run_is_spooled_privately_and_without_the_token(down, logs, spool):
    done = down.lapwing("submit", "-s", "a", "-o", "json", *logs.healthy(),
                        env={"LAPWING_TOKEN": "lw-open-sesame"})
    answer = json.loads(done.stdout)
    assert (answer["series"], answer["run"], answer["verdict"]) == ("a", None, "unknown")
    assert down.url in done.stderr and f"spooled in {spool}" in done.stderr
    [entry] = spool.iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (spool, entry)] == [0o700, 0o600]
    assert b"open-sesame" not in entry.read_bytes()


@pytest.mark.parametrize("gate, status", [("never", 0), ("failed", 3), ("slower", 3)])
def test_a_gate_has_no_judgement_even_of_a_failed_run(down, logs, gate, status):
    answers = down.submit("a", *logs.healthy(), logs.cut_off(), "--fail-on", gate, status=status)
    assert [answer["verdict"] for answer in answers] == ["unknown"] * 2


@pytest.mark.parametrize("output", ["text", "markdown", "junit", "html"])
def test_the_report_says_that_the_run_waits(down, logs, output):
    assert "waits in the spool" in down.lapwing("submit", "-s", "a", "-o", output,
                                                *logs.healthy()).stdout


def test_the_next_submit_delivers_the_older_runs_first(down, logs, spool):
    first, second, third, fourth = timed(logs, 10, 11, 12, 13)
    down.submit("a", first, second)
    down.submit("a", third, first)
    assert len(waiting(spool)) == 3
    assert down.start().submit("a", fourth)[0]["run"] == "a@4"
    assert durations(down) == [10, 11, 12, 13] and not waiting(spool)


def test_flush_reports_what_it_delivered_and_what_waits(down, logs, spool):
    assert "No runs" in lapwing("flush").stdout and not spool.exists()
    down.submit("a", *logs.healthy(2))
    assert lapwing_json("flush", status=2)["waiting"] == 2
    down.start()
    assert lapwing_json("flush") == {
        "schema": 1, "set_aside": 0, "waiting": 0,
        "delivered": [{"run": "a@1", "verdict": "unknown"}, {"run": "a@2", "verdict": "ok"}]}


def test_an_entry_that_outlives_its_delivery_is_stored_once(down, logs, spool):
    down.submit("a", *logs.healthy())
    [entry] = waiting(spool)
    content = entry.read_bytes()
    down.start().lapwing("flush")
    entry.write_bytes(content)
    lapwing("flush")
    assert durations(down) == [100] and not waiting(spool)


def test_agents_at_once_spool_and_deliver_each_run_once_and_in_order(down, logs, spool):
    down.submit("a", *timed(logs, *range(10, 30)))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda log: down.submit("a", log), timed(logs, *range(30, 38))))
        assert len(waiting(spool)) == 28
        down.start()
        list(pool.map(lambda log: down.submit("a", log), timed(logs, *range(38, 46))))
    stored = durations(down)
    assert stored[:20] == list(range(10, 30)) and sorted(stored[20:28]) == list(range(30, 38))
    assert sorted(stored[28:]) == list(range(38, 46)) and not waiting(spool)


def test_a_run_goes_to_another_server_only_if_flush_names_it(down, server, logs):
    down.submit("a", *timed(logs, 10))
    assert "other servers: 1" in server.lapwing("submit", "-s", "a", *timed(logs, 11)).stderr
    assert down.url in lapwing("flush", env={"LAPWING_SERVER": server.url}, status=2).stderr
    assert durations(server) == [11]
    server.lapwing("flush")
    assert durations(server) == [11, 10]


def test_a_refused_or_damaged_entry_is_set_aside_and_blocks_nothing(down, logs, spool):
    for log in timed(logs, 10, 11):
        down.submit("a", log, "--id", "same")
    down.submit("a", *timed(logs, 12, 13))
    cut = waiting(spool)[2]
    cut.write_bytes(cut.read_bytes()[:-9])
    down.start()
    message = lapwing("flush", status=2).stderr
    assert "different run" in message and "damaged" in message and ".refused" in message
    assert durations(down) == [10, 13] and len(list(spool.glob("*.refused"))) == 2
    lapwing("flush")


def test_a_flipped_bit_in_an_entry_is_not_delivered(down, logs, spool):
    down.submit("shop", *logs.healthy())
    [entry] = waiting(spool)
    entry.write_bytes(entry.read_bytes().replace(b"shop", b"shoq"))
    assert "damaged" in down.start().lapwing("flush", status=2).stderr
    assert down.json("series")["series"] == []


def test_a_clock_that_steps_back_makes_no_spooled_run_late(server, logs):
    server.submit("a", *logs.healthy())
    server.stop()
    execute(server.database, "UPDATE series SET sent_at = sent_at + 3600000")
    server.submit("a", *logs.healthy(2))
    server.start().lapwing("flush")
    assert len(server.json("baseline", "show", "a")["runs"]) == 3


def test_an_entry_that_is_refused_for_its_token_stays_and_holds_its_series(down, logs, spool):
    down.submit("a", *timed(logs, 10, 11))
    down.submit("b", *timed(logs, 12))
    only_b = down.token("b", "--role", "submit", "--series", "b")
    admin = down.token("all", "--role", "admin")
    done = down.start().lapwing("flush", "--token", only_b, status=2)
    assert done.stderr.count("stays in the spool") == 1
    assert "b@1" in done.stdout and len(waiting(spool)) == 2
    down.lapwing("flush", "--token", admin)
    runs = down.json("runs", "a", "--token", admin)["runs"]
    assert [run["duration_s"] for run in runs] == [10, 11]


def test_flush_gives_the_token_to_the_configured_server_alone(down, server, logs):
    down.submit("a", *logs.healthy())
    token = down.token("all", "--role", "admin")
    down.start()
    done = lapwing("flush", "--token", token, env={"LAPWING_SERVER": server.url}, status=2)
    assert "stays in the spool" in done.stderr and "LAPWING_SERVER" in done.stderr
    assert "a@1" in lapwing("flush", "--token", token, env={"LAPWING_SERVER": down.url}).stdout


def test_an_entry_from_a_newer_release_is_left_alone(server, spool):
    spool.mkdir(parents=True)
    (spool / "000000000001-ab.run").write_bytes(field(1, 2))
    assert "newer release" in server.lapwing("flush", status=2).stderr and waiting(spool)


def test_a_mistake_is_an_error_and_changes_no_spool(down, logs, spool):
    down.submit("a", *logs.healthy())
    before = waiting(spool)
    for flags in ["--server", "nowhere"], ["--server", "tcp://127.0.0.1"], ["--id", ""]:
        down.lapwing("submit", "-s", "a", *logs.healthy(), *flags, status=2)
    lapwing("flush", "--server", "nowhere", status=2)
    down.lapwing("submit", "-s", "a", "--dry-run", *logs.healthy())
    assert sorted(spool.iterdir()) == before


@pytest.mark.parametrize("files, size", [(999, 0), (1, (256 << 20) - 500)])
def test_a_full_spool_says_so_and_drops_no_older_run(down, logs, spool, files, size):
    down.submit("a", *logs.healthy())
    before = waiting(spool)
    for number in range(files):
        with (spool / f"{number + 2:012}-00.refused").open("w") as file:
            file.truncate(size)
    done = down.lapwing("submit", "-s", "a", *logs.healthy(3))
    assert "NOT kept" in done.stderr and "is full" in done.stderr
    assert "could not be spooled" in done.stdout and waiting(spool)[:1] == before


def test_an_unusable_spool_holds_up_no_deployment(down, logs):
    [log] = logs.healthy()
    assert "NOT kept" in down.lapwing("submit", "-s", "a", log, "--spool", log).stderr
    assert down.start().submit("a", log, "--spool", log)[0]["run"] == "a@1"


def test_the_spool_is_named_by_flag_environment_or_file(down, logs, tmp_path):
    config = tmp_path / "agent.yaml"
    config.write_text("spool: file\n")
    submit = ("a", *logs.healthy(), "--config", config)
    env = {"LAPWING_SPOOL": str(tmp_path / "environment")}
    down.submit(*submit)
    down.submit(*submit, env=env)
    down.submit(*submit, "--spool", tmp_path / "flag", env=env)
    assert all(waiting(tmp_path / name) for name in ("file", "environment", "flag"))


def test_a_silent_server_is_given_up(server, logs):
    server.process.send_signal(signal.SIGSTOP)
    try:
        done = server.lapwing("submit", "-s", "a", *timed(logs, 10, 11))
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert done.stderr.count("Timed out") == 1
    lapwing("flush")
    assert durations(server) == [10, 11]


def test_an_agent_fails_over_to_the_next_address(down, server, logs, tmp_path):
    config = tmp_path / "agent.yaml"
    config.write_text(f"server:\n  - {down.url}\n  - {server.url}\n")
    submit = ("submit", "-s", "a")
    done = lapwing(*submit, *timed(logs, 10, 11), "--server", down.url, "--server", server.url)
    assert done.stderr.count(down.url) == 1 and f"using {server.url}" in done.stderr
    lapwing(*submit, *timed(logs, 12), env={"LAPWING_SERVER": f"{down.url}, {server.url}"})
    lapwing(*submit, *timed(logs, 13), "--config", config)
    assert durations(server) == [10, 11, 12, 13]


def test_an_unavailable_server_is_passed_over_but_a_refusal_is_final(make_server, server, logs):
    first = make_server().start()
    with locked(first.database):
        assert server.submit("a", *logs.healthy(), "--server", first.url)[0]["run"] == "a@1"
    assert first.url in server.lapwing("runs", "a", "--server", first.url, status=2).stderr


def test_a_follower_with_a_cursor_waits_for_its_server(down, tmp_path):
    down.lapwing("alerts", "--follow", status=2)
    notices = tmp_path / "notices"
    with notices.open("w") as file, subprocess.Popen(
            [BUILD / "lapwing", "alerts", "--follow", "--after", "0", "--server", down.url],
            stderr=file, env=environment()) as follower:
        try:
            wait_until(lambda: "still trying" in notices.read_text(), "a warning")
            down.start()
            wait_until(lambda: "following" in notices.read_text(), "the follower to connect")
        finally:
            follower.terminate()
