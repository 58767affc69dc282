"""One standalone cluster and one Connect server serve all these tests, so each file is in the group "spark"."""

import pytest

from branchflow_jupyter.engines.pool import shared_pool

from . import servers


@pytest.fixture(scope="package")
def hidden(tmp_path_factory):
    """A folder that the standalone cluster sees as empty."""
    return tmp_path_factory.mktemp("hidden")


@pytest.fixture(scope="package")
def master(tmp_path_factory, hidden):
    with servers.standalone(tmp_path_factory.mktemp("standalone"), hidden) as url:
        yield url
        shared_pool().spark.close()


@pytest.fixture(scope="package")
def connect_url(tmp_path_factory):
    with servers.connect_server(tmp_path_factory.mktemp("connect")) as url:
        yield url
        shared_pool().spark.close()


@pytest.fixture
def home(tmp_path):
    """Hadoop would take this for a pattern, and a URL parser for a fragment."""
    return tmp_path / "my [project] #1, {50%20}"


@pytest.fixture
def standalone(project, master):
    return project.add_cluster("spark", spark=master, memory="512MB", conf=servers.SMALL).name


@pytest.fixture
def remote(project, connect_url):
    return project.add_cluster("remote", spark=connect_url).name
