from collections.abc import Generator, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import BrowserContext, expect, sync_playwright

from . import chromium
from .lab import Lab
from .server import LabServer, running_lab

HERE = Path(__file__).parent
# Only a broken test waits this long, so it can be generous to a busy machine.
PATIENCE_MS = 60_000


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Keep these tests on one xdist worker, so that they share one server and one browser."""
    for item in items:
        if item.path.is_relative_to(HERE):
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Function) -> Generator[None, None, None]:
    """Fail a test whose page had faults, and keep a picture of any that failed."""
    lab = item.funcargs.get("lab")
    if not isinstance(lab, Lab):
        return (yield)
    try:
        yield
        assert lab.faults == []
    except Exception as error:
        picture = HERE / "failures" / f"{item.name}.png"
        lab.page.screenshot(path=picture)
        error.add_note("\n".join([f"Screenshot: {picture}", *lab.faults]))
        raise


@pytest.fixture(scope="package")
def lab_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[LabServer]:
    """All the tests share its project, so each works in a dataflow of its own."""
    with running_lab(tmp_path_factory.mktemp("lab")) as server:
        yield server


# Playwright runs an event loop in this thread, which must be gone before other packages' tests begin.
@pytest.fixture(scope="package")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[BrowserContext]:
    """One profile, whose cache of JupyterLab's compiled scripts takes a third off each page's loading."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=chromium.on_path(),
            args=chromium.QUIET,
            viewport={"width": 1280, "height": 900},
            reduced_motion="reduce",  # With no GPU, one spinning icon keeps a core busy.
        )
        context.set_default_timeout(PATIENCE_MS)
        yield context


@pytest.fixture
def lab(lab_server: LabServer, browser: BrowserContext) -> Iterator[Lab]:
    blank = browser.pages[0]
    yield Lab(lab_server, browser.new_page())
    for page in browser.pages[1:]:
        page.close()
    stored = {"origin": lab_server.url.rstrip("/"), "storageTypes": "cookies,local_storage,indexeddb"}
    browser.new_cdp_session(blank).send("Storage.clearDataForOrigin", stored)
    lab_server.stop_kernels()


@pytest.fixture
def saving_widget_state(lab_server: LabServer) -> Iterator[None]:
    """Turns on the setting by which JupyterLab saves the state of widgets in their notebook."""
    settings = "lab/api/settings/@jupyter-widgets/jupyterlab-manager:plugin"
    lab_server.read(settings, "PUT", {"raw": '{"saveState": true}'})
    yield
    lab_server.read(settings, "PUT", {"raw": "{}"})
