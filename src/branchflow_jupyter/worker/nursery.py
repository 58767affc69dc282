"""Imports pandas and Arrow once, and forks a fresh worker from that for each step.

Forking is safe only because nothing is computed here: an engine that has started its threads would hang in the child.
"""

import importlib
import os
import signal
import socket
import sys
from contextlib import suppress

from ..model.codec import adapter
from .__main__ import main
from .protocol import Accept, Offer, Preload, PythonStep, Written

# Not Polars, which starts a thread of its own as it is imported.
_SHARED = (
    "branchflow_jupyter.frames.pandas_frames",
    "branchflow_jupyter.worker.python",
    "pyarrow.pandas_compat",
)
_ON_FIRST_USE = ("pandas.api.internals", "pandas.core.arrays.arrow._arrow_utils", "pyarrow.vendored.version")
"""What converting a frame would import in every step. They are private, so another version may lack them."""


def _bear(streams: list[int], report: int) -> None:
    """In a process of its own: start a worker on `streams`, and report its id and then how it ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if (pid := os.fork()) == 0:
        os.setsid()
        os.write(report, b"%d\n" % os.getpid())
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        for descriptor in (*streams, report):
            os.close(descriptor)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()  # Or every step would draw the same numbers.
        main(when_idle=["polars"])
    for stream in streams:
        os.close(stream)
    os.write(report, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def serve() -> None:
    orders = socket.socket(fileno=int(sys.argv[1]))
    del sys.argv[1]
    for module in _SHARED:
        importlib.import_module(module)
    for module in _ON_FIRST_USE:
        with suppress(ImportError):
            importlib.import_module(module)
    for message in (Preload, PythonStep, Offer, Accept, Written):
        adapter(message)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(orders, 1, 4)[1]:
        if os.fork() == 0:
            try:
                orders.close()
                _bear(descriptors[:3], descriptors[3])
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
    os._exit(0)


if __name__ == "__main__":
    serve()
