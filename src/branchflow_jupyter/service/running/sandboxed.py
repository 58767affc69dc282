"""Runs a team's Python step where it can read only its inputs, and write only a file of its own."""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ...api.wire import STEP_VARIABLE
from ...engines.interpreters import guest_command
from ...engines.process import OWN_COMMAND, Worker
from ...engines.sandbox import WORKING_DIRECTORY, Sandbox
from ...engines.spares import PRELOAD
from ...model.clusters import EMBEDDED, Cluster
from ...model.definitions import Language
from ...model.errors import Refused
from ...model.types import Schema
from ...worker.durable import settle
from ...worker.protocol import Accept, PythonStep, Written
from .queue import Working


def perform_on(
    job: Working,
    task: object,
    language: Language,
    cluster: Cluster,
    admit: Callable[[Schema], Accept],
    log: Callable[[bytes], None] | None,
    *,
    on_spark: bool,
) -> Written:
    """In the sandbox if the task is a team's Python, and otherwise by one of the job's workers."""
    with job.project.warehouse.in_use():
        if isinstance(task, PythonStep) and (sandbox := job.project.sandbox):
            return _perform_in(sandbox, job, task, cluster, admit, log)
        with (job.workers.spark_worker if on_spark else job.workers.worker)(language, cluster) as worker:
            return worker.ask(task, Written, admit=admit, log=log)


def _perform_in(
    sandbox: Sandbox,
    job: Working,
    task: PythonStep,
    cluster: Cluster,
    admit: Callable[[Schema], Accept],
    log: Callable[[bytes], None] | None,
) -> Written:
    """Each step has its own worker, so that none can tamper with another's result, which a merge might reuse."""
    sandbox.check()
    if task.on:
        raise Refused(
            "In a team, Python cannot use Spark: its executors would run the code outside the sandbox.",
            "Write the step in SQL or low-code, which run on Spark, or in pandas or Polars.",
        )
    files = [file for table in task.inputs.values() for file in table.files]
    view, task = task.environment[STEP_VARIABLE], replace(task, directory=WORKING_DIRECTORY)
    with walled_in(
        sandbox, job, files, task.environment, admit, cluster, [view], offline=task.offline
    ) as walled:
        return walled.collected(walled.worker.ask(task, Written, admit=walled.admit, log=log))


@dataclass
class Walled:
    """A worker in a sandbox, and the only folder that it can write to."""

    worker: Worker
    outbox: Path
    admitting: Callable[[Schema], Accept] | None
    accepted: Accept | None = None

    def admit(self, offered: Schema) -> Accept:
        assert self.admitting is not None
        self.accepted = self.admitting(offered)
        return replace(self.accepted, path=str(self.outbox / "rows"))

    def collected(self, written: Written) -> Written:
        """Its rows are taken only once it can no longer change them."""
        self.worker.close()
        if not (self.accepted and written.rows):
            return replace(written, rows=0, parts=())
        size = _copy_out(self.outbox / "rows", self.accepted.path)
        return replace(written, size=size, parts=())


@contextmanager
def walled_in(
    sandbox: Sandbox,
    job: Working,
    files: Iterable[str],
    environment: Mapping[str, str],
    admit: Callable[[Schema], Accept] | None,
    cluster: Cluster = EMBEDDED,
    also: Iterable[str] = (),
    *,
    offline: bool = False,
) -> Iterator[Walled]:
    """Of the project, it can read `also` and the folder of `files`, which are copies that it was lent."""
    sandbox.check()
    outbox, readable = job.project.scratch_file(), {str(Path(file).parent) for file in files}
    outbox.mkdir()
    try:
        walls = sandbox.command(cluster.python or sys.executable, [*readable, *also], outbox, offline=offline)
        command = [*walls, *(guest_command(cluster.python) if cluster.python else OWN_COMMAND)]
        worker = Worker(PRELOAD, command=command, environment=environment)
        with job.workers.once(worker, cluster):
            yield Walled(worker, outbox, admit)
    finally:
        shutil.rmtree(outbox, ignore_errors=True)


def _copy_out(source: Path, destination: str) -> int:
    """A copy, and only of a plain file: a link could lead anywhere that the service can read."""
    with os.fdopen(os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as rows:
        if not stat.S_ISREG(os.fstat(rows.fileno()).st_mode):
            raise Refused("The step put something else in place of its rows.")
        with Path(destination).open("xb") as copy:
            shutil.copyfileobj(rows, copy, 2**20)
    return settle(destination)
