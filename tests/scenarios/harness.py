"""Runs the real binaries for the scenario tests."""
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("LAPWING_BUILD", "build")
FIXTURES = ROOT / "tests" / "fixtures"
CORPUS = os.environ.get("LAPWING_CORPUS")
TIMEOUT = 60


def corpus(name):
    """The path of a corpus file. Skips the test when there is no corpus."""
    if not CORPUS:
        pytest.skip("LAPWING_CORPUS is not set")
    return Path(CORPUS).resolve() / name


def environment(extra=None):
    """Only what the test asks for, so that the developer's own settings change nothing."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": os.environ["LAPWING_TEST_HOME"],
        "ASAN_OPTIONS": "exitcode=99",
        "LSAN_OPTIONS": f"suppressions={ROOT}/tests/support/leaks.supp:print_suppressions=0",
        "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
        **(extra or {}),
    }


def lapwing(*args, status=0, stdin=b"", env=None):
    """Runs the agent and checks its exit status, unless `status` is None."""
    done = subprocess.run([BUILD / "lapwing", *map(str, args)], input=stdin, capture_output=True,
                          env=environment(env), timeout=TIMEOUT)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode in ((0, 1, 2, 3) if status is None else (status,)), done.stderr
    return done


def lapwing_json(*args, **options):
    return json.loads(lapwing(*args, "-o", "json", **options).stdout)


def show(run, *args, **options):
    return lapwing_json("show", run, *args, **options)


def steps_of(shown):
    return {step["key"]: step for step in shown["steps"]}


def wait_until(condition, what):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result
