"""Why a run was slower: on written logs, and on recorded series whose truth is known."""
import csv
import json

import pytest

from harness import corpus, lapwing, lapwing_json, show, steps_of

USUAL = {"network": (0, 10), "database": (10, 40), "cache": (10, 10), "app": (50, 50)}


def event(second, name, status):
    return f"2026-03-02 09:{second // 60:02}:{second % 60:02}Z [{name}]: {status}  state changed\n"


def heat_log(path, steps):
    """Writes the events of a stack whose steps are given as name: (start, duration)."""
    events = [(start + offset, f"shop.{name}", status)
              for name, (start, duration) in steps.items()
              for offset, status in ((0, "CREATE_IN_PROGRESS"), (duration, "CREATE_COMPLETE"))]
    events.sort(key=lambda each: each[0])
    path.write_text(
        event(0, "shop", "CREATE_IN_PROGRESS").replace("state changed", "Stack CREATE started")
        + "".join(event(*each) for each in events)
        + event(events[-1][0], "shop", "CREATE_COMPLETE").replace(
            "state changed", "Stack CREATE completed successfully"))
    return path


def diff(*runs, status=None):
    report = lapwing_json("diff", *runs, status=status)
    if report["delta_s"] is not None:
        sizes = [abs(cause["delta_s"]) for cause in report["causes"]]
        assert sizes == sorted(sizes, reverse=True)
        assert sum(cause["delta_s"] for cause in report["causes"]) == pytest.approx(
            report["delta_s"], abs=1e-6)
    return report


def test_slow_step_is_named_with_its_evidence(tmp_path):
    before = heat_log(tmp_path / "before.log", USUAL)
    after = heat_log(tmp_path / "after.log",
                     {**USUAL, "database": (10, 70), "cache": (10, 30), "app": (80, 50)})
    report = diff(before, after, status=1)
    assert (report["verdict"], report["basis"]) == ("slower", "wall")
    assert (report["before_s"], report["after_s"], report["delta_s"]) == (100, 130, 30)
    [cause] = report["causes"]
    assert (cause["kind"], cause["key"]) == ("slower", "database")
    assert "database" in after.read_text().splitlines()[cause["after_line"] - 1]
    assert report["off_path"] == ["cache"]
    assert show(after)["critical_path"] == ["network", "database", "app"]
    text = lapwing("diff", before, after, status=1).stdout
    assert text.startswith("SLOWER") and "took 2m10s, +30s (+30%)" in text
    assert "at least 40s of slack left" in text


def test_unrelated_runs_are_not_judged(tmp_path):
    before = heat_log(tmp_path / "before.log", USUAL)
    after = heat_log(tmp_path / "after.log", {"queue": (0, 500)})
    report = diff(before, after, status=3)
    assert (report["verdict"], report["delta_s"], report["causes"]) == ("unknown", None, [])
    assert "too little in common" in report["warnings"][0]


def read_truth(series):
    """The first healthy runs of a series, and a row for each run after them."""
    folder = corpus(f"recorded/{series}")
    with open(folder / "truth.tsv", newline="") as table:
        rows = [{**row, "file": folder / row["file"]}
                for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
                if "/" not in row["file"]]
    first_change = next(i for i, row in enumerate(rows) if row["verdict"] != "healthy")
    return [row["file"] for row in rows[:first_change]], rows[first_change:]


def check_planted_step(report, row, kind):
    first = report["causes"][0]
    step = steps_of(report)[first["key"]]
    assert (first["kind"], first["key"].removesuffix(" (destroy)")) == (kind, row["step"])
    assert first["delta_s"] == pytest.approx(step["after_s"] - (step["before_s"] or 0), abs=3)


@pytest.mark.parametrize("series", [
    "heat-overcloud", "opentofu-webshop-human", "opentofu-webshop-json",
    "terraform-webshop-destroy", "terraform-webshop-destroy-json", "terraform-webshop-json",
    "terraform-webshop-plain", "terraform-webshop-trace"])
def test_recorded_series_tell_their_truth(series):
    healthy, rows = read_truth(series)
    verdicts = {"healthy": "ok", "off-path": "ok", "regressed": "slower", "added": "slower",
                "queued": "slower", "improved": "faster", "failed": "failed", "stalled": "failed"}
    kinds = {"regressed": "slower", "added": "added", "improved": "faster"}
    for row in rows:
        truth = row["verdict"]
        report = diff(*healthy, row["file"], status=int(verdicts[truth] in ("slower", "failed")))
        assert report["verdict"] == verdicts[truth], row
        if truth in kinds:
            check_planted_step(report, row, kinds[truth])
        elif truth == "off-path":
            assert row["step"] in report["off_path"]
            assert steps_of(report)[row["step"]]["change"] == "slower"
        elif truth == "queued":
            assert report["causes"][0]["kind"] == "queued"
        elif truth in ("failed", "stalled"):
            assert report["root_causes"] == show(row["file"])["root_causes"] == [row["step"]]


def test_noise_is_not_slower_without_a_clock(tmp_path):
    def without_clock(path):
        lines = [json.loads(line)["@message"] + "\n" for line in path.read_text().splitlines()]
        (tmp_path / path.stem).write_text("".join(lines))
        return tmp_path / path.stem

    healthy, rows = read_truth("terraform-webshop-json")
    baseline = [without_clock(path) for path in healthy]
    verdicts = {"healthy": "ok", "regressed": "slower"}
    for row in rows:
        if row["verdict"] in verdicts:
            report = diff(*baseline, without_clock(row["file"]))
            assert (report["basis"], report["verdict"]) == ("steps", verdicts[row["verdict"]]), row
