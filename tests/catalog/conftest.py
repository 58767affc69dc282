import json
import os
import subprocess
import sys
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

ROUTES = [
    "config",
    "namespaces",
    "namespaces/shop",
    "namespaces/shop/tables",
    "namespaces/shop/tables/total",
    "namespaces/shop/tables/total/metrics",
    "namespaces/shop/views",
    "oauth/tokens",
    "tables/rename",
    "transactions/commit",
]


def send(uri, route, token="secret", method="GET"):
    """The status, and the JSON if there is any."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    request = Request(f"{uri}/v1/{route}", b"{}" if method == "POST" else None, headers, method=method)
    try:
        response = build_opener(ProxyHandler({})).open(request)
    except HTTPError as error:
        response = error
    with response:
        return response.status, json.loads(response.read() or "null")


def check_every_route_needs_a_token(uri):
    calls = [(route, method) for route in ROUTES for method in ("GET", "HEAD", "POST", "DELETE")]
    for token in (None, "wrong"):
        assert {send(uri, route, token, method)[0] for route, method in calls} == {401}
    assert send(uri, "config", None)[1]["error"]["type"] == "NotAuthorizedException"


@contextmanager
def catalog_alone(home):
    """The URI and the token that the command prints."""
    command = [sys.executable, "-m", "branchflow_jupyter.cli", "catalog", "--port=0", f"--home={home}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ) as process:
        try:
            yield [process.stdout.readline().split()[1] for _ in range(2)]
        finally:
            process.terminate()


@pytest.fixture
def project(served_project):
    return served_project


@pytest.fixture
def uri(server):
    return f"{server.url}branchflow/iceberg"
