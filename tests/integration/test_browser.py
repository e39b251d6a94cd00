"""The server's pages in headless Chromium."""
import os
import shutil
from urllib.parse import quote

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from deployments import DATABASE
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
        element = next(each for each in self.all("a, button") if each.text == label)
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
            "/diff?after=prod@8", "/alerts", "/alerts/1"]


def test_from_an_alert_to_its_diff_to_the_step_and_back_to_accept_it(browser, server, regressed):
    browser.open("/")
    browser.follow("1 open alert")
    browser.follow("Alert 1")
    assert f"{DATABASE} went from 1m00s to 1m40s" in browser.text("h1")
    browser.follow("See where the time went")
    assert "REGRESSED +40s" in browser.text("h1")
    browser.follow(DATABASE)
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
    wait_until(lambda: [key.text for key in browser.all(".rows .key") if key.is_displayed()]
               == ["aws_vpc.main"], "the filter")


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
