"""The Debian packages, unpacked; and the container's commands and CI jobs that go with them."""
import gzip
import hashlib
import json
import re
import shutil
import textwrap
from xml.etree import ElementTree

import pytest
import yaml
from harness import BUILD, ROOT, environment
from installed import check_main_job, run


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run(ROOT / "deploy/deb.sh", BUILD, folder)
    return {path.name.split("_")[0]: path for path in folder.iterdir()}


@pytest.fixture(scope="module")
def root(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    for package in packages.values():
        run("dpkg-deb", "--extract", package, folder)
    return folder


def test_unpacked_packages_do_the_main_job(root, logs):
    check_main_job(root / "usr", root / "etc/lapwing/lapwingd.yaml", logs)


def test_only_the_server_needs_database_and_http_libraries(packages):
    needs = {name: run("dpkg-deb", "--field", path, "Depends") for name, path in packages.items()}
    assert "libnng" in needs["lapwing"]
    assert not re.search("sqlite|libpq|curl|libevent", needs["lapwing"])
    assert "libsqlite3" in needs["lapwingd"] and "libcurl" in needs["lapwingd"]


def test_packages_share_no_file_and_the_settings_are_a_conffile(packages):
    agent, server = ({line.split()[-1] for line in run("dpkg-deb", "-c", path).splitlines()
                      if line[0] == "-"} for path in (packages["lapwing"], packages["lapwingd"]))
    assert "./usr/bin/lapwing" in agent and not agent & server
    assert run("dpkg-deb", "-I", packages["lapwingd"], "conffiles").split() == [
        "/etc/lapwing/lapwingd.yaml"]


def test_the_settings_are_those_of_the_first_release(root):
    """Where both the user and the package changed them, dpkg stops an upgrade to ask."""
    assert hashlib.sha256((root / "etc/lapwing/lapwingd.yaml").read_bytes()).hexdigest() == (
        "681225b1f617b7434de4afabe50ee0f1b18997502a215dd56966a622907ca9c9")


def test_man_pages_are_well_formed(root):
    pages = list(root.glob("usr/share/man/*/*.gz"))
    assert len(pages) == 2
    for page in pages:
        text = gzip.decompress(page.read_bytes()).decode()
        assert run("mandoc", "-T", "lint", "-W", "warning", input=text) == ""


def test_zsh_reads_its_completion(root):
    for name in "_lapwing", "_lapwingd":
        run("zsh", "-n", root / "usr/share/zsh/vendor-completions" / name)


@pytest.mark.parametrize("line, offered", [
    ("lapwing sub", "submit"), ("lapwing submit --back", "--backfill"),
    ("lapwingd token rev", "revoke")])
def test_fish_completes(root, line, offered):
    path = root / f"usr/share/fish/vendor_completions.d/{line.split()[0]}.fish"
    assert run("fish", "-c", "source $argv[1]; complete -C $argv[2]", path, line,
               env=environment()).split("\t")[0].strip() == offered


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_unit_is_valid_and_confined(root, tmp_path):
    unit = tmp_path / "lapwingd.service"
    text = (root / "usr/lib/systemd/system" / unit.name).read_text()
    unit.write_text(text.replace('"/usr/bin/', f'"{root}/usr/bin/'))
    run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)


def test_the_containers_command_is_valid(root):
    lines = re.findall(r"^(?:ENTRYPOINT|CMD) (.*)", (ROOT / "deploy/Containerfile").read_text(),
                       re.MULTILINE)
    program, *args = (word.replace("/etc/", f"{root}/etc/")
                      for line in lines for word in json.loads(line))
    assert "valid" in run(root / "usr/bin" / program, *args, "--check-config", env=environment())


def job_scripts(path):
    """The script that deploys, and the one that reports."""
    text = path.read_text()
    if path.name == "Jenkinsfile":
        return [textwrap.dedent(script)
                for script in re.findall("'''#!/bin/bash\n(.*?)'''", text, re.DOTALL)]
    job = yaml.safe_load(text)
    if "jobs" in job:
        return [step["run"] for step in job["jobs"]["deploy"]["steps"] if "run" in step]
    return ["\n".join(job["deploy"][part]) for part in ("script", "after_script")]


@pytest.mark.parametrize("name", ["github-actions.yml", "gitlab-ci.yml", "Jenkinsfile"])
@pytest.mark.parametrize("status, verdict", [(0, "SLOWER"), (7, "FAILED")])
def test_ci_jobs_report_and_keep_the_deployments_status(root, server, logs, name, status, verdict):
    server.submit("prod-eu", *logs.healthy(5))
    folder, log = logs.folder, logs.cut_off() if status else logs.slow()[0]
    (folder / "terraform").write_text(
        f'#!/bin/sh\n[ "$1" = apply ] || exit 0\ncat "{log}"\nexit {status}\n')
    (folder / "terraform").chmod(0o755)
    place = {"cwd": folder, "env": environment({
        "PATH": f"{folder}:{root}/usr/bin:/usr/bin:/bin" if status else f"{folder}:/usr/bin:/bin",
        "LAPWING_URL": (BUILD / "dist/lapwing").as_uri(), "LAPWING_SERVER": server.url,
        "GITHUB_STEP_SUMMARY": "summary.md"})}
    deploy, report = job_scripts(root / "usr/share/lapwing/ci" / name)
    run("bash", "-ec", deploy, status=status, **place)
    run("bash", "-ec", report, **place)
    if name.startswith("github"):
        assert verdict in (folder / "summary.md").read_text().upper()
    else:
        failure = ElementTree.parse(folder / "lapwing.xml").find(".//testcase[@name='run']/failure")
        assert verdict in ElementTree.tostring(failure, "unicode").upper()
