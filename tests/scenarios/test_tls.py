"""TLS between agent and server, with certificates made by openssl."""
import os
import ssl
import subprocess

import pytest

from daemon import lapwingd
from harness import lapwing, wait_until
from peer import LIST_SERIES, LONG_POLL, SERIES, Peer, connect, field, frame, request

ANY_PORT = "tls+tcp://127.0.0.1:0"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pem")

    def make(name, subject, *more):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj",
                        f"/CN={subject}", "-keyout", f"{name}.key", "-out", f"{name}.crt", *more],
                       cwd=folder, check=True, capture_output=True)

    make("ca", "Test CA", "-addext", "keyUsage=critical,keyCertSign")
    make("other-ca", "Other CA")
    for name, host in ("ours", "127.0.0.1"), ("misnamed", "elsewhere.invalid"):
        make(name, host, "-CA", "ca.crt", "-CAkey", "ca.key", "-addext",
             f"subjectAltName=DNS:{host}", "-addext", "basicConstraints=CA:FALSE")
    return folder


@pytest.fixture
def serve(make_server, pem):
    def start(name, *flags):
        server = make_server("--tls-cert", pem / f"{name}.crt", "--tls-key", pem / f"{name}.key",
                             *flags)
        server.url = ANY_PORT
        return server.start()

    return start


def test_the_authority_is_named_by_flag_environment_or_file(serve, pem, logs):
    server, ca = serve("ours"), str(pem / "ca.crt")
    (pem / "agent.yaml").write_text("ca: ca.crt\n")
    assert server.submit("a", *logs.healthy(), "--ca", ca)[0]["run"] == "a@1"
    assert server.json("series", env={"LAPWING_CA": ca})["series"]
    assert server.json("series", env={"SSL_CERT_FILE": ca})["series"]
    assert server.json("series", "--config", pem / "agent.yaml")["series"]


def test_the_server_takes_its_certificate_from_the_file(make_server, pem):
    (pem / "server.yaml").write_text(f"tls_cert: {pem}/ours.crt\ntls_key: {pem}/ours.key\n")
    server = make_server("--config", pem / "server.yaml")
    server.url = ANY_PORT
    assert server.start().json("series", "--ca", pem / "ca.crt")["series"] == []


@pytest.mark.parametrize("certificate, ca", [("misnamed", "ca"), ("ours", "other-ca"),
                                             ("ours", None)])
def test_a_wrong_name_or_authority_gets_no_run(serve, pem, logs, certificate, ca):
    server = serve(certificate)
    flags = ["--ca", pem / f"{ca}.crt"] if ca else []
    message = server.lapwing("series", *flags, status=2).stderr
    assert "no trusted TLS connection" in message and "'127.0.0.1'" in message
    assert server.submit("a", *logs.healthy(), *flags)[0]["run"] is None
    assert "stored" not in server.log.read_text()


@pytest.mark.parametrize("name", ["missing.crt", "ca.key"])
def test_an_unreadable_authority_is_named(serve, pem, name):
    message = serve("ours").lapwing("series", "--ca", pem / name, status=2).stderr
    assert "cannot read certificates" in message and name in message


def test_tls_on_one_side_only_is_named(serve, server, pem):
    for url in serve("ours").url.removeprefix("tls+"), "tls+" + server.url:
        assert "TLS" in lapwing("series", "--server", url, "--ca", pem / "ca.crt", status=2).stderr


@pytest.mark.parametrize("url, certificate, key, complaint", [
    (ANY_PORT, "ours.crt", None, "needs --tls-cert and --tls-key"),
    ("tcp://127.0.0.1:0", "ours.crt", "ours.key", "would not use"),
    (ANY_PORT, "ours.crt", "missing.key", "No such file"),
    (ANY_PORT, "ours.crt", "misnamed.key", "is not the key of"),
    (ANY_PORT, "ours.key", "ours.crt", "must be PEM"),
])
def test_the_server_refuses_a_wrong_set_up(pem, url, certificate, key, complaint):
    flags = ["--tls-cert", pem / certificate, *(["--tls-key", pem / key] if key else [])]
    assert complaint in lapwingd("--listen", url, *flags, status=2).stderr


@pytest.fixture
def context(pem):
    context = ssl.create_default_context(cafile=pem / "ca.crt")
    context.check_hostname = False
    return context


def test_a_stalled_handshake_is_ended_but_not_a_waiting_follower(serve, context):
    server = serve("ours", "--idle-timeout", "1s")
    with Peer(server.url, context.wrap_socket) as follower:
        follower.send(LONG_POLL)
        with connect(server.url) as silent, connect(server.url) as half_sent:
            half_sent.sendall(b"\x16\x03")
            assert silent.recv(1) == half_sent.recv(1) == b""
        assert follower.ask(LIST_SERIES).startswith(SERIES)


def test_peers_that_die_mid_upload_hold_up_neither_service_nor_stop(serve, context):
    server = serve("ours", "--idle-timeout", "1s")

    def die_mid_upload():
        for _ in range(12):
            with Peer(server.url, context.wrap_socket) as peer:
                peer.send_half(2 << 20)

    die_mid_upload()
    with Peer(server.url, context.wrap_socket) as peer:
        peer.send_half().wait_for_close()
    with Peer(server.url, context.wrap_socket) as peer:
        assert peer.ask(LIST_SERIES).startswith(SERIES)
    die_mid_upload()
    server.stop()


def flood_and_see_freed(server, context):
    """False if the server asks for a restart instead."""
    descriptors = f"/proc/{server.process.pid}/fd"
    before = len(os.listdir(descriptors))
    for _ in range(30):
        with Peer(server.url, context.wrap_socket) as peer:
            peer.socket.sendall(frame(request(15, field(2, 0) + field(3, 500))) * 30)

    def freed():
        return len(os.listdir(descriptors)) <= before

    wait_until(lambda: freed() or "restart lapwingd" in server.log.read_text(),
               "the descriptors to be closed")
    return freed()


def test_flooders_that_vanish_leave_no_descriptors_behind(serve, context):
    """On a busy machine, one such flood in a hundred hangs the clean-up of nng 1.5."""
    assert any(flood_and_see_freed(serve("ours", "--idle-timeout", "1s"), context)
               for _ in range(3))
