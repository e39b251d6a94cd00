"""The agent as one file, as `make dist` leaves it."""
import re
import sys

from harness import BUILD, ROOT, environment
from installed import run

DIST = BUILD / "dist"


def test_it_needs_only_the_c_library_and_matches_its_checksum():
    needed = re.findall(r"NEEDED\s+(\S+?)\.so", run("objdump", "-p", DIST / "lapwing"))
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc", "libm"}
    run("sha256sum", "--check", "lapwing.sha256", cwd=DIST)
    notices = (DIST / "NOTICES").read_text()
    assert "==== libarchive " in notices and "Apache License" in notices


def test_it_reads_every_encoding_and_archive_and_speaks_tls(tmp_path):
    (tmp_path / "lapwing").symlink_to(DIST / "lapwing")
    (tmp_path / "lapwingd").symlink_to(BUILD / "lapwingd")
    run(sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider",
        *(ROOT / f"tests/scenarios/test_{name}.py" for name in ("input", "tls")),
        env=environment({"LAPWING_BUILD": str(tmp_path)}))


def test_it_finds_a_server_by_its_hosts_name(server):
    url = server.url.replace("tcp://127.0.0.1", "tcp://localhost")
    assert "No series yet" in run(DIST / "lapwing", "series", "--server", url, env=environment())
