"""Has a worker write a dataset's new rows under the schema contract. Nothing points at them yet."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..model import contract, limits
from ..model.definitions import Language, Mode
from ..model.reading import Reading
from ..model.results import DataFile, Result
from ..model.types import Schema, Type, field_ids, walk
from ..model.writes import NewRows
from ..state import datasets, results
from ..state.database import Tx
from ..state.datasets import StoredDataset
from ..worker.protocol import Accept, Hashed, HashRows, Output, Table, Written
from .project import Project
from .queue import Job


def table_of(
    project: Project, tx: Tx, name: str, result: Result, *, for_people: bool = False, after_batch: int = -1
) -> Table:
    files = results.files_of(tx, result, after_batch=after_batch)
    return Table(
        name,
        result.schema if for_people else result.visible,
        tuple(project.warehouse.path(f.path) for f in files),
    )


@dataclass
class Write:
    """One attempt to write one dataset."""

    job: Job
    dataset: StoredDataset
    before: Reading
    declared: Mapping[str, Type]
    schema: Schema = ()
    file: str | None = None

    def output(self, tx: Tx) -> Output:
        return Output(datasets.registry(tx, self.dataset), dict(self.declared))

    def perform(
        self, task: object, language: Language = Language.SQL, log: Callable[[bytes], None] | None = None
    ) -> Written:
        try:
            with self.job.crew.worker(language) as worker:
                return worker.ask(task, Written, admit=self._admit, log=log)
        except BaseException:
            self.abandon()
            raise

    def _admit(self, offered: Schema) -> Accept:
        with self.job.project.db.write(durable=False) as tx:
            registry = datasets.registry(tx, self.dataset)
            self.schema = contract.admit(
                offered, registry, self.declared, datasets.next_field_id(tx, self.dataset)
            )
            if (count := len(list(walk(contract.merged(self.before.schema, self.schema))))) > limits.COLUMNS:
                raise contract.too_many_columns(self.dataset.name, count)
            self._reserve(tx, self.schema)
        self.file = self.job.project.warehouse.new_data_file(self.dataset.folder)
        return Accept(self.schema, registry, self.job.project.warehouse.path(self.file))

    def _reserve(self, tx: Tx, schema: Schema) -> None:
        """Columns that this branch already has cannot be taken from it during its own run."""
        if not field_ids(schema) <= field_ids(self.before.schema):
            datasets.reserve(tx, self.dataset, self.job.run.id, schema)

    def adopt(self, tx: Tx, schema: Schema) -> bool:
        """Take on the columns of stored files, unless a branch has since given one of their names to another."""
        if agreed := contract.agrees(schema, datasets.registry(tx, self.dataset).columns):
            self._reserve(tx, schema)
        return agreed

    def content(self) -> str:
        """A hash of the rows just written."""
        table = Table(
            self.dataset.name, self.schema, (self.job.project.warehouse.path(self.file),) if self.file else ()
        )
        if not table.schema:
            return "nothing"
        with self.job.crew.worker() as worker:
            return worker.ask(HashRows(self.job.project.confinement, table), Hashed).digest

    def keep(self, written: Written, content: str | None = None) -> NewRows:
        """Record the file, after the dataset's own in append mode."""
        if self.file is None or not written.rows:
            self.abandon()
            return NewRows(self.schema, None, 0, content)
        own = None if self.before.inherited else self.before.result
        previous = own.last_file if own and self.before.mode is Mode.APPEND else None
        with self.job.project.db.write(durable=False) as tx:
            results.add_file(
                tx,
                self.dataset.id,
                DataFile(self.file, written.rows, written.size, self.job.run.id),
                previous,
                content,
            )
        return NewRows(self.schema, self.file, written.rows, content)

    def abandon(self) -> None:
        if self.file:
            self.job.project.warehouse.remove_file(self.file)
