"""Keeps out of a notebook that is being saved the rows that became sensitive after its cells had shown them."""

import threading
from typing import Any

from ..api.cancellation import Cancellation
from ..api.rows import DatasetRef, FindSensitive
from ..api.settings import default_user
from ..client.outputs import RETRACTED, quoted_by, retracted
from ..model.errors import BranchflowError, Unavailable
from .host import Host, Relay

_PATIENCE_SECONDS = 10
"""Jupyter calls its hooks on the server's own loop, so nothing else is served meanwhile."""
_UNKNOWN = "Branchflow could not be asked whether these rows may be saved. Save again, or run the cell again."


def retract_outputs(host: Host | Relay, model: dict[str, Any]) -> None:
    """Change `model`, a file on its way to the disk. Only a notebook that quotes rows costs a call."""
    notebook = model.get("content")
    if model.get("type") != "notebook" or not isinstance(notebook, dict):
        return
    cells = [cell.get("outputs", ()) for cell in notebook.get("cells", ())]
    quoted = {each for outputs in cells for output in outputs for each in quoted_by(output)}
    if not quoted or (isinstance(host, Host) and not (host.home / "state.db").exists()):
        return
    try:
        sensitive, text = _sensitive_among(host, quoted), RETRACTED
    except BranchflowError:
        sensitive, text = tuple(quoted), _UNKNOWN
    for outputs in cells:
        doomed = [output for output in outputs if not quoted_by(output).isdisjoint(sensitive)]
        for output in doomed:
            output["data"] = retracted(output["data"], text)
        # An error has no metadata, so an output beside it speaks for it.
        for output in outputs if doomed else ():
            if output.get("output_type") == "error":
                output.update(evalue=text, traceback=[text])


def _sensitive_among(host: Host | Relay, quoted: set[DatasetRef]) -> tuple[DatasetRef, ...]:
    cancellation = Cancellation()
    timer = threading.Timer(_PATIENCE_SECONDS, cancellation.cancel, [Unavailable(_UNKNOWN)])
    timer.start()
    try:
        return tuple(host.call(FindSensitive(tuple(quoted)), default_user(), None, False, cancellation)[0])
    finally:
        timer.cancel()
