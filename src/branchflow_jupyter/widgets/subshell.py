"""What ipykernel needs in order to hear from a view while a cell is executing.

The Lab extension sends the bridge's messages to a subshell, which is a second thread of the kernel.
"""

import asyncio
import threading
from typing import Any

from IPython.core.getipython import get_ipython

# ipykernel reports a message as finished just after its handler returns.
_SECONDS_TO_FINISH = 0.05


def listen_beside_cells(widget: Any) -> None:
    """Have `widget`'s messages handled in the subshell that they name, without disturbing the cell."""
    # Since 7.4, ipykernel redirects them to the shell that last wrote to the comm, which is the busy one.
    widget.comm._reply_subshell_for = None
    # The stock method also fires IPython's `post_execute`, on which matplotlib would show and close a
    # figure that the cell is still drawing.
    widget.comm.handle_msg = widget._handle_msg


class BusySignal:
    """Keeps the kernel shown as busy for as long as a cell executes.

    A subshell reports "idle" after every message, and Jupyter takes that for the whole kernel. The status
    bar would then be wrong, and a server that culls idle kernels could stop one in the middle of a cell.
    """

    def __init__(self) -> None:
        shell: Any = get_ipython()
        self._kernel = getattr(shell, "kernel", None)
        self._lock = threading.Lock()
        self._executing = False
        if self._kernel is not None:
            self._executing = shell.display_trap.is_active
            shell.events.register("pre_run_cell", lambda _info: self._note(executing=True))
            shell.events.register("post_run_cell", lambda _result: self._note(executing=False))

    def restore(self) -> None:
        """To be called while handling a comm message."""
        message = self._kernel.get_parent() if self._kernel is not None else {}
        if message.get("header", {}).get("subshell_id"):
            asyncio.get_running_loop().call_later(_SECONDS_TO_FINISH, self._report, message)

    def _note(self, *, executing: bool) -> None:
        with self._lock:
            self._executing = executing

    def _report(self, message: dict[str, Any]) -> None:
        kernel: Any = self._kernel
        # Under the lock the cell cannot end, so its own "idle" always comes after this.
        with self._lock:
            if self._executing:
                kernel.session.send(kernel.iopub_socket, "status", {"execution_state": "busy"}, message)
