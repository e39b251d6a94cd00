"""Logs as they arrive: wrapped by CI, encoded, compressed, bundled and appended to."""
import bz2
import contextlib
import gzip
import io
import lzma
import os
import pty
import random
import subprocess
import tarfile
import zipfile
from datetime import datetime, timedelta

import pytest

from harness import (BUILD, FIXTURES, TIMEOUT, corpus, environment, lapwing, show, steps_of,
                     wait_until)

LOGS = FIXTURES / "logs"
NOON = datetime(2025, 4, 1, 12)
# The installer's console form has no times of its own, so it needs a wrapper's clock that runs.
SAMPLES = sorted(path for tool in ("terraform", "heat", "openshift", "kubernetes", "juju")
                 for path in (LOGS / tool).iterdir() if path.name != "cluster-api-console.txt")


def apply_lines(name="db", seconds=40):
    return [(0, f"aws_instance.{name}: Creating..."),
            (seconds, f"aws_instance.{name}: Creation complete after {seconds}s [id=i-1]"),
            (seconds + 2, "Apply complete! Resources: 1 added, 0 changed, 0 destroyed.")]


def apply_log(name="db", seconds=40, start=NOON, prefix="%Y-%m-%dT%H:%M:%SZ "):
    return "".join(f"{(start + timedelta(seconds=at)).strftime(prefix)}{text}\n"
                   for at, text in apply_lines(name, seconds)).encode()


def lock_log(unit, end, seconds):
    return (f"2024-03-09 {end} unit-{unit}: uniter (run install hook), "
            f"waited 0s, held {seconds}s\n").encode()


def tar_of(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def zstd_of(content):
    """A frame of one stored block, as Python has no zstd."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content


def folder_of(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def durations(shown):
    return {step["key"]: step["duration_s"] for step in shown["steps"]}


def refusal(run, *flags, stdin=b""):
    return lapwing("show", run, *flags, stdin=stdin, status=2).stderr


@pytest.mark.parametrize("prefix, dated", [
    ("\ufeff%Y-%m-%dT%H:%M:%S.0000000Z ", True),
    ("%Y-%m-%dT%H:%M:%S.0000000Z ##[warning]", True),
    ("deploy\tRun the apply\t%Y-%m-%dT%H:%M:%S.0000000Z ", True),
    ("%Y-%m-%dT%H:%M:%S.000000Z 01O \x1b[0K", True),
    ("\x1b[8mha:////4Jd0+Zm9v==\x1b[0m[%Y-%m-%dT%H:%M:%S.000Z] ", True),
    ("%Y-%m-%dT%H:%M:%S+0000 build-7.example deploy.sh[812]: ", True),
    ("%b %d %H:%M:%S build-7 deploy.sh[812]: ", False),
    ("%b %d %H:%M:%S ", False),
    ("%H:%M:%S.250000  ", False),
    ("[%Y-%m-%d %H:%M:%S] \x1b]0;title\x07\x1b]8;;file:///a\x1b\\\x1b(B", True),
    ("%Y-%m-%dT%H:%M:%SZ %H:%M:%S.000 STDOUT terraform: ", True),
])
def test_a_wrapper_becomes_the_clock(prefix, dated):
    shown = show("-", stdin=apply_log(prefix=prefix))
    assert (shown["outcome"], shown["duration_s"]) == ("ok", 42)
    assert durations(shown) == {"aws_instance.db": 40}
    assert shown["started_at"] == ("2025-04-01T12:00:00Z" if dated else None)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
@pytest.mark.parametrize("prefix", [b"2025-04-01T12:00:00.0000000Z ",
                                    b"2025-04-01T12:00:00.000000Z 01O ",
                                    b"Apr 01 12:00:00 build-7 deploy[812]: "])
def test_a_job_that_prints_a_finished_log_keeps_its_steps(sample, prefix):
    content = sample.read_bytes()
    plain = show("-", stdin=content)
    wrapped = show("-", stdin=b"".join(prefix + line for line in content.splitlines(True)))
    assert wrapped["outcome"] == plain["outcome"]
    assert durations(wrapped).keys() == durations(plain).keys()
    for key, seconds in durations(plain).items():
        assert seconds is None or durations(wrapped)[key] == seconds, key


@pytest.mark.parametrize("sample", SAMPLES[::4], ids=lambda path: path.name)
def test_no_break_spaces_from_a_web_page_are_spaces(sample):
    content = sample.read_bytes()
    assert show("-", stdin=content.replace(b" ", "\xa0".encode())) == show("-", stdin=content)


def test_a_must_gather_is_one_run(tmp_path):
    events = LOGS / "kubernetes"
    others = (events / "list.json").read_bytes().replace(b"event-", b"other-")
    folder_of(tmp_path, {
        "shop/core/events.yaml": (events / "list.yaml").read_bytes(),
        "shop/pods/cart/current.log": b"listening on :8080\n",
        "till/core/events.json": others.replace(b"shop", b"till"),
    })
    shop = durations(show(events / "list.yaml"))
    merged = durations(show(tmp_path))
    assert {key: merged[key] for key in shop} == shop
    assert merged["till/cart"] == shop["shop/cart"]


@pytest.mark.parametrize("pack", [
    gzip.compress, lzma.compress, bz2.compress, zstd_of,
    lambda log: gzip.compress(log[:50]) + gzip.compress(log[50:]),
    lambda log: log.decode().encode("utf-16"),
    lambda log: gzip.compress(("\ufeff" + log.decode()).encode("utf-16-be")),
    lambda log: log.decode().encode("utf-16") + b"\x00\xdc\n\x00x",
    lambda log: bytes(3 << 20) + log,
    lambda log: zip_of({"a/apply.log": log, "notes.txt": b"hello\n"}),
    lambda log: lzma.compress(tar_of({"core": bytes(4096), "apply.log.gz": gzip.compress(log)})),
])
def test_packing_changes_neither_the_run_nor_its_id(server, tmp_path, pack):
    folder_of(tmp_path, {"plain": apply_log(), "packed": pack(apply_log())})
    assert show(tmp_path / "packed") == show(tmp_path / "plain")
    assert show("-", stdin=pack(apply_log())) == show(tmp_path / "plain")
    answers = server.submit("a", tmp_path / "plain", tmp_path / "packed")
    assert [answer["run"] for answer in answers] == ["a@1", "a@1"]


def test_utf16_without_its_mark_is_explained():
    for order in "LE", "BE":
        content = apply_log().decode().encode(f"utf-16-{order}")
        assert f"iconv -f UTF-16{order}" in refusal("-", stdin=content)
    mixed = apply_log() + apply_log("web").decode().encode("utf-16-le")
    assert "part of it is UTF-16" in show("-", stdin=mixed)["warnings"][0]


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress,
                                  lambda log: gzip.compress(tar_of({"a.log": log}))])
def test_a_truncated_file_gives_what_it_has(pack):
    packed = pack(apply_log() + random.Random(1).randbytes(200_000).hex("\n", 40).encode())
    shown = show("-", stdin=packed[:-20_000])
    assert (shown["outcome"], durations(shown)) == ("incomplete", {"aws_instance.db": 40})
    assert ["cut off or damaged" in warning for warning in shown["warnings"]] == [True]
    assert "cut off or damaged" in refusal("-", stdin=packed[:40])


def test_limits():
    large = gzip.compress(apply_log() + b"filler line\n" * 200_000)
    assert "--max-unpacked" in refusal("-", "--max-unpacked", 2, stdin=large)
    assert "--max-unpacked" in refusal("-", "--max-unpacked", 2, stdin=tar_of({"a.gz": large}))
    assert show("-", "--max-unpacked", 3, stdin=large)["outcome"] == "ok"
    nested = apply_log()
    for _ in range(9):
        nested = tar_of({"a": nested})
    assert "more than 8 times over" in refusal("-", stdin=nested)
    for endless in "/dev/zero", "/dev/urandom":
        assert "it is binary" in refusal(endless)


def test_parts_of_a_deployment_are_merged(tmp_path):
    files = {"b/db.log": apply_log(),
             "a/web.log.gz": gzip.compress(apply_log("web", 30, NOON + timedelta(minutes=1)))}
    folder_of(tmp_path, files)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / "latest.log").symlink_to("b/db.log")
    shown = show(tmp_path)
    assert (shown["outcome"], shown["duration_s"], shown["warnings"]) == ("ok", 92, [])
    assert [(step["key"], step["start_s"]) for step in shown["steps"]] == [
        ("aws_instance.db", 0), ("aws_instance.web", 60)]
    for packed in tar_of(files), zip_of(files):
        again = show("-", stdin=packed)
        assert (again["duration_s"], durations(again)) == (92, durations(shown))


def test_a_part_with_no_dates_leaves_the_wall_time_unknown():
    shown = show("-", stdin=tar_of({"a": apply_log(), "b": apply_log("web", prefix="")}))
    assert (shown["duration_s"], len(shown["steps"])) == (None, 2)
    assert "'b' has no dates" in shown["warnings"][0]


@pytest.mark.parametrize("files, message", [
    ({"a": apply_log(), "b": apply_log(seconds=50)}, "same deployment several times"),
    ({"a": apply_log(), "b": apply_log("web", start=NOON + timedelta(days=1))},
     "several deployments"),
    ({"a": lock_log("db-0", "10:00:00", 5), "b": lock_log("db-1", "18:00:00", 5)},
     "same deployment several times"),
    ({"a": lock_log("db-0", "10:00:00", 5), "b": lock_log("db-0", "10:00:00", 5)},
     "'b' is a copy of 'a'"),
    ({"a": b"hello\n"}, "holds no deployment log"),
])
def test_what_is_not_one_deployment_is_refused(files, message):
    assert message in refusal("-", stdin=tar_of(files))


def test_lock_logs_of_several_machines_win_over_other_logs(tmp_path):
    folder_of(tmp_path, {
        "0/machine-lock.log": lock_log("db-0", "10:01:00", 60),
        "1/machine-lock.log.gz": gzip.compress(lock_log("web-0", "10:02:00", 30)),
        "0/unit-shop-4.log": (LOGS / "juju" / "unit-shop-4.log").read_bytes(),
        "apply.log": apply_log(),
        "messages": b"nothing of note\n" * 100_000,
    })
    shown = show(tmp_path)
    assert (shown["duration_s"], durations(shown)) == (120, {"db/install": 60, "web/install": 30})
    left_out, passed_over = shown["warnings"]
    assert "unit-shop-4.log" in left_out and "apply.log" in left_out
    assert "messages" in passed_over
    assert show(tmp_path, "--format", "terraform")["duration_s"] == 42


@pytest.mark.parametrize("prefix", ["", "%Y-%m-%dT%H:%M:%SZ "])
def test_a_growing_log_stores_each_run_once(server, tmp_path, prefix):
    log, content = tmp_path / "apply.log", b""
    for night in range(3):
        content += b"Starting the job\n"
        content += apply_log(start=NOON + timedelta(days=night), prefix=prefix)
        log.write_bytes(content)
        answers = server.submit("a", "--all", log)
        assert [answer["run"] for answer in answers] == [f"a@{n + 1}" for n in range(night + 1)]
    assert server.submit("a", f"{log}#2")[0]["run"] == "a@2"
    log.write_bytes(content.replace(b"id=i-1", b"id=i-2"))
    assert server.submit("a", f"{log}#1")[0]["run"] == "a@4"


def test_other_runs_are_listed():
    content = apply_log() + apply_log(start=NOON + timedelta(days=1))
    assert lapwing("show", "-", stdin=content).stderr.splitlines()[1:] == [
        "lapwing:   #1 apply, ok, 1 step, from 2025-04-01T12:00:00Z",
        "lapwing: * #2 apply, ok, 1 step, from 2025-04-02T12:00:00Z"]


def test_a_long_read_shows_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    seen = b""
    with subprocess.Popen([BUILD / "lapwing", "show", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, stderr=terminal, env=environment()) as agent:
        def progress_is_shown():
            nonlocal seen
            agent.stdin.write(b"waiting\n")
            agent.stdin.flush()
            with contextlib.suppress(BlockingIOError):
                seen += os.read(screen, 1000)
            return b"lapwing: reading, 0 MiB" in seen

        wait_until(progress_is_shown, "progress")
        agent.communicate(apply_log(), timeout=TIMEOUT)
    os.close(screen)
    os.close(terminal)
    assert agent.returncode == 0


@pytest.mark.parametrize("name, count, key, seconds", [
    ("terraform/aks-utf16-run1.log", 4, "azurerm_kubernetes_cluster.aks", 395),
    ("terraform/aks-utf16-run2.log", 7, "azurerm_linux_virtual_machine.linux_vm", 49),
])
def test_powershell_logs_of_the_corpus(name, count, key, seconds):
    steps = steps_of(show(corpus(f"public/{name}")))
    assert (len(steps), steps[key]["duration_s"]) == (count, seconds)


def test_a_powershell_table_of_the_corpus():
    path = corpus("public/kubernetes/table-utf16-powershell.txt")
    shown = show(path)
    assert (shown["outcome"], shown["duration_s"]) == ("failed", 459)
    assert steps_of(shown)["cake-delight/mongodb/pod#1/pull:mongo"]["outcome"] == "failed"
    assert shown == show("-", stdin=path.read_text("utf-16").encode())


@pytest.mark.parametrize("name", ["recorded/terraform-webshop-json", "public/juju"])
def test_series_of_the_corpus_are_refused(name):
    assert "same deployment several times" in refusal(corpus(name))


def journal_of(other):
    """One apply of 30 s, and among its lines another of 10 s by `other`."""
    done = "Apply complete! Resources: 1 added, 0 changed, 0 destroyed."
    return "".join(f"Apr 01 12:00:{at:02} ci {who}: {text}\n" for at, who, text in [
        (0, "eu[7]", "a_b.c: Creating..."), (5, other, "a_b.c: Creating..."),
        (9, "sshd[3]", "Error: no route"), (15, other, "a_b.c: Creation complete after 10s"),
        (15, other, done), (30, "eu[7]", "a_b.c: Creation complete after 30s"),
        (30, "eu[7]", done)]).encode()


def test_the_programs_of_a_journal_have_their_own_runs(tmp_path):
    path = tmp_path / "journal"
    path.write_bytes(journal_of("us[8]"))
    runs = [show(f"{path}#{number}") for number in (1, 2)]
    assert [(run["outcome"], run["duration_s"], run["runs_in_file"]) for run in runs] == [
        ("ok", 30, 2), ("ok", 10, 2)]


def test_processes_of_one_name_that_take_turns_are_refused():
    assert "journalctl" in lapwing("show", "-", stdin=journal_of("eu[8]"), status=2).stderr
