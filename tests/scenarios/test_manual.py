"""The README, the manual, the help and the CI jobs describe the programs as they are."""
import re
import shlex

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


def test_the_readmes_diff_is_what_the_program_prints(monkeypatch):
    monkeypatch.chdir(ROOT / "docs/examples")
    printed = lapwing("diff", *(f"night-{night}.log" for night in range(1, 6)), status=1).stdout
    assert f"$ lapwing diff night-[1-5].log\n{printed}```" in PAGES[0].read_text()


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
