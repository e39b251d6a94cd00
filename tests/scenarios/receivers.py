"""A receiver of notifications on loopback, and servers that are set up to notify."""
import json
import signal
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import TIMEOUT, wait_until

Request = namedtuple("Request", "path headers body json")
SILENCE = "silence"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = receiver.answers.pop(0) if receiver.answers else (200, {})
        receiver.requests.append(Request(self.path, self.headers, body, json.loads(body)))
        if answer == SILENCE:
            receiver.released.wait(TIMEOUT)
            answer = (200, {})
        self.send_response(answer[0])
        for name, value in {"Content-Length": "0", **answer[1]}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *args):
        pass


class Receiver:
    """Refuses connections until started. Gives `answers` in turn, and then 200."""

    def __init__(self, *answers):
        self.answers, self.requests = list(answers), []
        self.released = threading.Event()
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.http.receiver = self
        self.http.socket.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.http.socket.getsockname()[1]}/private-path"
        self.started = False

    def start(self):
        self.http.server_activate()
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()
        self.started = True
        return self

    def close(self):
        self.released.set()
        if self.started:
            self.http.shutdown()
        self.http.server_close()

    def wait_for(self, count):
        wait_until(lambda: len(self.requests) >= count, f"{count} notifications")
        return self.requests

    def changes(self):
        return [(sent.json["data"]["series"], sent.json["type"]) for sent in self.requests]


def to(receiver, kind="webhook", **more):
    return {"type": kind, "url": receiver.url, **more}


def write_settings(path, *receivers, **more):
    path.write_text(json.dumps({"notify": receivers, **more}))
    return path


def reload(server):
    before = server.log.read_text().count("reloaded")
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: server.log.read_text().count("reloaded") > before, "the reload")


def regress(server, logs, series, *flags):
    server.submit(series, *logs.healthy(8), "--label", "commit=aaaa111", *flags)
    server.submit(series, *logs.slow(5), "--label", "commit=bbbb222", *flags)


def recover(server, logs, series):
    server.submit(series, *logs.healthy(5))
