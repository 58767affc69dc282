"""Has a worker write a dataset's new rows under the schema contract. Nothing points at them yet."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...model import contents, contract, limits
from ...model.access import Place
from ...model.clusters import EMBEDDED, Cluster
from ...model.contract import Registry
from ...model.definitions import Language
from ...model.errors import BranchflowError
from ...model.filesets import DataFile
from ...model.keying import Keying, check_validity_type, keying_of
from ...model.modes import NewRows
from ...model.partitions import Partition, Partitioning, Transform
from ...model.reading import Reading
from ...model.types import Schema, Type, field_ids, walk
from ...state import datasets
from ...state.database import Tx
from ...state.datasets import StoredDataset
from ...worker.protocol import (
    Accept,
    Fetch,
    Hashed,
    HashRows,
    ImportFrame,
    Output,
    PythonStep,
    Splitting,
    Table,
    Written,
)
from ..core.access import why_closed
from ..core.workers import ask
from .arranging import Arranger, files_beside, sealed
from .database_workers import ask_database
from .queue import Job
from .sandboxed import perform_on

_UNGIVEN_ID = 2**40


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
    registry: Registry | None = None
    few_partitions: bool = False
    """Whether the rows are known to have no more partitions than the limit."""
    one_partition: Partition | None = None
    """That which they are known to be in. They then need no splitting."""
    columns: Schema = ()
    """`schema`, with those that its refresh mode adds."""
    partitioning: Partitioning = ()
    keying: Keying | None = None
    sketch: tuple[tuple[int, int], ...] = ()

    @property
    def arranger(self) -> Arranger:
        return Arranger(self.job, self.dataset, self.before.dataset)

    def output(self, tx: Tx) -> Output:
        self.registry = datasets.registry(tx, self.dataset, self.before.generation)
        return Output(self.registry, dict(self.declared), tuple(each.name for each in self.before.declared))

    def perform(
        self,
        task: object,
        language: Language = Language.SQL,
        log: Callable[[bytes], None] | None = None,
        cluster: Cluster = EMBEDDED,
        *,
        on_spark: bool = False,
    ) -> Written:
        self.on_spark = on_spark
        self.of_a_frame = isinstance(task, PythonStep | ImportFrame)
        try:
            if isinstance(task, Fetch):
                written = ask_database(self.job, task, Written, self._admit)
            else:
                written = perform_on(self.job, task, language, cluster, self._admit, log, on_spark=on_spark)
            self._gather(written)
        except BaseException:
            self.abandon()
            raise
        self.job.gate.hear(written.notes)
        return written

    def _gather(self, written: Written) -> None:
        if self.file is None or not written.rows:
            return
        self.sketch = written.sketch
        self.files = files_beside(self.file, written.parts) or (
            DataFile(self.file, written.rows, written.size),
        )
        # Spark may have tried a task more than once.
        warehouse = self.job.project.warehouse
        warehouse.remove_files(set(self._parts()) - {file.path for file in self.files})
        if self.one_partition:
            self.files = tuple(replace(file, partition=self.one_partition) for file in self.files)
        elif self.partitioning and not self.keying and (self.on_spark or not written.parts):
            whole, self.files = self.files, self.arranger.split(self.schema, self.files, self.partitioning)
            warehouse.remove_files([file.path for file in whole])

    def _parts(self) -> list[str]:
        return self.job.project.warehouse.parts_beside(self.file) if self.file and self.on_spark else []

    def _admit(self, offered: Schema) -> Accept:
        """Columns that the branch has cannot be taken from it during its own run, so they need no transaction."""
        held = field_ids(self.before.schema)
        if not (self.registry and held and self._give_ids(offered, self.registry, _UNGIVEN_ID) <= held):
            with self.job.project.db.write(durable=False) as tx:
                self.registry = datasets.registry(tx, self.dataset, self.before.generation)
                self._give_ids(offered, self.registry, datasets.next_field_id(tx, self.dataset))
                self._reserve(tx, self.columns)
        self.file, registry = self.arranger.new_file(), replace(self.registry, in_python=self.of_a_frame)
        warehouse = self.job.project.warehouse
        return Accept(
            self.schema, registry, warehouse.path(self.file), self._splitting(), warehouse.location(self.file)
        )

    def _give_ids(self, offered: Schema, registry: Registry, next_id: int) -> set[int]:
        registry = replace(registry, in_python=self.of_a_frame)
        former = () if self.before.schema else self.before.former
        registry = registry.keeping(former, offered, self.declared) if former else registry
        self.columns = self.schema = contract.admit(offered, registry, self.declared, next_id)
        self.keying = keying_of(self.before.dataset, self.schema) if self.before.dataset else None
        if added := self.keying and self.keying.added_columns:
            registry = registry.keeping(former, added, {})
            self.columns = contract.admit((*offered, *added), registry, self.declared, next_id)
            check_validity_type(self.dataset.name, added, self.columns[len(offered) :])
        whole = contract.merged(self.before.schema, self.columns)
        if (count := len(list(walk(whole)))) > limits.COLUMNS:
            raise contract.too_many_columns(self.dataset.name, count)
        self.partitioning = self.arranger.partitioning(whole)
        return field_ids(self.columns)

    def _splitting(self) -> Splitting | None:
        """Rows go straight into their partitions unless those have to be counted first."""
        coarse = all(each.transform in (Transform.YEAR, Transform.MONTH) for each in self.partitioning)
        given = all(each.column in self.schema for each in self.partitioning)
        straight = self.partitioning and given and not self.keying and (coarse or self.few_partitions)
        return self.arranger.splitting(self.partitioning) if straight and not self.one_partition else None

    def _reserve(self, tx: Tx, schema: Schema) -> None:
        if not field_ids(schema) <= field_ids(self.before.schema):
            datasets.reserve(tx, self.dataset, self.job.run.id, schema, self.before.generation)

    def adopt(self, tx: Tx, schema: Schema) -> bool:
        """Take on the columns of stored files, unless a branch has since given one of their names to another."""
        if agreed := contract.agrees(
            schema, datasets.registry(tx, self.dataset, self.before.generation).columns
        ):
            self._reserve(tx, schema)
        return agreed

    def content(self, written: Written) -> str:
        """A hash of the rows just written, as they were given."""
        return contents.with_cut(self.hash_of(self.schema, self.files), written.cut)

    @property
    def is_a_guess(self) -> bool:
        """Whether these stand in for rows that the branch's owner may not read, and so may not find equal."""
        if not self.job.project.is_a_teams:
            return False
        with self.job.project.db.read() as tx:
            view = self.job.view(tx)
            theirs = view.main.state.results.get(self.dataset.name)
            return view.role == "branch" and why_closed(tx, self.before.result, theirs) is not None

    def has_given(self, content: str) -> bool:
        """Whether the branch has had these rows where its owner can read them, so that knowing them tells nothing."""
        with self.job.project.db.read() as tx:
            versions = self.job.view(tx).versions_of(self.dataset.name)
            return any(each.data_id == content and why_closed(tx, each) is None for each in versions)

    @property
    def place(self) -> Place:
        return self.dataset.id, self.job.run.branch_id

    def veiled(self, content: str) -> str:
        return contents.veiled(content, self.job.run.branch_id)

    def hash_of(self, schema: Schema, files: Sequence[DataFile], *, by_md5: bool = False) -> str:
        if not schema:
            return "nothing"
        project = self.job.project
        table = Table(self.dataset.name, schema, project.warehouse.paths(files))
        quick = not by_md5 and sum(file.rows for file in files) > contents.FEW_ROWS
        return ask(project, HashRows(project.confinement, table, quick), Hashed, self.job.workers).digest

    def rows(self) -> NewRows:
        """What was written, with the files' checksums."""
        if not self.files:
            self.abandon()
        files = sealed(self.job.project.warehouse, self.files)
        return NewRows(self.schema, files, partitioning=self.partitioning, sketch=self.sketch)

    def abandon(self) -> None:
        with suppress(BranchflowError):  # What a store that is down keeps is left for cleaning.
            written = {self.file, *self._parts(), *(file.path for file in self.files)}
            self.job.project.warehouse.remove_files(list(filter(None, written)))
