"""Kubernetes events in every form, from the fixtures and the corpus."""
import pytest

from harness import FIXTURES, corpus, show, steps_of

LOGS = FIXTURES / "logs" / "kubernetes"
POD = "shop/cart/pod#1"
# One rollout, as (start, duration, wait).
ROLLOUT = {
    "shop/cart": (0, 72, None),
    POD: (0, 72, None),
    f"{POD}/schedule": (0, 10, None),
    f"{POD}/setup": (10, 2, None),
    f"{POD}/start:migrate": (12, 1, None),
    f"{POD}/init:migrate": (13, 20, None),
    f"{POD}/pull:cart": (63, 6.5, 30),
    f"{POD}/start:cart": (70, 2, None),
}


def times_of(shown):
    return {s["key"]: (s["start_s"], s["duration_s"], s["wait_s"]) for s in shown["steps"]}


def pulls_of(shown):
    return [step for step in shown["steps"] if "/pull:" in step["key"]]


@pytest.mark.parametrize("name", sorted(path.name for path in LOGS.iterdir()))
def test_every_form_gives_the_same_steps(name):
    shown = show(LOGS / name)
    expected = dict(ROLLOUT)
    if name == "table.txt":
        del expected[f"{POD}/init:migrate"]
    assert times_of(shown) == expected
    assert (shown["format"], shown["outcome"], shown["duration_s"]) == ("kubernetes", "ok", 80)
    assert steps_of(shown)[f"{POD}/schedule"]["attempts"] == 2
    is_table = name.startswith("table")
    assert shown["started_at"] == (None if is_table else "2026-03-02T09:00:00Z")
    assert any("coarse" in warning for warning in shown["warnings"]) == is_table


@pytest.mark.parametrize("name", ["list.yaml", "list.json", "watch.ndjson"])
def test_a_ci_log_gives_the_same_steps(name):
    lines = ["$ kubectl get events", *(LOGS / name).read_text().splitlines(), "Job succeeded"]
    text = "".join(f"2026-03-02T11:00:00.1234567Z {line}\r\n" for line in lines)
    shown = show("-", stdin=text.encode())
    assert (shown["outcome"], times_of(shown)) == ("ok", ROLLOUT)


@pytest.mark.parametrize("name", ["list.yaml", "list.json", "watch.ndjson"])
def test_a_cut_off_document_is_incomplete(name):
    text = (LOGS / name).read_bytes()
    shown = show("-", stdin=text[:len(text) * 2 // 3])
    assert shown["outcome"] == "incomplete"
    assert any("cut off" in warning for warning in shown["warnings"])


def test_reference():
    shown = show(corpus("reference/kubernetes-events.yaml"))
    assert (shown["outcome"], shown["started_at"]) == ("ok", "2025-10-11T10:28:52Z")
    assert shown["duration_s"] == 1165
    assert sum("/start:" in key for key in steps_of(shown)) == 81


@pytest.mark.parametrize("name, outcome, pulls, longest, workload", [
    ("reference/kubernetes-events.yaml", "ok", 5, 5.457, "installer"),
    ("public/kubernetes/list-2022-charmed-kube-system.json", "ok", 19, 23.859,
     "csi-cinder-nodeplugin"),
    ("public/kubernetes/multidoc-2021-rolling-update.yaml", "ok", 1, 5.87, "px"),
    ("public/kubernetes/watch-2019-api-stream.ndjson", "ok", 1, 2.955, "kubia"),
    ("public/kubernetes/eventlist-2023-series-and-pull-failure.json", "failed", 2, 99.699,
     "no-image-deployment"),
])
def test_corpus_pulls(name, outcome, pulls, longest, workload):
    shown = show(corpus(name))
    slowest = max(pulls_of(shown), key=lambda step: step["duration_s"])
    assert (shown["outcome"], len(pulls_of(shown))) == (outcome, pulls)
    assert (slowest["duration_s"], slowest["key"].split("/")[1]) == (longest, workload)


def test_capitalised_dump_shows_a_crash_loop():
    shown = show(corpus("public/kubernetes/dump-2017-capitalised-keys.json"))
    assert shown["outcome"] == "failed"
    assert steps_of(shown)["kube-system/kube-dns/pod#1/start:kubedns"]["outcome"] == "failed"
    assert pulls_of(shown) == []


def test_corpus_table():
    text = corpus("public/kubernetes/table-utf16-powershell.txt").read_text("utf-16")
    shown = show("-", stdin=text.encode())
    assert (shown["outcome"], shown["started_at"]) == ("failed", None)
    assert sum(key.endswith("/schedule") for key in steps_of(shown)) == 45
    pull = steps_of(shown)["cake-delight/rabbitmq/pod#1/pull:rabbitmq"]
    assert (pull["duration_s"], pull["wait_s"]) == (287.969, 92.642)
