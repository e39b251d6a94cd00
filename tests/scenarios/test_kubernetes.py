"""Kubernetes events in every form, from the fixtures and the corpus."""
import pytest

from harness import FIXTURES, corpus, lapwing, show, steps_of

LOGS = FIXTURES / "logs" / "kubernetes"
POD = "shop/cart/pod#1"
# One rollout, as (start, duration, wait).
ROLLOUT = {
    "shop/cart": (0, 80, None),
    POD: (0, 80, None),
    f"{POD}/schedule": (0, 10, None),
    f"{POD}/setup": (10, 2, None),
    f"{POD}/start:migrate": (12, 1, None),
    f"{POD}/init:migrate": (13, 20, None),
    f"{POD}/pull:cart": (63, 6.5, 30),
    f"{POD}/start:cart": (70, 2, None),
    f"{POD}/ready": (72, 8, None),
}


def times_of(shown):
    return {s["key"]: (s["start_s"], s["duration_s"], s["wait_s"]) for s in shown["steps"]}


def pulls_of(shown):
    return [step for step in shown["steps"] if "/pull:" in step["key"]]


@pytest.mark.parametrize("name", sorted(path.name for path in LOGS.iterdir()
                                        if path.suffix != ".log"))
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


@pytest.mark.parametrize("last_words", ["name: cart-7c", "namespace: shop\n", "uid: uid-x2"])
def test_a_watch_cut_off_in_the_name_of_a_pod_invents_no_pod(last_words):
    text = (LOGS / "events-v1-documents.yaml").read_text()
    repeat = next(event for event in text.split("---\n") if "reason: Scheduled" in event)
    cut = repeat[:repeat.rindex(last_words)] + last_words
    shown = show("-", stdin=f"{text}---\n{cut}".encode())
    assert shown["steps"] == show("-", stdin=text.encode())["steps"]
    assert any("events left out" in warning for warning in shown["warnings"])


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


def test_probes_of_other_pods_do_not_lengthen_a_rollout():
    assert 7 < show(corpus("public/kubernetes/watch-2019-api-stream.ndjson"))["duration_s"] < 9


def test_a_rollout_a_day_later_is_another_run(tmp_path):
    first = (LOGS / "watch.ndjson").read_text()
    path = tmp_path / "events.json"
    second = first.replace("2026-03-02", "2026-03-03").replace('"uid":"', '"uid":"2')
    path.write_text(first + second)
    for number in 1, 2:
        shown = show(f"{path}#{number}")
        assert (shown["runs_in_file"], shown["duration_s"], times_of(shown)) == (2, 80, ROLLOUT)


WATCHED = {0: "0s Normal Scheduled pod/db-0 Successfully assigned shop/db-0 to node-1",
           3: '0s Normal Pulling pod/db-0 Pulling image "db:2"',
           43: '0s Normal Pulled pod/db-0 Successfully pulled image "db:2" in 40s',
           45: "0s Normal Started pod/db-0 Started container db"}


@pytest.mark.parametrize("rows", [
    WATCHED.values(), [WATCHED[0], WATCHED[45]], ["1" + WATCHED[3], WATCHED[43]],
    ["$ kubectl get events -w", "1" + WATCHED[0], WATCHED[45]]])
def test_a_watched_table_with_no_clock_is_refused(rows):
    text = "\n".join(["LAST SEEN TYPE REASON OBJECT MESSAGE", *rows, ""])
    assert "--watch" in lapwing("show", "-", stdin=text.encode(), status=2).stderr


def test_a_watched_table_takes_the_clock_in_front_of_it():
    text = "".join(f"2026-03-02T11:00:{at:02}Z {row}\n" for at, row in WATCHED.items())
    shown = show("-", stdin=text.encode())
    assert (shown["duration_s"], steps_of(shown)["shop/db/db-0/setup"]["duration_s"]) == (45, 3)


@pytest.mark.parametrize("name", ["list.yaml", "list.json"])
def test_a_list_that_lacks_its_start_is_incomplete(name):
    lines = (LOGS / name).read_bytes().splitlines(keepends=True)
    assert show("-", stdin=b"".join(lines[len(lines) // 3:]))["outcome"] == "incomplete"


def test_a_description_of_a_pod_whose_kubelet_names_no_container():
    text = b"""Name:         cart-5d567cc74c-x2k9p
Namespace:    shop
Events:
  Type    Reason     Age   From               Message
  ----    ------     ----  ----               -------
  Normal  Scheduled  50s   default-scheduler  Successfully assigned shop/cart to node-1
  Normal  Pulling    49s   kubelet            Pulling image "cart:2"
  Normal  Pulled     29s   kubelet            Successfully pulled image "cart:2" in 20.2s
  Normal  Started    28s   kubelet            Container started
  Normal  Pulled     9s    kubelet            Container image "cart:2" already present on machine
  Normal  Started    6s    kubelet            Container started
"""
    times = times_of(show("-", stdin=text))
    assert [times[f"{POD}/{step}"][1] for step in ("pull:cart", "start:cart", "start:cart#2")] == [
        20.2, 1, 3]
