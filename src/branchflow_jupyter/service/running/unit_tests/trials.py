"""Executes a step's code on rows in a scratch folder, and reads what it gives."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ....engines.pool import RunWorkers
from ....model import contract
from ....model.clusters import EMBEDDED, Cluster
from ....model.definitions import Definitions, Language, Transformation
from ....model.types import Field, Kind, Schema, Type, by_name, field_ids, numbered
from ....model.unit_tests.cases import Rows
from ....model.unit_tests.values import rows_as_sql, stored_cell
from ....model.variables import Value
from ....state.database import new_id
from ....worker.protocol import (
    Accept,
    CellsRead,
    Materialise,
    Materialised,
    Output,
    ReadCells,
    Sql,
    Table,
    Written,
)
from ...core.project import Project
from ...core.workers import ask
from ..sandboxed import perform_on
from ..step_code import Setting, StepCode

_BRANCH = "test"
"""What a step is told, wherever it is tested."""
_LOG_BYTES = 10_000


@dataclass(frozen=True)
class Subject:
    """A step as it is to be tested."""

    dataflow: str
    definitions: Definitions
    name: str
    held: Schema
    """The columns that its dataset has, whose types its result must fit."""
    cluster: Cluster

    @property
    def step(self) -> Transformation:
        return self.definitions.transformations[self.name]


@dataclass
class Trial:
    """Stands to a test as a run and its write do to a step."""

    project: Project
    workers: RunWorkers
    subject: Subject
    folder: Path
    printed: bytearray = field(default_factory=bytearray)
    _accepted: list[Accept] = field(default_factory=list)

    def table(self, name: str, rows: Rows) -> Table:
        return self.store(name, Sql(rows_as_sql(rows.rows, rows.schema), ()))

    def store(self, name: str, sql: Sql) -> Table:
        path = self._new_file()
        found = ask(
            self.project, Materialise(self.project.confinement, sql, path), Materialised, self.workers
        )
        return Table(name, found.schema, (path,))

    def read(self, table: Table, limit: int) -> Rows:
        if not table.files:
            return Rows(table.schema, ())
        found = ask(self.project, ReadCells(self.project.confinement, table, limit), CellsRead, self.workers)
        types = [field.type for field in table.schema]
        return Rows(table.schema, tuple(tuple(map(stored_cell, row, types)) for row in found.rows))

    def execute(self, tables: Mapping[str, Table], variables: Mapping[str, Value]) -> tuple[Table, int]:
        """The step's result, and how many rows that has. With no columns, it gave nothing at all."""
        subject, self._accepted = self.subject, []
        # Where the warehouse is apart, executors do not see this machine's disk.
        far = subject.cluster.spark and self.project.warehouse.claim
        cluster = Cluster(subject.cluster.python, "local[1]") if far else subject.cluster
        setting = Setting(_BRANCH, _BRANCH, False, subject.dataflow, {}, cluster, self._new_folder())
        code = StepCode.given(self, setting, subject.definitions, subject.name, variables, self._log)
        written = code.perform(self, self._output, tables, "{}")
        if not self._accepted:
            return Table(subject.name, subject.held, ()), 0
        (accepted,) = self._accepted
        return Table(subject.name, accepted.schema, (accepted.path,) * bool(written.rows)), written.rows

    def perform(
        self,
        task: object,
        language: Language = Language.SQL,
        log: Callable[[bytes], None] | None = None,
        cluster: Cluster = EMBEDDED,
        *,
        on_spark: bool = False,
    ) -> Written:
        return perform_on(self, task, language, cluster, self._admit, log, on_spark=on_spark)

    def abandon(self) -> None:
        """Its files go with its folder."""

    @property
    def _output(self) -> Output:
        subject = self.subject
        declared = dict(subject.step.types)
        return Output(contract.Registry(subject.name, numbered(subject.held)), declared)

    def _admit(self, offered: Schema) -> Accept:
        python = self.subject.step.language is Language.PYTHON
        registry, declared = replace(self._output.registry, in_python=python), self._output.declared
        next_id = max(field_ids(registry.columns), default=0) + 1
        schema = contract.admit(_typed(offered, registry.columns), registry, declared, next_id)
        self._accepted.append(Accept(schema, registry, self._new_file()))
        return self._accepted[-1]

    def _log(self, line: bytes) -> None:
        self.printed += line[: max(0, _LOG_BYTES - len(self.printed))]

    def _new_folder(self) -> Path:
        (folder := self.folder / new_id()).mkdir()
        return folder

    def _new_file(self) -> str:
        """In a folder of its own, since a sandbox lets a step read the folders of its inputs."""
        return str(self._new_folder() / "rows")


def _typed(offered: Schema, known: Schema) -> Schema:
    """On so few rows a new column may well have only nulls, which a run would refuse."""
    held = by_name(known)

    def typed(field: Field) -> Field:
        other = held.get(field.name.lower())
        if field.type.kind is Kind.NULL and other is None:
            return replace(field, type=Type(Kind.STRING))
        members = _typed(field.type.fields, other.type.fields if other else ())
        return replace(field, type=replace(field.type, fields=members))

    return tuple(map(typed, offered))


@contextmanager
def trial_of(project: Project, workers: RunWorkers, subject: Subject) -> Iterator[Trial]:
    (folder := project.scratch_file()).mkdir()
    try:
        yield Trial(project, workers, subject, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
