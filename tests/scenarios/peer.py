"""Speaks nng's TCP framing, for tests that need many requests, or broken ones."""
import contextlib
import socket
import sqlite3
import struct

from harness import TIMEOUT

REQ_GREETING, REP_GREETING = b"\0SP\0\0\x30\0\0", b"\0SP\0\0\x31\0\0"
REQUEST_ID = b"\x80\0\0\1"
# The result of a Response follows its version.
ERROR, RECEIPT, SERIES = (b"\x08\x01" + bytes([n << 3 | 2]) for n in (2, 10, 12))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def request(call, body=b""):
    return field(1, 1) + field(call, body)


LIST_SERIES = request(12)
LONG_POLL = request(15, field(2, 0) + field(3, 60000))


def submission(series, number):
    """A run that its id and its duration, 100 s and `number` ms, both tell from the others."""
    duration = 100000 + number
    step = field(1, b"build") + field(3, 0) + field(4, duration)
    run = field(1, b"mine") + field(6, duration) + field(7, 1) + field(8, step)
    return request(10, field(1, series.encode()) + field(2, b"%d" % number) + field(3, run))


def large_submission(series, number, steps):
    run = field(1, b"mine") + field(6, 10 * steps) + field(7, 1) + b"".join(
        field(8, field(1, b"step-%d" % step) + field(3, 10 * step) + field(4, 10))
        for step in range(steps))
    return request(10, field(1, series.encode()) + field(2, b"%d" % number) + field(3, run))


def stored_numbers(server, series):
    """The numbers of the stored submissions, in the order of their runs."""
    numbers, after = [], 0
    while after is not None:
        page = server.json("runs", series, "--limit", 1000, "--after", after)
        numbers += [round(run["duration_s"] * 1000) - 100000 for run in page["runs"]]
        after = page["next"]
    return numbers


def frame(message):
    return struct.pack(">Q", len(REQUEST_ID + message)) + REQUEST_ID + message


def connect(url):
    return socket.create_connection(("127.0.0.1", int(url.rsplit(":")[-1])), TIMEOUT)


class Peer:
    def __init__(self, url, wrap=lambda plain: plain):
        self.socket = wrap(connect(url))
        self.socket.sendall(REQ_GREETING)
        assert self._read(8) == REP_GREETING

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def _read(self, size):
        data = b""
        while len(data) < size:
            more = self.socket.recv(size - len(data))
            if not more:
                raise ConnectionResetError
            data += more
        return data

    def send(self, message):
        self.socket.sendall(frame(message))
        return self

    def send_half(self, size=100000):
        self.socket.sendall(frame(bytes(size))[:size // 2])
        return self

    def receive(self):
        return self._read(struct.unpack(">Q", self._read(8))[0])[len(REQUEST_ID):]

    def ask(self, message):
        return self.send(message).receive()

    def wait_for_close(self):
        with contextlib.suppress(ConnectionError):
            while self.socket.recv(65536):
                pass


@contextlib.contextmanager
def locked(database):
    with contextlib.closing(sqlite3.connect(database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield
