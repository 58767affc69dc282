"""Connections that are refused, hang or drop, a cancel, and a kill: nothing is lost or repeated."""

import subprocess
import sys

import pytest

from branchflow_jupyter import RunFailed, Unavailable
from branchflow_jupyter.model import limits

from ..support import batch, eventually, ids, notes, python
from .conftest import WITH_SERVERS
from .relay import Fault

pytestmark = WITH_SERVERS

MANY = 3_000
ACTIVE = {
    "postgresql": "select 1 from pg_stat_activity where state = 'active' and query ilike 'copy%lingering%'",
    "mysql": "select 1 from information_schema.processlist where info like 'select `lingering%'",
}


@pytest.fixture
def relayed(remote, relay, main):
    rows = ", ".join(f"({number}, '{'x' * 99}')" for number in range(MANY))
    remote("create table t (id int, padding text)", f"insert into t values {rows}")
    main.add_connection("shop", remote.url(relay.port))
    main.transform("log", "select * from t", connection="shop", mode="append", cursor="id")
    return main


def killed(home, step, when):
    """Run a step in another process, and kill that once `when` returns."""
    code = "import sys, branchflow_jupyter as b; b.connect(sys.argv[1], 'ann').dataflow('shop').main.run(sys.argv[2])"
    process = subprocess.Popen([sys.executable, "-c", code, home, step])
    try:
        when()
    finally:
        process.kill()
        process.wait()


def test_a_connection_that_drops_halfway_is_tried_again(relayed, relay, remote):
    relay.fault = Fault(b"from t", passing=100_000, times=2)
    with pytest.raises(RunFailed, match=r"(?s)broke off.*tried 2 times"):
        relayed.run()
    assert relayed.transformation("log").freshness == "not run"

    relay.fault = Fault(b"from t", passing=100_000)
    relayed.run()
    assert (relay.fault.struck.is_set(), ids(relayed)) == (True, list(range(MANY)))

    relayed.transform("log", "select * from nowhere")
    with pytest.raises(RunFailed, match="nowhere") as mistaken:
        relayed.run("log")
    assert "tried" not in str(mistaken.value)
    relay.close()
    with pytest.raises(RunFailed, match=r"(?s)could not be made.*refused.*tried 2 times"):
        relayed.run("log")


def test_a_connection_that_hangs_is_given_up(relayed, relay, remote, monkeypatch):
    monkeypatch.setattr(limits, "RETRY_SECONDS", (0, 0, 0))
    relayed.add_connection("shop", remote.url(relay.port, "read_timeout=3"))
    relay.fault = Fault(b"from t", passing=100_000, hangs=True)
    relayed.run()
    assert (relay.fault.struck.is_set(), ids(relayed)) == (True, list(range(MANY)))

    relay.silent = True
    with pytest.raises(Unavailable, match="did not answer for 1 s"):
        relayed.add_connection("other", remote.url(relay.port, "connect_timeout=1"))


def test_cancel_stops_the_query_on_the_server(remote, main):
    main.add_connection("shop", remote.url())
    remote("create table t (id int)", "insert into t values (1)")
    sleep = "pg_sleep(600)::text" if remote.kind == "postgresql" else "sleep(600)"
    main.transform("slow", f"select {sleep} as lingering from t", connection="shop")
    run = main.run(background=True)
    eventually(lambda: remote(ACTIVE[remote.kind]))

    run.cancel()

    eventually(lambda: not remote(ACTIVE[remote.kind]), 30)
    with pytest.raises(RunFailed, match="cancelled"):
        run.wait()


def test_a_kill_between_fetching_and_publishing_moves_no_cursor(postgresql, project, main, home, gate):
    postgresql("create table t (id int)", "insert into t values (1)")
    main.add_connection("shop", postgresql.url())
    main.transform("log", "select * from t", connection="shop", mode="append", cursor="id")
    python(
        main,
        "after",
        f"if len(log) > 1:\n    {gate.code.replace(chr(10), chr(10) + '    ')}\nreturn log",
        "log",
    )
    project.dataflow("shop").deploy()
    postgresql("insert into t values (1), (2)")

    killed(home, "log+", gate.wait_until_reached)

    assert ids(main) == [1]
    gate.open()
    main.run("log+")
    assert ids(main) == [1, 1, 2]


def test_an_append_is_not_repeated_when_its_commit_goes_unanswered(remote, relay, main, home):
    main.add_connection("bi", remote.url(relay.port))
    main.import_frame("log", batch(1), mode="append")
    main.transform("send", "from log", to_connection="bi", table="sales", mode="append")
    commit = b"commit\0" if remote.kind == "postgresql" else b"\3commit"
    relay.fault = Fault(commit)
    assert "have been already" in notes(main.run())

    main.import_frame("log", batch(2))
    relay.fault = Fault(commit, hangs=True)
    killed(home, "send", lambda: eventually(relay.fault.struck.is_set))
    assert (remote.column("sales"), main.transformation("send").freshness) == ([1, 2], "stale")

    main.import_frame("log", batch(3))
    relay.fault = Fault(
        b'branchflow_loads" (table_name' if remote.kind == "postgresql" else b"loads` (table_name"
    )
    main.run()
    assert (relay.fault.struck.is_set(), remote.column("sales")) == (True, [1, 2, 3])
