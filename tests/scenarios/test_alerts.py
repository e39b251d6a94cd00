"""A lasting slow-down opens one alert, and followers hear of it."""
from deployments import DATABASE, USUAL


def states(alerts):
    return [(alert["series"], alert["state"]) for alert in alerts]


def test_three_slow_runs_open_one_alert_that_names_the_step(server, logs):
    follower = server.follow()
    server.submit("shop", *logs.healthy(3), "--label", "commit=good")
    answers = server.submit("shop", *logs.slow(5), "--label", "commit=slow")
    assert [answer["verdict"] for answer in answers] == ["slower"] * 2 + ["regressed"] * 3
    [alert] = server.json("alerts")["alerts"]
    assert (alert["key"], alert["state"]) == (DATABASE, "open")
    assert (alert["first_run"], alert["opened_run"], alert["cost_s"]) == (4, 6, 40)
    assert (alert["good_commit"], alert["slow_commit"]) == ("good", "slow")
    assert DATABASE in server.lapwing("alerts").stdout
    # A later event shows that nothing came between.
    server.submit("shop", *logs.healthy(3))
    assert states(follower.wait_for(2)) == [("shop", "open"), ("shop", "resolved")]
    assert follower.alerts()[0] == alert
    assert server.json("alerts", "--open")["alerts"] == []


def test_slow_runs_that_are_not_in_a_row_open_nothing(server, logs):
    server.submit("a", *logs.healthy(3), *logs.slow(2), *logs.healthy(), *logs.slow(2))
    assert server.json("alerts")["alerts"] == []


def test_a_failed_run_does_not_break_a_streak(server, logs):
    server.submit("a", *logs.healthy(3), *logs.slow(2), logs.cut_off(), *logs.slow())
    assert [alert["opened_run"] for alert in server.json("alerts")["alerts"]] == [7]


def test_everything_is_there_after_a_restart_and_the_follower_goes_on(server, logs):
    follower = server.follow()
    server.submit("a", *logs.healthy(), *logs.slow(3))
    follower.wait_for(1)
    questions = [["series"], ["runs", "a"], ["alerts"], ["show", "a@4"], ["show", "a@baseline"]]
    before = [server.json(*question) for question in questions]
    server.stop()
    server.start()
    assert [server.json(*question) for question in questions] == before
    server.submit("b", *logs.healthy(), *logs.slow(3))
    assert states(follower.wait_for(2)) == [("a", "open"), ("b", "open")]


def test_a_follower_that_was_away_misses_nothing(server, logs, tmp_path):
    cursor = tmp_path / "cursor"
    server.submit("a", *logs.healthy(), *logs.slow(3))
    first = server.json("alerts", "--follow", "--cursor-file", cursor, "--limit", 1)
    assert states(first["alerts"]) == [("a", "open")]
    server.submit("b", *logs.healthy(), *logs.slow(3), *logs.healthy(3))
    missed = [("b", "open"), ("b", "resolved")]
    assert states(server.follow("--cursor-file", cursor).wait_for(2)) == missed
    assert states(server.follow("--after", str(first["next"])).wait_for(2)) == missed


def test_a_follower_of_one_series_hears_of_no_other(server, logs):
    follower = server.follow("--series", "b")
    for series in "ab":
        server.submit(series, *logs.healthy(), *logs.slow(3))
    assert states(follower.wait_for(1)) == [("b", "open")]


def alerted(server):
    return [(alert["key"], alert["state"]) for alert in server.json("alerts")["alerts"]]


def test_teardowns_between_deployments_hide_nothing(server, logs):
    for deployment in logs.healthy(3) + logs.slow(6):
        server.submit("a", deployment, logs.write(USUAL, destroy=True))
    assert alerted(server) == [(DATABASE, "open")]


def test_small_applies_neither_resolve_an_alert_nor_push_out_the_baseline(server, logs):
    small = [logs.write({"aws_vpc.main": 10}) for _ in range(35)]
    answers = server.submit("a", *logs.healthy(3), *logs.slow(3), *small, *logs.slow())
    assert (answers[-1]["verdict"], answers[-1]["delta_s"]) == ("regressed", 40)
    assert alerted(server) == [(DATABASE, "open")]


def test_an_open_alert_swallows_no_other_regression(server, logs):
    server.submit("a", *logs.healthy(3), *logs.slow(3))
    [blip] = server.submit("a", logs.write({"aws_vpc.main": 20}))
    assert blip["verdict"] == "slower"
    server.submit("a", *(logs.write({**USUAL, "aws_instance.web": 300}) for _ in range(3)))
    assert alerted(server) == [(DATABASE, "resolved"), ("aws_instance.web", "open")]


def test_unrelated_slow_applies_are_no_streak(server, logs):
    server.submit("a", *logs.healthy(3), logs.write({"aws_vpc.main": 30}),
                  logs.write({"aws_instance.web": 60}), *logs.slow())
    assert alerted(server) == []


def test_a_steady_series_that_more_than_doubles_its_steps_is_slower(server, logs):
    grown = logs.write({**USUAL, **{f"aws_instance.extra[{n}]": 50 for n in range(4)}})
    answer = server.submit("a", *logs.healthy(3), grown)[-1]
    assert (answer["verdict"], answer["delta_s"]) == ("slower", 200)


def test_a_cursor_from_another_database_is_refused(server):
    assert "another database" in server.lapwing("alerts", "-f", "--after", 9, status=2).stderr
