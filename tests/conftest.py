import gc
import os
import shutil

import pytest
from hypothesis import settings
from IPython.core.interactiveshell import InteractiveShell

from branchflow_jupyter import connect

from .store.servers import running_store, start_in_store
from .support import ORDERS, Gate, jupyter_server, use_store

pytest.register_assert_rewrite("tests.faults.workload")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
use_store("http://127.0.0.1:0")  # Before any worker starts, since those outlive a test.


def pytest_addoption(parser):
    parser.addoption("--store", action="store_true", help="give every `project` a warehouse in an S3 server")


def pytest_collection_finish():
    """The collected tests live to the end, and every full collection of garbage would walk them."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("BRANCHFLOW_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    with running_store(tmp_path_factory.mktemp("store")) as running:
        use_store(running.endpoint)
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory, store):
    with jupyter_server(
        tmp_path_factory.mktemp("server"), "--ServerApp.base_url=/under/a/prefix/"
    ) as running:
        yield running


@pytest.fixture
def home(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def project(home, request):
    """An empty project in this process, as Ann. The behaviour tests also get one behind a server."""
    if request.config.getoption("--store"):
        request.getfixturevalue("store")
        start_in_store(home)
    return connect(home, "ann")


@pytest.fixture
def served_project(server):
    yield connect(f"{server.url}?token=secret", "ann")
    shutil.rmtree(server.home, ignore_errors=True)


@pytest.fixture
def draft(project):
    """orders (10, 20, 30) → large (amount >= $least, which is 20) → total, not yet run."""
    main = project.create_dataflow("shop").main
    main.import_frame("orders", ORDERS)
    main.set_variable("least", 20)
    main.transform("large", "select id, amount\nfrom orders\nwhere amount >= $least")
    main.transform("total", "select sum(amount) as amount from large")
    return main


@pytest.fixture
def shop(project, draft):
    """The draft, deployed. Its total is 50."""
    dataflow = project.dataflow("shop")
    dataflow.deploy()
    return dataflow


@pytest.fixture
def branch(shop):
    return shop.create_branch("fix")


@pytest.fixture
def gate(tmp_path):
    held = Gate(tmp_path)
    yield held
    held.open()


class Notebook:
    """Cells in a real IPython, with the magics loaded."""

    def __init__(self):
        self.shell = InteractiveShell.instance()
        self.shown = []
        self.shell.display_pub.publish = lambda data, **_: self.shown.append(data)
        self.shell.run_line_magic("load_ext", "branchflow_jupyter")

    def __call__(self, cell):
        """The cell's value. A cell that fails raises."""
        self.shown.clear()
        result = self.shell.run_cell(cell)
        result.raise_error()
        return result.result

    def bundle(self, cell):
        return self.shell.display_formatter.format(self(cell))[0]

    def text(self, cell):
        """All that the cell shows, as text."""
        last = self.bundle(cell)
        return "\n".join(bundle.get("text/plain", "") for bundle in [*self.shown, last])


@pytest.fixture
def notebook(home, tmp_path, monkeypatch):
    """Ann's notebook, beside the same project as `project`."""
    monkeypatch.setenv("BRANCHFLOW_HOME", str(home))
    monkeypatch.setenv("BRANCHFLOW_USER", "ann")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.chdir(tmp_path)
    opened = Notebook()
    yield opened
    opened.shell.restore_sys_module_state()
    InteractiveShell.clear_instance()
