"""Moves rows between files, and changes none: into their partitions, and out of many small files into one."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ...model import contract, limits, partitions
from ...model.compaction import to_merge
from ...model.definitions import Dataset
from ...model.errors import BranchflowError, Unavailable
from ...model.filesets import DataFile, FileChange, FileSet, files_in
from ...model.modes import NewRows, Update, refresh_of
from ...model.partitions import Partitioning
from ...model.results import Result
from ...model.types import Schema
from ...state import filesets, results
from ...state.database import new_id
from ...state.datasets import StoredDataset
from ...warehouse.files import Warehouse
from ...worker.protocol import Arrange, Part, Splitting, Table, Written
from ..core.access import may_read
from ..core.workers import ask, first_fault
from .queue import Job

_KEYED_FILE_BYTES = 8 * 2**20
"""A file is rewritten whole for one changed key."""


def files_beside(path: str, parts: Sequence[Part]) -> tuple[DataFile, ...]:
    beside = PurePosixPath(path).with_name
    return tuple(
        DataFile(str(beside(each.name)), each.rows, each.size, each.checksum, each.partition)
        for each in parts
    )


def sealed(warehouse: Warehouse, files: Sequence[DataFile]) -> tuple[DataFile, ...]:
    if len(files) < (2 if warehouse.store else 4):
        return tuple(map(warehouse.sealed, files))
    with ThreadPoolExecutor(4) as threads:
        return tuple(threads.map(warehouse.sealed, files))


def damaged(dataset: str, fault: str) -> BranchflowError:
    return Unavailable(
        f"{dataset!r} is damaged: {fault}. Nothing was written.", "`branchflow verify` says how to recover."
    ).quoting_nothing()


@dataclass(frozen=True)
class Arranger:
    job: Job
    dataset: StoredDataset
    settings: Dataset | None

    def partitioning(self, schema: Schema) -> Partitioning:
        declared = self.settings.partition_by if self.settings else ()
        return partitions.partitioning_of(self.dataset.name, declared, schema)

    def splitting(self, partitioning: Partitioning) -> Splitting:
        keyed = self.settings and refresh_of(self.settings.mode).keyed
        most = _KEYED_FILE_BYTES if keyed else None
        return Splitting(self.job.project.confinement, self.dataset.name, partitioning, most)

    def split(
        self, schema: Schema, files: Sequence[DataFile], partitioning: Partitioning
    ) -> tuple[DataFile, ...]:
        """Copies, with no checksums yet. A partition's column is null where `schema` lacks it."""
        project = self.job.project
        columns = contract.merged(schema, tuple(each.column for each in partitioning))
        table, path = Table(self.dataset.name, columns, project.warehouse.paths(files)), self.new_file()
        task = Arrange(table, project.warehouse.path(path), self.splitting(partitioning))
        return files_beside(path, ask(project, task, Written, self.job.workers).parts)

    def new_file(self) -> str:
        return self.job.project.warehouse.new_data_file(self.dataset.folder)

    def check_sound(self, files: Sequence[DataFile]) -> None:
        """A copy would give damaged rows a good checksum."""
        if fault := first_fault(self.job.project, files, self.job.workers):
            raise damaged(self.dataset.name, fault)

    def settled(self, update: Update) -> Update:
        """With its rows in the partitions that are declared, and its small files merged if it adds to others."""
        result = update.result
        wanted = self.partitioning(result.schema)
        own = next((each for each in update.file_sets if each.id == result.files), None)
        if not (wanted or result.partitioning or (own and own.base)):
            return update
        with self.job.project.db.read() as tx:
            earlier = filesets.files_of(tx, own.base if own else result.files) or []
        files = files_in([FileSet("", added=tuple(earlier)), own]) if own else earlier
        if result.partitioning != wanted:
            return self._moved(update, files, wanted).but(partitioning=wanted)
        if wanted and len({file.partition for file in files}) > limits.PARTITIONS:
            raise partitions.too_many(self.dataset.name, wanted)
        if own and own.base:
            # The rows are right without it, and the next write tries again.
            with suppress(BranchflowError):
                return self._compacted(update, own, files[: len(files) - len(own.added)])
        return update

    def _rewritten(
        self, result: Result, files: Sequence[DataFile], partitioning: Partitioning
    ) -> tuple[DataFile, ...]:
        self.check_sound(files)
        return sealed(self.job.project.warehouse, self.split(result.filled, files, partitioning))

    def _moved(self, update: Update, files: Sequence[DataFile], wanted: Partitioning) -> Update:
        if not files:
            return update
        moved = FileSet(
            new_id(), added=self._rewritten(update.result, files, wanted), same_as=update.result.files
        )
        return replace(update, file_sets=(*update.file_sets, moved)).but(files=moved.id)

    def _compacted(self, update: Update, own: FileSet, staying: Sequence[DataFile]) -> Update:
        """What the write adds stays apart, for the steps that read only that."""
        partitioning = update.result.partitioning
        if not (small := to_merge(staying, partitioned=bool(partitioning))):
            return update
        change = FileChange(self._rewritten(update.result, small, partitioning), tuple(small))
        merged = replace(change.over(own.base, new_id()), same_as=own.base)
        others = (each for each in update.file_sets if each is not own)
        return replace(update, file_sets=(*others, merged, replace(own, base=merged.id)))

    def sharing(self, rows: NewRows, held: Result | None) -> NewRows:
        """With `held`'s files in place of new ones that have the same bytes. If all have, so are the data ids."""
        if not held or (held.filled, held.partitioning) != (rows.schema, rows.partitioning):
            return rows
        unlike = held.row_count != rows.count or (held.sketch and rows.sketch and held.sketch != rows.sketch)
        if unlike and not (held.partitioning or rows.files[1:]):
            return rows
        if not may_read(self.job.project, held):
            return rows
        warehouse = self.job.project.warehouse
        with self.job.project.db.read() as tx:
            old = results.files_of(tx, held)
        paths = {file.path for file in old}
        staying = {file.path for file in rows.files}
        spare = {replace(file, path=""): file for file in old if file.path not in staying}
        twins = {
            file: twin
            for file in rows.files
            if file.path not in paths
            and (twin := spare.pop(replace(file, path=""), None))
            and warehouse.same_bytes(file.path, twin.path)
        }
        files = tuple(twins.get(file, file) for file in rows.files)
        change = FileChange.between(old, files)
        # Without partitions, the order of the files is that of the rows.
        if not held.partitioning and list(files) != old:
            files, twins, change = rows.files, {}, FileChange.between(old, rows.files)
        warehouse.remove_files([file.path for file in twins])
        if not change:
            # That of a batch is a hash of its rows, by which derived ones must not be known.
            data_id = rows.data_id or (None if held.batch else held.data_id)
            return replace(rows, files=files, file_set=held.files, data_id=data_id)
        shares = len(change.removed) < len(old)
        return replace(
            rows, files=files, differs_from=(held.files, change) if shares and held.files else None
        )
