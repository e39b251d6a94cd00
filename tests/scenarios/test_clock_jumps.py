"""A clock that jumps during a run."""
from datetime import datetime, timedelta

import pytest

from harness import show, steps_of

APPLY = [
    (0, "aws_vpc.old: Refreshing state... [id=1]"),
    (40, "Plan: 3 to add, 0 to change, 0 to destroy."),
    (41, "aws_vpc.a: Creating..."),
    (41, "aws_vpc.b: Creating..."),
    (71, "aws_vpc.b: Creation complete after 30s"),
    (161, "aws_vpc.a: Creation complete after 2m0s"),
    (161, "aws_vpc.c: Creating..."),
    (221, "aws_vpc.c: Creation complete after 1m0s"),
    (222, "Apply complete! Resources: 3 added, 0 changed, 0 destroyed."),
]
BUILD = [
    (0, "#1 [internal] load build definition from Dockerfile"), (1, "#1 DONE 1.0s"),
    (1, "#2 [1/2] RUN make"), (121, "#2 DONE 120.0s"),
    (121, "#3 [2/2] RUN make install"), (151, "#3 DONE 30.0s"),
    (151, "#4 exporting to image"), (153, "#4 DONE 2.0s"),
]
PLAYBOOK = [
    (0, "PLAY [Web] ****"), (0, "TASK [One] ****"), (100, "ok: [a]"), (100, "TASK [Two] ****"),
    (130, "ok: [a]"), (130, "PLAY RECAP ****"), (130, "a : ok=2 changed=0 unreachable=0 failed=0"),
]


def read(lines, after=0, jump=0):
    def stamp(second):
        return datetime(2025, 10, 26, 2, 58) + timedelta(seconds=second + jump * (second > after))

    return show("-", stdin="".join(f"{stamp(at)} {text}\n" for at, text in lines).encode())


def times(shown):
    return shown["duration_s"], {
        key: (step["start_s"], step["duration_s"]) for key, step in steps_of(shown).items()}


@pytest.mark.parametrize("after", [50, 100, 200])
@pytest.mark.parametrize("jump", [3600, -3600, 1800, 437, -437, 400 * 86400])
def test_printed_durations_measure_a_jump(after, jump):
    shown = read(APPLY, after, jump)
    assert times(shown) == times(read(APPLY))
    assert ("jumps back" if jump < 0 else "jumps forward") in shown["warnings"][0]


@pytest.mark.parametrize("after", [60, 130, 152])
@pytest.mark.parametrize("jump", [3600, -3600])
def test_any_format_with_durations_gains(after, jump):
    shown = read(BUILD, after, jump)
    assert times(shown) == times(read(BUILD))
    assert "by 1h00m00s" in shown["warnings"][0]


@pytest.mark.parametrize("lines, after", [(APPLY, 20), (APPLY, 40), (PLAYBOOK, 50)])
def test_summer_time_ends_where_no_duration_is_printed(lines, after):
    shown = read(lines, after, -3600)
    assert times(shown) == times(read(lines))
    assert len(shown["warnings"]) == 1 and "back by about 1h" in shown["warnings"][0]


def test_lines_that_a_buffer_held_back_are_no_jump():
    shown = read([(222 if at > 100 else at, text) for at, text in APPLY])
    assert shown["duration_s"] == 222
    assert "stamped late" in shown["warnings"][0]
