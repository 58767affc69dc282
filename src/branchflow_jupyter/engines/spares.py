"""Python workers that are started ahead of the steps that will use them, one each."""

import threading
from collections import deque

from ..model.clusters import Cluster
from ..worker.protocol import PythonStep
from . import nursery
from .interpreters import guest_command, thread_limits
from .process import Worker

PRELOAD = ("branchflow_jupyter.worker.python", "branchflow_jupyter.frames.pandas_frames")
_AHEAD = 2


class Spares:
    def __init__(self, cluster: Cluster) -> None:
        self._command = guest_command(cluster.python) if cluster.python else None
        self._variables = thread_limits(cluster)
        self._waiting: deque[Worker] = deque()
        self._nursery: nursery.Nursery | None = None
        self._lock = threading.Lock()

    def take(self) -> Worker:
        """A worker that has run nobody's code. It goes to `retire` afterwards."""
        with self._lock:
            self._fill(1)
            worker = self._waiting.popleft()
            self._fill(1)
            return worker

    def retire(self, worker: Worker) -> None:
        """Its place is filled only now, so that starting another does not slow its step."""
        worker.discard()
        with self._lock:
            if self._nursery:
                self._fill(_AHEAD)
            # Importing Polars takes longer than a small step, and the next steps are likely to want it too.
            if isinstance(worker.last_job, PythonStep) and "polars" in worker.last_job.code:
                for spare in self._waiting:
                    spare.preload("polars")

    def warm(self) -> None:
        with self._lock:
            self._fill(1)

    def close(self) -> None:
        with self._lock:
            self._empty()

    def _fill(self, count: int) -> None:
        if self._nursery and not self._nursery.usable:
            self._empty()
        for dead in [worker for worker in self._waiting if not worker.alive]:
            self._waiting.remove(dead)
            dead.close()
        while len(self._waiting) < count:
            self._waiting.append(self._start())

    def _start(self) -> Worker:
        # Another interpreter's libraries are not known to survive a fork.
        if self._command or not nursery.AVAILABLE:
            return Worker(PRELOAD, command=self._command, variables=self._variables)
        self._nursery = self._nursery or nursery.Nursery(self._variables)
        return Worker((), forked=self._nursery.fork())

    def _empty(self) -> None:
        if self._nursery:
            self._nursery.close()
        self._nursery = None
        while self._waiting:
            self._waiting.pop().close()
