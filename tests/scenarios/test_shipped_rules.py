"""BuildKit and cloud-init, two of the formats that are rules files."""
import re
from datetime import datetime

import pytest
from harness import FIXTURES, corpus, lapwing_json, show, steps_of

BUILDS = FIXTURES / "logs" / "buildkit" / "two-builds.log"
BOOTS = FIXTURES / "logs" / "cloud-init" / "two-boots.log"


def summary(shown):
    return {step["key"]: (step["duration_s"], step["outcome"], step["lower_bound"])
            for step in shown["steps"] if not step["group"]}


def test_a_build_has_printed_durations_and_repeated_headers():
    shown = show(f"{BUILDS}#1")
    assert summary(shown) == {
        "[internal] load build definition from Dockerfile": (0.3, "ok", False),
        "tools/FROM example.test/base:3": (1.7, "ok", False),
        "tools/COPY lock.txt .": (0, "ok", False),
        "tools/RUN make tools": (22.7, "ok", False),
        "web/RUN make web": (8, "ok", False),
        "exporting to image": (0.6, "ok", False)}
    assert steps_of(shown)["web/RUN make web"]["parent"] == "web"
    assert (shown["format"], shown["outcome"], shown["duration_s"]) == ("buildkit", "ok", None)


def test_a_failed_build_has_lower_bounds():
    shown = show(f"{BUILDS}#2")
    assert summary(shown)["web/RUN make web"] == (3.1, "cancelled", True)
    assert summary(shown)["tools/RUN make tools"] == (12.34, "failed", True)
    assert shown["root_causes"] == ["tools/RUN make tools"]


def test_a_build_that_is_cut_between_steps_is_incomplete():
    text = BUILDS.read_bytes()
    assert show("-", stdin=text[:text.index(b"#6 ")])["outcome"] == "incomplete"


def test_a_cache_miss_reads_as_one():
    missed = BUILDS.read_bytes().replace(b"#3 CACHED", b"#3 DONE 200.0s")
    diff = lapwing_json("diff", f"{BUILDS}#1", "/dev/stdin#1", stdin=missed, status=None)
    cause = diff["causes"][0]
    assert (diff["verdict"], cause["key"]) == ("slower", "tools/COPY lock.txt .")
    assert [note["text"] for note in cause["notes"]] == ["cache miss"]


def test_a_deployment_that_first_builds_images_is_read_as_the_deployment():
    log = BUILDS.read_bytes() * 20 + (FIXTURES / "logs" / "heat" / "create.log").read_bytes()
    assert show("-", stdin=log)["format"] == "heat"


def test_paths_banners_and_several_boots():
    first, second = show(f"{BOOTS}#1"), show(BOOTS)
    assert {key: values[0] for key, values in summary(first).items()} == {
        "init-local": 0.5, "init-network": 1, "init-network/config-set-hostname": 0.5,
        "modules-final": 61.1, "modules-final/config-scripts-user": 60}
    assert steps_of(first)["modules-final/config-scripts-user"]["parent"] == "modules-final"
    assert (first["outcome"], first["duration_s"], first["warnings"]) == ("ok", 70, [])
    assert second["outcome"] == "incomplete"
    assert summary(second)["init-local/check-cache"] == (2, "unfinished", True)


@pytest.mark.parametrize("later", [
    "util.py[WARNING]: a late complaint",
    "util.py[DEBUG]: Cloud-init v. 25.1 running 'modules:final' at noon"])
def test_what_follows_a_boot_does_not_lengthen_it(later):
    boot = "".join(BOOTS.read_text().splitlines(True)[:12])
    shown = show("/dev/stdin#1", stdin=f"{boot}2025-04-02 12:00:00,000 - {later}\n".encode())
    assert (shown["outcome"], shown["duration_s"]) == ("ok", 70)


@pytest.mark.parametrize("name, outcome", [
    ("jetson-cancelled", "failed"), ("xeus-lean-run1-cut-off", "incomplete"),
    ("xeus-lean-run2-complete", "ok")])
def test_corpus_builds_agree_with_their_lines(name, outcome):
    path = corpus(f"public/buildkit/{name}.log")
    text, shown = path.read_text(), show(path)
    ends = dict(re.findall(r"^#(\d+) (?:DONE ([\d.]+)s|CACHED)$", text, re.M))
    steps = summary(shown).values()
    assert (shown["outcome"], shown["warnings"]) == (outcome, [])
    assert len(steps) == len(set(re.findall(r"^#([1-9]\d*) ", text, re.M)))
    assert sorted(seconds for seconds, state, _ in steps if state == "ok") == sorted(
        float(seconds or 0) for seconds in ends.values())


@pytest.mark.parametrize("name, outcomes", [
    ("v0.7.9-cut-off", ["incomplete"]), ("v18.5-multi-boot", ["failed"] + ["ok"] * 6),
    ("v22.4-failed-final", ["failed"]), ("v25.1-single-process", ["ok"])])
def test_corpus_boots_agree_with_their_lines(name, outcomes):
    path = corpus(f"public/cloud-init/{name}.log")
    boots = path.read_text().split("running 'init-local'")[1:]
    assert len(boots) == len(outcomes)
    for number, (boot, outcome) in enumerate(zip(boots, outcomes), 1):
        shown, starts, wanted = show(f"{path}#{number}"), {}, []
        for stamp, verb, event, rest in re.findall(
                r"^(.{23}) - .*?: (start|finish): (\S+/\S+): (.*)", boot, re.M):
            at = datetime.strptime(stamp, "%Y-%m-%d %H:%M:%S,%f")
            if verb == "start":
                starts[event] = at
            elif "previously ran" not in rest:
                wanted.append((event.replace("_", "-"), (at - starts[event]).total_seconds()))
        assert (shown["outcome"], shown["warnings"]) == (outcome, [])
        assert sorted(wanted) == sorted(
            (step["key"].split("#")[0], step["duration_s"]) for step in shown["steps"]
            if step["parent"] and step["outcome"] in ("ok", "failed"))
