"""One cause in several series is one incident."""
import json

import pytest

from databases import execute
from deployments import DATABASE, USUAL, Deployments
from harness import wait_until
from receivers import to

REGIONS = [f"region-{number}" for number in range(8)]


@pytest.fixture
def slow_down(tmp_path):
    def submit(server, series, key=DATABASE, first_day=0):
        (tmp_path / series).mkdir()
        logs = Deployments(tmp_path / series)
        logs.count = first_day
        server.submit(series, *logs.healthy(5),
                      *(logs.write({**USUAL, key: USUAL[key] + 40}) for _ in range(3)))

    return submit


def incidents(server):
    return {alert["series"]: alert["incident"] for alert in server.json("alerts")["alerts"]}


def states(server):
    return [alert["state"] for alert in server.json("alerts")["alerts"]]


def test_eight_series_slowed_by_one_step_are_one_incident_and_others_are_not(server, slow_down):
    for series in REGIONS:
        slow_down(server, series)
    slow_down(server, "other-step", key="aws_instance.web")
    slow_down(server, "other-week", first_day=7)
    assert incidents(server) == {**dict.fromkeys(REGIONS, 1), "other-step": 9, "other-week": 10}
    assert len(server.json("alerts", "--incident", 1)["alerts"]) == 8


def test_an_incident_outlives_its_first_series(server, slow_down):
    for series in REGIONS[:2]:
        slow_down(server, series)
    server.lapwing("delete", REGIONS[0])
    slow_down(server, REGIONS[2])
    assert set(incidents(server).values()) == {1}


def test_slack_gets_the_first_and_a_digest_and_a_webhook_gets_each(notifying, receiver, slow_down):
    slack, hook = receiver().start(), receiver().start()
    server = notifying(to(slack, "slack"), to(hook), public_url="https://lapwing.example.com")
    for series in REGIONS:
        slow_down(server, series)
    assert [sent.json["data"]["incident"] for sent in hook.wait_for(8)] == [1] * 8
    assert REGIONS[0] in slack.wait_for(1)[0].json["text"]
    execute(server.database, "UPDATE outbox SET held_until = 0")
    wait_until(lambda: REGIONS[-1].encode() in slack.requests[-1].body, "the digest")
    digests = b"".join(sent.body for sent in slack.requests[1:]).decode()
    assert [digests.count(series) for series in REGIONS] == [0] + [1] * 7
    assert len(slack.requests) < 4 and "/incidents/1|" in digests


def test_several_alerts_change_together_or_not_at_all(server, slow_down):
    for series in REGIONS[:3]:
        slow_down(server, series)
    server.lapwing("alerts", "accept", 1, 2, 99, status=2)
    assert states(server) == ["open"] * 3
    server.lapwing("alerts", "accept", 1, 2)
    assert server.http("/api/v1/incidents/1/ack", "POST").status == 200
    assert states(server) == ["accepted", "accepted", "acknowledged"]


def test_a_token_acts_only_on_its_own_part_of_an_incident(server, slow_down):
    for series in REGIONS[:2]:
        slow_down(server, series)
    everyone = server.token("everyone", "--role", "read")
    token = server.token("one", "--role", "admin", "--series", REGIONS[1])
    assert REGIONS[0] not in server.http("/incidents/1", token=token).text
    server.lapwing("alerts", "dismiss", "--incident", 1, env={"LAPWING_TOKEN": token})
    listed = json.loads(server.http("/api/v1/alerts?incident=1", token=everyone).text)
    assert [alert["state"] for alert in listed["alerts"]] == ["open", "dismissed"]


def test_a_dismissal_is_undone(server, logs):
    server.submit("prod", *logs.healthy(5), *logs.slow(3))
    assert "only a dismissed one" in server.lapwing("alerts", "reopen", 1, status=2).stderr
    assert "500 runs" in server.lapwing("alerts", "dismiss", 1).stderr
    assert server.submit("prod", *logs.slow())[0]["verdict"] != "regressed"
    server.lapwing("alerts", "reopen", 1)
    assert server.submit("prod", *logs.slow())[0]["verdict"] == "regressed"
    server.submit("prod", *logs.healthy(5))
    assert states(server) == ["resolved"]
