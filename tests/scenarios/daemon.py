"""Background processes for the scenarios: a server on loopback, and followers of its alerts."""
import http.client
import json
import re
import signal
import subprocess

from harness import BUILD, ROOT, TIMEOUT, environment, lapwing, lapwing_json, wait_until


class Server:
    def __init__(self, folder, *flags, env=None):
        self.folder, self.flags, self.env = folder, flags, env
        self.database = folder / "lapwing.db"
        self.log = folder / "lapwingd.log"
        self.url = "tcp://127.0.0.1:0"
        self.http_port = 0
        self.process = None
        self.followers = []

    def start(self):
        """Starts it, or starts it again on the same port and database."""
        command = [BUILD / "lapwingd", "--listen", self.url,
                   "--http", f"127.0.0.1:{self.http_port}", *self.flags]
        if self.database:
            command += ["--db", self.database]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, env=environment(self.env))
        self.url = wait_until(self._address, "the server to listen")
        self.http_port = int(re.search(r"serving HTTP on \S+:(\d+)", self.log.read_text())[1])
        return self

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"listening on (\S+)\n", self.log.read_text())
        return found and found[1]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        status = self.process.wait(TIMEOUT)
        self.process = None
        assert status == (0 if how == signal.SIGTERM else -how), self.log.read_text()

    def close(self):
        for follower in self.followers:
            follower.stop()
        if self.process:
            self.stop()

    def lapwing(self, *args, **options):
        return lapwing(*args, "--server", self.url, **options)

    def json(self, *args, **options):
        return lapwing_json(*args, "--server", self.url, **options)

    def submit(self, series, *runs_and_flags, **options):
        """One answer for each run."""
        done = self.lapwing("submit", "--series", series, "-o", "json", *runs_and_flags, **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def http(self, path, method="GET", body=None, headers=None, token=None):
        """The response, with its body as `text`. Redirects are not followed."""
        connection = http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=TIMEOUT)
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        connection.request(method, path, body, {**bearer, **(headers or {})})
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def admin(self, *words, **options):
        return lapwingd("--db", self.database, *words, **options)

    def token(self, name, *flags):
        return self.admin("token", "create", name, *flags).stdout.strip()

    def follow(self, *flags):
        self.followers.append(Follower(self, flags))
        return self.followers[-1]

    def send_bytes(self, request):
        """Sends a request with nngcat; returns the answer as text, empty if none came."""
        path = self.folder / "request.bin"
        path.write_bytes(request)
        answer = subprocess.run(["nngcat", "--req0", "--dial", self.url, "--file", path, "--raw",
                                 "--recv-timeout", "10"], capture_output=True, timeout=TIMEOUT)
        return protoc("--decode=wire.Response", answer.stdout).decode()

    def send_text(self, request):
        return self.send_bytes(protoc("--encode=wire.Request", request.encode()))


class Follower:
    def __init__(self, server, flags):
        self.out = server.folder / f"follower-{len(server.followers)}.out"
        self.err = self.out.with_suffix(".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                [BUILD / "lapwing", "alerts", "--follow", "-o", "json", "--server", server.url,
                 *flags], stdout=out, stderr=err, env=environment())
        wait_until(lambda: "following" in self.err.read_text(), "the follower to connect")

    def alerts(self):
        lines = self.out.read_text().split("\n")[:-1]
        return [alert for line in lines for alert in json.loads(line)["alerts"]]

    def wait_for(self, count):
        wait_until(lambda: len(self.alerts()) >= count, f"{count} alerts")
        return self.alerts()

    def stop(self):
        self.process.terminate()
        self.process.wait(TIMEOUT)


def lapwingd(*args, status=0):
    """Runs a command of the server, or a start that must be refused."""
    done = subprocess.run([BUILD / "lapwingd", *args], capture_output=True, text=True,
                          env=environment(), timeout=TIMEOUT)
    assert done.returncode == status, done.stderr
    return done


def protoc(action, data):
    return subprocess.run(["protoc", action, "-I", ROOT / "proto", "lapwing.proto"], input=data,
                          capture_output=True, check=True).stdout
