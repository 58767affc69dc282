"""JupyterLab in a browser, driven as a user drives it."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

import nbformat
from playwright.sync_api import ConsoleMessage, Locator, Page

from .server import LabServer

_OURS = ("branchflow", "widget", "blob:")
"""Marks of a console error that our code caused. anywidget loads our modules from blob URLs."""
_REFUSAL = re.compile(r"status of 40[049]")
"""The browser itself logs each call that the service refuses."""
_IMPATIENCE = "[anywidget] Failed to initialize model."
"""anywidget says so of a widget that is slow to load, or is closed first. Ours work on regardless."""

_PANEL = "window.jupyterapp.shell.currentWidget"
_CELLS_PATIENCE_MS = 120_000


class Lab:
    """One page, in a workspace of its own. `faults` gathers what must never happen on it."""

    def __init__(self, server: LabServer, page: Page) -> None:
        self.server = server
        self.page = page
        self.faults: list[str] = []
        self._workspace = uuid4().hex
        page.on("console", self._check_message)
        page.on("pageerror", lambda error: self._check_error(f"{error.message}\n{error.stack}"))
        page.on("request", lambda request: self._check_address(request.url))
        page.on("websocket", lambda socket: self._check_address(socket.url))
        page.on("dialog", lambda dialog: dialog.accept())

    def open_beside(self) -> "Lab":
        """A second page, whose faults count as this one's."""
        other = Lab(self.server, self.page.context.new_page())
        other.faults = self.faults
        return other

    def start(self) -> None:
        """Open JupyterLab with no notebook. A second time, it comes back as it was left."""
        self.page.goto(f"{self.server.url}lab/workspaces/{self._workspace}?token={self.server.token}")
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("window.jupyterapp.restored.then(() => null)")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def wait_until_layout_is_saved(self) -> None:
        """JupyterLab saves its workspace a moment after each change."""
        front = self.page.evaluate(f"{_PANEL}.id")
        while True:
            saved = json.loads(self.server.read(f"lab/api/workspaces/{self._workspace}"))["data"]
            if front in json.dumps(saved.get("layout-restorer:data")):
                return
            self.page.wait_for_timeout(100)

    @property
    def sidebar_tab(self) -> Locator:
        return self.page.locator(".lm-TabBar-tab[data-id=branchflow-sidebar]")

    def sidebar(self) -> Locator:
        """Branchflow's sidebar, opened if it was not."""
        sidebar = self.page.locator(".bf-Sidebar")
        if not sidebar.is_visible():
            self.sidebar_tab.click()
        return sidebar

    @property
    def panel(self) -> Locator:
        """The Branchflow panel in front."""
        return self.page.locator(".bf-Panel:has(> :visible)")

    def open_screen(self, view: str, **at: object) -> Locator:
        self.command("branchflow:open", address={"view": view, "at": at})
        return self.panel

    def bring_forward(self, title: str) -> None:
        self.page.locator("#jp-main-dock-panel").get_by_role("tab", name=title).last.click()

    def new_notebook(self, *cells: str) -> "Notebook":
        path = self.server.root / f"{uuid4().hex[:8]}.ipynb"
        notebook = nbformat.v4.new_notebook(  # type: ignore[no-untyped-call]
            cells=[nbformat.v4.new_code_cell(source) for source in cells],  # type: ignore[no-untyped-call]
            metadata={"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        )
        nbformat.write(notebook, path)  # type: ignore[no-untyped-call]
        return self._open(path)

    def open_copy(self, source: Path) -> "Notebook":
        return self._open(Path(shutil.copy(source, self.server.root)))

    def command(self, name: str, **arguments: object) -> None:
        """Start one of JupyterLab's commands, as its menu item would."""
        self.page.evaluate(
            "([name, args]) => void window.jupyterapp.commands.execute(name, args)", [name, arguments]
        )

    def _open(self, path: Path) -> "Notebook":
        url = f"{self.server.url}lab/workspaces/{self._workspace}/tree/{path.name}?token={self.server.token}"
        notebook = Notebook(self, path, url)
        notebook.reload()
        return notebook

    def _check_message(self, message: ConsoleMessage) -> None:
        refusal = "/branchflow/api/" in message.location["url"] and _REFUSAL.search(message.text)
        if message.type == "error" and not refusal:
            self._check_error(f"{message.text} at {message.location['url']}")

    def _check_error(self, text: str) -> None:
        if any(mark in text.lower() for mark in _OURS) and _IMPATIENCE not in text:
            self.faults.append(f"Console error: {text}")

    def _check_address(self, url: str) -> None:
        if urlsplit(url).netloc not in ("", urlsplit(self.server.url).netloc):
            self.faults.append(f"Request to another host: {url}")


class Notebook:
    """The notebook that a page has in front. Cells are numbered from 0."""

    def __init__(self, lab: Lab, path: Path, url: str) -> None:
        self.lab = lab
        self.page = lab.page
        self.path = path
        self._url = url

    @property
    def _cells(self) -> Locator:
        panel = self.page.evaluate(f"{_PANEL}.id")
        return self.page.locator(f"[id='{panel}'] .jp-Cell")

    @property
    def outputs(self) -> Locator:
        return self._cells.locator(".jp-OutputArea")

    def output(self, cell: int) -> Locator:
        return self._cells.nth(cell).locator(".jp-OutputArea")

    def start(self, cells: Sequence[int] | None = None) -> None:
        """Begin to execute a range of cells, by default all of them."""
        self.page.evaluate(
            f"""cells => {{
                const notebook = {_PANEL}.content;
                notebook.deselectAll();
                notebook.activeCellIndex = cells?.[0] ?? 0;
                notebook.extendContiguousSelectionTo(cells?.at(-1) ?? notebook.widgets.length - 1);
                window.executed = false;
                const done = () => {{ notebook.deselectAll(); window.executed = true; }};
                window.jupyterapp.commands.execute("notebook:run-cell").then(done, done);
            }}""",
            None if cells is None else list(cells),
        )

    def finish(self) -> None:
        """Wait for the cells that were started."""
        self.page.wait_for_function("window.executed", timeout=_CELLS_PATIENCE_MS)

    def run(self, cells: Sequence[int] | None = None) -> None:
        """Execute cells, none of which may fail."""
        self.start(cells)
        self.finish()
        errors = self.errors()
        assert not errors, errors

    def errors(self) -> list[str]:
        cells = self.page.evaluate(f"{_PANEL}.model.toJSON().cells")
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        return [f"{one['ename']}: {one['evalue']}" for one in outputs if one["output_type"] == "error"]

    def execution_count(self, cell: int) -> int:
        return int(self.page.evaluate(f"{_PANEL}.model.cells.get({cell}).executionCount"))

    def interrupt(self) -> None:
        self.lab.command("notebook:interrupt-kernel")

    def restart_kernel(self) -> None:
        self.page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")
        self.wait_for_kernel("idle")

    def save(self) -> dict[str, Any]:
        """Save, and return what is on disk."""
        self.page.evaluate(f"{_PANEL}.context.save()")
        saved: dict[str, Any] = json.loads(self.path.read_text(encoding="utf-8"))
        return saved

    def reload(self) -> None:
        self.page.goto(self._url)
        self.wait_for_kernel("idle")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def wait_for_kernel(self, status: str) -> None:
        """Wait until this notebook is in front, and its kernel has `status`."""
        self.page.wait_for_function(
            """([path, status]) => {
                const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
                return context?.path === path && context.session?.kernel?.status === status;
            }""",
            arg=[self.path.name, status],
        )
