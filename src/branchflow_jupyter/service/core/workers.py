"""Has a worker do a job."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

from ...api.cancellation import Cancellation
from ...engines.pool import RunWorkers
from .project import Project

R = TypeVar("R")

_call: ContextVar[Cancellation | None] = ContextVar("call", default=None)


@contextmanager
def jobs_cancelled_by(cancellation: Cancellation) -> Iterator[None]:
    token = _call.set(cancellation)
    try:
        yield
    finally:
        _call.reset(token)


def ask(project: Project, task: object, reply: type[R], workers: RunWorkers | None = None) -> R:
    """A job for a run's `workers` is stopped with that run, and any other with the call that asks for it."""
    cancellation = None if workers else _call.get()
    workers = workers or RunWorkers(project.pool)
    try:
        with (
            cancellation.stopping(workers.stop) if cancellation else nullcontext(),
            workers.worker() as worker,
        ):
            return worker.ask(task, reply)
    except BaseException:
        project.lease.clear_spills()
        raise
