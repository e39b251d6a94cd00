"""`lapwing replay` raises the alerts that a server would, from files alone."""
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from deployments import DATABASE
from harness import corpus, lapwing


def replay(*args):
    return json.loads(lapwing("replay", "-o", "json", *args).stdout)


def lives(alerts):
    return [(a["key"], a["first_run"], a["opened_run"], a["state"]) for a in alerts]


def test_it_lists_ended_alerts_and_names_the_first_slow_file(logs):
    files = logs.healthy(3) + logs.slow(3) + [logs.cut_off()] + logs.healthy(3)
    answer = replay(*files)
    assert (answer["schema"], answer["runs"]) == (1, 10)
    assert lives(answer["alerts"]) == [(DATABASE, 4, 6, "resolved")]
    assert answer["verdicts"][3:8] == ["slower", "slower", "regressed", "failed", "ok"]
    assert f"first slow run: {files[3]}" in lapwing("replay", *files).stdout
    assert replay("--min-seconds", 41, *files)["alerts"] == []


def test_it_agrees_with_the_server(server, logs):
    files = logs.healthy(12) + logs.slow(4) + logs.healthy(3) + logs.slow(3, extra=90)
    verdicts = [answer["verdict"] for answer in server.submit("a", *files)]
    answer = replay(*files)
    assert answer["verdicts"] == verdicts
    assert len(answer["alerts"]) == 2
    assert lives(answer["alerts"]) == lives(server.json("alerts")["alerts"])


def test_it_agrees_with_the_server_on_runs_that_were_all_sent_at_once(server, logs):
    """Runs of a wave, each sent twice, are judged on a history that the others then change."""
    answers = {}
    for wave in (logs.healthy(12), logs.slow(6), logs.healthy(5) + [logs.cut_off()],
                 logs.healthy(4) + logs.slow(4, extra=90)):
        with ThreadPoolExecutor(2 * len(wave)) as agents:
            sent = [(log, agents.submit(server.submit, "a", log)) for log in wave * 2]
        for log, sending in sent:
            answer = sending.result()[0]
            assert answers.setdefault(log, answer) == answer
    stored = server.json("runs", "a", "--limit", 100)["runs"]
    log_of = {answer["run"]: log for log, answer in answers.items()}
    files = [log_of[run["run"]] for run in stored]
    replayed = replay(*files)
    assert len(files) == len(answers) == 32
    assert [run["verdict"] for run in stored] == replayed["verdicts"]
    assert [answers[log]["verdict"] for log in files] == replayed["verdicts"]
    assert lives(replayed["alerts"])[0] == (DATABASE, 13, 15, "resolved")
    assert lives(server.json("alerts")["alerts"]) == lives(replayed["alerts"])


def test_a_table_gives_every_run_and_one_step_is_found_in_the_noise(tmp_path):
    noise = random.Random(1).random
    rows = [f"{run},job{job},{(20 + 9 * job) * (0.9 + 0.2 * noise()) * slowing:.1f}\n"
            for run in range(1, 21) for job in range(30)
            for slowing in [1.5 if job == 7 and run > 12 else 1]]
    table = tmp_path / "timings.csv"
    table.write_text("run,step,seconds\n" + "".join(rows))
    answer = replay("--pin", 10, table)
    assert answer["runs"] == 20
    assert [(a["key"], a["first_run"], a["cost_s"]) for a in answer["alerts"]] == [
        ("job7", 13, None)]


def test_pins_that_cannot_work_are_refused_and_disorder_is_pointed_out(logs):
    files = logs.healthy(2)
    assert "leaves none" in lapwing("replay", "--pin", 2, *files, status=2).stderr
    assert "all failed" in lapwing("replay", "--pin", 1, logs.cut_off(), *files, status=2).stderr
    assert "began before" in lapwing("replay", *reversed(files)).stderr


def webshop(*numbers):
    return [corpus(f"recorded/terraform-webshop-json/run-{n:02}.jsonl") for n in numbers]


@pytest.mark.parametrize("later, expected", [
    ([13] * 3 + [20, 21, 22], [("module.database.terraform_data.primary", 13, 15, "resolved")]),
    ([14] * 8 + [20, 21, 22, 23, 24], []),
    ([15] * 6, [("terraform_data.search_reindex", 13, 15, "open")]),
    ([18] * 6, [(None, 13, 15, "open")]),
    ([17] * 6, []),
])
def test_the_recorded_terraform_series(later, expected):
    assert lives(replay(*webshop(*range(1, 13), *later))["alerts"]) == expected


def test_the_recorded_heat_series():
    runs = [corpus(f"recorded/heat-overcloud/run-{n:02}.log") for n in [*range(1, 10), 9, 9, 9]]
    assert lives(replay(*runs)["alerts"]) == [
        ("AllNodesDeploySteps.ControllerDeployment_Step2.1.PuppetApply", 9, 11, "open")]
