"""Results as live widgets. The views themselves are in `labextension/src/views/`."""

import threading
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from anywidget import AnyWidget, WidgetTrait
from IPython.core.getipython import get_ipython
from traitlets import Bool, Dict, Int

from ..api.runs import RunInfo
from ..client.outputs import VIEW_MIME_TYPE, WIDGET_MIME_TYPE
from .bridge import BUNDLES, as_json, current_bridge

if TYPE_CHECKING:
    from ..client.link import Link

# Each update carries every step, and a run of many quick steps changes faster than anyone can read.
_SECONDS_BETWEEN_UPDATES = 0.15


class View(AnyWidget):
    """One of the screens in `views/screens.tsx`. Its state describes rows but never holds any."""

    _esm = (BUNDLES / "view.js").read_text(encoding="utf-8")
    bridge = WidgetTrait().tag(sync=True)
    project = Int().tag(sync=True)
    content = Dict().tag(sync=True)
    pushed = Bool().tag(sync=True)

    def __init__(self, project: "Link", content: dict[str, Any], *, pushed: bool = False) -> None:
        bridge = current_bridge()
        super().__init__(
            bridge=bridge,
            # Left to itself, every widget opens a second one for its layout.
            layout=bridge.layout,
            project=bridge.number_of(project),
            content=content,
            pushed=pushed,
        )

    def show(self, value: object) -> None:
        self.content = {**self.content, "value": as_json(value)}

    def entries(self) -> dict[str, Any]:
        """Only the widget's own entry varies between executions, and nbval ignores that one."""
        return {
            WIDGET_MIME_TYPE: {"version_major": 2, "version_minor": 1, "model_id": self.model_id},
            VIEW_MIME_TYPE: {"view": self.content["view"]},
        }


def mimebundle(project: "Link", view: str, value: object, **address: object) -> dict[str, Any]:
    """The MIME entries that show `value` as the screen `view`. With an `address`, that then keeps itself current."""
    return View(
        project, {"view": view, "value": as_json(value)} | ({"at": address} if address else {})
    ).entries()


def mimebundle_at(project: "Link", view: str, **address: object) -> dict[str, Any]:
    """The MIME entries of a screen that loads itself from `address`."""
    return View(project, {"view": view, "at": address}).entries()


def _for_a_reloaded_page(info: RunInfo) -> dict[str, Any]:
    """A page gets no widgets back from a busy kernel, so the Lab extension follows the run through the server."""
    return {
        VIEW_MIME_TYPE: {"view": "run", "run": {"id": info.id, "created": as_json(info.created)}},
        "text/plain": f"Run {info.id} was going on {info.branch}. `%runs show {info.id}` shows how it ends.",
    }


class LiveRun:
    """An output that shows a run's progress while the cell waits for it, and then goes away."""

    def __init__(self, project: "Link", info: RunInfo) -> None:
        self._view = View(project, {"view": "run", "value": as_json(info)}, pushed=True)
        self._display_id = uuid4().hex
        self._lock = threading.Lock()
        self._unsent: RunInfo | None = None
        self._pause: threading.Timer | None = None
        self._closed = False
        # The output starts as it ends, empty, so that tools which ignore updates see what is saved.
        self._publish({}, update=False)
        self._publish(self._view.entries() | _for_a_reloaded_page(info), update=True)

    def update(self, info: RunInfo) -> None:
        """Show `info`, at once or after a moment. Of several in quick succession, the last is shown."""
        with self._lock:
            self._unsent = info
            if self._pause is None:
                self._send()

    def close(self) -> None:
        """Remove the output, and leave the cell's other outputs alone."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
        self._publish({}, update=True)
        self._view.close()

    def _send(self) -> None:
        if self._unsent is None or self._closed:
            return
        self._view.show(self._unsent)
        self._unsent = None
        self._pause = threading.Timer(_SECONDS_BETWEEN_UPDATES, self._resume)
        self._pause.daemon = True
        self._pause.start()

    def _resume(self) -> None:
        with self._lock:
            self._pause = None
            self._send()

    def _publish(self, data: dict[str, Any], *, update: bool) -> None:
        if (shell := get_ipython()) is not None:
            shell.display_pub.publish(data, transient={"display_id": self._display_id}, update=update)
