"""Each output, read back by a parser that is not Lapwing's, and the layout of the text report."""
import csv
import io
import json
import re
from datetime import datetime, timedelta, timezone
from xml.etree import ElementTree

import pytest

from harness import FIXTURES, corpus, lapwing, lapwing_json, show, steps_of

EPOCH = datetime(2026, 3, 2, 9, tzinfo=timezone.utc)
USUAL = {"a.network": (0, 10), "a.database": (10, 40), "a.cache": (10, 10), "a.app": (50, 50)}
SLOW = {**USUAL, "a.database": (10, 70), "a.cache": (10, 30), "a.app": (80, 50)}
HOSTILE = ["=cmd|' /C calc'!A0", "@octocat", "+1", "-2", "]]>", "<script>alert(1)",
           "[x](mailto:x)", "``` `a` | b \\|", "**bold** #12 :tada:", 'q"uo,te &amp; \\']
ERROR = "\x1b]0;title\x07 \u202e " + " ".join(HOSTILE)


def apply_log(path, steps):
    """Writes Terraform's JSON for steps given as address: (start, duration)."""
    def line(second, kind, **members):
        stamp = (EPOCH + timedelta(seconds=second)).isoformat(timespec="microseconds")
        return second, json.dumps({"@level": "info", "@message": kind, "@module": "terraform.ui",
                                   "@timestamp": stamp, "type": kind, **members}) + "\n"

    lines = [line(0, "version", terraform="1.9.0", ui="1.2")]
    for address, (start, duration) in steps.items():
        hook = {"resource": {"addr": address}, "action": "create"}
        lines += [line(start, "apply_start", hook=hook),
                  line(start + duration, "apply_complete",
                       hook={**hook, "elapsed_seconds": duration})]
    end = max(second for second, _ in lines)
    lines.append(line(end, "change_summary", changes={
        "add": len(steps), "change": 0, "remove": 0, "operation": "apply"}))
    path.write_text("".join(text for _, text in sorted(lines, key=lambda each: each[0])))
    return path


@pytest.fixture
def pair(tmp_path):
    return apply_log(tmp_path / "before", USUAL), apply_log(tmp_path / "after", SLOW)


@pytest.fixture
def hostile(tmp_path):
    """Heat's events, as they can hold any name. The first resource fails."""
    events = [("shop", 0, "IN_PROGRESS", "Stack CREATE started"),
              *((name, 1, "IN_PROGRESS", "state changed") for name in HOSTILE),
              *((name, 8, "COMPLETE", "state changed") for name in HOSTILE[1:]),
              (HOSTILE[0], 9, "FAILED", ERROR), ("shop", 9, "FAILED", "Resource CREATE failed")]
    path = tmp_path / "@team <b>.json"
    path.write_text(json.dumps([
        {"resource_name": name, "stack_name": "shop", "resource_status": f"CREATE_{status}",
         "resource_status_reason": reason, "event_time": f"2026-03-02T09:00:0{second}Z"}
        for name, second, status, reason in events]))
    steps = steps_of(show(path))
    assert sorted(steps) == sorted(HOSTILE) and "<script>" in steps[HOSTILE[0]]["error"]
    return path


@pytest.fixture
def no_clock(tmp_path):
    path = tmp_path / "plain.log"
    path.write_text("a.app: Creating...\na.app: Creation complete after 50s [id=1]\n"
                    "Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n")
    return path


def output(form, *args, status=None, run=lapwing):
    done = run(*args, "-o", form, status=status)
    assert done.returncode != 2, done.stderr
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", done.stdout)
    return done.stdout


def rows(*args):
    return list(csv.DictReader(io.StringIO(output("csv", *args)), strict=True))


def junit(*args, **options):
    """The result of each case, after checking the suite's counts."""
    suite = ElementTree.fromstring(output("junit", *args, **options)).find("testsuite")
    results = {case.get("name"): next((each.tag for each in case if each.tag != "system-out"), "ok")
               for case in suite}
    assert [int(suite.get(name)) for name in ("tests", "failures", "skipped")] == [
        len(results), *map(list(results.values()).count, ("failure", "skipped"))]
    return results


def spans(*args, **options):
    [resource] = json.loads(output("otlp", *args, **options))["resourceSpans"]
    return resource["scopeSpans"][0]["spans"], attributes(resource["resource"])


def attributes(holder):
    return {each["key"]: next(iter(each["value"].values())) for each in holder["attributes"]}


def test_markdown_has_the_tables_of_the_text(pair):
    text = output("md", "diff", *pair, status=1)
    assert text == output("markdown", "diff", *pair)
    assert text.startswith("**SLOWER** ") and "took 2m10s, +30s (+30%)" in text
    assert "| **+30s** | `a.database` | 40s | 1m10s |" in text


def test_markdown_keeps_log_text_in_code(hostile):
    for text in (output("md", "show", hostile), output("md", "diff", hostile, hostile, "--steps")):
        text = re.sub(r"(?ms)^```text\n.*?^```$", "", text)
        for table in re.findall(r"(?m)(?:^\|.*\n)+", text):
            assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1
        span = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
        quoted = {found[2].replace("\\|", "|").strip() for found in span.finditer(text)}
        assert HOSTILE[0] in quoted and len(quoted & set(HOSTILE)) >= 8
        prose = span.sub("", text).replace("<br>", "").replace("&gt;", "")
        assert not re.search(r"[@<>\[\]`\\&=]|#\d|:tada|bold", prose)


def test_markdown_fits_a_comment_and_says_what_it_left_out(tmp_path):
    log = apply_log(tmp_path / "big", {f"a.{'long' * 30}_{i}": (i, 1) for i in range(3000)})
    for args in (["show", log], ["diff", log, log]):
        text = output("md", *args, "--steps")
        assert 30000 < len(text.encode()) <= 65536 and text.count("```") % 2 == 0
        left_out = re.findall(r"(\d+) of 3000 rows left out", text)
        assert text.count("long_") + sum(map(int, left_out)) == 3000 * len(left_out)


def test_junit_fails_only_what_reached_the_verdict(pair):
    assert junit("diff", *pair, status=1) == {
        "run": "failure", "a.database": "failure", "a.network": "ok", "a.cache": "ok",
        "a.app": "ok"}
    assert set(junit("diff", *pair, "--min-percent", "50", status=0).values()) == {"ok"}
    assert set(junit("show", pair[1]).values()) == {"ok"}


def test_junit_skips_a_run_with_no_baseline(pair, server):
    results = junit("submit", "--series", "s", pair[0], run=server.lapwing)
    assert set(results.values()) == {"skipped"}


def test_junit_keeps_log_text(hostile):
    assert junit("show", hostile) == {**dict.fromkeys(HOSTILE, "ok"), "run": "failure",
                                      HOSTILE[0]: "failure"}
    failures = ElementTree.fromstring(output("junit", "diff", hostile, hostile)).iter("failure")
    assert list(failures)[1].get("message") == steps_of(show(hostile))[HOSTILE[0]]["error"]


def test_csv_of_a_run(pair, no_clock):
    table = rows("show", pair[1])
    assert list(table[0])[:6] == ["run", "step", "seconds", "start", "parent", "outcome"]
    assert {row["step"]: (float(row["start"]), float(row["seconds"])) for row in table} == SLOW
    assert [(row["seconds"], row["start"]) for row in rows("show", no_clock)] == [("50", "")]


def test_csv_costs_sum_to_the_change_and_stay_numbers(pair):
    table = rows("diff", *reversed(pair))
    assert (table[0]["step"], table[0]["cost"], len(table)) == ("a.database", "-30", len(USUAL))
    assert sum(float(row["cost"] or 0) for row in table) == -30


def test_csv_defuses_formulas(hostile):
    for args in (["show", hostile], ["diff", hostile, hostile]):
        assert {row["step"] for row in rows(*args)} == {
            "'" + key if key[0] in "=+-@" else key for key in HOSTILE}


def test_trace_has_both_runs(pair):
    events = json.loads(output("chrome", "diff", *pair))["traceEvents"]
    assert [event["args"]["name"] for event in events if event["ph"] == "M"] == [
        f"before: {pair[0]}", f"after: {pair[1]}"]
    for process, steps in enumerate((USUAL, SLOW), 1):
        assert {event["name"]: (event["ts"] / 1e6, event["dur"] / 1e6) for event in events
                if event["pid"] == process and event.get("cat") in ("step", "critical")} == steps


@pytest.mark.parametrize("name", ["heat/create.log", "juju/machine-lock.log"])
def test_trace_lanes_never_overlap(name):
    events = json.loads(output("trace", "show", FIXTURES / "logs" / name))["traceEvents"]
    slices = sorted((each["tid"], each["ts"], each["dur"]) for each in events if each["ph"] == "X")
    assert 2 < len({lane for lane, _, _ in slices}) < len(slices)
    for (lane, start, length), (next_lane, next_start, _) in zip(slices, slices[1:]):
        assert lane != next_lane or start + length <= next_start


def test_otlp_spans_have_the_times_and_nesting_of_the_log():
    log = FIXTURES / "logs/heat/create.log"
    shown, ((root, *children), _) = show(log), spans("show", log)
    names = {span["spanId"]: span["name"] for span in children}
    began = datetime.fromisoformat(shown["started_at"]).timestamp()
    assert len(names) == len(shown["steps"]) and "parentSpanId" not in root
    assert re.fullmatch("[0-9a-f]{32}", root["traceId"])
    for span, step in zip(children, shown["steps"]):
        assert re.fullmatch("[0-9a-f]{16}", span["spanId"]) and span["traceId"] == root["traceId"]
        assert {**names, root["spanId"]: None}[span["parentSpanId"]] == step["parent"]
        assert int(span["startTimeUnixNano"]) / 1e9 == began + step["start_s"]
        assert int(span["endTimeUnixNano"]) / 1e9 == began + step["start_s"] + step["duration_s"]


def test_traces_keep_log_text(hostile, server):
    (root, *children), resource = spans("submit", "--series", "s", "--label", f"note={HOSTILE[9]}",
                                        hostile, run=server.lapwing)
    assert (resource["service.name"], resource["lapwing.label.note"]) == ("s", HOSTILE[9])
    assert (root["status"]["code"], attributes(root)["lapwing.verdict"]) == (2, "failed")
    assert [span["name"] for span in children if "status" in span] == HOSTILE[:1]
    events = json.loads(output("trace", "show", hostile))["traceEvents"]
    assert {each["name"] for each in events} >= {each["name"] for each in children} == set(HOSTILE)


@pytest.mark.parametrize("form", ["trace", "otlp"])
def test_no_start_time_is_invented(form, no_clock, pair, server):
    for args in (["show", no_clock], ["diff", pair[0], no_clock],
                 ["submit", "--series", "s", no_clock]):
        done = server.lapwing(*args, "-o", form, status=2)
        assert done.stdout == "" and f"{no_clock} has no clock" in done.stderr
    assert server.json("series")["series"] == []


def test_trace_needs_the_clock_of_both_runs(no_clock, pair):
    assert "has no clock" in lapwing("diff", no_clock, pair[0], "-o", "trace", status=2).stderr


def test_otlp_invents_no_date(no_clock):
    no_clock.write_text("".join(f"09:00:{second:02} {line}\n" for second, line in
                                zip((0, 50, 51), no_clock.read_text().splitlines())))
    assert "needs dates" in lapwing("show", no_clock, "-o", "otlp", status=2).stderr
    assert json.loads(output("trace", "show", no_clock))["traceEvents"]


@pytest.mark.parametrize("form", ["markdown", "junit", "csv", "trace", "otlp"])
def test_one_document_holds_one_submitted_run(form, pair, server):
    done = server.lapwing("submit", "--series", "s", *pair, "-o", form, status=2)
    assert "one by one" in done.stderr and server.json("series")["series"] == []


def test_instances_of_one_step_share_a_row(tmp_path):
    def fleet(name, seconds):
        return apply_log(tmp_path / name, {f"a.web[{i}]": (i * seconds, seconds) for i in range(6)})

    runs = fleet("before", 10), fleet("after", 20)
    assert re.search(r"\+1m00s  a\.web\[\*\] +1m00s +2m00s  6 steps; largest \+10s at line \d+\n$",
                     output("text", "diff", *runs))
    assert "[*]" not in output("text", "diff", *runs, "--steps")


def test_too_few_workers_are_counted(tmp_path):
    before = apply_log(tmp_path / "before", {f"a.n{i}": (0, 20) for i in range(6)})
    after = apply_log(tmp_path / "after", {f"a.n{i}": (i // 2 * 20, 20) for i in range(6)})
    text = " ".join(output("text", "diff", before, after).split())
    assert "at most 2 steps ran at once, against 6 before; held back most, by 40s: a.n4" in text


def test_long_sentences_wrap_when_piped(hostile):
    lines = output("text", "show", hostile).splitlines()[1:]
    assert max(map(len, lines)) <= 120 and "at least 0s" not in "".join(lines)


def test_summaries_with_no_starts_are_accounted_for(tmp_path):
    def summary(name, bootstrap, api, total):
        lines = ["Time elapsed per stage:", "Infrastructure: 5m0s",
                 f"Bootstrap Complete: {bootstrap}", f"API: {api}", "Cluster Operators: 10m0s",
                 f"Time elapsed: {total}"]
        (tmp_path / name).write_text("".join(
            f'time="2026-03-02T10:00:00Z" level=debug msg="{line}"\n' for line in lines))
        return tmp_path / name

    report = lapwing_json("diff", summary("before", "10m0s", "2m0s", "25m0s"),
                          summary("after", "15m0s", "3m0s", "30m0s"), status=1)
    assert [(cause["key"], cause["delta_s"]) for cause in report["causes"]] == [
        ("Bootstrap Complete", 240), ("API", 60)]


def test_juju_hooks_are_rolled_up():
    runs = sorted(corpus("public/juju").glob("lock-2.9*-compute-node-*"))
    leads = re.findall(r"(?m)^ +\+\S+  (\S+)", output("text", "diff", *runs))
    assert leads[:2] == ["nova-compute/relation-changed:*",
                         "neutron-openvswitch/relation-changed:*"]


def test_hooks_in_a_row_wait_for_as_much_longer_as_their_machine_was_idle():
    runs = sorted(corpus("public/juju").glob("lock-2.9*-compute-node-*"))
    before, after = (shown["duration_s"] - sum(step["duration_s"] for step in shown["steps"]
                                               if step["key"] in shown["critical_path"])
                     for shown in map(show, runs))
    causes = json.loads(output("json", "diff", *runs))["causes"]
    assert [(cause["key"], cause["delta_s"]) for cause in causes
            if cause["kind"] == "queued"] == [(None, after - before)]


def test_a_step_that_lost_its_retry_says_so():
    runs = sorted(corpus("public/heat").glob("osp13-vcp-run[23]-*"), reverse=True)
    assert re.search(r"Compute.0.NovaCompute .*2 attempts before", output("text", "diff", *runs))


def test_timeline_has_the_stages_of_the_critical_path():
    log = FIXTURES / "logs/heat/create.log"
    shown = show(log)
    parents = {step["parent"] for step in shown["steps"]}
    stage = next(key for key in shown["critical_path"] if key in parents)
    assert re.search(rf"  {re.escape(stage)} +\| *#+ *\|", output("text", "show", log))


def test_timeline_indents_a_step_only_under_what_holds_it():
    table = ("step,parent,start,seconds\nbuild,,0,20\nlink,build,1,19\nstrip,link,2,18\n"
             "east,,20,30\nwest,,21,30\ndb,east,22,28\n")
    text = lapwing("show", "--steps", "-", stdin=table.encode()).stdout
    assert re.findall(r"^  \d\ds  ( *\w+) +\|", text, re.M) == [
        "build", "  link", "    strip", "east", "west", "db"]


def assert_csv_reads_back(path):
    def facts(shown):
        return shown["outcome"], shown["duration_s"], {
            step["key"]: [step[name] for name in ("parent", "start_s", "duration_s", "outcome")]
            for step in shown["steps"] if not step.get("background")}

    assert facts(show("-", stdin=output("csv", "show", path).encode())) == facts(show(path))


@pytest.mark.parametrize("name", [
    "heat/tripleo-update-failed.log", "heat/create.log", "juju/machine-lock.log",
    "kubernetes/list.yaml", "terraform/ui-replace.jsonl", "terraform/human-0.11-failed.log",
    "terraform/trace-heartbeats.log"])
def test_csv_reads_back(name):
    assert_csv_reads_back(FIXTURES / "logs" / name)


def test_csv_of_a_run_whose_steps_outlive_it_reads_back():
    assert_csv_reads_back(corpus("reference/heat-event-list.txt"))


def test_defused_formulas_read_back(tmp_path):
    path = tmp_path / "steps.csv"
    path.write_text("step,seconds,parent\n=a,9,\n''=a,2,=a\n'quoted,3,\n-x,1,=a\n")
    assert set(steps_of(show(path))) == {"=a", "'=a", "'quoted", "-x"}
    assert_csv_reads_back(path)
