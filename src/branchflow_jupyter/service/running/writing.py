"""Has a worker write a dataset's new rows under the schema contract. Nothing points at them yet."""

import filecmp
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from ...model import contract, limits
from ...model.clusters import EMBEDDED, Cluster
from ...model.definitions import Language, Mode
from ...model.reading import Reading
from ...model.results import DataFile, Result
from ...model.types import Schema, Type, field_ids, walk
from ...model.writes import NewRows
from ...state import datasets, results
from ...state.database import Tx
from ...state.datasets import StoredDataset
from ...worker.protocol import Accept, Hashed, HashRows, Output, PythonStep, Table, Written
from ..core.rows import table_of
from .queue import Job
from .sandboxed import perform_in


@dataclass
class Write:
    """One attempt to write one dataset."""

    job: Job
    dataset: StoredDataset
    before: Reading
    declared: Mapping[str, Type]
    schema: Schema = ()
    file: str | None = None
    """Where the worker was told to write. Spark's executors write beside it, under names that start alike."""
    files: tuple[DataFile, ...] = ()
    on_spark: bool = False

    def output(self, tx: Tx) -> Output:
        return Output(datasets.registry(tx, self.dataset), dict(self.declared))

    def perform(
        self,
        task: object,
        language: Language = Language.SQL,
        log: Callable[[bytes], None] | None = None,
        cluster: Cluster = EMBEDDED,
        *,
        on_spark: bool = False,
    ) -> Written:
        workers, self.on_spark = self.job.workers, on_spark
        try:
            if isinstance(task, PythonStep) and (sandbox := self.job.project.sandbox):
                written = perform_in(sandbox, self.job, task, cluster, self._admit, log)
            else:
                with (workers.spark_worker if on_spark else workers.worker)(language, cluster) as worker:
                    written = worker.ask(task, Written, admit=self._admit, log=log)
            self._gather(written)
        except BaseException:
            self.abandon()
            raise
        return written

    def _gather(self, written: Written) -> None:
        if self.file is None or not written.rows:
            return
        batch = self.job.run.id
        if not written.parts:
            self.files = (DataFile(self.file, written.rows, written.size, batch),)
            return
        found = {PurePosixPath(path).name: path for path in self._parts()}
        self.files = tuple(DataFile(found.pop(p.name), p.rows, p.size, batch) for p in written.parts)
        # What is left is from tasks that Spark tried more than once.
        for path in found.values():
            self.job.project.warehouse.remove_file(path)

    def _parts(self) -> list[str]:
        if not (self.file and self.on_spark):
            return []
        whole = PurePosixPath(self.file)
        paths = (self.job.project.warehouse.root / whole.parent).glob(f"{whole.stem}-*")
        return [str(whole.with_name(path.name)) for path in paths]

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
        paths = tuple(self.job.project.warehouse.path(file.path) for file in self.files)
        return self._content_of(Table(self.dataset.name, self.schema, paths))

    def _content_of(self, table: Table) -> str:
        if not table.schema:
            return "nothing"
        with self.job.workers.worker() as worker:
            return worker.ask(HashRows(self.job.project.confinement, table), Hashed).digest

    def repeats(self, rows: NewRows, held: Result | None, *, in_any_order: bool) -> bool:
        """Whether `rows` are those of `held`. Comparing the files' bytes is quick, and misses rows in another order."""
        if held is None or (held.visible, held.row_count) != (rows.schema, rows.count):
            return False
        with self.job.project.db.read() as tx:
            old, new = (
                table_of(self.job.project, tx, "", each)
                for each in (held, replace(held, last_file=rows.last_file))
            )
        if len(old.files) == len(new.files) and all(
            map(partial(filecmp.cmp, shallow=False), old.files, new.files)
        ):
            return True
        return in_any_order and self._content_of(old) == self._content_of(new)

    def keep(self, written: Written, content: str | None = None) -> NewRows:
        """Record the files, after the dataset's own in append mode."""
        if not self.files:
            self.abandon()
            return NewRows(self.schema, None, 0, content)
        own = None if self.before.inherited else self.before.result
        previous = own.last_file if own and self.before.mode is Mode.APPEND else None
        sealed = [self.job.project.warehouse.sealed(file) for file in self.files]
        with self.job.project.db.write(durable=False) as tx:
            for file in sealed:
                results.add_file(tx, self.dataset.id, file, previous, content)
                previous = file.path
        return NewRows(self.schema, previous, written.rows, content)

    def abandon(self) -> None:
        for path in filter(None, (self.file, *self._parts())):
            self.job.project.warehouse.remove_file(path)
