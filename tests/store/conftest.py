import pytest

from branchflow_jupyter import connect

from .servers import move, new_uri, relay_to


@pytest.fixture
def relay(store, monkeypatch):
    with relay_to(store) as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.endpoint)
        yield running


@pytest.fixture
def uri(home, relay):
    move(home, place := new_uri())
    return place


@pytest.fixture
def project(home, uri):
    return connect(home, "ann")
