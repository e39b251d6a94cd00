"""A constant prefix that a wrapper puts before each line hides no tool."""
import pytest

from harness import show, steps_of
from transcript import DB, WEB, Transcript, seconds_of

PREFIXES = {
    "ssh-action": "{stamp} out: {text}",
    "Terratest": "TestShop {stamp} logger.go:67: {text}",
    "Compose": "{stamp} deploy-1  | {text}",
    "Packer": "{stamp}     amazon-ebs.base: {text}",
    "kubectl logs": "[pod/deploy-x7k2p/main] {stamp} {text}",
    "Turborepo": "{stamp} infra:deploy: {text}",
}


def behind(log, pattern):
    parts = (line.partition(" ") for line in log.lines)
    return "".join(pattern.format(stamp=stamp, text=text) for stamp, _, text in parts)


@pytest.mark.parametrize("wrapper", PREFIXES)
@pytest.mark.parametrize("log", [Transcript().apply(), Transcript().play()], ids=["tf", "ansible"])
def test_a_prefixed_log_gives_the_same_run(log, wrapper):
    shown, plain = show("-", stdin=behind(log, PREFIXES[wrapper]).encode()), log.shown()
    assert seconds_of(shown) == seconds_of(plain)
    assert (shown["format"], shown["outcome"]) == (plain["format"], "ok")


def test_an_error_on_the_other_stream_counts():
    text = behind(Transcript().apply(failing=WEB), PREFIXES["ssh-action"])
    before, after = text.split("out: Error")
    shown = show("-", stdin=f"{before}err: Error{after.replace('out: ', 'err: ')}".encode())
    assert shown["root_causes"] == [WEB]


def test_a_prefixed_tool_is_found_late_in_a_job():
    job = Transcript().say("Current runner version: '2.331.0'")
    job.say("##[group]Run appleboy/ssh-action@v1\n##[endgroup]", 1)
    job.say("\n".join(f"out: Unpacking package {n}" for n in range(5000)))
    start = len(job.lines)
    job.apply()
    job.lines[start:] = [line.replace("Z ", "Z out: ", 1) for line in job.lines[start:]]
    assert steps_of(job.say("Cleaning up orphan processes").shown())[DB]["duration_s"] == 60


def test_two_tests_side_by_side_are_two_runs():
    one, other = (behind(Transcript().apply({DB: seconds}), f"{name} {{stamp}} x.go:6: {{text}}")
                  for name, seconds in (("TestA", 10), ("TestB", 50)))
    text = (one + other).encode()
    assert [seconds_of(show(f"-#{n}", stdin=text))[DB] for n in (1, 2)] == [10, 50]
