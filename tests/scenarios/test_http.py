"""Health, metrics, and the limits of the HTTP port."""
import socket
from contextlib import ExitStack

from daemon import lapwingd
from harness import TIMEOUT


def connect(server):
    return socket.create_connection(("127.0.0.1", server.http_port), TIMEOUT)


def test_health_is_public_and_metrics_need_a_token(server, logs):
    server.submit("a", *logs.healthy(), *logs.slow(3))
    server.submit("b", *logs.healthy())
    metrics = server.http("/metrics").text
    for line in ('lapwing_runs{series="a"} 4', 'lapwing_open_alerts{series="a"} 1',
                 'lapwing_latest_run_duration_seconds{series="b"} 100'):
        assert line + "\n" in metrics
    reader = server.token("r", "--role", "read", "--series", "b")
    writer = server.token("w", "--role", "submit")
    assert server.http("/healthz").text == "ok\n"
    assert server.http("/metrics").status == 401
    assert server.http("/metrics", token=writer).status == 403
    metrics = server.http("/metrics", token=reader).text
    assert 'series="b"' in metrics and 'series="a"' not in metrics


def test_wrong_requests_get_their_status(server):
    assert server.http("/nothing").status == 404
    assert server.http("/healthz", method="POST").status == 405
    assert server.http("/healthz?broken").status == 400
    assert server.http("/healthz", method="HEAD").text == ""
    assert server.http("/healthz", headers={"X-Long": "x" * 20000}).status in (400, 413)
    assert server.http("/healthz", "POST", headers={"Content-Length": "9999999"}).status == 413


def test_idle_connections_do_not_shut_others_out(server):
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(server)) for _ in range(300)]
        assert server.http("/healthz").status == 200
        assert idle[0].recv(1) == b""


def test_a_request_that_never_ends_is_dropped(make_server, tmp_path):
    (tmp_path / "c.yaml").write_text("http_timeout: 300ms\n")
    with connect(make_server("--config", tmp_path / "c.yaml").start()) as peer:
        peer.sendall(b"GET /healthz HTTP/1.1\r\n")
        assert peer.recv(1) == b""


def test_clients_that_leave_before_their_answer_do_no_harm(server):
    for _ in range(50):
        with connect(server) as peer:
            peer.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert server.http("/healthz").status == 200


def test_an_http_address_that_cannot_be_used_is_refused(server, tmp_path):
    for address, complaint in [("0.0.0.0:0", "--allow-anonymous"), ("localhost", "HOST:PORT"),
                               (f"127.0.0.1:{server.http_port}", "in use")]:
        done = lapwingd("--db", tmp_path / "db", "--listen", "tcp://127.0.0.1:0", "--http", address,
                        status=2)
        assert complaint in done.stderr
