import json
from urllib.parse import urlencode

import pytest
from jupyter_server.auth import passwd

from branchflow_jupyter import Refused, Unavailable, connect
from branchflow_jupyter.api import OPERATIONS

from ..support import ORDERS, eventually, jupyter_server, python, total
from .calling import kernel, send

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
        assert (answer[0], json.loads(answer[1])["kind"]) == (
            status,
            "NotFound" if status == 404 else "Invalid",
        )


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
