"""The one hidden widget per kernel, which holds the views' code and answers their calls."""

import json
import logging
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from anywidget import AnyWidget
from pydantic import ValidationError
from traitlets import Unicode

from ..api import OPERATIONS
from ..api.cancellation import Cancellation
from ..api.rows import Query
from ..api.runs import ReadDetail
from ..client.withheld import HELD
from ..model.codec import decode, encode
from ..model.errors import BranchflowError, Invalid, NotFound, Problem, Unavailable
from .subshell import BusySignal, listen_beside_cells
from .withheld import QUERIES

if TYPE_CHECKING:
    from ..client.link import Link

BUNDLES = Path(__file__).parent / "bundles"
"""What `npm run build` makes of `labextension/`."""

_LIBRARIES = {"chart": "chart.js", "editor": "editor.js"}

_log = logging.getLogger(__name__)


class Bridge(AnyWidget):
    """anywidget sends a widget's code with every instance, so the views borrow theirs from this one.

    Calls and their answers are custom messages, which are no part of any widget's state. That is what
    keeps rows out of saved notebooks. The code editor and the chart library travel the same way, on demand.
    """

    _esm = (BUNDLES / "bridge.js").read_text(encoding="utf-8")
    _css = (BUNDLES / "views.css").read_text(encoding="utf-8")
    id = Unicode().tag(sync=True)

    def __init__(self) -> None:
        model_id = uuid4().hex
        super().__init__(model_id=model_id, id=model_id)
        self._projects: list[Link] = []
        self._calls: dict[str, Cancellation] = {}
        self._busy = BusySignal()
        listen_beside_cells(self)
        self.on_msg(self._receive)

    def number_of(self, project: "Link") -> int:
        """The number by which a view's calls name `project`."""
        for number, known in enumerate(self._projects):
            if known is project:
                return number
        self._projects.append(project)
        return len(self._projects) - 1

    def _receive(self, _widget: object, call: dict[str, Any], _buffers: object) -> None:
        self._busy.restore()
        if not call:
            return  # The Lab extension has opened its subshell.
        if "cancel" in call:
            if cancellation := self._calls.get(call["cancel"]):
                cancellation.cancel(Unavailable("The call was cancelled."))
            return
        self._calls[call["ticket"]] = Cancellation()
        # A slow sort or a long poll must hold up neither the next cell nor a click on Cancel.
        threading.Thread(target=self._answer, args=(call,), name="branchflow-view-call", daemon=True).start()

    def _answer(self, call: dict[str, Any]) -> None:
        reply: dict[str, Any]
        try:
            if "library" in call:
                reply = {"result": (BUNDLES / _LIBRARIES[call["library"]]).read_text(encoding="utf-8")}
            else:
                project, cancellation = self._projects[call["project"]], self._calls[call["ticket"]]
                reply = {"result": _call(project, call["route"], call["args"], cancellation)}
        except BranchflowError as error:
            reply = {"problem": asdict(Problem.of(error))}
        except Exception as error:
            # Without an answer the view would wait for ever.
            _log.debug("A view's call failed.", exc_info=True)
            reply = {"problem": asdict(Problem("BranchflowError", f"{type(error).__name__}: {error}"))}
        del self._calls[call["ticket"]]
        self.send({"ticket": call["ticket"], **reply})


_current: Bridge | None = None


def current_bridge() -> Bridge:
    """This kernel's bridge. A new one is opened if the user has closed all widgets."""
    global _current
    if _current is None or _current.comm is None:
        _current = Bridge()
    return _current


def as_json(value: object, shape: Any = None) -> Any:
    """`value` as the plain lists and dicts that a comm carries."""
    return json.loads(encode(value, shape))


def _call(project: "Link", route: str, arguments: object, cancellation: Cancellation) -> Any:
    if route not in OPERATIONS:
        raise NotFound.among("operation", route, OPERATIONS)
    try:
        operation = decode(OPERATIONS[route], json.dumps(arguments))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise Invalid(f"The argument {where!r} of {route!r} is wrong: {first['msg']}.") from None
    if isinstance(operation, ReadDetail) and operation.id in HELD:
        return as_json(tuple(HELD[operation.id]), operation.result)
    if isinstance(operation, Query):
        operation = replace(operation, sql=QUERIES.get(operation.sql, operation.sql))
    return as_json(project.call_unguarded(operation, cancellation=cancellation), operation.result)
