"""Gets a fresh Python worker in milliseconds, where starting one takes a second."""

import os
import select
import signal
import socket
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Mapping
from pathlib import Path

from .process import PYTHON_OPTIONS, worker_environment

AVAILABLE = sys.platform == "linux"
"""Elsewhere the system's own libraries do not survive a fork."""


class Forked:
    """As much of `subprocess.Popen` as a worker needs, for a process that is not this one's child."""

    def __init__(self, orders: socket.socket) -> None:
        (jobs, to_jobs), (from_replies, replies), (from_printed, printed), (from_report, report) = (
            os.pipe() for _ in range(4)
        )
        self.stdin = os.fdopen(to_jobs, "wb")
        self.stdout, self.stderr = os.fdopen(from_replies, "rb"), os.fdopen(from_printed, "rb")
        self._report = os.fdopen(from_report, "rb", buffering=0)
        self._reading = threading.Lock()
        self._pid: int | None = None
        self._code: int | None = None
        try:
            socket.send_fds(orders, [b"."], [jobs, replies, printed, report])
        finally:
            for descriptor in (jobs, replies, printed, report):
                os.close(descriptor)

    @property
    def pid(self) -> int:
        """It waits until the nursery has done its imports."""
        if self._pid is None:
            with self._reading:
                if self._pid is None:
                    self._pid = int(self._report.readline() or 0)
        if not self._pid:
            raise ProcessLookupError("The worker was never started.")
        return self._pid

    def poll(self) -> int | None:
        if self._code is None and self._pid is not None and not self._reading.locked():
            poller = select.poll()
            poller.register(self._report, select.POLLIN)
            if poller.poll(0):
                return self.wait()
        return self._code

    def wait(self) -> int:
        with self._reading:
            if self._pid is None:
                self._pid = int(self._report.readline() or 0)
            if self._code is None:
                self._code = int(self._report.readline() or -signal.SIGKILL)
                self._report.close()
            return self._code

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)


class Nursery:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._libraries = _installed_at()
        self._orders, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    *PYTHON_OPTIONS,
                    "-m",
                    "branchflow_jupyter.worker.nursery",
                    str(theirs.fileno()),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={**worker_environment(), **variables},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    @property
    def usable(self) -> bool:
        """Not once it has died, or a library has been installed since it imported them."""
        return self._process.poll() is None and self._libraries == _installed_at()

    def fork(self) -> Forked:
        return Forked(self._orders)

    def close(self) -> None:
        """Its workers live on."""
        self._orders.close()
        self._process.kill()
        self._process.wait()


def _installed_at() -> float:
    folder = Path(sysconfig.get_path("purelib"))
    return folder.stat().st_mtime if folder.exists() else 0
