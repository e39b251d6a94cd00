"""The JSON API: the same answers as the command line, its description, and its guards."""
import json
import re

import pytest

from deployments import DATABASE
from harness import ROOT

SPEC = json.loads((ROOT / "server/http/openapi.json").read_text())
OPERATIONS = [(method.upper(), path) for path in SPEC["paths"] for method in SPEC["paths"][path]]
TYPES = {"object": dict, "array": list, "string": str, "integer": int, "number": (int, float),
         "boolean": bool, "null": type(None)}


@pytest.fixture
def filled(server, logs):
    server.submit("a", *logs.healthy(3), *logs.slow(3))
    return server


def api(server, path, method="GET", body=None, status=200, headers=None, **options):
    headers = {"Content-Type": "application/json", **(headers or {})}
    response = server.http("/api/v1" + path, method, body and json.dumps(body), headers, **options)
    assert (response.status, response.getheader("Content-Type")) == (status, "application/json")
    return json.loads(response.text)


def example(path):
    action = "pin" if "baseline" in path else "ack"
    return path.format(series="a", run="a@2", id=1, action=action) + "?after=" + (
        "a@5" if path == "/diff" else "0") + "&to=a2"


def assert_conforms(value, schema):
    if "anyOf" in schema:
        [schema] = [one for one in schema["anyOf"] if (one == {"type": "null"}) == (value is None)]
    if "$ref" in schema:
        schema = SPEC["components"]["schemas"][schema["$ref"].rsplit("/")[-1]]
    if "type" in schema:
        names = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        assert isinstance(value, tuple(TYPES[name] for name in names)), (value, schema)
    else:
        assert value in schema.get("enum", [schema.get("const")])
    for name in schema.get("required", []):
        assert_conforms(value[name], schema["properties"][name])
    for item in value if "items" in schema else []:
        assert_conforms(item, schema["items"])


def test_the_description_lists_exactly_the_routes():
    source = (ROOT / "server/http/api.c").read_text()
    routes = re.findall(r'\{HTTP_METHOD_(\w+), \w+, "/api/v1(\S+)"', source)
    assert sorted(routes) == sorted((method, re.sub(r"{\w+}", "*", path))
                                    for method, path in OPERATIONS)


@pytest.mark.parametrize("method, path", OPERATIONS)
def test_each_route_answers_as_described_and_only_to_its_role(filled, method, path):
    described = SPEC["paths"][path][method.lower()]
    admin = filled.token("admin", "--role", "admin", "--series", "a*")
    if "security" not in described:
        revoked = filled.token("revoked", "--role", "admin")
        filled.admin("token", "revoke", "revoked")
        refusals = {None: 401, revoked: 401,
                    filled.token("weak", "--role", "read" if method == "POST" else "submit"): 403}
        if path not in ("/series", "/alerts", "/report", "/incidents/{id}/{action}"):
            refusals[filled.token("other", "--role", "admin", "--series", "b")] = 403
        for token, status in refusals.items():
            assert_conforms(api(filled, example(path), method, status=status, token=token),
                            {"$ref": "Error"})
    assert_conforms(api(filled, example(path), method, token=admin),
                    described["responses"]["200"]["content"]["application/json"]["schema"])


@pytest.mark.parametrize("path, words", [
    ("/series", ["series"]),
    ("/series/a/runs?limit=2&after=1", ["runs", "a", "--limit", 2, "--after", 1]),
    (f"/series/a/history?key={DATABASE}", ["history", "a", DATABASE]),
    ("/runs/a%40latest", ["show", "a@6"]),
    ("/diff?before=a@1&after=a@4", ["diff", "a@1", "a@4"]),
    ("/diff?before=a@baseline&after=a@4", ["diff", "a@baseline", "a@4"]),
    ("/alerts", ["alerts"]),
])
def test_the_json_is_that_of_the_command_line(filled, path, words):
    assert api(filled, path) == filled.json(*words, status=None)


def test_submit_links_to_the_diff_as_it_was_judged(filled, logs):
    [log] = logs.slow()
    [answer] = filled.submit("a", log)
    url = f"http://127.0.0.1:{filled.http_port}/diff?after=a@7"
    assert answer.pop("url") == url and url in filled.lapwing("submit", "-s", "a", log).stdout
    assert api(filled, "/diff?after=a@7") == answer


def test_actions_take_json_or_a_form(filled):
    runs = api(filled, "/series/a/baseline/pin", "POST", {"runs": [1, 3]})["runs"]
    assert [run["number"] for run in runs] == [1, 3]
    filled.http("/api/v1/alerts/1/accept", "POST", "note=as+planned",
                {"Content-Type": "application/x-www-form-urlencoded"})
    assert api(filled, "/alerts/1")["alerts"][0]["note"] == "as planned"
    api(filled, "/alerts/1/dismiss", "POST", status=409)


@pytest.mark.parametrize("method, path, body, status", [
    ("GET", "/nothing", None, 404), ("GET", "/runs/a@99", None, 404), ("GET", "/runs/a", None, 400),
    ("GET", "/diff", None, 400), ("GET", "/series?limit=5000", None, 400),
    ("GET", "/runs/a@1?output=%FF", None, 400), ("GET", "/alerts/1/ack", None, 405),
    ("POST", "/alerts/1/ack", {"note": {}}, 400), ("POST", "/alerts/1/snooze", None, 404),
    ("POST", "/series/a/baseline/pin", {"runs": "x"}, 400), ("POST", "/series/a/rename", None, 400),
])
def test_errors_are_json_with_their_status(filled, method, path, body, status):
    assert api(filled, path, method, body, status)["error"]


def test_another_site_can_change_nothing(filled):
    for headers in ({"Origin": "https://other.example"}, {"Origin": "null"},
                    {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}):
        api(filled, "/alerts/1/ack", "POST", status=403, headers=headers)
    assert api(filled, "/alerts/1")["alerts"][0]["state"] == "open"
    api(filled, "/alerts/1/ack", "POST", headers={"Origin": f"http://127.0.0.1:{filled.http_port}"})


def test_an_open_server_answers_only_under_its_own_name(filled):
    api(filled, "/series", headers={"Host": "rebound.example"}, status=403)
    api(filled, "/series", headers={"Host": "localhost:1"})
    api(filled, "/series", headers={"Host": "proxy.example",
                                    "Cookie": "a=b; lapwing_token=" + filled.token(
                                        "t", "--role", "read")})
