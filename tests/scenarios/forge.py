"""A stand-in for `gh api` and `glab api`, after the documentation of the two and of their APIs.

A test describes the service in a Forge. Each call runs this file, which answers from that."""
import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs

COMMENT_LIMITS = {"gh": 65536, "glab": 1000000}
PROJECTS = {"gh": "repos/acme/shop/", "glab": "projects/(?:acme%2Fshop|17)/"}


class Forge:
    """Lists and files are by their path below the project. A list is paged, in its `member`."""

    def __init__(self, folder):
        self.path = folder / "forge.pickle"
        self.lists, self.files = {}, {}
        self.refusals = {}  # by path: the status and headers of its next answers
        self.comments, self.calls = [], []
        self.user = None  # a workflow's own token has none
        self.largest_page = 100
        (folder / "bin").mkdir()
        for program in PROJECTS:
            (folder / "bin" / program).write_text(
                f'#!/bin/sh\nexec "{sys.executable}" -BS "{__file__}" {program} "$@"\n')
            (folder / "bin" / program).chmod(0o755)
        self.env = {"PATH": f"{folder}/bin:{os.environ['PATH']}", "FORGE": str(self.path)}

    def __enter__(self):
        self.path.write_bytes(pickle.dumps(vars(self)))
        return self.env

    def __exit__(self, *_):
        vars(self).update(pickle.loads(self.path.read_bytes()))


def page_of(state, program, items, member, query):
    size = min(int(query.get("per_page", 30 if program == "gh" else 20)), state["largest_page"])
    page = int(query.get("page", 1))
    part, more = items[(page - 1) * size:page * size], page * size < len(items)
    headers = {"Link": f'<?page={page + 1}>; rel="next"' if more else '<?page=1>; rel="first"'}
    if program == "glab":
        headers["X-Next-Page"] = page + 1 if more else ""
    return 200, headers, {"total_count": len(items), member: part} if member else part


def write_comment(state, program, method, path, body):
    if len(body) > COMMENT_LIMITS[program]:
        return 422, {}, {"message": "Validation Failed"}
    if method == "POST":
        author = state["user"] or {"login": "github-actions[bot]", "type": "Bot"}
        state["comments"].append({"id": len(state["comments"]) + 1, "user": author,
                                  "author": author, "body": body})
        return 201, {}, state["comments"][-1]
    assert method == {"gh": "PATCH", "glab": "PUT"}[program]
    comment = state["comments"][int(path.split("/")[-1]) - 1]
    comment["body"] = body
    return 200, {}, comment


def answer(state, program, method, path, query, body):
    if path == "user":
        return (200, {}, state["user"]) if state["user"] else (403, {}, {"message": "Forbidden"})
    path = re.sub(f"^{PROJECTS[program]}", "", path)
    state["calls"].append(path)
    if state["refusals"].get(path):
        return *state["refusals"][path].pop(0), {"message": "Refused"}
    if re.fullmatch(r"issues/(42/comments|comments/\d+)|merge_requests/42/notes(/\d+)?", path):
        if method == "GET":
            return page_of(state, program, state["comments"], None, query)
        return write_comment(state, program, method, path, body)
    if path in state["lists"]:
        return page_of(state, program, *state["lists"][path], query)
    if path in state["files"]:
        return 200, {}, state["files"][path]
    return 404, {}, {"message": "Not Found"}


def parse(program, words):
    valued = {"--method", "-F"} | ({"--jq"} if program == "gh" else set())
    assert next(words) == "api"
    flags = {}
    for word in words:
        assert word in {*valued, "--include", "--paginate"} or not word.startswith("-"), word
        flags[word if word.startswith("-") else "path"] = next(words) if word in valued else word
    return flags


def main(program, *words):
    flags, file = parse(program, iter(words)), Path(os.environ["FORGE"])
    state = pickle.loads(file.read_bytes())
    path, _, query = flags["path"].partition("?")
    query = {name: values[0] for name, values in parse_qs(query).items()}
    sent = Path(flags["-F"].removeprefix("body=@")).read_text() if "-F" in flags else None
    while True:
        status, headers, body = answer(state, program, flags.get("--method", "GET"), path, query,
                                       sent)
        file.write_bytes(pickle.dumps(state))
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        if "--jq" in flags and status < 300:
            body = subprocess.check_output(["jq", "-r", flags["--jq"]], input=body)
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        if "--include" in flags:
            body = f"HTTP/2.0 {status} Status\n{head}\r\n".encode() + body
        sys.stdout.buffer.write(body)
        if status >= 300:
            sys.exit(f"{program}: HTTP {status}")
        if "--paginate" not in flags or "next" not in headers.get("Link", ""):
            return
        query["page"] = int(query.get("page", 1)) + 1


if __name__ == "__main__":
    main(*sys.argv[1:])
