"""Rows of the text reports that have to explain themselves."""
from harness import lapwing


def test_a_note_of_many_steps_is_listed_once_at_the_first():
    log = "".join(f"#{n} [{n}/4] RUN step{n}\n#{n} DONE 2.0s\n" for n in range(2, 5)).encode()
    notes = lapwing("show", "-", stdin=log).stdout.split("Notes from the log\n")[1]
    assert notes.split() == "3x RUN step2 line 1; also in 2 other steps cache miss".split()
    assert lapwing("show", "-", "--steps", stdin=log).stdout.count("cache miss") == 3


def test_what_medians_leave_over_is_named(logs):
    runs = [logs.write(dict(zip(["aws_vpc.a", "aws_vpc.b", "aws_vpc.c"], times)))
            for times in [(30, 12, 30), (10, 12, 30), (30, 12, 20), (12, 12, 30)]]
    assert "+10s not traced to any step medians do not add up exactly" in " ".join(
        lapwing("diff", *runs).stdout.split())


def test_medians_that_do_not_add_up_are_not_waiting(logs):
    runs = [logs.write(dict(zip(["aws_vpc.a", "aws_vpc.b", "aws_vpc.c"], times)))
            for times in [(30, 10, 10), (10, 30, 10), (10, 10, 30), (10, 10, 10)]]
    text = " ".join(lapwing("diff", *runs).stdout.split())
    assert "-20s not traced to any step medians do not add up exactly" in text
    assert "waiting" not in text


def test_history_names_its_extremes(server, logs):
    server.submit("a", *logs.slow(), *logs.healthy())
    assert "fastest 1m40s, slowest 2m20s" in server.lapwing("history", "a").stdout
