"""The server's pages, as a client with no script sees them."""
import os
import re
import signal
import subprocess
from html.parser import HTMLParser
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from deployments import DATABASE, USUAL
from harness import BUILD, ROOT, TIMEOUT, environment, wait_until

STEP = f"/series/prod/step?key={DATABASE}"


class Page(HTMLParser):
    def __init__(self, server, path, status=200, **options):
        super().__init__()
        self.response = server.http(path, **options)
        assert self.response.status == status, (path, self.response.text)
        self.elements, self.parts = [], []
        self.feed(self.response.text)
        self.text = " ".join(" ".join(self.parts).split())
        assert '">' not in self.text or "&gt;" in self.response.text, "markup has become text"

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.parts.append(data)

    def values(self, tag, name, /, **having):
        return [attrs[name] for each, attrs in self.elements
                if each == tag and name in attrs and having.items() <= attrs.items()]

    def actions(self):
        return self.values("button", "value", name="action")

    def marks(self):
        """The plot's marks, in order. Those of its legend are not placed by percentage."""
        return [attrs["href"].removeprefix("#mark-") for tag, attrs in self.elements
                if tag == "use" and attrs["x"].endswith("%") and attrs["href"] != "#mark-commit"]


def post(server, path, status=303, headers=None, **form):
    response = server.http(path, "POST", urlencode(form), {
        "Content-Type": "application/x-www-form-urlencoded", **(headers or {})})
    assert response.status == status, response.text
    return response


@pytest.fixture
def regressed(server, logs):
    for number, log in enumerate(logs.healthy(5) + logs.slow(3), 1):
        server.submit("prod", log, "--label", f"commit=c{number}", status=None)
    return server


def test_an_empty_server_says_how_to_submit(server):
    assert "lapwing submit --series" in Page(server, "/").text
    assert "No alerts are open" in Page(server, "/alerts").text


def test_the_overview_has_the_worst_first(regressed, logs):
    regressed.submit("a-fine", *logs.healthy(2))
    regressed.submit("b-slower", *logs.healthy(3), *logs.slow(), status=None)
    regressed.submit("c-broken", logs.cut_off(), status=None)
    page = Page(regressed, "/")
    assert [url for url in page.values("a", "href") if url.startswith("/series/")] == [
        "/series/prod", "/series/c-broken", "/series/b-slower", "/series/a-fine"]
    assert "3 of 4 series to look at" in page.text


def test_every_link_leads_somewhere(regressed, logs):
    regressed.submit("prod", logs.cut_off(), logs.write(USUAL, destroy=True), status=None)
    regressed.submit("plain", "-", stdin=b"step,seconds\nbuild & test #1+?,5\n")
    seen, waiting = {"/"}, ["/"]
    while waiting:
        page = Page(regressed, waiting.pop())
        assert "{{" not in page.response.text or "json" in page.response.getheader("Content-Type")
        found = page.values("a", "href") + page.values("link", "href")
        new = {url for url in found if url.startswith("/")} - seen
        seen |= new
        waiting += new
    assert {"/alerts/1", STEP, "/runs/prod@10", "/api/v1/runs/prod@1?output=trace",
            "/series/plain/step?key=build%20%26%20test%20%231%2B%3F"} <= seen
    assert "fragment" not in regressed.log.read_text()


def test_a_series_shows_its_baseline_and_the_step_that_moved(regressed):
    page = Page(regressed, "/series/prod")
    assert "baseline of 5 runs: median 1m40s" in page.text
    assert f"{DATABASE} +40s 1m00s → 1m40s since @6" in page.text
    assert page.marks()[:6] == ["ok"] * 5 + ["slower"] and page.marks()[-1] == "regressed"


def test_a_step_and_its_alert_say_where_it_changed(regressed):
    text = Page(regressed, STEP).text
    assert "+40s Between @5 and @6 median 1m00s → 1m40s · alert 1 · commits c5..c6" in text
    assert "fastest 1m00s median 1m00s 90th percentile 1m40s slowest 1m40s" in text
    text = Page(regressed, "/alerts/1").text
    assert f"{DATABASE} went from 1m00s to 1m40s" in text and "c5..c6" in text


def test_runs_that_are_not_comparable_change_no_figure(server, logs):
    server.submit("prod", *logs.healthy(4))
    server.submit("prod", *logs.slow(3), "--label", "pull_request=7", status=None)
    server.submit("prod", logs.write({DATABASE: 5}, destroy=True), logs.cut_off(), status=None)
    page = Page(server, "/series/prod")
    assert page.marks() == ["ok"] * 4 + ["aside"] * 4 + ["failed"]
    assert "No step has changed its level" in page.text
    assert "fastest 1m00s median 1m00s 90th percentile 1m00s slowest 1m00s" in Page(
        server, STEP).text


def test_an_alert_about_teardowns_plots_teardowns(server, logs):
    teardowns = [logs.write({DATABASE: seconds}, destroy=True) for seconds in [20] * 5 + [50] * 3]
    server.submit("prod", *logs.healthy(2), *teardowns, status=None)
    page = Page(server, "/alerts/1")
    assert page.marks() == ["ok"] * 8 and "baseline of 5 runs: median 20s" in page.text
    step, = [url for url in page.values("a", "href") if "key=" in url]
    assert "+30s Between @7 and @8" in Page(server, step).text


@pytest.mark.parametrize("path", ["/series/prod", STEP])
def test_paging_visits_each_run_once(server, logs, path):
    server.submit("prod", *logs.healthy(120))
    post(server, "/api/v1/runs/prod@70/delete", 200)
    runs = []
    while path:
        page = Page(server, path)
        runs += [int(url.split("@")[1]) for url in page.values("a", "href")
                 if url.startswith("/runs/")]
        path = next(iter(page.values("a", "href", rel="prev")), None)
    assert runs == [number for number in range(120, 0, -1) if number != 70]
    assert "Runs 20 to 69" in Page(server, page.values("a", "href", rel="next")[0]).text


def test_series_and_alerts_come_in_pages(server, logs):
    history = logs.healthy(4) + logs.slow(3)
    for number in range(101):
        server.submit(f"s{number:03}", *history, status=None)
    for path, last in [("/", "/series/s100"), ("/alerts", "/alerts/1")]:
        first = Page(server, path)
        second = Page(server, first.values("a", "href", rel="next")[0])
        assert last not in first.values("a", "href") and last in second.values("a", "href")
        assert not second.values("a", "href", rel="next")


def test_a_run_is_pinned_and_excluded_from_its_page(regressed):
    assert Page(regressed, "/runs/prod@2").actions() == ["pin", "exclude"]
    for action, then, baseline in [("pin", ["unpin", "exclude"], "pinned baseline of 1 run"),
                                   ("unpin", ["pin", "exclude"], "current baseline of 5 runs"),
                                   ("exclude", ["include"], "current baseline of 4 runs"),
                                   ("include", ["pin", "exclude"], "current baseline of 5 runs")]:
        answer = post(regressed, "/runs/prod@2", action=action)
        assert Page(regressed, answer.getheader("Location")).actions() == then
        assert baseline in Page(regressed, "/series/prod").text


def test_an_alert_is_acknowledged_and_dismissed_with_a_note(regressed):
    post(regressed, "/alerts/1", action="acknowledge", note="<b>mine</b>")
    page = Page(regressed, "/alerts/1")
    assert "Add the note" in page.text and "<b>mine</b>" in page.text
    post(regressed, "/alerts/1", action="dismiss")
    assert Page(regressed, "/alerts/1").actions() == ["reopen"]
    assert "/alerts/1" not in Page(regressed, "/alerts").values("a", "href")
    assert "/alerts/1" in Page(regressed, "/alerts?all=1").values("a", "href")
    assert "already dismissed" in post(regressed, "/alerts/1", 409, action="accept").text


def test_a_reader_signs_in_and_sees_only_its_series_and_no_actions(regressed, logs):
    regressed.submit("other", *logs.healthy(5), *logs.slow(3), status=None)
    token = regressed.token("reader", "--role", "read", "--series", "prod")
    assert Page(regressed, "/alerts/1", 401).values("input", "value", name="next") == ["/alerts/1"]
    assert "does not know that token" in post(regressed, "/sign-in", 401, token="wrong").text
    answer = post(regressed, "/sign-in", token=token, next="/alerts/1")
    assert answer.getheader("Location") == "/alerts/1"
    cookie = {"Cookie": answer.getheader("Set-Cookie").split(";")[0]}
    for path in ["/", "/alerts", "/alerts/1", "/runs/prod@2"]:
        page = Page(regressed, path, headers=cookie)
        assert page.actions() == [] and "other" not in page.text
    for path in ["/series/other", "/series/other/step?key=a", "/alerts/2", "/runs/other@1",
                 "/diff?before=other@1&after=prod@1", "/alerts?series=other"]:
        Page(regressed, path, 403, headers=cookie)
    post(regressed, "/alerts/1", 403, cookie, action="accept")
    post(regressed, "/runs/prod@2", 403, cookie, action="pin")
    assert "Max-Age=0" in post(regressed, "/sign-out").getheader("Set-Cookie")


def test_signing_in_leads_only_to_this_server(server):
    for target in ["//a.invalid", "/\\a.invalid", "/\t/a.invalid", "http://a.invalid", "/\r\nA: b"]:
        assert post(server, "/sign-in", token="x", next=target).getheader("Location") == "/"


def test_a_bad_address_gets_a_page_that_says_why(regressed):
    for path, status, reason in [
            ("/nowhere", 404, "nothing at this address"), ("/series/none", 404, "no series"),
            ("/series/%3Cb%3E", 400, "'<b>' cannot name"), ("/runs/prod@99", 404, "no run 99"),
            ("/runs/prod", 400, "name a run"), ("/diff", 400, "name a run"),
            ("/series/prod?runs=1001", 400, "1 to 1000"), ("/series/prod?to=x", 400, "number"),
            ("/series/prod/step?key=%ff", 400, "name a step"), ("/alerts/9", 404, "no alert 9"),
            ("/series/prod/step?key=none", 404, "no recent run"), ("/?page=0", 404, "page")]:
        assert reason in Page(regressed, path, status).text


def test_assets_are_public_and_kept_only_under_their_version(server):
    server.token("someone", "--role", "read")
    page = Page(server, "/", 401)
    for url in page.values("link", "href")[0], page.values("script", "src")[0]:
        assert "immutable" in server.http(url).getheader("Cache-Control")
        assert server.http(url + "0").getheader("Cache-Control") == "no-store"


def test_the_demo_can_stay_up_until_it_is_interrupted(tmp_path):
    scratch, out = tmp_path / "scratch", tmp_path / "out"
    scratch.mkdir()
    with out.open("w") as file:
        demo = subprocess.Popen([ROOT / "docs/examples/demo.sh", BUILD, "keep"], stdout=file,
                                env=environment({"TMPDIR": str(scratch)}), start_new_session=True)
    try:
        url = wait_until(lambda: re.search(r"Open (\S+)\n", out.read_text()), "the address")[1]
        with build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT) as page:
            assert b"1 open alert" in page.read()
    finally:
        os.killpg(demo.pid, signal.SIGTERM)
        demo.wait(TIMEOUT)
    assert list(scratch.iterdir()) == []
