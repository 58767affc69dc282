"""Has a worker do a job."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

from ...api.cancellation import Cancellation
from ...engines.pool import RunWorkers
from .project import Call, Project

R = TypeVar("R")

_call: ContextVar[Cancellation | None] = ContextVar("call", default=None)


@contextmanager
def jobs_cancelled_by(cancellation: Cancellation) -> Iterator[None]:
    token = _call.set(cancellation)
    try:
        yield
    finally:
        _call.reset(token)


@contextmanager
def workers_of_the_call(call: Call) -> Iterator[RunWorkers]:
    """For many jobs, in any language and from any thread."""
    workers = RunWorkers(call.project.pool)
    try:
        with call.cancellation.stopping(workers.stop):
            yield workers
    finally:
        workers.dismiss()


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
