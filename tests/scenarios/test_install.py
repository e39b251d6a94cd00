"""`make install`, and the man pages, completion and examples that it installs."""
import os
import re
import shutil

import pytest
from harness import BUILD, ROOT, environment, lapwing
from installed import check_main_job, make_certificate, run


def make(*args):
    """-o takes the programs as they are, whatever flags they were built with."""
    run("make", "-C", ROOT, f"BUILD={BUILD}", "-o", BUILD / "lapwing", "-o", BUILD / "lapwingd",
        *args, env={"PATH": os.environ["PATH"]})


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "R&D tools"
    make("install", f"PREFIX={folder}")
    return folder


def test_installed_programs_do_the_main_job(prefix, logs):
    check_main_job(prefix, prefix / "share/lapwing/lapwingd.yaml", logs)


def test_the_unit_starts_the_installed_server(prefix):
    unit = (prefix / "lib/systemd/system/lapwingd.service").read_text()
    assert f'ExecStart="{prefix}/bin/lapwingd" ' in unit


def test_uninstall_removes_all_that_was_installed_and_no_more(tmp_path):
    make("install", f"DESTDIR={tmp_path}", "PREFIX=/opt/x")
    prefix = tmp_path / "opt/x"
    assert files_in(prefix) >= {
        "bin/lapwing", "bin/lapwingd", "share/man/man1/lapwing.1", "share/man/man8/lapwingd.8",
        "share/zsh/site-functions/_lapwing", "share/fish/vendor_completions.d/lapwingd.fish",
        "share/lapwing/rules/buildkit.yaml",
        "share/lapwing/ci/Jenkinsfile", "share/doc/lapwing/formats/terraform.md"}
    assert '"/opt/x/bin/lapwingd"' in (prefix / "lib/systemd/system/lapwingd.service").read_text()
    (prefix / "share/lapwing/mine.yaml").touch()
    make("uninstall", f"DESTDIR={tmp_path}", "PREFIX=/opt/x")
    assert files_in(prefix) == {"share/lapwing/mine.yaml"}
    assert not (prefix / "share/doc/lapwing").exists()


def agent_commands():
    listed = lapwing("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listed.splitlines()]


def flags_in(help_text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.MULTILINE))


def man_page(prefix, name):
    text = (prefix / "share/man" / name).read_text().replace("\\-", "-")
    assert not re.search("@[A-Z]+@", text)
    return text


def test_man_pages_have_every_command_and_flag(prefix):
    page = man_page(prefix, "man1/lapwing.1")
    common = page.split(".SH FLAGS")[1]
    for command in agent_commands():
        section = page.split(f'.SS "lapwing {command} ')[1].split("\n.S")[0]
        for flag in flags_in(lapwing(command, "--help").stdout):
            assert f"\\fB{flag}\\fR" in section + common, command
    page, help_text = man_page(prefix, "man8/lapwingd.8"), run(BUILD / "lapwingd", "--help")
    assert set(re.findall(r"\\fB(--[\w-]+)\\fR", page)) == flags_in(help_text)
    assert re.findall(r'^\.SS "(.*)"', page, re.MULTILINE) == [
        line.strip() for line in help_text.splitlines() if line.startswith("lapwingd ")]


def complete(prefix, *words):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); "_$1"; '
              'echo "${COMPREPLY[@]}"')
    path = prefix / "share/bash-completion/completions" / words[0]
    return set(run("bash", "-c", script, path, *words).split())


def test_bash_completes_every_command_and_flag(prefix):
    assert complete(prefix, "lapwing", "") == set(agent_commands())
    for command in agent_commands():
        assert complete(prefix, "lapwing", command, "-") == flags_in(
            lapwing(command, "--help").stdout)


@pytest.mark.parametrize("line, offered", [
    ("lapwing -o json sub", "submit"),
    ("lapwing --server = tcp : //host : 7420 baseline un", "unpin"),
    ("lapwing submit --series sh", ""),
    ("lapwing alerts ack d", ""),
    ("lapwingd --config my.yaml token cr", "create"),
    ("lapwingd token create ci --ro", "--role"),
    ("lapwingd --ro", ""),
])
def test_bash_knows_where_it_is_in_the_line(prefix, line, offered):
    assert complete(prefix, *line.split()) == set(offered.split())


def switched_on(prefix, name, folder):
    """A copy of an example without the # before its settings, and the files that it names."""
    text = (prefix / "share/lapwing" / name).read_text()
    text, count = re.subn(r"^#(?=\S|  )", "", text, flags=re.MULTILINE)
    assert count > 0
    (folder / name).write_text(re.sub(r"/(etc|var/\w+)/lapwing", str(folder), text))
    (folder / "slack-url").write_text("https://slack.example.com/hook\n")
    (folder / "webhook-secret").write_text("whsec_" + "abcd" * 8 + "\n")
    (folder / "token").write_text("made-up\n")
    shutil.copy(ROOT / "tests/fixtures/rules/keys.yaml", folder / "rules.yaml")
    return folder / name


def test_every_setting_of_the_servers_example_is_valid(prefix, tmp_path):
    settings = switched_on(prefix, "lapwingd.yaml", tmp_path)
    make_certificate(tmp_path)
    assert "valid" in run(prefix / "bin/lapwingd", "--config", settings, "--check-config",
                          env=environment())


def test_every_setting_of_the_agents_example_is_valid(prefix, tmp_path, logs):
    settings = switched_on(prefix, "lapwing.yaml", tmp_path)
    assert "prod-eu" in lapwing("submit", "--dry-run", "--config", settings, *logs.healthy()).stdout
