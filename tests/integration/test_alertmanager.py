"""A real Alertmanager shows an alert, keeps it while it is open and drops it when it ends."""
import json
import re
import subprocess
from datetime import datetime, timezone
from urllib.request import ProxyHandler, build_opener

import pytest
from deployments import DATABASE
from harness import TIMEOUT, wait_until
from receivers import recover, regress, reload, write_settings


@pytest.fixture
def alertmanager(tmp_path):
    """Its address, on loopback and with clustering off."""
    config, log = tmp_path / "alertmanager.yml", tmp_path / "alertmanager.log"
    config.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
    with log.open("w") as out:
        process = subprocess.Popen(
            ["prometheus-alertmanager", f"--config.file={config}", f"--storage.path={tmp_path}",
             "--web.listen-address=127.0.0.1:0", "--cluster.listen-address="], stderr=out)

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r'"Listening on" address=(\S+)\n', log.read_text())

    try:
        yield "http://" + wait_until(address, "Alertmanager to listen")[1]
    finally:
        process.terminate()
        process.wait(TIMEOUT)


def firing(url):
    with build_opener(ProxyHandler({})).open(f"{url}/api/v2/alerts", timeout=TIMEOUT) as answer:
        return json.load(answer)


def test_an_alert_fires_for_as_long_as_it_is_open(alertmanager, make_server, logs, tmp_path):
    def settings(resend_every):
        receiver = {"type": "alertmanager", "url": alertmanager, "resend_every": resend_every}
        return write_settings(tmp_path / "lapwingd.yaml", receiver,
                              public_url="https://lapwing.example")

    server = make_server("--config", settings("1s")).start()
    regress(server, logs, "history", "--backfill")
    regress(server, logs, "shop")
    [alert] = wait_until(lambda: firing(alertmanager), "the alert")
    assert (alert["labels"]["series"], alert["labels"]["step"]) == ("shop", DATABASE)
    assert "costs 40s" in alert["annotations"]["summary"]
    assert "shop@9 (commits aaaa111..bbbb222)" in alert["annotations"]["description"]
    assert alert["generatorURL"] == "https://lapwing.example/alerts/2"

    server.lapwing("alerts", "ack", 2)
    server.stop()
    [alert] = firing(alertmanager)
    expiry = datetime.fromisoformat(alert["endsAt"].replace("Z", "+00:00"))
    server.start()
    wait_until(lambda: datetime.now(timezone.utc) > expiry, "the time when it would expire")
    [kept] = firing(alertmanager)
    assert (kept["fingerprint"], kept["startsAt"]) == (alert["fingerprint"], alert["startsAt"])
    assert kept["annotations"]["state"] == "acknowledged"

    # With an expiry that is hours away, only a resolution can take the alert off the list.
    settings("1h")
    reload(server)
    wait_until(lambda: firing(alertmanager)[0]["endsAt"][:13] > kept["endsAt"][:13], "a reminder")
    recover(server, logs, "shop")
    wait_until(lambda: not firing(alertmanager), "the alert to go")
