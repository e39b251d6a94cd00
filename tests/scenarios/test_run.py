"""`lapwing run` leaves its command alone, and it and `show --follow` warn of overdue steps."""
import fcntl
import json
import os
import pty
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
from datetime import datetime, timedelta, timezone

import pytest
from databases import select_numbers
from harness import BUILD, TIMEOUT, environment, lapwing, show, steps_of, wait_until
from receivers import Receiver, write_settings

BEGIN = "echo 'null_resource.db: Creating...'"
END = ("echo 'null_resource.db: Creation complete after 0s [id=1]';"
       "echo 'Apply complete! Resources: 1 added, 0 changed, 0 destroyed.'")
APPLY = f"{BEGIN}; {END}"
HANG = f"{BEGIN}; read go; {END}"
QUICK = {"null_resource.db": 0.1}
WARNING = r"lapwing: warning: null_resource.db: running \S+, usually 100ms"


def run(script, *flags, **options):
    return lapwing("run", *flags, "--", "sh", "-c", script, **options)


def report_of(done):
    return json.loads(done.stderr.splitlines()[-1])


def python(code):
    return ["--", sys.executable, "-c", code]


class Job:
    """The agent in a process group of its own, writing to files."""

    def __init__(self, folder, *words, env=None):
        self.out, self.err = folder / "job.out", folder / "job.err"
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                [BUILD / "lapwing", *words], stdin=subprocess.PIPE, stdout=out, stderr=err,
                env=environment(env), start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))

    def expect(self, pattern):
        wait_until(lambda: re.search(pattern, self.out.read_text() + self.err.read_text()), pattern)

    def finish(self):
        self.process.communicate(b"\n", TIMEOUT)
        return self.process.returncode


class Terminal:
    """A program on a terminal, as a user has it."""

    def __init__(self, *words):
        self.master, self.slave = pty.openpty()
        self.resize(100)
        self.modes, self.seen, self.passed = termios.tcgetattr(self.slave), "", 0

        def log_in():
            os.login_tty(self.slave)
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        self.process = subprocess.Popen(words, preexec_fn=log_in, env=environment({"PS1": "$ "}))

    def resize(self, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 30, columns, 0, 0))

    def expect(self, pattern, then_type=""):
        while not (found := re.search(pattern, self.seen[self.passed:])):
            assert select.select([self.master], [], [], TIMEOUT)[0], self.seen
            self.seen += os.read(self.master, 4096).decode()
        self.passed += found.end()
        os.write(self.master, then_type.encode())

    def finish(self):
        status = self.process.wait(TIMEOUT)
        assert termios.tcgetattr(self.slave) == self.modes
        os.close(self.master)
        os.close(self.slave)
        return status


@pytest.fixture
def hook():
    receiver = Receiver()
    yield receiver
    receiver.close()


@pytest.fixture
def notifying(make_server, hook, logs, tmp_path):
    def start(kind="webhook"):
        config = write_settings(tmp_path / "lapwingd.yaml", {"type": kind, "url": hook.url})
        server = make_server("--config", config).start()
        server.submit("shop", logs.write(QUICK))
        return server

    return start


def drain(server):
    wait_until(lambda: not select_numbers(server.database, "SELECT id FROM outbox"), "delivery")


def test_input_both_outputs_and_status_pass_through():
    done = run("cat; printf oops >&2; exit 7", "-o", "json", stdin=b"in\nput", status=7)
    assert done.stdout == "in\nput" and done.stderr.startswith("oops\n")
    report = report_of(done)
    [step] = report["steps"]
    assert (report["outcome"], step["key"]) == ("failed", "command")
    assert step["duration_s"] == report["duration_s"]


def test_outputs_that_lead_to_one_place_keep_their_order():
    script = "for i in $(seq 200); do echo a$i; echo b$i >&2; done"
    done = subprocess.run([BUILD / "lapwing", "run", "--", "sh", "-c", script], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment())
    assert done.stdout.startswith("".join(f"a{i}\nb{i}\n" for i in range(1, 201)))


def test_binary_output_is_unchanged():
    data = bytes(range(256)) * 4000 + b"x" * 3_000_000
    done = subprocess.run([BUILD / "lapwing", "run", "-o", "json", "--", "cat"], input=data,
                          capture_output=True, env=environment(), timeout=TIMEOUT)
    assert (done.returncode, done.stdout) == (0, data)
    assert report_of(done)["outcome"] == "ok"


def test_plain_output_gets_a_clock_and_the_wall_time_is_that_of_the_process(tmp_path):
    log = tmp_path / "apply.log"
    report = report_of(run(f"sleep 0.3; {BEGIN}; sleep 0.2; {END}; sleep 0.3; printf 'a\\r\\nb'",
                           "--log", log, "-o", "json"))
    step = steps_of(report)["null_resource.db"]
    assert report["format"] == "terraform" and report["duration_s"] >= 0.8
    assert step["start_s"] >= 0.3
    assert steps_of(show(log))["null_resource.db"]["duration_s"] == step["duration_s"]
    assert re.search(r"destroyed.\n\S+\.\d{3}Z a\n\S+Z b\n$", log.read_text())


def test_a_failing_command_fails_a_run_whose_output_looks_fine():
    assert report_of(run(f"{APPLY}; exit 3", "-o", "json", status=3))["outcome"] == "failed"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_child_ends_the_agent_alike(number):
    done = run(f"{BEGIN}; kill -{int(number)} $$", status=-number)
    assert f"ended by signal {int(number)}" in done.stderr


def test_a_command_that_cannot_start(tmp_path):
    assert "cannot run" in lapwing("run", "--", tmp_path / "missing", status=127).stderr
    assert "cannot run" in lapwing("run", "--", tmp_path, status=126).stderr


def test_the_commands_flags_are_never_taken_for_ours():
    done = lapwing("run", "echo", "-l", "web=1", status=2)
    assert "put -- before" in done.stderr and done.stdout == ""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupt_reaches_the_command_once(send, tmp_path):
    job = Job(tmp_path, "run", *python("""
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready", flush=True)
signal.sigwait([signal.SIGINT])
sys.exit(12 if signal.sigtimedwait([signal.SIGINT], 0.5) else 11)"""))
    job.expect("ready")
    send(job.process.pid, signal.SIGINT)
    assert job.finish() == 11


def test_a_grandchild_is_neither_waited_for_nor_harmed(tmp_path):
    go, alive = tmp_path / "go", tmp_path / "alive"
    os.mkfifo(go)
    assert run(f"(read x <{go}; echo late; touch {alive}) & echo hi").stdout == "hi\n"
    go.write_text("\n")
    wait_until(alive.exists, "the grandchild")


def test_a_reader_that_leaves_stops_the_command():
    agent = subprocess.Popen([BUILD / "lapwing", "run", "--", "yes"], stdout=subprocess.PIPE,
                             stderr=subprocess.DEVNULL, env=environment())
    agent.stdout.close()
    assert agent.wait(TIMEOUT) == -signal.SIGPIPE


def test_trouble_in_lapwing_changes_the_status_only_with_a_gate(tmp_path):
    bad = tmp_path / "bad.yaml"
    bad.write_text("server: [")
    for flags, env in [(["--config", bad], {}), (["--rules", bad], {}), (["--baseline", bad], {}),
                       (["--series", "a b"], {}), ([], {"TMPDIR": str(tmp_path / "missing")})]:
        done = run(APPLY, *flags, env=env)
        assert "Apply complete" in done.stdout and "was not judged" in done.stderr, flags
        assert "Apply complete" in run(APPLY, *flags, "--fail-on", "failed", env=env,
                                       status=2).stdout


@pytest.mark.parametrize("path", ["/dev/full", "/dev/null/log"])
def test_an_unwritable_log_costs_only_the_copy(path):
    done = run(APPLY, "--log", path, "-o", "json")
    assert "log is not kept" in done.stderr and report_of(done)["format"] == "terraform"


def test_a_log_that_runs_out_of_room_is_not_judged():
    done = subprocess.run(["sh", "-c", 'ulimit -f 1; exec "$0" run -- seq 50000',
                           BUILD / "lapwing"], capture_output=True, text=True, env=environment())
    assert (done.returncode, len(done.stdout.split())) == (0, 50000)
    assert "could not be kept" in done.stderr


def test_the_baseline_is_not_overwritten_by_the_log(logs):
    path = logs.write(QUICK)
    before = path.read_text()
    assert "it is the baseline" in run(APPLY, "--log", path, "--baseline", path).stderr
    assert path.read_text() == before


def test_a_gate_judges_against_a_file(logs):
    run(f"{BEGIN}; sleep 0.9; {END}", "--baseline", logs.write(QUICK), "--min-seconds", 0,
        "--fail-on", "slower", status=1)


def test_a_dead_server_leaves_the_run_in_the_spool(server):
    server.stop()
    flags = ["--series", "shop", "--server", server.url]
    assert "spooled" in run(APPLY, *flags).stderr
    run(APPLY, *flags, "--fail-on", "slower", status=3)
    run("exit 5", *flags, "--fail-on", "slower", status=5)
    server.start().lapwing("flush")
    assert [one["outcome"] for one in server.json("runs", "shop")["runs"]] == ["ok", "ok", "failed"]


def test_a_silent_server_holds_up_no_output_and_can_be_interrupted(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        job = Job(tmp_path, "run", "-s", "shop", "--server",
                  f"tcp://127.0.0.1:{silent.getsockname()[1]}", "--", "echo", "hello")
        job.expect("timed as one")
        job.process.terminate()
        assert job.finish() == 0 and job.out.read_text() == "hello\n"


def test_prompts_work_on_a_terminal(tmp_path):
    log = tmp_path / "log"
    terminal = Terminal(BUILD / "lapwing", "run", "--log", log, *python("""
import getpass, os
name = input(f"{os.get_terminal_size(2).columns} wide. Name? ")
secret = getpass.getpass("Password? ")
print(name, len(secret), os.get_terminal_size().columns)"""))
    terminal.expect(r"100 wide. Name\? ")
    terminal.resize(90)
    terminal.expect("", "ada\r")
    terminal.expect(r"Password\? ", "sesame\r")
    terminal.expect("ada 6 90\r\n")
    assert terminal.finish() == 0
    assert "sesame" not in terminal.seen + log.read_text()


def test_ctrl_c_on_a_terminal_still_gives_a_report():
    terminal = Terminal(BUILD / "lapwing", "run", "--", "sh", "-c", f"{BEGIN}; exec sleep 60")
    terminal.expect("Creating", "\x03")
    terminal.expect("ended by signal 2")
    assert terminal.finish() == -signal.SIGINT


def test_ctrl_z_and_pipelines_work_in_a_shell():
    terminal = Terminal("sh", "-i")
    asks = f"""{BUILD / "lapwing"} run -- sh -c 'echo $((6*7)); read a </dev/tty; echo got-$a'"""
    terminal.expect(r"\$ ", asks + "\r")
    terminal.expect("42\r\n", "\x1a")
    terminal.expect(r"Stopped(?s:.*)\n\$ ", "fg\r")
    terminal.expect("got-", "x\r")
    terminal.expect(r"got-x(?s:.*)\n\$ ", asks + " | cat\r")
    terminal.expect("42\r\n", "y\r")
    terminal.expect("got-y\r\n", "exit\r")
    assert terminal.finish() == 0


def test_the_time_left_is_never_drawn_over_a_prompt(logs):
    script = f"{BEGIN}; read a; printf 'Sure? '; sleep 1.5; echo asked; {END}"
    terminal = Terminal(BUILD / "lapwing", "run", "--baseline",
                        logs.write({"null_resource.db": 600}), "--", "sh", "-c", script)
    terminal.expect(r"lapwing: about 9m\d\ds left\r", "\r")
    terminal.expect(r"Sure\? asked")
    assert terminal.finish() == 0


@pytest.mark.parametrize("labels, told", [([], 1), (["--label", "pull_request=7"], 0)])
def test_a_hang_gives_one_warning_and_one_notification(notifying, hook, tmp_path, labels, told):
    server = notifying()
    job = Job(tmp_path, "run", "-s", "shop", "--server", server.url, "--min-seconds", "0.5",
              "--id", "build-9", *labels, "--", "sh", "-c", f"{BEGIN}; read go; sleep 1.2; {END}",
              env={"LAPWING_TOKEN": server.token("ci", "--role", "submit")})
    hook.start()
    job.expect(WARNING)
    hook.wait_for(told)
    assert job.finish() == 0
    drain(server)
    assert len(re.findall(WARNING, job.err.read_text())) == 1 and "shop@2" in job.err.read_text()
    assert [(sent.json["type"], sent.json["data"]["run_id"], sent.json["data"]["usual_s"])
            for sent in hook.requests] == [("step.overdue", "build-9", 0.1)] * told


def test_output_in_no_format_is_watched_as_one_step(server, tmp_path):
    run("true", "-s", "shop", "--server", server.url)
    job = Job(tmp_path, "run", "-s", "shop", "--server", server.url, "--min-seconds", "0", "--",
              "cat")
    job.expect("warning: command: running")
    assert job.finish() == 0


def overdue(key, times="running_ms: 840000 usual_ms: 240000"):
    return f'version: 1 report_overdue {{ series: "shop" id: "b" key: "{key}" {times} }}'


@pytest.mark.parametrize("kind", ["webhook", "slack", "alertmanager"])
def test_a_report_survives_a_crash_and_is_announced_once(notifying, hook, kind):
    server = notifying(kind)
    assert "done" in server.send_text(overdue("db"))
    server.stop(signal.SIGKILL)
    hook.start()
    assert "done" in server.start().send_text(overdue("db"))
    drain(server)
    [sent] = hook.requests
    assert b"Overdue: db in shop, running 14m00s, usually 4m00s" in sent.body


def test_bad_reports_are_refused_and_a_flood_is_cut(notifying, hook):
    server = notifying()
    for request in (overdue(""), overdue("a\\n"), overdue("a", "")):
        assert "INVALID" in server.send_text(request)
    for number in range(22):
        assert "done" in server.send_text(overdue(number))
    assert len(select_numbers(server.database, "SELECT id FROM outbox")) == 20


def stamped(text, **ago):
    return f"{(datetime.now(timezone.utc) - timedelta(**ago)).isoformat()} {text}\n"


def test_followers_warn_notify_once_and_end_with_the_run(notifying, hook, tmp_path_factory):
    server, log = notifying(), tmp_path_factory.mktemp("log") / "apply.log"
    hook.start()
    log.write_text(stamped("null_resource.db: Creating...", minutes=14))
    jobs = [Job(tmp_path_factory.mktemp("job"), "show", "--follow", log, "-s", "shop", "-o", "json",
                "--server", server.url) for _ in range(2)]
    for job in jobs:
        job.expect("null_resource.db: running 1[45]m")
    with log.open("a") as out:
        out.write(stamped("null_resource.db: Creation complete after 14m0s [id=1]"))
        out.write(stamped("Apply complete! Resources: 1 added, 0 changed, 0 destroyed."))
    for job in jobs:
        assert job.finish() == 0 and json.loads(job.out.read_text())["outcome"] == "ok"
    drain(server)
    assert len(hook.requests) == 1


@pytest.mark.parametrize("zone", [None, -5, 9])
def test_following_needs_no_clock_or_zone_and_ends_on_ctrl_c(logs, tmp_path, zone):
    log, line = tmp_path / "apply.log", "null_resource.db: Creating..."
    log.write_text(f"{line}\n" if zone is None else stamped(line, hours=-zone))
    job = Job(tmp_path, "show", "-f", log, "--baseline", logs.write(QUICK), "--min-seconds", "0",
              "-o", "json")
    job.expect(r"running [\d.]+m?s, usually")
    job.process.send_signal(signal.SIGINT)
    assert job.finish() == 0 and json.loads(job.out.read_text())["outcome"] == "incomplete"


def test_only_a_file_can_be_followed(tmp_path):
    for path in ("-", tmp_path, tmp_path / "missing"):
        assert "follow" in lapwing("show", "--follow", path, status=2).stderr


@pytest.mark.parametrize("command, status", [(["seq", "1000"], 1),
                                             (["sh", "-c", "seq 9; true"], 0)])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", "1</dev/null"])
def test_output_that_cannot_be_written_fails_as_it_would_have(command, status, redirection):
    statuses = [subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *wrapper, *command],
                               env=environment(), capture_output=True, timeout=TIMEOUT).returncode
                for wrapper in ([], [BUILD / "lapwing", "run", "--"])]
    assert statuses == [status, status]


def test_output_that_is_lost_half_way_fails_the_run(tmp_path):
    done = subprocess.run(["sh", "-c", 'ulimit -f 400; head -c 204000 /dev/zero; exec "$@"', "sh",
                           BUILD / "lapwing", "run", "--", "seq", "1000"], env=environment(),
                          stdout=(tmp_path / "out").open("w"), stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "cannot write the command's output" in done.stderr


@pytest.mark.parametrize("output", ["jnuit", "report.xml"])
def test_a_mistaken_output_does_not_keep_the_command_from_running(output):
    done = lapwing("run", "-o", output, "--", "echo", "deployed")
    assert done.stdout == "deployed\n" and "the command runs all the same" in done.stderr


def test_output_past_the_limit_on_steps_says_so():
    lines = 'BEGIN { for (i = 0; i <= 200000; i++) print "aws_vpc.n" i ": Creating..." }'
    assert "200000 steps" in lapwing("run", "--", "awk", lines).stderr
