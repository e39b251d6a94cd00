"""What the pages say of everyday histories, which must agree with the alerts."""
import pytest

from test_everyday_histories import DB, Shop
from test_pages import Page, post

STEP = f"/series/shop/step?key={DB}"


@pytest.fixture
def shop(server, tmp_path):
    return Shop(server, tmp_path)


def section(shop, path, heading, following):
    return Page(shop.server, path).text.split(heading)[1].split(following)[0]


def moved(shop):
    return section(shop, "/series/shop", "Moved the most", "Vary the most")


def changes(shop):
    return section(shop, STEP, "Where it changed", "Spread over")


def test_an_alerts_page_has_the_present_cost_and_the_latest_runs(shop):
    shop.deploy(15, db=420)
    shop.deploy(45, db=1200)
    page = Page(shop.server, "/alerts/1")
    assert "As of @72 it takes 20m00s" in page.text and "+16m00s a run" in page.text
    assert "@72: 20m00s" in page.text and "worsened" in page.text
    assert "4m00s → 20m00s +16m00s" in Page(shop.server, "/alerts").text


def test_pages_and_the_alert_blame_the_same_run_after_earlier_spikes(shop):
    for number, seconds in enumerate([500, 240, 500, 240] + [420] * 16, 13):
        shop.deploy(1, "--label", f"commit=c{number}", db=seconds)
        if number not in (19, 25, 32):
            continue
        [alert] = shop.alerts()
        assert (alert["first_run"], alert["good_commit"], alert["slow_commit"]) == (
            17, "c16", "c17")
        assert "+3m00s Between @16 and @17" in changes(shop) and "c16..c17" in changes(shop)
        assert changes(shop).count("Between") == 1
        assert f"{DB} +3m00s 4m00s → 7m00s since @17" in moved(shop)
        assert "first slow run @17" in Page(shop.server, "/alerts/1").text


def test_a_series_shows_a_new_step(shop):
    shop.deploy(5, cache=90)
    assert "aws_cache.main +1m30s new since @13" in moved(shop)
    assert [(alert["key"], alert["first_run"]) for alert in shop.alerts()] == [
        ("aws_cache.main", 13)]


def test_a_new_step_that_is_taken_out_again_gives_its_time_back(shop):
    shop.deploy(5, cache=90)
    shop.deploy(5)
    text = section(shop, "/series/shop/step?key=aws_cache.main", "Where it changed", "Spread over")
    assert "+1m30s From @13" in text and "-1m30s Between @17 and @18" in text


def test_a_new_step_that_is_reverted_and_comes_back_for_good_shows_again(shop):
    shop.deploy(5, cache=700)
    shop.deploy(10)
    shop.deploy(20, cache=700)
    assert shop.states() == [("aws_cache.main", "resolved"), ("aws_cache.main", "open")]
    assert "aws_cache.main +11m40s" in moved(shop)


def test_a_false_alarm_of_long_ago_hides_no_new_regression(shop):
    shop.deploy(3, db=420)
    shop.server.lapwing("alerts", "dismiss", 1)
    shop.deploy(100)
    shop.deploy(10, db=420)
    assert "wall time is within 10%" not in Page(shop.server, "/series/shop").text
    assert shop.states() == [(DB, "dismissed"), (DB, "open")]


def test_a_series_shows_gradual_growth(shop):
    shop.server.submit("shop", *(shop.write(1, db=240 + 2 * n)[0] for n in range(60)))
    assert f"{DB} +1m" in moved(shop)


@pytest.mark.parametrize("accepted", [False, True])
def test_a_series_shows_a_change_however_old(shop, accepted):
    shop.deploy(3, db=420)
    if accepted:
        shop.server.lapwing("alerts", "accept", 1)
    shop.deploy(110, db=420)
    assert f"{DB} +3m00s 4m00s → 7m00s since @13" in moved(shop)
    assert "@13" in changes(shop)


def test_a_partial_fix_is_not_shown_as_a_gain(shop):
    shop.deploy(6, db=900)
    shop.deploy(20, db=520)
    assert f"{DB} +4m40s 4m00s → 8m40s since @13" in moved(shop)
    assert "Between @18 and @19" in changes(shop) and "part" in changes(shop)


@pytest.mark.parametrize("deleted", [12, 15], ids=["some", "all"])
def test_a_stored_verdict_warns_that_its_baseline_runs_were_deleted(shop, deleted):
    shop.deploy(3, db=250)
    shop.deploy(1, db=420)
    assert "Warning" not in Page(shop.server, "/diff?after=shop@16").text
    for number in range(1, deleted + 1):
        shop.server.lapwing("delete", f"shop@{number}")
    text = Page(shop.server, "/diff?after=shop@16").text
    assert "slower: shop@16" in text and "baseline has changed since this run was judged" in text


def test_under_a_pin_no_run_is_said_to_count_towards_a_rolling_baseline(shop):
    assert "rolling baseline" in Page(shop.server, "/runs/shop@8").text
    shop.server.lapwing("baseline", "pin", "shop@1-5")
    shop.deploy(1)
    assert "Pinned: later runs are judged against it" in Page(shop.server, "/runs/shop@2").text
    for number in 8, 13:
        text = Page(shop.server, f"/runs/shop@{number}").text
        assert "Not in the baseline, which is pinned" in text and "rolling" not in text


def test_an_alerts_page_lists_each_note_with_its_author(shop):
    shop.deploy(3, db=420)
    post(shop.server, "/alerts/1", action="acknowledge", note="looking", by="oncall")
    post(shop.server, "/alerts/1", action="acknowledge", note="the disk is full", by="dba")
    text = Page(shop.server, "/alerts/1").text
    assert "acknowledged by oncall looking" in text and "by dba the disk is full" in text
