"""The worker that drives Spark. Starting Spark takes seconds, so it is kept from step to step and run to run."""

import threading

from ..model.clusters import Cluster
from .interpreters import guest_command
from .process import Worker

_IDLE_SECONDS = 300
_IDLE_SECONDS_ON_SHARED_CORES = 60
"""A standalone master gives a driver's cores to nobody else for as long as it lives."""


class SparkWorker(Worker):
    parts_gently = True

    def __init__(self, cluster: Cluster) -> None:
        super().__init__((), command=guest_command(cluster.python) if cluster.python else None)
        self.cluster = cluster


class IdleSpark:
    """Holds at most one worker between runs, and only one that has run nobody's Python."""

    def __init__(self) -> None:
        self._worker: SparkWorker | None = None
        self._expiry: threading.Timer | None = None
        self._lock = threading.Lock()

    def _swap(self, worker: SparkWorker | None) -> SparkWorker | None:
        with self._lock:
            if self._expiry:
                self._expiry.cancel()
            held, self._worker, self._expiry = self._worker, worker, None
            if worker:
                shares = not (worker.cluster.is_local or worker.cluster.connects)
                self._expiry = threading.Timer(
                    _IDLE_SECONDS_ON_SHARED_CORES if shares else _IDLE_SECONDS, self.close
                )
                self._expiry.daemon = True
                self._expiry.start()
            return held

    def take(self, cluster: Cluster) -> SparkWorker:
        if held := self._swap(None):
            if held.alive and held.cluster == cluster:
                return held
            held.close()
        return SparkWorker(cluster)

    def keep(self, worker: SparkWorker) -> None:
        if held := self._swap(worker):
            held.close()

    def close(self) -> None:
        if held := self._swap(None):
            held.close()
