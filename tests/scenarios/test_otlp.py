"""OpenTelemetry traces, Lapwing's own among them."""
import json

import pytest

from harness import FIXTURES, corpus, lapwing, lapwing_json, show, steps_of
from samples import check_cuts, check_sample, in_job, show_text, times_of

TRACES = FIXTURES / "logs/otlp/terragrunt-two-traces.jsonl"
ERROR = {"code": 2, "message": "no room"}


def span(name, start, end, parent="", **more):
    return {"traceId": "ab", "spanId": name, "parentSpanId": parent, "name": name,
            "startTimeUnixNano": (1743501600 + start) * 10**9,
            "endTimeUnixNano": str((1743501600 + end) * 10**9), **more}


def batch(*spans, scope="scopeSpans", indent=None):
    return json.dumps({"resourceSpans": [{scope: [{"spans": spans}]}]}, indent=indent) + "\n"


def test_each_trace_is_a_run_and_an_exception_is_a_failure():
    failed, good = show(f"{TRACES}#1"), show(TRACES)
    assert (failed["outcome"], failed["root_causes"]) == (
        "failed", ["unit_run/run_tofu apply [db]"])
    assert (good["outcome"], good["duration_s"], good["warnings"]) == ("ok", 3.835, [])
    assert times_of(good)["unit_run/run_tofu apply [db]"] == 2.197
    assert set(times_of(failed)) == set(times_of(good))


def test_traces_that_interleave_are_in_the_order_of_their_starts():
    text = batch(span("late", 50, 60, traceId="cd"), span("a", 1, 4, "early")) + batch(
        span("early", 0, 70), scope="instrumentationLibrarySpans", indent=2)
    assert times_of(show("-#1", stdin=text.encode())) == {"early": 70, "a": 3}
    assert times_of(show_text(text)) == {"late": 10}


def test_a_batch_that_came_twice_counts_once_and_links_are_no_spans():
    text = batch(span("a", 1, 4, "root", links=[{"traceId": "ef", "spanId": "x"}]))
    assert times_of(show_text(text * 2 + batch(span("root", 0, 5)))) == {"root": 5, "a": 3}


@pytest.mark.parametrize("spans, outcome", [
    ([span("a", 0, 4, "gone", flags=257)], "incomplete"),
    ([span("a", 0, 4, "gone")], "incomplete"),
    ([span("a", 0, 4, "elsewhere", flags=769)], "ok"),
    ([span("root", 0, 5, endTimeUnixNano="0")], "incomplete"),
    ([span("root", 0, 5, status={"code": "STATUS_CODE_ERROR"})], "failed"),
    ([span("root", 0, 5), span("a", 0, 4, "root", status=ERROR)], "failed"),
    ([span("root", 0, 5, status={"code": 1}), span("a", 0, 4, "root", status=ERROR)], "ok"),
    ([span("root", 0, 5), span("a", 0, 2, "root", status=ERROR), span("b", 2, 5, "root")], "ok")])
def test_outcomes(spans, outcome):
    assert show_text(batch(*spans))["outcome"] == outcome


def test_keys_leave_out_what_changes():
    host = [{"key": "ansible.task.host.name", "value": {"stringValue": "web1"}}]
    shown = show_text(batch(span("deploy #481", 0, 9),
                            span("push 9fceb02d", 1, 3, "deploy #481", attributes=host)))
    assert set(times_of(shown)) == {"deploy #*", "push * [web1]"}


def test_parents_in_a_circle_are_refused():
    text = batch(span("a", 0, 1, "b"), span("b", 0, 1, "a"))
    assert "nested more than" in lapwing("show", "-", stdin=text.encode(), status=2).stderr


@pytest.mark.parametrize("folder", sorted(path.name for path in (FIXTURES / "logs").iterdir()))
def test_an_exported_run_reads_back(folder):
    def facts(shown):
        return {step["key"]: [step[name] for name in (
            "parent", "start_s", "duration_s", "wait_s", "outcome", "attempts", "lower_bound",
            "group")] for step in shown["steps"] if None not in (step["start_s"],
                                                                 step["duration_s"])}

    for log in (FIXTURES / "logs" / folder).iterdir():
        exported = lapwing("show", log, "-o", "otlp", status=None)
        if exported.returncode != 0:
            assert "start times" in exported.stderr or "date" in exported.stderr
            continue
        before, after = show(log), show_text(exported.stdout)
        assert facts(after) == facts(before), log
        for name in ("outcome", "kind", "duration_s", "started_at"):
            assert after[name] == before[name], log


def test_a_cut_trace_is_incomplete():
    text = batch(span("root", 0, 9), span("a", 1, 4, "root"), span("b", 4, 8, "root"), indent=1)
    check_cuts(text, '"name": "b"')


def test_a_trace_in_a_job_gives_its_steps():
    shown = in_job(batch(span("root", 0, 9), span("a", 1, 4, "root")))
    assert (shown["format"], steps_of(shown)["a"]["duration_s"]) == ("ci", 3)


@pytest.mark.parametrize("name", ["usual", "slow-db", "failed"])
def test_corpus(name):
    check_sample(f"otlp/terragrunt-{name}.jsonl", "unit_run/run_tofu apply [db]", leaves_only=True)


def test_corpus_slow_unit_is_the_first_cause():
    diff = lapwing_json("diff", corpus("pipelines/otlp/terragrunt-usual.jsonl"),
                        corpus("pipelines/otlp/terragrunt-slow-db.jsonl"), status=1)
    assert diff["causes"][0]["key"] == "unit_run/run_tofu apply [db]"
