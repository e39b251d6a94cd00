"""What the scenarios and the integration tests share."""
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "scenarios"))
pytest.register_assert_rewrite("harness", "daemon", "databases")

from daemon import Server  # noqa: E402
from databases import new_database  # noqa: E402
from deployments import Deployments  # noqa: E402
from receivers import Receiver, write_settings  # noqa: E402


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A home folder for each test, which keeps its configuration and data apart."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LAPWING_TEST_HOME", str(folder))
    return folder


@pytest.fixture
def make_server(tmp_path_factory):
    """Makes servers that are stopped, and must stop cleanly, when the test ends."""
    servers = []

    def make(*flags, **options):
        servers.append(Server(tmp_path_factory.mktemp("server"), *flags, **options))
        servers[-1].database = new_database(servers[-1].folder)
        return servers[-1]

    yield make
    for server in servers:
        server.close()


@pytest.fixture
def server(make_server):
    return make_server().start()


@pytest.fixture
def logs(tmp_path):
    return Deployments(tmp_path)


@pytest.fixture
def receiver():
    made = []

    def make(*answers):
        made.append(Receiver(*answers))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def config(tmp_path):
    return tmp_path / "lapwingd.yaml"


@pytest.fixture
def notifying(make_server, config):
    def start(*receivers, env=None, **more):
        return make_server("--config", write_settings(config, *receivers, **more), env=env).start()

    return start
