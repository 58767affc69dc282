"""A call ends when its caller goes or its server stops, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from branchflow_jupyter import Unavailable, connect
from branchflow_jupyter.api.cancellation import Cancellation
from branchflow_jupyter.api.datasets import ExportRows
from branchflow_jupyter.api.diffs import DiffDataset
from branchflow_jupyter.api.graph import WatchEvents
from branchflow_jupyter.api.lowcode import PreviewSteps
from branchflow_jupyter.api.rows import ProfileColumns, Query, ReadPage, ReadRows
from branchflow_jupyter.api.runs import StartRun, WatchRun
from branchflow_jupyter.model.lowcode.text import read_steps
from branchflow_jupyter.service import Service

from ..support import eventually, jupyter_server, python
from .leaving import ENDLESS, leftovers, querying, worker_writing_in

GONE = Unavailable("The caller has gone.")


@pytest.fixture
def service(home):
    with closing(Service(home)) as opened:
        yield opened


@pytest.fixture
def gone():
    cancellation = Cancellation()
    cancellation.cancel(GONE)
    return cancellation


def test_an_interrupt_in_process_stops_the_worker(shop, home):
    script = f"import branchflow_jupyter as bf\nmain = bf.connect({str(home)!r}).dataflow('shop').main\n"
    script += "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += f"try: main.query({ENDLESS!r})\nexcept KeyboardInterrupt: print('stopped', flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    before = leftovers(home)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as kernel:
        worker = worker_writing_in(home, kernel.pid)

        kernel.send_signal(signal.SIGINT)

        assert kernel.stdout.readline() == "stopped\n"
        assert (worker.is_running(), leftovers(home)) == (False, before)
        kernel.communicate("\n")


@pytest.mark.parametrize("relayed", [False, True], ids=["own", "relay"])
@pytest.mark.parametrize("ending", ["hanging up", "shutdown"])
def test_a_query_over_http_ends_with_its_caller_or_its_server(
    server, served_project, tmp_path, relayed, ending
):
    environment = {"BRANCHFLOW_URL": f"{server.url}?token=secret"} if relayed else {}
    with jupyter_server(tmp_path, environment=environment) as front:
        holder = server if relayed else front
        main = connect(f"{front.url}?token=secret").create_dataflow("shop").main
        with querying(front.url):
            worker = worker_writing_in(holder.home, holder.process.pid)
            if ending == "shutdown":
                front.process.terminate()
                assert front.process.wait() == 0

        eventually(lambda: not worker.is_running() and not leftovers(holder.home))
        if ending == "hanging up":
            assert main.query("select 1 as n").to_arrow().to_pylist() == [{"n": 1}]
    assert "Traceback" not in (tmp_path / "server.log").read_text()


def test_a_caller_that_hangs_up_at_once_leaves_no_query_running(server, served_project):
    main = served_project.create_dataflow("shop").main
    for _ in range(5):
        with querying(server.url):
            pass

    assert main.query("select 1 as n").row_count == 1
    eventually(lambda: len(leftovers(server.home)) == 2)


def test_a_cancelled_export_leaves_no_spill(service, draft, home):
    wide = ", ".join(f"range + {n} as c{n}" for n in range(30))
    token = service.call(Query(draft.ref, f"select {wide} from range(1_000_000)"), "ann").rows.token
    before, cancellation = leftovers(home), Cancellation()
    with ThreadPoolExecutor() as threads:
        export = threads.submit(service.call, ExportRows(token, "a.xlsx"), "ann", cancellation=cancellation)
        worker = worker_writing_in(home, os.getpid())
        eventually(lambda: list(home.glob("scratch/*/spill-*")))

        cancellation.cancel(GONE)

        assert export.exception() is GONE
    assert (worker.is_running(), leftovers(home)) == (False, before)


def test_every_kind_of_job_belongs_to_its_call(service, branch, home, gone):
    branch.transform("large", "from orders")
    branch.run()
    token, before = branch.rows("large").row_set.token, leftovers(home)

    for operation in (
        Query(branch.ref, "from large"),
        ReadPage(token, 0, 10),
        ProfileColumns(token, ("id",)),
        ReadRows(token),
        ExportRows(token, "a.csv"),
        DiffDataset(branch.ref, "large"),
        PreviewSteps(branch.ref, read_steps("- from: orders")),
    ):
        with pytest.raises(Unavailable, match="caller has gone"):
            service.call(operation, "ann", cancellation=gone)
    assert leftovers(home) == before


def test_long_polls_end_and_a_queued_run_goes_on(service, branch, project, gate, gone):
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    run = service.call(StartRun(branch.ref, ("slow",)), "ann", cancellation=gone)
    gate.wait_until_reached()
    latest = service.call(WatchEvents(), "ann").latest

    assert service.call(WatchEvents(latest, 30), "ann", cancellation=gone).events == ()
    with pytest.raises(Unavailable, match="caller has gone"):
        service.call(WatchRun(run.id, run.revision, 30), "ann", cancellation=gone)
    gate.open()
    assert project.run(run.id).wait().status == "succeeded"
