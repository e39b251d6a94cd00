"""A throw-away PostgreSQL cluster on loopback."""
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import TIMEOUT

PASSWORD = "s3cret-of-the-test"
# PostgreSQL refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


class Cluster:
    def __init__(self):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self.folder = Path(tempfile.mkdtemp(prefix="lapwing-postgres-"))
        if OWNER:
            shutil.chown(self.folder, OWNER)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://lapwing:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.running = False
        (self.folder / "password").write_text(PASSWORD)
        self._run("initdb", "--username=lapwing", "--pwfile=password", "--auth=scram-sha-256",
                  "--encoding=UTF8", "--locale=C", "--no-sync")

    def _run(self, program, *args):
        subprocess.run([self.programs / program, "-D", "data", *args], cwd=self.folder, user=OWNER,
                       stdout=subprocess.DEVNULL, check=True, timeout=2 * TIMEOUT)

    def start(self):
        self._run("pg_ctl", "start", "--log=log",
                  "-o", f"-h 127.0.0.1 -p {self.port} -c unix_socket_directories=")
        self.running = True

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", f"--mode={mode}")
        self.running = False

    def remove(self):
        if self.running:
            self.stop("immediate")
        shutil.rmtree(self.folder)
