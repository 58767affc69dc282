"""Every test here runs twice: with the service in this process, and over HTTP against a real Jupyter Server."""

import pytest

from branchflow_jupyter import connect


@pytest.fixture(params=["in process", "over http"])
def over_http(request):
    return request.param == "over http"


@pytest.fixture
def home(request, over_http, tmp_path):
    return request.getfixturevalue("server").home if over_http else tmp_path / "project"


@pytest.fixture
def project(request, over_http, home):
    return request.getfixturevalue("served_project") if over_http else connect(home, "ann")
