"""The README, the manual, the help and the CI jobs describe the programs as they are."""
import re
import shlex
from glob import glob

import pytest
from daemon import lapwingd
from harness import ROOT, lapwing

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
JOBS = sorted((ROOT / "deploy/ci").iterdir())


def help_texts():
    names = re.findall(r"^  (\w+)  ", lapwing("--help").stdout, re.MULTILINE)
    return {**{f"lapwing {name}": lapwing(name, "--help").stdout for name in names},
            "lapwingd": lapwingd("--help").stdout}


def test_every_flag_in_an_example_is_one_of_its_commands():
    helps, seen = help_texts(), 0
    example = re.compile(rf"\b({'|'.join(helps)}) ([^`|#\n]*)")
    for text in [*(path.read_text() for path in PAGES + JOBS), *helps.values()]:
        for command, rest in example.findall(text):
            for flag in re.findall(r"(?<!\S)--[a-z][a-z-]*", rest.split("-- ")[0]):
                assert re.search(rf"^  (-\w, )?{flag} ", helps[command], re.MULTILINE), rest
                seen += 1
    assert seen > 30


def test_the_help_names_every_output():
    known = lapwing("formats", "-o", "none", status=2).stderr.split("one of ")[1]
    [line] = re.findall(r"--output .*", lapwing("show", "--help").stdout)
    assert set(re.findall(r"\w+", known)) <= set(re.findall(r"\w+", line))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[\w/-]+\.md)", PAGES[0].read_text()))
    assert linked == {str(page.relative_to(ROOT)) for page in PAGES[1:]}


@pytest.mark.parametrize("page, status", [("README.md", 1), ("docs/start-script.md", 0)])
def test_output_from_the_example_logs_is_what_the_program_prints(page, status, monkeypatch):
    monkeypatch.chdir(ROOT / "docs/examples")
    [(command, shown, cut)] = re.findall(r"```console\n\$ lapwing (.*?)\n(.*?)(\.\.\.\n)?```",
                                         (ROOT / page).read_text(), re.DOTALL)
    words = [name for word in command.split() for name in sorted(glob(word)) or [word]]
    printed = lapwing(*words, status=status).stdout
    assert printed.startswith(shown) if cut else printed == shown


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_the_commands_in_a_jobs_comment_work(job, make_server, logs):
    flush, run = map(shlex.split, re.findall(r"^\S+   lapwing (.*)", job.read_text(), re.MULTILINE))
    terraform = logs.folder / "terraform"
    terraform.write_text(f'#!/bin/sh\nexec /bin/cat "{logs.healthy()[0]}"\n')
    terraform.chmod(0o755)
    server = make_server().start()
    env = {"PATH": str(logs.folder), "LAPWING_SERVER": server.url}
    server.stop()
    assert "is spooled" in lapwing(*run, env=env).stderr
    server.start()
    assert "prod-eu@1" in lapwing(*flush, env=env).stdout
