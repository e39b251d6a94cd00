"""A script's log is one run: its commands, with their tools' steps inside."""
import csv
import itertools
import json

import pytest

from harness import FIXTURES, corpus, lapwing, lapwing_json, show, steps_of
from transcript import DB, WEB, Transcript, seconds_of, shop


def parents_of(shown):
    return {step["key"]: step["parent"] for step in shown["steps"]}


def commands_of(shown):
    return [step["key"] for step in shown["steps"] if not step["parent"]]


def test_commands_hold_the_steps_of_their_tools():
    shown = shop().shown()
    assert (shown["format"], shown["outcome"]) == ("script", "ok")
    assert parents_of(shown) == {
        "terraform init": None, "terraform (init)": "terraform init",
        "terraform apply": None, "terraform (plan)": "terraform apply",
        DB: "terraform apply", WEB: "terraform apply", "./migrate.sh": None,
        "ansible-playbook -i hosts.ini site.yml": None,
        "ansible (init)": "ansible-playbook -i hosts.ini site.yml",
        "Shop": "ansible-playbook -i hosts.ini site.yml",
        "Shop / Install": "Shop", "Shop / Restart": "Shop"}
    steps = steps_of(shown)
    assert (steps[DB]["tool"], steps["Shop / Install"]["tool"]) == ("terraform", "ansible")
    assert seconds_of(shown)["./migrate.sh"] == 15 and shown["unnamed_s"] < 1


def test_a_recorded_script_has_both_tools():
    shown = show(FIXTURES / "logs/script/traced.log")
    assert shown["outcome"] == "ok" and shown["unnamed_s"] < shown["duration_s"] / 20
    assert {step.get("tool") for step in shown["steps"]} >= {"terraform", "ansible"}


def test_a_recorded_script_with_its_own_ps4_has_its_commands():
    shown = show(FIXTURES / "logs/script/own-ps4.log")
    assert commands_of(shown) == ["build", "upload & warm", "tofu apply", "migrate up", "smoke"]
    assert round(seconds_of(shown)["upload & warm"], 1) == 0.4 and shown["unnamed_s"] < 0.1


def test_format_still_gives_one_tool():
    shown = shop().shown("--format", "ansible")
    assert shown["format"] == "ansible" and DB not in steps_of(shown)


@pytest.mark.parametrize("change, cause", [({"migrate": 45}, "./migrate.sh"), ({"db": 90}, DB),
                                           ({"install": 50}, "Shop / Install")])
def test_a_slow_part_is_the_only_cause(tmp_path, change, cause):
    diff = lapwing_json("diff", shop(1).save(tmp_path), shop(2, **change).save(tmp_path), status=1)
    assert [(each["key"], each["delta_s"]) for each in diff["causes"]] == [(cause, 30)]


@pytest.mark.parametrize("begin, end", [("+ {}", "+ echo done"), ("$ {}", "$ echo done"),
                                        ("+deploy.sh:7> {}", "+deploy.sh:9> echo done"),
                                        ("+ ./deploy.sh:7: {}", "+ ./deploy.sh:9: echo done"),
                                        ("+(lib/a.sh:7): main(): {}", "+(a.sh:9): echo done"),
                                        ("+ 2026-03-02 09:00:00 {}", "+ [09:00:01] echo done"),
                                        ("+7: {}", "+9: echo done"),
                                        ("==> {}", None), ("::group::{}", "::endgroup::")])
def test_each_kind_of_mark_finds_the_commands(begin, end):
    log = Transcript().say(begin.format("build"), 40).say(begin.format("deploy")).apply()
    shown = (log.say(end) if end else log).shown()
    assert commands_of(shown) == ["build", "deploy"]
    assert (seconds_of(shown)["build"], parents_of(shown)[DB]) == (40, "deploy")


def test_with_no_marks_each_tool_is_a_command_and_the_rest_has_no_name():
    shown = Transcript().apply().wait(25).play().shown()
    assert (commands_of(shown), shown["unnamed_s"]) == (["terraform", "ansible"], 25)


def test_one_tools_commands_with_no_marks_are_several_runs(tmp_path):
    path = Transcript().apply({DB: 60}).wait(5).apply({WEB: 30}).save(tmp_path)
    assert WEB not in steps_of(show(f"{path}#1")) and DB not in steps_of(show(f"{path}#2"))


def test_a_line_of_a_plan_that_begins_with_a_plus_is_no_command():
    log = Transcript().command("./build.sh", 9).command("terraform apply").plan()
    log.say("+ create\n+ provider registry").create().command("echo done")
    assert commands_of(log.shown()) == ["./build.sh", "terraform apply"]


@pytest.mark.parametrize("command, key", [
    ("terraform -chdir=app apply -var sha=4be81a0 /tmp/tmp.Xk2/plan", "terraform -chdir=app apply"),
    ("ansible-playbook -i hosts.ini site.yml -e password=x",
     "ansible-playbook -i hosts.ini site.yml"),
    ("curl -fs https://bot:pw@shop.example/hooks/T0K3N", "curl shop.example"),
    ("git checkout 9f2c1d7e", "git checkout"),
    ("docker push registry.example/shop:v1.4.2", "docker push"),
    ("docker login -u bot -p hunter", "docker login"),
    ("PGPASSWORD=hunter psql -f schema.sql", "psql -f schema.sql"),
    ("sudo -u app timeout 60 /opt/shop-4be81a0/bin/migrate up", "migrate up"),
    ("bash /tmp/tmp.Zq81xw", "bash"),
])
def test_a_commands_key_has_what_lasts_and_no_secret(command, key):
    shown = Transcript().command("./build.sh", 5).command(command, 5).command("echo done").shown()
    assert commands_of(shown) == ["./build.sh", key]


def test_builtins_and_filters_are_no_steps_and_a_folder_is_named():
    log = Transcript().command("export A=1").command("cd db").command("tee out.log", 0)
    log.command("make migrate", 30).command("cd ..").command("./smoke.sh", 4).command("exit 0")
    assert seconds_of(log.shown()) == {"make migrate (in db)": 30, "./smoke.sh": 4}


def echoed_at_once(commands):
    log = Transcript().command("./build.sh", 5)
    for command in commands:
        log.command(command, 0.002)
    return seconds_of(log.wait(30).command("./smoke.sh", 4).command("exit 0").shown())


@pytest.mark.parametrize("order", itertools.permutations(
    ["helm template shop", "sed s/a/b/", "kubectl apply -f -"]))
def test_a_pipeline_into_a_client_has_one_name_in_any_order(order):
    assert echoed_at_once(order) == {"./build.sh": 5, "kubectl apply": 30.006, "./smoke.sh": 4}


@pytest.mark.parametrize("order", itertools.permutations(["upload", "warm", "wait"]))
def test_jobs_in_the_background_have_one_name_in_any_order(order):
    assert echoed_at_once(order) == {"./build.sh": 5, "upload & warm": 30.006, "./smoke.sh": 4}


@pytest.mark.parametrize("before", [["wait"], ["kill 41", "wait"], ["mkdir out"]])
def test_a_command_that_is_over_at_once_takes_no_time_from_the_next(before):
    assert echoed_at_once([*before, "./migrate.sh"])["./migrate.sh"] >= 30


def test_a_command_is_found_behind_text_with_no_line_end():
    log = Transcript().command("./build.sh", 5).command("printf 'Migrating... '", 0)
    log.say("Migrating... + ./migrate.sh", 30).command(r"printf 'C++ is built\n'", 0)
    shown = log.say("C++ is built").command("exit 0").shown()
    assert seconds_of(shown) == {"./build.sh": 5, "./migrate.sh": 30}


def test_a_list_of_packages_is_no_list_of_commands():
    log = Transcript().command("pnpm install", 2)
    log.say("dependencies:\n+ lodash 4.17.21\n+ @types/node 20.1.0 (22.0.1 is available)", 9)
    shown = log.command("echo built").command("release 1.2.3", 4).command("exit 0").shown()
    assert seconds_of(shown) == {"pnpm install": 11, "release": 4}


def test_output_that_is_kept_in_a_variable_is_read_once():
    output = Transcript(stamped=False).apply().text().strip() + "\nit's done"
    quoted = output.replace("'", "'\\''")
    log = Transcript().command("./build.sh", 5).say("++ terraform apply", 102)
    log.command(f"out='{quoted}'", 0).command(f"echo '{quoted}'", 0).say(output)
    seconds = seconds_of(log.command("./smoke.sh", 4).command("exit 0").shown())
    assert [key for key in seconds if DB in key] == [DB]
    assert (seconds["terraform apply"], seconds[DB], seconds["./smoke.sh"]) == (102, 60, 4)


def test_an_apostrophe_that_a_shell_does_not_quote_hides_no_output():
    log = Transcript().command("./build.sh", 5).command("echo here's the plan").apply()
    assert DB in steps_of(log.command("exit 0").shown())


@pytest.mark.parametrize("rounds", [2, 9])
def test_a_loop_that_polls_is_one_step(rounds):
    log = Transcript().command("./start.sh", 3)
    for _ in range(rounds - 1):
        log.command("curl -fs http://shop.example/health", 1).command("sleep 4", 4)
    shown = log.command("curl -fs http://shop.example/health", 1).command("echo up").shown()
    assert seconds_of(shown) == {"./start.sh": 3, "curl shop.example": 5 * rounds - 4}
    assert steps_of(shown)["curl shop.example"]["attempts"] == rounds


def test_two_applies_are_scoped_by_their_commands():
    log = Transcript().command("terraform -chdir=staging apply").apply({DB: 20})
    log.command("terraform -chdir=prod apply").apply({DB: 70}).command("echo done")
    seconds = seconds_of(log.shown())
    assert (seconds[f"terraform -chdir=staging apply / {DB}"],
            seconds[f"terraform -chdir=prod apply / {DB}"]) == (20, 70)


def test_a_folder_with_only_commands_is_refused_with_the_way_to_read_it(tmp_path):
    Transcript().command("./build.sh", 5).command("./smoke.sh", 4).command("exit 0").save(tmp_path)
    assert "day-1.log', pass --format script" in lapwing("show", tmp_path, status=2).stderr
    assert commands_of(show(tmp_path, "--format", "script")) == ["./build.sh", "./smoke.sh"]


def test_a_plan_before_the_apply_leaves_the_keys_as_they_are():
    log = Transcript().command("terraform plan -out=plan").plan()
    assert DB in steps_of(log.command("terraform apply plan").create().command("exit 0").shown())


def test_a_second_tool_is_found_after_megabytes_of_other_output():
    log = Transcript().apply()
    log.say("\n".join(f"copied file {n} of the site's static assets" for n in range(50000)), 5)
    assert {DB, "Shop / Install"} <= set(steps_of(log.play().shown()))


def test_a_nested_tool_may_write_json():
    log = Transcript().command("./build.sh", 5).command("terraform apply -json")

    def event(kind, then=0, **fields):
        stamp = f"{log.now.isoformat(timespec='microseconds')}Z"
        log.say(json.dumps({"@level": "info", "@message": kind, "@module": "terraform.ui",
                            "@timestamp": stamp, "type": kind, **fields}), then)

    hook = {"resource": {"addr": DB}, "action": "create"}
    event("version", 2, terraform="1.9.0", ui="1.2")
    event("apply_start", 40, hook=hook)
    event("apply_complete", hook={**hook, "elapsed_seconds": 40})
    event("change_summary", changes={"add": 1, "change": 0, "remove": 0, "operation": "apply"})
    shown = log.command("echo done").shown()
    assert (seconds_of(shown)[DB], parents_of(shown)[DB]) == (40, "terraform apply")


def test_a_document_that_is_printed_later_goes_under_the_command_that_did_the_work():
    log = Transcript().command("./rollout.sh", 1)
    events = []
    for status, then in ("CREATE_IN_PROGRESS", 0), ("CREATE_COMPLETE", 1):
        names = [("shop", "AWS::CloudFormation::Stack"), ("Queue", "AWS::SQS::Queue")]
        for name, kind in names if not then else names[::-1]:
            events.insert(0, {"StackId": "arn:shop", "EventId": f"{name}-{status}",
                              "StackName": "shop", "LogicalResourceId": name,
                              "PhysicalResourceId": "arn:shop" if name == "shop" else "q",
                              "ResourceType": kind, "ResourceStatus": status,
                              "Timestamp": f"{log.now.isoformat()}Z"})
        log.wait(then or 30)
    log.command("aws cloudformation describe-stack-events")
    shown = log.say(json.dumps({"StackEvents": events}, indent=4)).command("exit 0").shown()
    queue, = (step for step in shown["steps"] if "Queue" in step["key"])
    assert (queue["duration_s"], queue["tool"]) == (30, "cloudformation")
    assert "./rollout.sh" in (queue["parent"], parents_of(shown).get(queue["parent"]))


@pytest.mark.parametrize("failing, cause", [(DB, DB), ("Restart", "Shop / Restart")])
def test_a_failed_tool_fails_the_run_and_is_its_root_cause(failing, cause):
    shown = shop(failing=failing).shown()
    assert (shown["outcome"], shown["root_causes"]) == ("failed", [cause])


@pytest.mark.parametrize("goes_on", [lambda log: log.command("true").command("echo done"),
                                     lambda log: log.command("terraform apply").apply()],
                         ids=["excused", "tried again"])
def test_a_failure_that_the_script_got_past_is_shown_and_fails_nothing(goes_on):
    log = Transcript().command("./build.sh", 5).command("terraform apply").apply(failing=DB)
    shown = goes_on(log).shown()
    assert shown["outcome"] == "ok" and steps_of(shown)[DB]["outcome"] == "failed"
    assert any("went on after 'terraform apply' failed" in each for each in shown["warnings"])


def test_a_bad_exit_blames_the_last_command_that_is_not_tidying_up():
    log = Transcript().command("terraform apply").apply().command("./smoke.sh", 3)
    shown = log.say("502 from the shop").command("rm -f plan").command("exit 1").shown()
    assert (shown["outcome"], shown["root_causes"]) == ("failed", ["./smoke.sh"])
    assert "502 from the shop" in steps_of(shown)["./smoke.sh"]["error"]


@pytest.mark.parametrize("handler", ["die 'no luck'", "log_error failed", "./notify-oncall.sh",
                                     "curl https://hooks.slack.com/services/T0K3N"])
def test_a_command_that_tells_of_the_failure_is_not_its_cause(handler):
    log = Transcript().command("./build.sh", 5).command("./migrate.sh", 3).command(handler)
    assert log.command("exit 1").shown()["root_causes"] == ["./migrate.sh"]


def test_a_log_that_ends_inside_a_tool_is_incomplete():
    log = Transcript().command("./build.sh", 5).command("terraform apply").plan()
    assert log.say(f"{DB}: Creating...").shown()["outcome"] == "incomplete"


def test_a_log_that_ends_in_a_plain_command_says_that_it_does_not_show_its_end():
    shown = Transcript().command("terraform apply").apply().command("./smoke.sh").shown()
    assert any("does not show how its last command" in each for each in shown["warnings"])


def test_a_log_that_is_appended_to_has_a_run_for_each_execution(tmp_path):
    path = tmp_path / "deploy.log"
    path.write_text(shop(1).text() + shop(2, migrate=45).text())
    assert [seconds_of(show(f"{path}#{n}"))["./migrate.sh"] for n in (1, 2)] == [15, 45]


@pytest.mark.parametrize("status, outcome", [(0, "ok"), (3, "failed")])
def test_under_run_the_exit_status_decides(status, outcome):
    script = f"sleep 0.1; /bin/sh -c 'exit {status}'"
    done = lapwing("run", "-o", "json", "--", "bash", "-xc", script, status=status)
    shown = json.loads(done.stderr.splitlines()[-1])
    assert shown["outcome"] == outcome and "sleep" in steps_of(shown)


@pytest.mark.parametrize("status, outcome", [(0, "ok"), (3, "failed")])
def test_a_saved_log_keeps_how_and_when_the_script_ended(tmp_path, status, outcome):
    script, path = f"sleep 0.1; /bin/sh -c 'sleep 0.3; exit {status}'", tmp_path / "run.log"
    done = lapwing("run", "-o", "json", "--log", path, "--", "bash", "-xc", script, status=status)
    live, saved = json.loads(done.stderr.splitlines()[-1]), show(path)
    assert (saved["outcome"], saved["warnings"]) == (outcome, [])
    assert seconds_of(saved)["sh"] == seconds_of(live)["sh"]


def test_a_saved_log_blames_what_set_off_the_trap_for_errors(tmp_path):
    script = "set -e; trap 'uname; uname -r' ERR; sleep 0.1; /bin/sh -c 'exit 3'"
    lapwing("run", "--log", tmp_path / "run.log", "--", "bash", "-xc", script, status=3)
    assert show(tmp_path / "run.log")["root_causes"] == ["sh"]


@pytest.mark.parametrize("ending, cause", [("notify", "notify"),
                                           ("/bin/sh -c 'exit 3' || { notify || exit 3; }", "sh")])
def test_a_saved_log_blames_what_the_live_run_did(tmp_path, ending, cause):
    script, path = f"set -e; notify() {{ return 3; }}; sleep 0.1; {ending}", tmp_path / "run.log"
    done = lapwing("run", "-o", "json", "--log", path, "--", "bash", "-xc", script, status=3)
    live = json.loads(done.stderr.splitlines()[-1])
    assert live["root_causes"] == show(path)["root_causes"] == [cause]


def recorded(series):
    folder = corpus(f"recorded/{series}")
    with (folder / "truth.tsv").open() as truth:
        return [{**row, "path": folder / row["file"]}
                for row in csv.DictReader(truth, delimiter="\t")]


def test_corpus_scripts_have_their_planted_causes():
    rows = recorded("script-shop")
    for row in rows:
        shown = show(row["path"])
        assert abs(shown["duration_s"] - float(row["wall_s"])) < 1
        assert shown["unnamed_s"] <= shown["duration_s"] / 20
        assert shown["outcome"] == ("ok" if row["exit_status"] == "0" else "failed")
        if row["exit_status"] != "0":
            assert shown["root_causes"][0].endswith(row["name"])
        elif row["planted_change"] != "none":
            cause = lapwing_json("diff", rows[0]["path"], row["path"], status=1)["causes"][0]
            assert cause["key"].endswith(row["name"])
            assert abs(cause["delta_s"] - float(row["planted_s"])) <= 3


@pytest.mark.parametrize("series", ["terraform-incremental-json", "terraform-refresh-json"])
def test_corpus_series_alert_on_their_planted_step_alone(server, series):
    rows = recorded(series)
    verdicts = [each["verdict"] for each in server.submit("s", *(row["path"] for row in rows))]
    slow = [verdict for verdict, row in zip(verdicts, rows) if row["planted_s"] != "-"]
    assert slow[0] == "slower" and "regressed" in slow[:4]
    alert, = server.json("alerts")["alerts"]
    assert rows[-1]["name"] in alert["key"]
