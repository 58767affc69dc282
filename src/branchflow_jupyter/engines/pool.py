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
from .limited import memory_limit
from .process import Worker
from .spares import Spares
from .spark import IdleSpark, SparkWorker

PARALLEL_STEPS = max(2, min(os.cpu_count() or 1, 4))

_SQL_PRELOAD = tuple(f"branchflow_jupyter.worker.{name}" for name in ("sql", "pages", "queries"))


class Pool:
    """Nobody waits for a worker that someone else is using: when none is free, another is started.

    A SQL worker keeps nothing between jobs, so it lives on. A Python worker serves one step.
    """

    def __init__(self) -> None:
        self._waiting: list[Worker] = []
        self._lock = threading.Lock()
        self.python = Spares(EMBEDDED)
        self.spark = IdleSpark()

    def take_sql(self) -> Worker:
        with self._lock:
            while self._waiting:
                if (worker := self._waiting.pop()).alive:
                    return worker
                worker.close()
            return Worker(_SQL_PRELOAD)

    def give_back_sql(self, worker: Worker) -> None:
        with self._lock:
            if worker.alive and len(self._waiting) <= PARALLEL_STEPS:
                self._waiting.append(worker)
                return
        worker.close()

    def warm(self, language: Language) -> None:
        """Have a worker ready for the next job."""
        if language is Language.PYTHON:
            self.python.warm()
            return
        with self._lock:
            if not self._waiting:
                self._waiting.append(Worker(_SQL_PRELOAD))

    def close(self) -> None:
        self.spark.close()
        self.python.close()
        with self._lock:
            while self._waiting:
                self._waiting.pop().close()


@cache
def shared_pool() -> Pool:
    """Workers know no project, so all the projects that a process has open share them."""
    pool = Pool()
    atexit.register(pool.close)
    return pool


class RunWorkers:
    """The workers of one run or one read, which can all be stopped at once."""

    def __init__(self, pool: Pool) -> None:
        self.cluster = EMBEDDED
        """That of the run's steps."""
        self._pool = pool
        self._lock = threading.Lock()
        self._busy: set[Worker] = set()
        self._spares: dict[Cluster, Spares] = {}
        self._spark: SparkWorker | None = None
        self._spark_turn = threading.Lock()
        self._parts: set[RunWorkers] = set()
        self._stopped_for: BranchflowError | None = None

    @contextmanager
    def worker(self, language: Language = Language.SQL, cluster: Cluster = EMBEDDED) -> Iterator[Worker]:
        python = language is Language.PYTHON
        with self._lock:
            if self._stopped_for:
                raise self._stopped_for
            spares = self._spares_on(cluster) if python else None
            worker = spares.take() if spares else self._pool.take_sql()
            self._busy.add(worker)
        # DuckDB keeps to its limit by itself, by spilling to disk.
        limit = cluster.megabytes if python and not cluster.spark else None
        try:
            with memory_limit(worker, limit) if limit else nullcontext():
                yield worker
        finally:
            with self._lock:
                self._busy.remove(worker)
            if spares:
                spares.retire(worker)
            else:
                self._pool.give_back_sql(worker)

    def _spares_on(self, cluster: Cluster) -> Spares:
        """Those with settings of their own last for one run: another interpreter's libraries may change by the next."""
        if not (cluster.python or cluster.threads):
            return self._pool.python
        if cluster not in self._spares:
            self._spares[cluster] = Spares(cluster)
        return self._spares[cluster]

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
        """Steps take turns with one driver: each of them can use the whole cluster. A Python step is its last."""
        with self._spark_turn:
            if self._stopped_for:
                raise self._stopped_for
            if self._spark and not self._spark.alive:
                self._dismiss_spark()
            worker = self._spark = self._spark or self._pool.spark.take(cluster)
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
                if language is Language.PYTHON:
                    worker.kill()
                    self._dismiss_spark()

    def _dismiss_spark(self) -> None:
        if self._spark and self._spark.alive:
            self._pool.spark.keep(self._spark)
        elif self._spark:
            self._spark.close()
        self._spark = None

    def release_spark(self) -> None:
        """Hand the driver on before the run is seen to end, so that the next run finds it."""
        with self._spark_turn:
            self._dismiss_spark()

    def stop(self, reason: BranchflowError) -> None:
        with self._lock:
            self._stopped_for = reason
            for worker in self._busy:
                worker.kill(reason)
            for part in self._parts:
                part.stop(reason)

    @contextmanager
    def for_at_most(self, seconds: float, reason: BranchflowError) -> Iterator["RunWorkers"]:
        """Workers that are stopped with these, and by themselves once the time is up."""
        part = RunWorkers(self._pool)
        with self._lock:
            self.check_not_stopped()
            self._parts.add(part)
        timer = threading.Timer(seconds, part.stop, [reason])
        timer.daemon = True
        timer.start()
        try:
            yield part
        finally:
            timer.cancel()
            with self._lock:
                self._parts.remove(part)
            part.dismiss()

    def check_not_stopped(self) -> None:
        if self._stopped_for:
            raise self._stopped_for

    def dismiss(self) -> None:
        self._dismiss_spark()
        while self._spares:
            self._spares.popitem()[1].close()
