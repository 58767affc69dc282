import http.client
import json
from contextlib import closing, contextmanager
from urllib.parse import urlencode, urlsplit

import pytest
from jupyter_client import BlockingKernelClient
from jupyter_server.auth import passwd

from branchflow_jupyter import Refused, Unavailable, connect
from branchflow_jupyter.api import OPERATIONS

from ..support import ORDERS, eventually, jupyter_server, python, total

TOKEN = {"Authorization": "token secret"}


def send(server, path, body="{}", headers=TOKEN, method="POST"):
    url = urlsplit(server.url)
    with closing(http.client.HTTPConnection(url.hostname, url.port)) as connection:
        connection.request(method, url.path + path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


@contextmanager
def kernel(server, headers=TOKEN):
    """A kernel that the server started, as a function from a cell to what it prints."""
    kernel_id = json.loads(send(server, "api/kernels", headers=headers)[1])["id"]
    client = BlockingKernelClient(
        connection_file=str(server.home.parents[1] / "runtime" / f"kernel-{kernel_id}.json")
    )
    client.load_connection_file()
    client.start_channels()

    def run(cell):
        printed = []
        reply = client.execute_interactive(
            cell, output_hook=lambda m: printed.append(m["content"].get("text", ""))
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(printed).strip()

    try:
        client.wait_for_ready(60)
        run("%load_ext branchflow_jupyter\n%whoami --as ann")
        yield run
    finally:
        client.stop_channels()
        send(server, f"api/kernels/{kernel_id}", None, headers, "DELETE")


IN_PROCESS = "import sys; print('branchflow_jupyter.service' in sys.modules)"


@pytest.fixture
def project(served_project):
    return served_project


def test_every_route_refuses_a_caller_without_credentials(server):
    for headers in (
        {},
        {"Authorization": "token wrong"},
        {"Branchflow-Key": "wrong"},
        {"Branchflow-Key": ""},
    ):
        assert {send(server, f"branchflow/api/{route}", headers=headers)[0] for route in OPERATIONS} == {403}
    with pytest.raises(Refused, match="refused the credentials"):
        connect(server.url).dataflows()


def test_bad_calls_get_a_problem_and_not_a_crash(server, project):
    for route, body, status in (
        ("nope", "{}", 404),
        ("dataflow.create", "{", 400),
        ("dataflow.list", '{"x": 1}', 400),
    ):
        answer = send(server, f"branchflow/api/{route}", body)
        assert (answer[0], set(json.loads(answer[1]))) == (status, {"kind", "message", "hint"})


def test_two_notebooks_on_two_branches_do_not_disturb_each_other(server, shop):
    with kernel(server) as first, kernel(server) as second:
        first("%dataflow use shop\n%branch create one")
        second("%dataflow use shop\n%branch create two")
        first("%%transform total\nselect 1::bigint as amount")
        second("%%transform total\nselect 2::bigint as amount")
        second("%run_transform\n%branch switch main")
        first("%run_transform")

        assert first("frame = %dataset read total\nprint(frame.amount[0])") == "1"
        assert first(IN_PROCESS) == "False"
    assert [total(shop.branch(name)) for name in ("main", "one", "two")] == [50, 1, 2]


def test_a_run_outlives_the_kernel_that_started_it(server, branch, gate):
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    with kernel(server) as run:
        run("%dataflow use shop\n%branch switch fix\nstarted = %run_transform slow --background")
        gate.wait_until_reached()
    gate.open()

    eventually(lambda: branch.runs()[0].status == "succeeded")


def test_kernels_reach_a_password_server(tmp_path):
    options = (
        f"--PasswordIdentityProvider.hashed_password={passwd('pw')}",
        "--ServerApp.base_url=/user/a%40b/",
    )
    with jupyter_server(tmp_path, *options, token="") as server:
        form = {"Cookie": "_xsrf=x", "Content-Type": "application/x-www-form-urlencoded"}
        cookie = send(server, "login", urlencode({"password": "pw", "_xsrf": "x"}), form)[2]["Set-Cookie"]
        assert not server.home.exists()

        with kernel(server, {"Cookie": f"_xsrf=x; {cookie.partition(';')[0]}", "X-XSRFToken": "x"}) as run:
            run("%dataflow create shop")
            assert run(IN_PROCESS) == "False"
        assert send(server, "branchflow/api/dataflow.list", headers={})[0] == 403
    assert [dataflow.name for dataflow in connect(server.home).dataflows()] == ["shop"]
    with pytest.raises(Unavailable, match="Cannot reach"):
        connect(server.url).dataflows()


def test_the_servers_authorizer_is_asked(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "jupyter_server_config.py").write_text(
        "from jupyter_server.auth import Authorizer\n"
        "class NoRunning(Authorizer):\n"
        "    def is_authorized(self, handler, user, action, resource):\n"
        "        return (resource, action) != ('branchflow', 'execute')\n"
        "c.ServerApp.authorizer_class = NoRunning\n"
    )
    with jupyter_server(tmp_path) as server:
        main = connect(f"{server.url}lab?token=secret").create_dataflow("shop").main

        with pytest.raises(Refused, match="does not allow you to execute"):
            main.run()
        with pytest.raises(Refused, match="does not allow you to execute"):
            main.import_frame("orders", ORDERS)
        assert main.runs() == ()
