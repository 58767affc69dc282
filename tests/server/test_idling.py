"""What a server that shuts down when idle makes of runs and schedules."""

import json
from datetime import UTC, datetime

import pytest

from branchflow_jupyter import connect

from ..support import eventually, jupyter_server, python
from .calling import send

# The server makes this check only once a minute. With no timeout set, any idle moment fails it.
IDLE_CHECK = """
from jupyter_server.base.handlers import JupyterHandler
from tornado import web

class Check(JupyterHandler):
    @web.authenticated
    def post(self):
        self.serverapp.shutdown_no_activity()

def _load_jupyter_server_extension(app):
    app.web_app.add_handlers(".*", [("/check", Check)])
"""


@pytest.fixture
def server(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root" / "idle_check.py").write_text(IDLE_CHECK)
    with jupyter_server(tmp_path, "--ServerApp.jpserver_extensions=idle_check=True") as running:
        yield running


@pytest.fixture
def project(server):
    return connect(f"{server.url}?token=secret", "ann")


def last_activity(server):
    return datetime.fromisoformat(
        json.loads(send(server, "api/status", None, method="GET")[1])["last_activity"]
    )


def test_a_run_keeps_the_server_up_and_a_waiting_schedule_does_not(server, shop, branch, gate):
    shop.main.set_schedule("0 6 29 2 *")
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    run = branch.run("slow", background=True)
    gate.wait_until_reached()
    unattended_since = datetime.now(UTC)

    assert send(server, "check")[0] == 200
    eventually(lambda: last_activity(server) > unattended_since)
    gate.open()
    assert run.wait().status == "succeeded"

    def has_stopped():
        try:
            send(server, "check")
        except OSError:
            return True

    eventually(has_stopped)
    assert server.process.wait() == 0
