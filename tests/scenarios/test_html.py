"""`-o html`, read as a browser would: what it draws, and that text stays text."""
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from deployments import DATABASE, USUAL
from harness import FIXTURES, TIMEOUT, corpus, lapwing, show

VOID = {"meta", "input", "wbr"}
NESTED = sorted((FIXTURES / "logs" / "heat").glob("create*"))[0]
HOSTILE = "</script></title><img src=x onerror=alert(1)>\"'&amp;{{rows}}%s"


class Element:
    def __init__(self, tag, attributes=(), parent=None):
        self.tag, self.attributes, self.parent = tag, dict(attributes), parent
        self.content = []

    @property
    def text(self):
        return "".join(part if isinstance(part, str) else part.text for part in self.content)

    def walk(self):
        for part in self.content:
            if isinstance(part, Element):
                yield part
                yield from part.walk()

    def all(self, name):
        """The elements inside that have this tag or class."""
        return [each for each in self.walk()
                if name == each.tag or name in each.attributes.get("class", "").split()]

    def one(self, name):
        [found] = self.all(name)
        return found

    def span(self):
        """Where a bar begins and ends, in percent."""
        left, width = (float(self.attributes[name].rstrip("%")) for name in ("x", "width"))
        return pytest.approx((left, left + width), abs=0.01)

    def is_folded_away(self):
        inner, outer = self, self.parent
        while outer:
            if outer.tag == "details" and inner.tag != "summary" and "open" not in outer.attributes:
                return True
            inner, outer = outer, outer.parent
        return False


class Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.at = Element("document")

    def handle_starttag(self, tag, attributes):
        element = Element(tag, attributes, self.at)
        self.at.content.append(element)
        if tag not in VOID:
            self.at = element

    def handle_endtag(self, tag):
        assert tag == self.at.tag
        self.at = self.at.parent

    def handle_data(self, data):
        self.at.content.append(data)


def report(*args, **options):
    """The page, checked for what must hold of every one."""
    reader = Reader()
    reader.feed(lapwing(*args, "-o", "html", status=None, **options).stdout)
    page = reader.at
    assert page.tag == "document"
    assert (len(page.all("script")), len(page.all("style")), page.all("img")) == (1, 1, [])
    ids = [each.attributes["id"] for each in page.walk() if "id" in each.attributes]
    anchors = {f"#{name}" for name in ids}
    assert len(anchors) == len(ids)
    for each in page.walk():
        assert not [name for name in each.attributes if re.match("on|style|src", name)]
        link = each.attributes.get("href")
        assert link is None or link in anchors or re.match("https?://", link, re.I)
    for bar in page.all("rect"):
        assert 0 <= float(bar.attributes.get("x", "0").rstrip("%")) <= 100
    return page


def rows_of(page):
    return {row.attributes["title"].split("\n")[0]: row
            for row in page.all("row") if "id" in row.attributes}


def test_the_waterfall_leads_from_the_old_time_to_the_new(logs):
    after = logs.write({**USUAL, DATABASE: 160, "aws_instance.web": 10})
    page = report("diff", *logs.healthy(), after)
    assert page.one("h1").text == "slower +1m20s (+80%): wall time went from 1m40s to 3m00s"
    falls = page.one("waterfall").all("tr")
    assert [fall.one("lead").text for fall in falls] == ["1m40s", "+1m40s", "-20s", "3m00s"]
    assert [fall.one("rect").span() for fall in falls] == [(0, 50), (50, 100), (90, 100), (0, 90)]
    assert falls[1].one("a").attributes["href"] == "#" + rows_of(page)[DATABASE].attributes["id"]


def test_both_runs_share_one_scale(logs):
    rows = rows_of(report("diff", *logs.healthy(3), *logs.slow(extra=100)))
    assert [(row.one("before").span(), row.one("critical").span()) for row in rows.values()] == [
        ((0, 5), (0, 5)), ((5, 35), (5, 85)), ((35, 50), (85, 100))]
    assert [each.text for each in rows[DATABASE].all("figure")] == ["1m00s", "2m40s", "+1m40s"]


def test_added_and_removed_steps_have_one_bar(logs):
    rows = rows_of(report("diff", logs.write({**USUAL, "aws_eip.old": 20}),
                          logs.write({**USUAL, "aws_lb.public": 50})))
    assert rows["aws_eip.old"].one("rect").attributes["class"] == "before"
    assert rows["aws_lb.public"].one("badge").text == "new"
    assert not rows["aws_lb.public"].all("before")


@pytest.mark.parametrize("clockless", [1, 2])
def test_with_no_clock_no_start_is_drawn(logs, clockless):
    paths = [*logs.healthy(), *logs.slow()]
    for path in paths[:clockless]:
        path.write_text(re.sub(r"(?m)^\S+ ", "", path.read_text()))
    page = report("diff", *paths)
    assert ("baseline", "log")[clockless - 1] + " has no clock" in page.one("about").text
    assert [bar.span() for row in rows_of(page).values() for bar in row.all("rect")] == [
        (0, 60), (0, 100), (0, 30), (0, 30), (0, 10), (0, 10)]


def test_steps_nest_and_show_their_retries():
    rows = rows_of(report("show", NESTED))
    server = rows["web.member#2.server"]
    assert server.parent is rows["web.member#2"].parent
    assert server.parent.parent is rows["web"].parent
    assert (server.one("key").text, server.one("badge").text) == (".server", "2 attempts")


def test_every_fixture_has_a_row_for_each_step():
    paths = [path for path in (FIXTURES / "logs").glob("*/*")
             if lapwing("show", path, status=None).returncode == 0]
    assert paths
    for path in paths:
        shown, rows = show(path), rows_of(report("show", path))
        assert set(rows) == {step["key"] for step in shown["steps"]}, path
        marked = {key for key, row in rows.items() if row.all("mark")}
        parents = {step["parent"] for step in shown["steps"]}
        assert marked - parents <= set(shown["critical_path"]) <= marked, path
        assert not [key for key in shown["root_causes"] if rows[key].is_folded_away()], path
        for step in shown["steps"]:
            if step["lower_bound"] and step["duration_s"] is not None:
                assert rows[step["key"]].one("figure").text.startswith(">"), path
        report("diff", NESTED, path)
        report("diff", path, path)


def test_a_large_run_is_folded_and_cut_to_what_matters(logs):
    path = logs.write({**{f"null_resource.n{n}": 1 for n in range(5100)}, DATABASE: 900})
    page = report("show", path)
    rows = rows_of(page)
    assert len(rows) == 5000 and "101 steps" in page.one("about").text
    assert [key for key, row in rows.items() if not row.is_folded_away()] == [DATABASE]
    assert len(rows_of(report("show", path, "--steps"))) == 5101


def test_keys_errors_and_file_names_stay_text(tmp_path):
    key = f"aws_instance.web[{json.dumps(HOSTILE)}]"
    hook = {"resource": {"addr": key}, "action": "create", "elapsed_seconds": 9}
    events = [{"type": "version", "terraform": "1.9.0", "ui": "1.2"},
              {"type": "apply_start", "hook": hook},
              {"type": "apply_errored", "hook": hook},
              {"type": "diagnostic",
               "diagnostic": {"severity": "error", "summary": HOSTILE, "address": key}}]
    path = tmp_path / HOSTILE.replace("/", "")
    path.write_text("".join(
        json.dumps({"@level": "info", "@message": "", "@module": "terraform.ui",
                    "@timestamp": f"2026-01-01T00:00:{n * 9:02}.000000Z", **event},
                   separators=(",", ":")) + "\n" for n, event in enumerate(events)))
    for page in report("show", path), report("diff", path, path):
        assert str(path) in page.one("title").text and str(path) in page.one("facts").text
        assert rows_of(page)[key].one("key").text == key
        assert HOSTILE in page.all("excerpt")[0].text


@pytest.mark.parametrize("url, linked", [
    ("https://ci.example/1?a=1&b=\"><img src=x>", True),
    ("HTTP://ci.example/1", True),
    ("javascript:alert(1)//https://ci.example", False),
    ("javascript://%0aalert(1)", False),
    ("//ci.example", False),
    (HOSTILE, False),
])
def test_labels_stay_text_and_only_a_web_address_is_a_link(server, logs, url, linked):
    server.submit("shop", *logs.healthy(), "--label", f"job_url={url}", "--label", f"by={HOSTILE}")
    facts = report("show", "shop@1", "--server", server.url).one("facts")
    assert url in facts.text and HOSTILE in facts.text
    assert [link.attributes["href"] for link in facts.all("a")] == [url] * linked


DRIVER = """<script>
const control = (name) => document.querySelector(`[name=${name}]`), seen = {};
const key = (row) => row.title.split("\\n")[0];
const inSight = () => [...document.querySelectorAll(".row[id]")]
  .filter((row) => row.checkVisibility()).map(key);
const type = (text) => {
  control("filter").value = text;
  control("filter").dispatchEvent(new Event("input", {bubbles: true}));
};
const press = (name) => document.activeElement
  .dispatchEvent(new KeyboardEvent("keydown", {key: name, bubbles: true}));
const width = () => document.querySelector(".whole .idle").getBoundingClientRect().width;
control("fold").click(); seen.folded = inSight();
type("#1.SERVER"); seen.filtered = inSight();
type(""); seen.restored = inSight();
control("critical").click(); seen.critical = inSight();
control("critical").click();
document.querySelector("summary.row").focus();
press("ArrowRight"); press("ArrowDown"); seen.focused = key(document.activeElement);
const whole = width();
press("+"); seen.zoom = Math.round(width() / whole);
seen.ticks = [...document.querySelectorAll(".axis text")].map((tick) => tick.textContent);
document.body.textContent = JSON.stringify(seen);
</script></body>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_script_folds_filters_and_zooms(tmp_path):
    path = tmp_path / "report.html"
    path.write_text(lapwing("show", NESTED, "-o", "html").stdout.replace("</body>", DRIVER))
    done = subprocess.run(
        ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={tmp_path}/profile",
         "--dump-dom", path.as_uri()], capture_output=True, text=True, timeout=TIMEOUT)
    seen = json.loads(re.search("<body>(.*)", done.stdout)[1].removesuffix("</body></html>"))
    assert seen["folded"] == seen["restored"] == ["loadbalancer", "db-key", "web"]
    assert seen["filtered"] == ["web", "web.member#1", "web.member#1.server"]
    assert set(seen["critical"]) == set(show(NESTED)["critical_path"])
    assert (seen["focused"], seen["zoom"]) == ("web.member#1", 2)
    assert seen["ticks"] == ["30s", "40s", "50s", "1m00s"]


def test_the_real_heat_pair_opens_on_its_cause():
    page = report("diff", *sorted(corpus("public/heat").glob("osp13-vcp-run[23]*")))
    rows = rows_of(page)
    first = page.one("waterfall").all("key")[0]
    assert first.attributes["href"] == "#" + rows["Compute.0.NovaCompute"].attributes["id"]
    assert not rows["Compute.0.NovaCompute"].is_folded_away()
    assert sum(not row.is_folded_away() for row in rows.values()) < 60 < len(rows)


def assert_same_causes_as_the_text(*runs):
    text = " ".join(lapwing("diff", *runs, status=None).stdout.replace(";", " ").split())
    waterfall = report("diff", *runs).one("waterfall")
    for row in waterfall.all("tr")[1:-1]:
        for cell in row.all("td")[:2]:
            for part in cell.content:
                for phrase in re.split("[·→]", part if isinstance(part, str) else part.text):
                    assert phrase.strip() in text
    return waterfall.text


def test_siblings_share_a_bar_as_they_share_a_row_of_the_text(logs):
    runs = [logs.write({f"aws_instance.web[{n}]": took for n in range(6)}) for took in (10, 20)]
    assert "aws_instance.web[*]" in assert_same_causes_as_the_text(*runs)


def test_the_real_juju_pair_names_its_idle_gap():
    runs = sorted(corpus("public/juju").glob("lock-2.9*-compute-node-*"))
    assert "to 21m48s" in assert_same_causes_as_the_text(*runs)
