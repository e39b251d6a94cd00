"""Secrets planted in the logs of every format reach neither the dry run nor the server."""
import json
import random
import re
import string

import pytest

from harness import FIXTURES, lapwing, show, steps_of

LOGS = FIXTURES / "logs"
# In each format, a fixture and words of an error or note in it that are sent.
FAILURES = [
    ("terraform/human-commands.log#1", "local-exec provisioner error"),
    ("terraform/trace-failed.log", "local-exec provisioner error"),
    ("heat/tripleo-update-failed.log", "exit status 3"),
    ("heat/create.json", "ResourceInError:"),
    ("openshift/2018-failed.log", "no addresses are left"),
    ("juju/debug-log.log", "exit status 1"),
    ("kubernetes/list.json", "connection refused"),
    ("kubernetes/table.txt", "connection refused"),
]


def random_text(seed, length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


# The text in front of each secret, the secret, and the text behind it.
SECRETS = [
    ("password=", "otterpond", ""),
    ("--token ", "heronnest", ""),
    ("Authorization: Bearer ", "voleburrow", ""),
    ("https://ann:", "newtmarsh", "@shop.example/"),
    ("", "ghp_" + random_text(1, 36), ""),
    ("", "AKIA" + random_text(2, 16, string.ascii_uppercase), ""),
    ("", random_text(3, 40), ""),
    ("", "-".join(random_text(seed, 5) for seed in range(4)), ""),
    ("-----BEGIN " + "PRIVATE KEY----- ", "reedbed", " -----END KEY-----"),
]
PLANTED = " ".join("".join(parts) for parts in SECRETS)


def plant(folder, name, words):
    """Copies the fixture with all the secrets behind `words`, and returns it as a RUN."""
    name, mark, number = name.partition("#")
    path = folder / name.replace("/", "-")
    path.write_text((LOGS / name).read_text().replace(words, f"{words} {PLANTED}"))
    return f"{path}{mark}{number}"


def dry_run(run, *flags, **options):
    return lapwing("submit", "--series", "prod", "--dry-run", run, *flags, **options)


def sent_run(run, *flags, **options):
    return json.loads(dry_run(run, *flags, **options).stdout)["submit"]["run_zstd"]


def excerpts(run):
    errors = [part["error"] for part in [run, *run["steps"]] if "error" in part]
    return errors + [note["text"] for note in run.get("notes", [])]


@pytest.mark.parametrize("name, words", FAILURES)
def test_planted_secrets_stay_on_the_agent(server, tmp_path, name, words):
    run = plant(tmp_path, name, words)
    server.submit("prod", run)
    sent, stored = dry_run(run).stdout, server.lapwing("show", "prod@1", "-o", "json").stdout
    for text in sent, stored:
        assert f"{words} password=[redacted] --token [redacted]" in text
        assert [secret for _, secret, _ in SECRETS if secret in text] == []


@pytest.mark.parametrize("name, words", FAILURES)
def test_excerpts_can_be_left_out(server, tmp_path, name, words):
    run = plant(tmp_path, name, words)
    config = tmp_path / "lapwing.yaml"
    config.write_text("excerpts: false\n")
    assert excerpts(sent_run(run))
    assert excerpts(sent_run(run, "--no-excerpts")) == []
    assert excerpts(sent_run(run, "--config", config)) == []
    server.submit("prod", run, "--no-excerpts")
    assert words not in server.lapwing("show", "prod@1", "-o", "json").stdout


def test_a_doubtful_setting_is_refused(logs, tmp_path):
    config = tmp_path / "lapwing.yaml"
    config.write_text("excerpts: never\n")
    done = dry_run(*logs.healthy(), "--config", config, status=2)
    assert "line 1: 'excerpts' must be true or false" in done.stderr


def test_tokens_in_keys_are_masked_and_still_match(logs):
    tokens = ["ghp_" + random_text(seed, 36) for seed in (4, 5)]
    keys = [f'github_hook.ci["{token}"]' for token in tokens]
    first = steps_of(show(logs.write({keys[0]: 10, keys[1]: 20})))
    second = logs.write({keys[1]: 20, keys[0]: 10})
    assert {step["key"]: step["duration_ms"] / 1000 for step in sent_run(second)["steps"]} == {
        key: step["duration_s"] for key, step in first.items()}
    assert len(first) == 2
    assert all(re.fullmatch(r'github_hook.ci\["\[redacted-\w{8}\]"\]', key) for key in first)


def test_a_dry_run_shows_the_whole_request_and_sends_nothing(server, logs):
    done = dry_run(*logs.healthy(), "--server", server.url, "--id", "night-1", "--label",
                   "team=web", "--min-percent", "12.5")
    submit = json.loads(done.stdout)["submit"]
    run = submit.pop("run_zstd")
    assert submit == {"series": "prod", "id": "night-1", "min_percent": 12.5, "no_causes": True}
    assert run["labels"] == [{"name": "team", "value": "web"}]
    assert [step["duration_ms"] for step in run["steps"]] == [10000, 60000, 30000]
    assert re.search(rf"dry run: \d+ bytes would go to {server.url}", done.stderr)
    assert server.json("series")["series"] == []
