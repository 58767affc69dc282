"""The tests here run twice: in this process with a local warehouse, and through a Jupyter Server with one in S3."""

import pytest

from branchflow_jupyter import connect

from ..store.servers import start_in_store

# Sequences of the same few operations, which test_appending and test_conflicts also send over HTTP.
IN_PROCESS_ONLY = (
    "test_batches",
    "test_changing_feeds",
    "test_keeping_others_work",
    "test_waiting_batches",
    "test_whose_rows",
)


def pytest_generate_tests(metafunc):
    if "over_http" in metafunc.fixturenames:
        once = metafunc.definition.path.stem in IN_PROCESS_ONLY
        ways = {"in process": False} | ({} if once else {"over http and s3": True})
        metafunc.parametrize("over_http", list(ways.values()), ids=list(ways))


@pytest.fixture
def home(request, over_http, tmp_path):
    return request.getfixturevalue("server").home if over_http else tmp_path / "project"


@pytest.fixture
def project(request, over_http, home):
    if over_http or request.config.getoption("--store"):
        request.getfixturevalue("store")
        start_in_store(home)
    return request.getfixturevalue("served_project") if over_http else connect(home, "ann")
