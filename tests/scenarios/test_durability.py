"""What an acknowledgement is worth: a kill, a resend, a full disk and a locked database."""
import resource
import signal

from harness import lapwing
from peer import ERROR, RECEIPT, Peer, locked, stored_numbers, submission


def test_an_acknowledged_run_survives_a_kill(server, logs):
    acknowledged = [answer["run"] for answer in server.submit("a", *logs.healthy(3))]
    server.stop(signal.SIGKILL)
    runs = server.start().json("runs", "a")["runs"]
    assert [run["run"] for run in runs] == acknowledged == ["a@1", "a@2", "a@3"]


def test_a_resend_is_stored_once_whatever_became_of_the_first(server):
    with Peer(server.url) as gone, Peer(server.url) as again:
        gone.send(submission("a", 1)).socket.close()
        assert again.ask(submission("a", 1)).startswith(RECEIPT)
    server.stop(signal.SIGKILL)
    with Peer(server.start().url) as after_restart:
        assert after_restart.ask(submission("a", 1)).startswith(RECEIPT)
    assert stored_numbers(server, "a") == [1]


def test_a_full_disk_acknowledges_nothing_and_the_server_recovers(server, logs):
    server.submit("a", *logs.healthy())
    full = server.database.with_suffix(".db-wal").stat().st_size
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (full, usual[1]))
    done = server.lapwing("submit", "-s", "a", "--fail-on", "slower", *logs.healthy(), status=3)
    assert "check its disk" in done.stderr and "spooled" in done.stderr
    assert "check its disk" in server.log.read_text()
    assert len(server.json("runs", "a")["runs"]) == 1
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    assert server.submit("a", *logs.healthy())[0]["run"] == "a@3"
    server.stop(signal.SIGKILL)
    assert len(server.start().json("runs", "a")["runs"]) == 3


def test_a_locked_database_acknowledges_nothing(server, logs):
    with locked(server.database):
        done = server.lapwing("submit", "-s", "a", *logs.healthy())
        assert "locked by another program" in done.stderr and "spooled" in done.stderr
        assert server.json("series")["series"] == []
    assert "a@1" in lapwing("flush").stdout


def test_the_server_stops_cleanly_after_peers_died_mid_upload(server):
    for _ in range(20):
        with Peer(server.url) as peer:
            peer.send_half(2 << 20)
    with Peer(server.url) as stuck, Peer(server.url) as other:
        stuck.send_half()
        assert other.ask(b"junk").startswith(ERROR)
        server.stop()
    assert "stopped" in server.log.read_text()
