"""Pulumi's engine events and text."""
import json

import pytest

from harness import FIXTURES, lapwing, show, steps_of
from samples import check_cuts, check_sample, in_job, show_text, times_of

EVENTS = (FIXTURES / "logs/pulumi/events.jsonl").read_text()
TEXT = (FIXTURES / "logs/pulumi/preview-then-up.log").read_text()
FAILED = FIXTURES / "logs/pulumi/failed.log"
BUCKET, WEB, API = ("aws:s3:Bucket media files", "aws:ec2:Instance web",
                    "kubernetes:apps/v1:Deployment api")


def with_event(**event):
    """The events, with one more before the summary."""
    lines = EVENTS.splitlines(True)
    return "".join([*lines[:-2], json.dumps({"timestamp": 1743501677, **event}), "\n", *lines[-2:]])


def test_both_forms_give_the_same_keys():
    events, text = show_text(EVENTS), show_text(TEXT)
    shared = {BUCKET: 3, WEB: 41, f"{WEB} (destroy)": 30}
    assert times_of(events) == {**shared, API: 1, "shop:index:Storage media": 3}
    assert times_of(text) == {**shared, API: 0.52}
    assert steps_of(events)[BUCKET]["parent"] == "shop:index:Storage media"
    for shown in events, text:
        assert (shown["outcome"], shown["duration_s"], shown["warnings"]) == ("ok", 78, [])


def test_no_input_or_output_is_kept():
    assert "hunter2" in EVENTS
    assert "hunter2" not in lapwing("show", "-", "-o", "json", stdin=EVENTS.encode()).stdout


def test_events_in_an_indented_list_are_the_same():
    listed = json.dumps([json.loads(line) for line in EVENTS.splitlines()], indent=2)
    assert times_of(show_text(listed)) == times_of(show_text(EVENTS))


def test_timestamps_in_another_unit_are_warned_of():
    shown = show_text(EVENTS.replace('"timestamp":1743', '"timestamp":1743000'))
    assert times_of(shown)[WEB] is None and "Unix seconds" in shown["warnings"][0]


def test_an_error_of_the_program_fails_a_run_that_is_summed_up():
    shown = show_text(with_event(diagnosticEvent={
        "severity": "error", "message": "<{%fg 1%}>x is not defined<{%reset%}>\n"}))
    assert (shown["outcome"], shown["error"]) == ("failed", "x is not defined")


def test_a_preview_before_the_update_is_passed_over():
    preview = EVENTS.replace('"summaryEvent":{', '"summaryEvent":{"isPreview":true,')
    preview = preview.replace('Event":{"metadata"', 'Event":{"planning":true,"metadata"')
    assert (show_text(preview)["kind"], show_text(preview)["steps"]) == ("auxiliary", [])
    assert times_of(show_text(EVENTS + preview)) == times_of(show_text(EVENTS))


def test_a_stream_of_deletes_is_a_teardown():
    deletes = [line for line in EVENTS.splitlines(True) if '"op"' not in line or '"delete' in line]
    assert show_text("".join(deletes))["kind"] == "teardown"


def test_stamped_text_times_a_failure_and_a_refresh():
    shown = show(FAILED)
    assert times_of(shown) == {"aws:sqs:Queue orders (refresh)": 1, "aws:sqs:Queue orders": 5,
                               "aws:rds:Instance main": 20}
    assert (shown["outcome"], shown["root_causes"]) == ("failed", ["aws:rds:Instance main"])
    assert steps_of(shown)["aws:rds:Instance main"]["error"] == "the subnet group does not exist"


def test_a_component_that_is_closed_at_the_end_is_no_step():
    text = TEXT.replace("Diagnostics:", " +  shop:index:Storage media created \nDiagnostics:")
    assert times_of(show_text(text)) == times_of(show_text(TEXT))


def test_a_terminals_last_table_is_read():
    shown = show_text("Destroying (dev)\n\n     Type  Name  Status\n"
                      " -   pulumi:pulumi:Stack  shop-dev  deleted (0.1s)\n"
                      " -   └─ aws:s3:Bucket     site      deleted (7s)\n\n"
                      "Resources:\n    - 2 deleted\n\nDuration: 9s\n")
    assert (shown["kind"], times_of(shown)) == ("teardown", {"aws:s3:Bucket site (destroy)": 7})


def test_a_locked_stack_is_a_failure():
    assert show_text("Updating (dev):\nerror: the stack is locked\n")["outcome"] == "failed"


def test_cuts_are_incomplete():
    check_cuts(EVENTS, "summaryEvent")
    check_cuts(TEXT.replace(" +  shop:index:Storage media creating (0s) \n", ""), "m18s")


@pytest.mark.parametrize("text", [EVENTS, TEXT], ids=["events", "text"])
def test_in_a_job(text):
    shown = in_job(text)
    assert (shown["format"], shown["outcome"], times_of(shown)[WEB]) == ("ci", "ok", 41)


@pytest.mark.parametrize("name, longest", [
    ("events-create.jsonl", "aws:eks:Cluster eks-cluster"), ("events-preview.jsonl", None),
    ("events-failed.jsonl", "pulumi-python:dynamic:Resource test-r"),
    ("refresh-then-up.log", "aws:s3:Bucket s3-website-bucket")])
def test_corpus(name, longest):
    check_sample(f"pulumi/{name}", longest)
