"""Checks that the tests of several formats share."""
import csv
import json

import pytest

from harness import corpus, lapwing, show
from transcript import Transcript


def times_of(shown):
    return {step["key"]: step["duration_s"] for step in shown["steps"]}


def show_text(text, *args):
    return show("-", *args, stdin=text.encode())


def check_sample(name, longest, leaves_only=False):
    """Holds a real log to its row of truth.tsv. `longest` begins the key of its longest step."""
    with corpus("pipelines/truth.tsv").open() as table:
        truth, = (row for row in csv.DictReader(table, delimiter="\t") if row["file"] == name)
    shown = show(corpus(f"pipelines/{name}"))
    parents = {step["parent"] for step in shown["steps"]} if leaves_only else ()
    timed = [step for step in shown["steps"] if step["duration_s"] and step["key"] not in parents]
    assert (shown["format"], shown["outcome"]) == (name.split("/")[0], truth["outcome"])
    # Each end is rounded to a millisecond.
    assert shown["duration_s"] == (
        pytest.approx(float(truth["wall_s"]), abs=0.0011) if truth["wall_s"] else None)
    assert bool(timed) == bool(truth["longest_s"])
    if timed:
        step = max(timed, key=lambda step: step["duration_s"])
        assert step["key"].startswith(longest)
        assert step["duration_s"] == pytest.approx(float(truth["longest_s"]), abs=0.0011)


def check_cuts(text, evidence):
    """No cut before the `evidence` of success is ok, or has a step that the whole log lacks."""
    end, keys = text.index(evidence), set(times_of(show_text(text)))
    outcomes = set()
    for cut in range(end, 0, -max(end // 40, 1)):
        done = lapwing("show", "-", "-o", "json", stdin=text[:cut].encode(), status=None)
        if done.stdout:
            shown = json.loads(done.stdout)
            outcomes.add(shown["outcome"] if shown["kind"] == "deployment" else "incomplete")
            assert set(times_of(shown)) <= keys
    assert outcomes == {"incomplete"}


def in_job(text):
    """A GitHub job whose one step prints `text` at once."""
    job = Transcript().say("Current runner version: '2.331.0'")
    job.say("##[group]Run make release\n##[endgroup]", 1).say(text, 300)
    return job.say("Cleaning up orphan processes").shown()
