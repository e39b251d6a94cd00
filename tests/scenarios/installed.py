"""What any installation has to do, however it was made."""
import json
import re
import subprocess

from harness import TIMEOUT, environment, wait_until


def run(*command, status=0, **options):
    """Runs any program, checks its exit status and returns what it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=TIMEOUT,
                          **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def make_certificate(folder):
    """Writes cert.pem and key.pem."""
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=localhost", "-keyout", folder / "key.pem", "-out", folder / "cert.pem")


def check_main_job(prefix, settings, logs):
    """A token, submits, a diff and an alert, with only the installed programs on the PATH."""
    folder = logs.folder
    place = {"cwd": folder, "env": environment({"PATH": str(prefix / "bin")})}
    lapwingd = ["lapwingd", "--config", settings, "--db", "lapwing.db"]
    secret = run(*lapwingd, "token", "create", "ci", "--role", "admin", **place).strip()
    log = folder / "lapwingd.log"
    with log.open("w") as errors:
        server = subprocess.Popen([*lapwingd, "--listen", "tcp://127.0.0.1:0", "--http", "off"],
                                  stderr=errors, **place)

    def address():
        assert server.poll() is None, log.read_text()
        return re.search(r"listening on (\S+)\n", log.read_text())

    try:
        place["env"].update(LAPWING_SERVER=wait_until(address, "the server")[1],
                            LAPWING_TOKEN=secret)
        run("lapwing", "submit", "--series", "shop", *logs.healthy(10), *logs.slow(4), **place)
        diff = json.loads(run("lapwing", "diff", "shop@1", "shop@latest", "-o", "json", status=1,
                              **place))
        alerts = json.loads(run("lapwing", "alerts", "-o", "json", **place))["alerts"]
    finally:
        server.terminate()
        assert server.wait(TIMEOUT) == 0, log.read_text()
    cause = diff["causes"][0]
    assert (cause["key"], cause["delta_s"]) == ("aws_db_instance.main", 40)
    assert [(alert["key"], alert["state"]) for alert in alerts] == [(cause["key"], "open")]
