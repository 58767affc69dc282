"""Names the step at which a low-code transformation fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...model.definitions import Stage
from ...model.errors import Invalid
from ...model.sql_tree import expands
from ...worker.protocol import Sql, StagesTraced, Table, TraceStages
from ..core.workers import ask
from .queue import Working


@contextmanager
def naming_the_step(job: Working, sql: Sql, stages: tuple[Stage, ...]) -> Iterator[None]:
    """Check each stage's columns before the query runs and, if it fails, find the first stage that does."""

    def check(*, execute: bool) -> None:
        bare = replace(sql, inputs=tuple(Table(each.name, each.schema, ()) for each in sql.inputs))
        reads_rows = execute or expands(sql.code)  # A PIVOT's columns come from them.
        task = TraceStages(job.project.confinement, sql if reads_rows else bare, stages, execute)
        if stages and (problem := ask(job.project, task, StagesTraced, job.workers).problem):
            raise problem.error()

    check(execute=False)
    try:
        yield
    except Invalid:
        check(execute=True)
        raise
