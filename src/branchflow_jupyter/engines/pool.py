"""Keeps workers started and waiting, and lends them out."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version

from ..model.definitions import Language
from ..model.errors import BranchflowError
from .process import Worker

PARALLEL_STEPS = max(2, min(os.cpu_count() or 1, 4))

_PRELOAD = {
    Language.SQL: ("branchflow_jupyter.worker.sql", "branchflow_jupyter.worker.pages"),
    Language.PYTHON: ("branchflow_jupyter.worker.python", "branchflow_jupyter.frames.pandas_frames"),
}
_ENGINES = {Language.SQL: ("duckdb",), Language.PYTHON: ("pandas", "polars", "pyarrow", "numpy")}
_MOST_WAITING = {Language.SQL: PARALLEL_STEPS + 1, Language.PYTHON: 1}


@cache
def engine_version(language: Language) -> str:
    """A stored result is reused only under the engine that computed it."""
    packages = _ENGINES[Language.PYTHON if language is Language.PYTHON else Language.SQL]
    return " ".join(f"{package} {version(package)}" for package in packages)


class Pool:
    """Nobody waits for a worker that someone else is using: when none is free, another is started.

    A SQL worker keeps nothing between jobs, so it lives on. One that has run users' Python is never lent again.
    """

    def __init__(self) -> None:
        self._waiting: dict[Language, list[Worker]] = {language: [] for language in Language}
        self._lock = threading.Lock()

    def take(self, language: Language) -> Worker:
        with self._lock:
            while self._waiting[language]:
                if (worker := self._waiting[language].pop()).alive:
                    return worker
                worker.close()
        return Worker(_PRELOAD[language])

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
                self._waiting[language].append(Worker(_PRELOAD[language]))

    def close(self) -> None:
        with self._lock:
            for workers in self._waiting.values():
                while workers:
                    workers.pop().close()


@cache
def shared_pool() -> Pool:
    """Workers know no project, so all the projects that a process has open share them."""
    pool = Pool()
    atexit.register(pool.close)
    return pool


class Crew:
    """The workers of one run or one read, which can all be stopped at once."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._lock = threading.Lock()
        self._busy: set[Worker] = set()
        self._used_python: list[Worker] = []
        self._stopped_for: BranchflowError | None = None

    @contextmanager
    def worker(self, language: Language = Language.SQL) -> Iterator[Worker]:
        with self._lock:
            if self._stopped_for:
                raise self._stopped_for
            spare = [each for each in self._used_python if each.alive and each not in self._busy]
            worker = spare[0] if language is Language.PYTHON and spare else self._pool.take(language)
            self._busy.add(worker)
            if language is Language.PYTHON and not spare:
                self._used_python.append(worker)
        try:
            yield worker
        finally:
            with self._lock:
                self._busy.remove(worker)
            if language is Language.SQL:
                self._pool.give_back(language, worker)

    def stop(self, reason: BranchflowError) -> None:
        with self._lock:
            self._stopped_for = reason
            for worker in self._busy:
                worker.kill(reason)

    def dismiss(self) -> None:
        for worker in self._used_python:
            worker.close()
        if self._used_python:
            self._pool.warm(Language.PYTHON)
        self._used_python = []
