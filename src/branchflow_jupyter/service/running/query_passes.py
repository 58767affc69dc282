"""Runs a rebuild's query over parts of a dataset, and stores what it gives under the new contract."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from ...engines.pool import PARALLEL_STEPS
from ...model.definitions import Dataset, Macro, whole_text
from ...model.filesets import DataFile
from ...model.modes import NewRows
from ...model.partitions import fits
from ...model.plans.operators import Operator, read_plan
from ...model.reading import Reading
from ...model.results import Result
from ...model.sql_tokens import tokens_of
from ...model.sql_variables import variables_in
from ...model.types import Schema
from ...model.variables import Value
from ...state.datasets import StoredDataset
from ...worker.protocol import Bind, Bound, Sql, SqlStep, Table
from ..core.workers import ask
from .arranging import Arranger
from .queue import Job
from .writing import Write

Files = tuple[DataFile, ...]


def write_query(write: Write, sql: Sql) -> NewRows:
    with write.job.project.db.read() as tx:
        output = write.output(tx)
    write.perform(SqlStep(write.job.project.confinement, sql, output))
    return write.rows()


@dataclass(frozen=True)
class Pass:
    job: Job
    stored: StoredDataset
    held: Result
    dataset: Dataset
    code: str
    table: str
    """What `code` calls the files that it is given, which have the columns of `held`."""
    others: tuple[Table, ...]
    variables: Mapping[str, Value]
    macros: tuple[Macro, ...] = ()
    schema: Schema = ()
    """The new columns, once the first files have given them."""

    def reading(self, name: str, schema: Schema, files: Sequence[DataFile]) -> "Pass":
        """With one more table."""
        return replace(
            self, others=(*self.others, Table(name, schema, self.job.project.warehouse.paths(files)))
        )

    def _sql(self, files: Sequence[DataFile]) -> Sql:
        used = variables_in(tokens_of(whole_text(self.code, self.macros))) if self.variables else ()
        variables = {name: each for name, each in self.variables.items() if name in used}
        tables = self.reading(self.table, self.held.schema, files).others
        macros = self.macros if {table.name.lower() for table in tables} >= self._read_by_macros else ()
        return Sql(self.code, tables, variables, macros)

    @property
    def _read_by_macros(self) -> set[str]:
        """A pass without the query's other inputs is of our own SQL, which calls none."""
        return {name.lower() for each in self.macros for name in each.analysis.inputs}

    def plan(self) -> Operator | None:
        bound = ask(self.job.project, Bind(self._sql(())), Bound, self.job.workers)
        return read_plan(bound.plan, bound.inputs, whole_text(self.code, self.macros))

    def write(self, files: Sequence[DataFile] = ()) -> NewRows:
        dataset, held = self.dataset, self.held
        Arranger(self.job, self.stored, dataset).check_sound(files)
        # With no mode, so that the rows are stored as they are and not applied as a batch.
        plain = Dataset(
            dataset.name, source=False, partition_by=dataset.partition_by, rebuilds=dataset.rebuilds
        )
        before = Reading(
            dataset.name, "", None, self.schema, held.sensitivity, dataset=plain, former=held.schema
        )
        few = fits(held.partitioning, dataset.partition_by)
        return write_query(Write(self.job, self.stored, before, {}, few_partitions=few), self._sql(files))

    def write_each(self, some: Sequence[Files]) -> dict[Files, Files]:
        with ThreadPoolExecutor(PARALLEL_STEPS, "branchflow-rebuild") as threads:
            return {
                files: rows.files for files, rows in zip(some, threads.map(self.write, some), strict=True)
            }
