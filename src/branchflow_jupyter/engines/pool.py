"""Keeps workers started and waiting, and lends them out."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

from ..model.clusters import EMBEDDED, Cluster
from ..model.definitions import Language
from ..model.errors import BranchflowError, Unavailable
from . import nursery
from .interpreters import guest_command, thread_limits
from .limited import memory_limit
from .process import Worker
from .spark import IdleSpark, SparkWorker

PARALLEL_STEPS = max(2, min(os.cpu_count() or 1, 4))

PRELOAD = {
    Language.SQL: ("branchflow_jupyter.worker.sql", "branchflow_jupyter.worker.pages"),
    Language.PYTHON: ("branchflow_jupyter.worker.python", "branchflow_jupyter.frames.pandas_frames"),
}
_MOST_WAITING = {Language.SQL: PARALLEL_STEPS + 1, Language.PYTHON: 1}


class Pool:
    """Nobody waits for a worker that someone else is using: when none is free, another is started.

    A SQL worker keeps nothing between jobs, so it lives on. One that has run users' Python is never lent again.
    """

    def __init__(self) -> None:
        self._waiting: dict[Language, list[Worker]] = {language: [] for language in Language}
        self._lock = threading.Lock()
        self._nursery: nursery.Nursery | None = None
        self.spark = IdleSpark()

    def take(self, language: Language, cluster: Cluster = EMBEDDED) -> Worker:
        if language is Language.PYTHON and (cluster.python or cluster.threads):
            command = guest_command(cluster.python) if cluster.python else None
            return Worker(PRELOAD[language], command=command, variables=thread_limits(cluster))
        with self._lock:
            while self._waiting[language]:
                if (worker := self._waiting[language].pop()).alive:
                    return worker
                worker.close()
            return self._start(language)

    def _start(self, language: Language) -> Worker:
        if language is not Language.PYTHON or not nursery.AVAILABLE:
            return Worker(PRELOAD[language])
        if self._nursery and not self._nursery.usable:
            self._close_nursery()
        self._nursery = self._nursery or nursery.Nursery(PRELOAD[language])
        return Worker((), forked=self._nursery.fork())

    def _close_nursery(self) -> None:
        if self._nursery:
            self._nursery.close()
        self._nursery = None

    def give_back(self, language: Language, worker: Worker) -> None:
        with self._lock:
            if worker.alive and len(self._waiting[language]) < _MOST_WAITING[language]:
                self._waiting[language].append(worker)
                return
        worker.close()

    def warm(self, language: Language) -> None:
        """Have a worker ready for the next job."""
        with self._lock:
            if not self._waiting[language]:
                self._waiting[language].append(self._start(language))

    def close(self) -> None:
        self.spark.close()
        with self._lock:
            self._close_nursery()
            for workers in self._waiting.values():
                while workers:
                    workers.pop().close()


@cache
def shared_pool() -> Pool:
    """Workers know no project, so all the projects that a process has open share them."""
    pool = Pool()
    atexit.register(pool.close)
    return pool


class RunWorkers:
    """The workers of one run or one read, which can all be stopped at once."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._lock = threading.Lock()
        self._busy: set[Worker] = set()
        self._used_python: list[Worker] = []
        self._spark: SparkWorker | None = None
        self._spark_ran_python = False
        self._spark_turn = threading.Lock()
        self._stopped_for: BranchflowError | None = None

    @contextmanager
    def worker(self, language: Language = Language.SQL, cluster: Cluster = EMBEDDED) -> Iterator[Worker]:
        with self._lock:
            if self._stopped_for:
                raise self._stopped_for
            spare = [each for each in self._used_python if each.alive and each not in self._busy]
            worker = spare[0] if language is Language.PYTHON and spare else self._pool.take(language, cluster)
            self._busy.add(worker)
            if language is Language.PYTHON and not spare:
                self._used_python.append(worker)
        # DuckDB keeps to its limit by itself, by spilling to disk.
        limit = cluster.megabytes if language is Language.PYTHON and not cluster.spark else None
        try:
            with memory_limit(worker, limit) if limit else nullcontext():
                yield worker
        finally:
            with self._lock:
                self._busy.remove(worker)
            if language is Language.SQL:
                self._pool.give_back(language, worker)

    @contextmanager
    def once(self, worker: Worker, cluster: Cluster) -> Iterator[None]:
        """Watch over a worker that was started for one job, and end it with that job."""
        try:
            with self._lock:
                if self._stopped_for:
                    raise self._stopped_for
                self._busy.add(worker)
            with memory_limit(worker, cluster.megabytes) if cluster.megabytes else nullcontext():
                yield
        finally:
            with self._lock:
                self._busy.discard(worker)
            worker.close()

    @contextmanager
    def spark_worker(self, language: Language, cluster: Cluster) -> Iterator[Worker]:
        """Steps take turns with one driver: each of them can use the whole cluster."""
        with self._spark_turn:
            if self._stopped_for:
                raise self._stopped_for
            if self._spark and not self._spark.alive:
                self._dismiss_spark()
            worker = self._spark = self._spark or self._pool.spark.take(cluster)
            self._spark_ran_python |= language is Language.PYTHON
            with self._lock:
                if self._stopped_for:
                    raise self._stopped_for
                self._busy.add(worker)
            try:
                yield worker
            except Unavailable:
                # PySpark cannot recover from the loss of its JVM, so the next step starts afresh.
                worker.kill()
                raise
            finally:
                with self._lock:
                    self._busy.remove(worker)

    def _dismiss_spark(self) -> None:
        if self._spark and self._spark.alive and not self._spark_ran_python:
            self._pool.spark.keep(self._spark)
        elif self._spark:
            self._spark.close()
        self._spark, self._spark_ran_python = None, False

    def release_spark(self) -> None:
        """Hand the driver on before the run is seen to end, so that the next run finds it."""
        with self._spark_turn:
            if not self._spark_ran_python:
                self._dismiss_spark()

    def stop(self, reason: BranchflowError) -> None:
        with self._lock:
            self._stopped_for = reason
            for worker in self._busy:
                worker.kill(reason)

    def dismiss(self) -> None:
        self._dismiss_spark()
        for worker in self._used_python:
            worker.close()
        if self._used_python:
            self._pool.warm(Language.PYTHON)
        self._used_python = []
