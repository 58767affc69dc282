"""Has a worker write a dataset's new rows under the schema contract. Nothing points at them yet."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ...model import contents, contract, limits
from ...model.clusters import EMBEDDED, Cluster
from ...model.definitions import Language
from ...model.filesets import DataFile
from ...model.modes import NewRows
from ...model.reading import Reading
from ...model.types import Schema, Type, field_ids, walk
from ...state import datasets
from ...state.database import Tx
from ...state.datasets import StoredDataset
from ...worker.protocol import Accept, Hashed, HashRows, ImportFrame, Output, PythonStep, Table, Written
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
    of_a_frame: bool = False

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
        self.of_a_frame = isinstance(task, PythonStep | ImportFrame)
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
        self.job.gate.hear(written.notes)
        return written

    def _gather(self, written: Written) -> None:
        if self.file is None or not written.rows:
            return
        if not written.parts:
            self.files = (DataFile(self.file, written.rows, written.size),)
            return
        found = {PurePosixPath(path).name: path for path in self._parts()}
        self.files = tuple(DataFile(found.pop(p.name), p.rows, p.size) for p in written.parts)
        # What is left is from tasks that Spark tried more than once.
        for path in found.values():
            self.job.project.warehouse.remove_file(path)

    def _parts(self) -> list[str]:
        return self.job.project.warehouse.parts_beside(self.file) if self.file and self.on_spark else []

    def _admit(self, offered: Schema) -> Accept:
        with self.job.project.db.write(durable=False) as tx:
            registry = replace(datasets.registry(tx, self.dataset), in_python=self.of_a_frame)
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

    def content(self, written: Written) -> str:
        """A hash of the rows just written, as they were given."""
        return contents.with_cut(self.hash_of(self.schema, self.files), written.cut)

    def hash_of(self, schema: Schema, files: Sequence[DataFile], *, by_md5: bool = False) -> str:
        if not schema:
            return "nothing"
        project = self.job.project
        table = Table(self.dataset.name, schema, tuple(project.warehouse.path(file.path) for file in files))
        quick = not by_md5 and sum(file.rows for file in files) > contents.FEW_ROWS
        with self.job.workers.worker() as worker:
            return worker.ask(HashRows(project.confinement, table, quick), Hashed).digest

    def rows(self) -> NewRows:
        """What was written, with the files' checksums."""
        if not self.files:
            self.abandon()
        return NewRows(self.schema, tuple(map(self.job.project.warehouse.sealed, self.files)))

    def abandon(self) -> None:
        for path in filter(None, (self.file, *self._parts())):
            self.job.project.warehouse.remove_file(path)
