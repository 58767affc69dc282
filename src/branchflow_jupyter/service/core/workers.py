"""Has a worker do a job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from ...api.cancellation import Cancellation
from ...engines.pool import RunWorkers
from ...model.clusters import Cluster
from ...model.definitions import Language
from ...model.filesets import DataFile
from ...warehouse.buckets import Bucket
from ...worker.protocol import (
    FOR_EXECUTORS,
    Materialise,
    Measure,
    Measured,
    OnExecutor,
    OnSpark,
    files_named_by,
    to_line,
)
from ...worker.store import is_in_store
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
        if delegated := _for_an_executor(project, task, workers):
            with workers.spark_worker(Language.SQL, delegated.on.cluster) as worker:
                return worker.ask(delegated, reply)
        with (
            cancellation.stopping(workers.stop) if cancellation else nullcontext(),
            project.warehouse.in_use(),
            workers.worker() as worker,
        ):
            return worker.ask(task, reply)
    except BaseException:
        project.lease.clear_spills()
        raise


def on_spark(project: Project, cluster: Cluster, *, in_the_warehouse: bool = True) -> OnSpark:
    """A test's rows are in scratch."""
    if in_the_warehouse:
        return OnSpark(cluster, project.warehouse.name_of(""), project.confinement.store)
    return OnSpark(cluster, str(project.lease.scratch))


def _for_an_executor(project: Project, task: object, workers: RunWorkers) -> OnExecutor | None:
    """A run on a Spark cluster has it do the jobs that would otherwise fetch rows from the store."""
    cluster, warehouse = workers.cluster, project.warehouse
    if not (
        cluster.spark
        and not cluster.is_local
        and isinstance(warehouse, Bucket)
        and isinstance(task, FOR_EXECUTORS)
    ):
        return None
    path = getattr(task, "path", None)
    files = [each for each in files_named_by(task) if each != path]
    if not all(map(is_in_store, files)) or all(map(warehouse.is_cached, files)):
        return None
    folder = None
    if path and not isinstance(task, Materialise):
        folder = warehouse.location(Path(path).parent.relative_to(warehouse.path()).as_posix())
    return OnExecutor(on_spark(project, cluster), to_line(task).decode(), folder)


def first_fault(project: Project, files: Sequence[DataFile], workers: RunWorkers) -> str | None:
    """How one of these files, as a job would read it, differs from its record."""
    warehouse = project.warehouse
    if not (warehouse.store and files and warehouse.has_all(files)):
        return next(filter(None, map(warehouse.fault, files)), None)
    found = ask(project, Measure(project.confinement, warehouse.paths(files)), Measured, workers).checksums
    odd = (file for file, checksum in zip(files, found, strict=True) if checksum != file.checksum)
    return next(
        (warehouse.fault(file) or f"the copy of {file.path} in the cache was damaged" for file in odd), None
    )
