"""The logs of CI jobs, and the tools' output inside them."""
import pytest
from harness import FIXTURES, corpus, lapwing_json, show, steps_of

LOGS = FIXTURES / "logs"
JOBS = LOGS / "ci"
APPLY_STEP = "Run terraform apply -auto-approve"


def timeline(shown):
    return {step["key"]: (step["parent"], step["start_s"], step["duration_s"])
            for step in shown["steps"]}


def edited(name, *pairs):
    text = (JOBS / name).read_bytes().decode()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text.encode()


def in_section(*contents):
    return (b"section_start:1743508800:step_script\r\n" + b"\n".join(contents) +
            b"\nsection_end:1743509800:step_script\r\nJob succeeded\n")


def test_github():
    shown, build = show(JOBS / "github.log"), "Run docker build -t shop:* ."
    assert (shown["format"], shown["outcome"], shown["duration_s"]) == ("ci", "ok", 168)
    assert timeline(shown) == {
        "Set up job": (None, 0, 2), "Run actions/checkout": (None, 2, 4), build: (None, 6, 25),
        "[internal] load build definition from Dockerfile": (build, 7, 1),
        "RUN make": (build, 8, 20), "exporting to image": (build, 28, 2),
        APPLY_STEP: (None, 31, 136), "aws_vpc.main": (APPLY_STEP, 35, 10),
        "aws_db_instance.shop": (APPLY_STEP, 45, 120), "Post job cleanup": (None, 167, 1)}


def test_gitlab_gives_no_start_to_output_without_a_clock():
    assert timeline(show(JOBS / "gitlab.log")) == {
        "get_sources": (None, 0, 3), "step_script": (None, 3, 133),
        "smoke": ("step_script", 130, 5), "aws_db_instance.shop": ("step_script", None, 120)}


def test_jenkins_gives_a_silent_stage_its_time():
    assert timeline(show(JOBS / "jenkins.log")) == {
        "Settle": (None, 0, 30), "Apply": (None, 30, 21), "aws_vpc.main": ("Apply", 32, 10),
        "terraform (load plan)": ("Apply", 30, 2), "Announce": (None, None, None)}


def test_a_tools_timestamps_are_not_the_clock_of_jenkins():
    shown = show("-", stdin=edited("jenkins.log", ("[2025-04-01T", "2025-04-01 "), (".000Z]", "")))
    assert (shown["duration_s"], timeline(shown)["Apply"]) == (None, (None, None, None))
    assert timeline(shown)["aws_vpc.main"] == ("Apply", None, 10)


@pytest.mark.parametrize("name, cause", [
    ("azure.log", "aws_s3_bucket.assets"), ("gitlab-timestamps.log", "$ make rollout"),
    ("jenkins.log", "Apply")])
def test_root_causes(name, cause):
    shown = show(JOBS / name)
    assert (shown["outcome"], shown["root_causes"]) == ("failed", [cause])


@pytest.mark.parametrize("name, clock", [
    ("github.log", ("T12:02", "T12:07")), ("gitlab.log", (":174350893", ":174350923"))])
def test_a_slow_resource_is_blamed(name, clock):
    diff = lapwing_json("diff", JOBS / name, "-", status=None,
                        stdin=edited(name, ("2m0s", "7m0s"), clock))
    assert [(cause["key"], cause["delta_s"]) for cause in diff["causes"]] == [
        ("aws_db_instance.shop", 300)]


def test_a_job_step_is_blamed_for_what_its_tool_does_not_explain():
    diff = lapwing_json("diff", JOBS / "gitlab.log", "-", status=None, stdin=edited(
        "gitlab.log", ("2m0s", "3m0s"), (":174350893", ":174350923")))
    assert [(cause["key"], cause["delta_s"]) for cause in diff["causes"]] == [
        ("step_script", 240), ("aws_db_instance.shop", 60)]


def test_a_resource_that_hangs_until_the_timeout_is_the_root_cause():
    lines = (JOBS / "github.log").read_bytes().splitlines(True)[:26]
    shown = show("-", stdin=b"".join(lines) +
                 b"2025-04-01T12:50:45.0000000Z ##[error]The operation was canceled.\n")
    assert (shown["outcome"], shown["root_causes"]) == ("failed", ["aws_db_instance.shop"])
    assert steps_of(shown)["aws_db_instance.shop"]["duration_s"] == 3000


def test_an_annotation_does_not_fail_a_script():
    log = edited("github.log", ("Plan: 2", "##[error]a lint\n2025-04-01T12:00:34.0000000Z Plan: 2"))
    assert show("-", stdin=log)["outcome"] == "ok"


def test_keys_outlast_versions_and_build_numbers():
    log = edited("github.log", ("@v4", "@8f4b7f84"), ("shop:481", "shop:v1.12.0"))
    assert timeline(show("-", stdin=log)) == timeline(show(JOBS / "github.log"))


@pytest.mark.parametrize("path", sorted(JOBS.iterdir()), ids=lambda path: path.name)
def test_each_job_is_a_run_and_a_cut_one_is_not_ok(path):
    text = path.read_bytes()
    twice = show("-", stdin=text * 2)
    assert (twice["runs_in_file"], timeline(twice)) == (2, timeline(show(path)))
    assert show("-", stdin=b"\n".join(text.split(b"\n")[:-3]) + b"\n")["outcome"] != "ok"


def test_several_tools_in_one_step_after_much_other_output():
    logs = [(LOGS / name).read_bytes() for name in (
        "heat/create.log", "cloud-init/two-boots.log", "openshift/terraform-stages.log")]
    nested = steps_of(show("-", stdin=in_section(b"compiling a file\n" * 50000, *logs)))
    for log in logs:
        for key, step in steps_of(show("/dev/stdin#1", stdin=log)).items():
            assert nested[key]["duration_s"] == step["duration_s"], key
            assert nested[key]["parent"] == (step["parent"] or "step_script")


def test_a_format_of_ones_own_nests():
    rules = FIXTURES / "rules"
    shown = show("-", stdin=in_section((rules / "simple.log").read_bytes()),
                 env={"LAPWING_RULES": str(rules / "simple.yaml")})
    assert timeline(shown)["migrate"] == ("step_script", None, 66)
    assert "not on the job's clock" in shown["warnings"][0]


@pytest.mark.parametrize("name, outcome, wall, count, key, seconds", [
    ("azure-pipelines-job", "ok", 13.724, 11, "Install dependencies", 5.525),
    ("github-actions-deploy-small", "ok", 4.411, 4, "Run actions/checkout", 0.894),
    ("github-actions-terraform-apply", "ok", 2850.39, 18 + 48 + 10 + 3,
     'module.ec2-docker["mariadb"].aws_instance.ec2_docker', 1959.035),
    ("gitlab-sections-run0-ok", "ok", 65, 7, "step_script", 51),
    ("gitlab-sections-run1", "failed", 53, 6, "step_script", 39),
    ("gitlab-sections-run2", "failed", 53, 6, "step_script", 41),
    ("jenkins-no-timestamps-buildkit", "ok", None, 8 + 12, "[internal] load build context", 0.5),
    ("jenkins-timestamper-k8s-agents", "ok", 3.536, 7, "Checkout", 2.13),
])
def test_corpus(name, outcome, wall, count, key, seconds):
    shown = show(corpus(f"public/ci/{name}.log"))
    assert (shown["format"], shown["outcome"], shown["duration_s"]) == ("ci", outcome, wall)
    assert (len(shown["steps"]), steps_of(shown)[key]["duration_s"]) == (count, seconds)
