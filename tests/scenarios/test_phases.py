"""The stretches of a tool's run that are no resource or task."""
from harness import lapwing_json, steps_of
from transcript import DB, WEB, Transcript, seconds_of

PLAN = "terraform (plan)"


def diff(tmp_path, before, after, status):
    return lapwing_json("diff", before.save(tmp_path, "a.log"), after.save(tmp_path, "b.log"),
                        status=status)


def test_init_and_plan_are_steps():
    shown = Transcript().init(8).apply().shown()
    assert seconds_of(shown) == {"terraform (init)": 8, PLAN: 12, DB: 60, WEB: 30}
    assert shown["unnamed_s"] == 0


def test_a_saved_plan_is_loaded():
    shown = Transcript().say("$ terraform apply plan.tfplan", 6).create().shown()
    assert seconds_of(shown)["terraform (load plan)"] == 6


def test_an_apply_with_nothing_to_do_is_judged_by_its_plan(tmp_path):
    before, after = (Transcript().plan(seconds, changes=0).create({}) for seconds in (10, 40))
    assert [(cause["key"], cause["delta_s"])
            for cause in diff(tmp_path, before, after, status=1)["causes"]] == [(PLAN, 30)]


def test_a_slow_plan_is_the_cause_of_a_slow_apply(tmp_path):
    before, after = (Transcript().plan(seconds).create() for seconds in (8, 190))
    assert [(cause["key"], cause["delta_s"])
            for cause in diff(tmp_path, before, after, status=1)["causes"]] == [(PLAN, 182)]


def test_waiting_for_the_lock_is_waiting(tmp_path):
    before, after = (Transcript().say("Acquiring state lock. This may take a few moments...",
                                      seconds).apply() for seconds in (1, 91))
    cause, = diff(tmp_path, before, after, status=1)["causes"]
    assert (cause["key"], cause["kind"], cause["delta_s"]) == ("terraform (lock)", "queued", 90)


def asking(seconds):
    log = Transcript().plan().say("Do you want to perform these actions?")
    log.say("  Only 'yes' will be accepted to approve.\n")
    return log.say("  Enter a value: ", seconds).create()


def test_waiting_for_a_person_is_shown_and_never_judged(tmp_path):
    prompt = steps_of(asking(600).shown())["terraform (prompt)"]
    assert (prompt["duration_s"], prompt["manual"]) == (600, True)
    assert diff(tmp_path, asking(5), asking(600), status=0)["verdict"] == "ok"
    assert diff(tmp_path, asking(600), asking(5), status=0)["verdict"] == "ok"


def test_slow_answers_open_no_alert(server, tmp_path):
    paths = [asking(5 + day if day < 12 else 900).save(tmp_path, f"{day}.log") for day in range(20)]
    assert {answer["verdict"] for answer in server.submit("shop", *paths)[12:]} == {"ok"}


def test_a_failed_plan_is_the_root_cause():
    log = Transcript().init().say("aws_vpc.main: Refreshing state... [id=vpc-1]", 9)
    shown = log.say("\nError: No valid credential sources found\n").shown()
    assert (shown["outcome"], shown["root_causes"]) == ("failed", [PLAN])


def test_ansibles_start_is_named_and_its_pause_for_a_person_is_not_judged():
    log = Transcript().say("$ ansible-playbook site.yml", 7).say("PLAY [Shop] " + "*" * 60)
    log.say("TASK [Confirm] " + "*" * 60).say("[Confirm]\nGo on?:", 300).say("ok: [web1]")
    steps = steps_of(log.play().shown())
    assert steps["ansible (init)"]["duration_s"] == 7 and steps["Shop / Confirm"]["manual"]


def test_cdk_names_its_assets_and_its_prompt():
    log = Transcript().say("✨  Synthesis time: 4s\n")
    log.say("Shop: start: Building Api/Image", 50).say("Shop: success: Built Api/Image")
    log.say("Do you wish to deploy these changes (y/n)?", 200).say("Shop: deploying... [1/1]", 20)
    steps = steps_of(log.say(" ✅  Shop\n\n✨  Deployment time: 20s\n\n✨  Total time: 74s").shown())
    assert steps["cdk build Api/Image"]["duration_s"] == 50
    assert (steps["cdk (prompt)"]["duration_s"], steps["cdk (prompt)"]["manual"]) == (200, True)


def test_a_jenkins_input_waits_for_a_person():
    log = Transcript().say("[Pipeline] Start of Pipeline\n[Pipeline] stage\n[Pipeline] { (Ship)")
    log.say("[Pipeline] input\nDeploy?\nProceed or Abort", 400).say("Approved by ops")
    log.say("[Pipeline] }\n[Pipeline] // stage\n[Pipeline] End of Pipeline\nFinished: SUCCESS")
    log.lines = ["[{}] {}".format(*line.split(" ", 1)) for line in log.lines]
    step = steps_of(log.shown())["input"]
    assert (step["duration_s"], step["manual"]) == (400, True)
