import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A home folder for each test, which keeps its configuration and data apart."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LAPWING_TEST_HOME", str(folder))
    return folder
