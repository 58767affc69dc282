"""Gives a worker copies of its inputs' files, where it must not or cannot reach the warehouse."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from ...worker.protocol import Lend, Lent, Table
from ..core.workers import ask
from .queue import Working


@contextmanager
def lent(
    job: Working, tables: Mapping[str, Table], *, on_spark: bool = False
) -> Iterator[Mapping[str, Table]]:
    """A step on Spark leaves the reading to executors, and fetches by itself what it takes as another frame."""
    project, files = job.project, tuple(file for table in tables.values() for file in table.files)
    folder = project.scratch_file()
    try:
        if files and not on_spark and (project.sandbox or project.confinement.store):
            folder.mkdir()
            copies = ask(project, Lend(project.confinement, files, str(folder)), Lent, job.workers).copies
            by_file = dict(zip(files, copies, strict=True))
            tables = {
                name: replace(x, files=tuple(by_file[file] for file in x.files)) for name, x in tables.items()
            }
        yield tables
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if on_spark:
            project.lease.clear_spills()
