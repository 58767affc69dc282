"""Has a worker of its own talk to a database, in a team from inside the sandbox."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ...engines.process import Worker
from ...model import limits
from ...model.definitions import Language
from ...model.errors import Unavailable
from ...model.types import Schema
from ...worker.protocol import Accept, Confinement, Fetch, Load, PassingFault, Reach, Written
from ..core.connections import check_usable
from .lending import lent
from .queue import POLL_SECONDS, Working
from .sandboxed import walled_in

R = TypeVar("R")


def ask_database(
    job: Working,
    task: Reach | Fetch | Load,
    reply: type[R],
    admit: Callable[[Schema], Accept] | None = None,
) -> R:
    project = job.project
    check_usable(task.connection, project.home, project.sandbox, writing=isinstance(task, Load))
    sandbox = project.sandbox
    with _with_copies(job, task) as task:
        if sandbox is None:
            with job.workers.worker(Language.PYTHON) as worker:
                return _ask(worker, task, reply, admit)
        with walled_in(sandbox, job, task.files, sandbox.environment(), admit) as walled:
            if isinstance(task, Fetch):
                # The sandbox is its confinement, and the outbox has room for rows that do not fit in memory.
                readable = str(Path(task.files[0]).parent if task.files else walled.outbox)
                task = replace(task, confinement=Confinement(readable, str(walled.outbox)))
            answer = _ask(walled.worker, task, reply, walled.admit)
            return walled.collected(answer) if isinstance(answer, Written) else answer  # type: ignore[return-value]


@contextmanager
def _with_copies(job: Working, task: Reach | Fetch | Load) -> Iterator[Reach | Fetch | Load]:
    """Outside a sandbox, a fetch reads the rows that it holds as any query does."""
    if isinstance(task, Load):
        with lent(job, {"rows": task.rows}) as given:
            yield replace(task, rows=given["rows"])
    elif isinstance(task, Fetch) and job.project.sandbox and task.cursor and task.cursor.held:
        with lent(job, {"held": task.cursor.held}) as given:
            yield replace(task, cursor=replace(task.cursor, held=given["held"]))
    else:
        yield task


def _ask(worker: Worker, task: object, reply: type[R], admit: Callable[[Schema], Accept] | None) -> R:
    worker.parts_gently = True
    return worker.ask(task, reply, admit=admit)


def retried(job: Working, attempt: Callable[[], R]) -> R:
    """Try again after a fault that may pass. An attempt that fails must leave nothing behind."""
    for wait in limits.RETRY_SECONDS:
        try:
            return attempt()
        except PassingFault:
            until = time.monotonic() + wait
            while time.monotonic() < until:
                job.workers.check_not_stopped()
                time.sleep(POLL_SECONDS)
    try:
        return attempt()
    except PassingFault as fault:
        tried = f" It was tried {len(limits.RETRY_SECONDS) + 1} times."
        raise Unavailable(
            fault.message + tried, fault.hint, fault.discreet and fault.discreet + tried
        ) from None
