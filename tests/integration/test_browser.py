"""The server's pages in headless Chromium."""
import os
import shutil
from urllib.parse import quote

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from deployments import DATABASE, USUAL
from harness import wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update"]
HOSTILE = "<img src=x onerror=alert(1)></title></svg><script>alert(2)</script>\"'&amp;{{key}}"


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


class Browser:
    def __init__(self, driver, server):
        self.driver, self.origin = driver, f"http://127.0.0.1:{server.http_port}"
        self.resize(1280)
        self.errors()

    def resize(self, width):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})

    def open(self, path):
        self.driver.get(self.origin + path)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector="main"):
        return self.all(selector)[0].text

    def follow(self, label):
        """Presses Enter on the first link or button with that text, and awaits the next page."""
        self.leave_by(next(each for each in self.all("a, button") if each.text == label))

    def fill(self, name, text):
        field = self.all(f"input[name={name}]:not([type=radio])")[-1]
        field.clear()
        field.send_keys(text)

    def shown_keys(self):
        return [key.text for key in self.all(".rows .key") if key.is_displayed()]

    def leave_by(self, element):
        self.driver.execute_script("window.left = true")
        element.send_keys(Keys.ENTER)
        wait_until(lambda: self.driver.execute_script(
            "return !window.left && document.readyState === 'complete'"), "the next page")

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]


@pytest.fixture
def browser(chromium, server):
    browser = Browser(chromium, server)
    yield browser
    assert browser.errors() == []
    chromium.delete_all_cookies()


@pytest.fixture
def regressed(server, logs):
    server.submit("prod", *logs.healthy(5), *logs.slow(3), status=None)


@pytest.fixture
def hostile_pages(server):
    """The pages that show a step, labels and a note that all look like markup."""
    cell = HOSTILE.replace('"', '""')
    for number, seconds in enumerate([60] * 5 + [100] * 3):
        server.submit("prod", "-", "--id", number, "--label", f"commit={HOSTILE}{seconds}",
                      "--label", f"branch={HOSTILE}", "--label", "job_url=javascript:alert(3)",
                      status=None,
                      stdin=f'step,start,seconds\n"{cell}",0,{seconds}\n'.encode())
    server.lapwing("alerts", "ack", 1, "--note", HOSTILE)
    return ["/series/prod", f"/series/prod/step?key={quote(HOSTILE)}", "/runs/prod@8",
            "/diff?after=prod@8", "/alerts", "/alerts/1", "/incidents/1",
            "/report?side_by_side=true"]


def test_from_an_alert_to_its_diff_to_the_step_and_back_to_accept_it(browser, server, regressed):
    browser.open("/")
    browser.follow("1 open alert")
    browser.follow("Alert 1")
    assert f"{DATABASE} went from 1m00s to 1m40s" in browser.text("h1")
    browser.follow("See where the time went")
    assert "REGRESSED +40s" in browser.text("h1")
    browser.all(".waterfall a.key")[0].click()
    assert DATABASE in browser.driver.switch_to.active_element.text
    browser.leave_by(browser.driver.switch_to.active_element)
    assert browser.text("h1") == DATABASE and "Between @5 and @6" in browser.text()
    browser.follow("Alert 1")
    browser.all("textarea")[0].send_keys("a larger disk")
    browser.follow("Accept")
    assert "ACCEPTED" in browser.text("h1") and "a larger disk" in browser.text()
    assert server.json("series")["series"][0]["open_alerts"] == 0


def test_two_runs_are_picked_and_their_timeline_is_filtered(browser, regressed):
    browser.open("/series/prod")
    browser.all("[name=before][value='prod@2']")[0].click()
    browser.all("[name=after][value='prod@7']")[0].click()
    browser.follow("Compare the two chosen")
    assert "prod@2" in browser.text("header") and "prod@7" in browser.text("header")
    browser.all("input[type=search]")[0].send_keys("vpc")
    wait_until(lambda: browser.shown_keys() == ["aws_vpc.main"], "the filter")


def test_a_link_survives_signing_in(browser, server, regressed):
    token = server.token("alice", "--role", "admin")
    browser.open("/runs/prod@2")
    browser.all("[name=token]")[0].send_keys(token)
    browser.follow("Sign in")
    browser.follow("Pin as the baseline")
    assert "Pinned" in browser.text()
    browser.follow("Sign out")
    assert browser.text("h1") == "Sign in"
    assert all("status of 401" in error for error in browser.errors())


def test_hostile_names_are_plain_text(browser, hostile_pages):
    for path in hostile_pages:
        browser.open(path)
        assert HOSTILE in browser.text(), path
        assert browser.all("img, main script, [onerror], [href^=javascript]") == [], path


def test_no_page_is_wider_than_a_phone(browser, hostile_pages):
    browser.resize(400)
    for path in ["/", *hostile_pages]:
        browser.open(path)
        assert browser.driver.execute_script(
            "return document.documentElement.scrollWidth") <= 400, path


NESTED = ("step,start,seconds,parent,outcome\nbuild,0,20,,ok\ncompile,0,20,build,ok\n"
          f"deploy,20,9,,failed\nmigrate{' every table' * 80},20,9,deploy,failed\n")


def submit_table(server, text, *flags):
    server.submit("prod", "-", *flags, stdin=text.encode(), status=None)


def test_from_the_report_to_a_what_if(browser, regressed):
    browser.open("/")
    browser.follow("Report")
    browser.fill("since", "2026-01-01")
    browser.follow("Show")
    assert "2m00s was lost" in browser.text("h1") and DATABASE in browser.text(".findings")
    browser.follow("prod")
    browser.fill("q", "2026-01-03")
    browser.follow("Find")
    browser.fill("step", DATABASE)
    browser.follow("Work it out")
    assert "1m40s → 1m10s" in browser.text()
    browser.fill("took", "soon")
    browser.follow("Work it out")
    assert "is no what-if" in browser.text(".notice")


def test_an_incident_is_decided_at_once_and_undone(browser, server, logs):
    files = [*logs.healthy(5), *logs.slow(3)]
    for series in ("eu", "us", "asia"):
        server.submit(series, *files)
    browser.open("/alerts")
    browser.all("[name=id][value='2']")[0].click()
    browser.follow("Accept")
    browser.follow("Incident 1")
    assert "3 series" in browser.text("h1") and "500 runs" in browser.text()
    browser.follow("Dismiss")
    assert [each.text for each in browser.all("td .badge")] == ["dismissed", "accepted",
                                                                "dismissed"]
    browser.follow("Reopen")
    assert [each.text for each in browser.all("td .badge")] == ["open", "accepted", "open"]


def test_series_are_searched_and_far_apart_runs_compared_on_a_phone(browser, server, logs):
    server.submit("prod", *logs.healthy(), "--label", "commit=20261226012")
    server.submit("prod", *logs.healthy(55), "--label", "commit=20261226013")
    server.submit("staging", *logs.healthy())
    browser.resize(400)
    browser.open("/")
    browser.fill("q", "PRO")
    browser.follow("Search")
    assert "staging" not in browser.text()
    browser.follow("prod")
    assert "20261226013" in browser.text(".list")
    browser.fill("before", "20261226012")
    browser.fill("after", "56")
    browser.follow("Compare")
    assert "prod@1" in browser.text("header") and "prod@56" in browser.text("header")


def test_only_a_series_own_deployments_speak_for_it(browser, server, logs, regressed):
    def verdicts():
        browser.open("/")
        overview = browser.text("td .badge")
        browser.open("/series/prod")
        return overview, browser.text("h1 .badge").lower()

    server.lapwing("alerts", "accept", 1)
    assert verdicts() == ("ok", "ok")
    server.submit("prod", logs.cut_off())
    server.submit("prod", *logs.healthy(), "--label", "pull_request=7")
    server.submit("prod", logs.write(USUAL, destroy=True), *logs.slow())
    server.lapwing("baseline", "exclude", "prod@12")
    assert verdicts() == ("failed", "failed")


def test_a_filter_keeps_a_matchs_children_and_outlasts_going_back(browser, server):
    submit_table(server, NESTED)
    browser.open("/runs/prod@1")
    browser.fill("filter", "build")
    wait_until(lambda: browser.shown_keys() == ["build", "compile"], "the filter")
    browser.driver.execute_script("addEventListener('unload', () => {})")  # as if it were evicted
    browser.follow("prod")
    browser.driver.back()
    wait_until(lambda: browser.shown_keys() == ["build", "compile"], "the filter again")


def test_a_closed_fold_shows_its_failures_and_the_rows_are_one_tab_stop(browser, server):
    submit_table(server, NESTED)
    browser.open("/runs/prod@1")
    assert "failed inside" not in browser.text(".rows")
    browser.all("[name=fold]")[0].click()
    assert "1 failed inside" in browser.text(".rows")
    assert [each.get_property("tabIndex") for each in browser.all(".rows a, .rows .row")
            ].count(0) == 1


def test_on_a_phone_details_are_small_and_close(browser, server):
    submit_table(server, NESTED)
    browser.resize(400)
    browser.open("/runs/prod@1")
    details = browser.all(".inspector")[0]
    assert not details.is_displayed()
    browser.all(".rows .row[title^=migrate] .figure")[0].click()
    assert "migrate every table" in details.text and details.size["height"] < 900 / 4
    browser.all(".inspector button")[0].click()
    assert not details.is_displayed()


def test_all_steps_are_offered_only_where_some_are_left_out(browser, server):
    submit_table(server, NESTED)
    submit_table(server, "step,start,seconds\n" + "".join(f"s{n},{n},1\n" for n in range(5100)))
    browser.open("/runs/prod@1")
    assert browser.all("a[href$='all=1']") == []
    browser.open("/runs/prod@2")
    assert "--steps" not in browser.text(".about")
    browser.leave_by(browser.all(".about a")[0])
    assert browser.driver.execute_script(
        "return document.querySelectorAll('.rows .row[id]').length") == 5100


@pytest.mark.parametrize("pins, run, button", [("1-3", 4, "Pin as the baseline"),
                                               ("2", 2, "Exclude")])
def test_pins_do_not_go_without_a_warning(browser, server, regressed, pins, run, button):
    def pinned():
        return [each["number"] for each in server.json("runs", "prod")["runs"] if each["pinned"]]

    server.lapwing("baseline", "pin", f"prod@{pins}")
    before = pinned()
    browser.open(f"/runs/prod@{run}")
    next(each for each in browser.all("button") if each.text == button).click()
    assert pinned() == before and "pinned run" in browser.text("label.notice")
    browser.all("label.notice input")[0].click()
    browser.follow(button)
    assert pinned() != before
    server.lapwing("baseline", "pin", "prod@1")
    assert "no longer pinned: 1" in server.lapwing("baseline", "pin", "prod@3").stderr


def test_an_error_keeps_the_form_the_sign_in_and_the_way_back(browser, server, regressed):
    token = server.token("alice", "--role", "admin")
    browser.open("/series/prod/step?key=mistyped")
    browser.fill("token", token)
    browser.follow("Sign in")
    assert "Status 404" in browser.text() and "alice" in browser.text("nav")
    browser.follow("Back to prod")
    browser.fill("after", "999")
    browser.follow("Compare")
    assert browser.all("[name=after]")[0].get_property("value") == "999"
    browser.open("/alerts/1")
    server.lapwing("alerts", "accept", 1, env={"LAPWING_TOKEN": token})
    browser.all("textarea")[0].send_keys("a long note")
    browser.follow("Dismiss")
    assert browser.text("textarea") == "a long note"
    browser.follow("Back to the page")
    assert "ACCEPTED" in browser.text("h1")
    assert all("status of 4" in error for error in browser.errors())


def test_the_empty_page_gives_the_servers_address(browser, server):
    browser.open("/")
    assert f"--server {server.url} " in browser.text()
