"""Writes the Iceberg metadata with which production takes a result.

pyiceberg takes a second to import, so that waits until it is needed.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from filelock import Timeout

from ...model.errors import BranchflowError
from ...model.filesets import DataFile, FileChange
from ...model.results import Result
from ...state import filesets, results
from ...state.database import Tx
from ...state.datasets import StoredDataset
from ..core.project import Project


def only_moves(tx: Tx, before: Result | None, after: Result) -> bool:
    """Whether the same rows went to other files, which makes no version."""
    if before is None or (before.data_id, before.schema, before.generation) != (
        after.data_id,
        after.schema,
        after.generation,
    ):
        return False
    last = filesets.find(tx, after.files)
    return before.files == after.files or (last is not None and last.same_as == before.files)


@dataclass(frozen=True)
class _Snapshot:
    files: Sequence[DataFile]
    row_count: int
    append: bool = False
    same_rows: bool = False


@dataclass(frozen=True)
class TableCommit:
    dataset: StoredDataset
    result: Result
    snapshots: tuple[_Snapshot, ...]
    """Files that were merged on the way get one of their own, so that an append stays an append."""

    @classmethod
    def of(cls, tx: Tx, dataset: StoredDataset, before: Result | None, after: Result) -> "TableCommit":
        files, first = results.files_of(tx, after), tuple[_Snapshot, ...]()
        if not (before and dataset.metadata_location) or (before.partitioning, before.generation) != (
            after.partitioning,
            after.generation,
        ):
            return cls(
                dataset, after, (_Snapshot(files, after.row_count, same_rows=only_moves(tx, before, after)),)
            )
        change = FileChange.between(results.files_of(tx, before), files)
        last = filesets.find(tx, after.files) if change.removed else None
        merged = filesets.find(tx, last.base) if last and last.base != before.files else None
        if merged and merged.removed and merged.same_as == before.files:
            between = filesets.files_of(tx, merged.id) or []
            first, change = (
                (_Snapshot(between, before.row_count, same_rows=True),),
                FileChange.between(between, files),
            )
        listed = files if change.removed else change.added
        return cls(dataset, after, (*first, _Snapshot(listed, after.row_count, append=not change.removed)))

    def write(self, project: Project, unflushed: list[Path]) -> list[str]:
        """Where the table's metadata was, if anywhere, and then each new place."""
        from ...warehouse.snapshots import write_snapshot

        line = list(filter(None, [self.dataset.metadata_location]))
        for each in self.snapshots:
            location = write_snapshot(
                project.warehouse,
                self.dataset.folder,
                line[-1] if line else None,
                self.result.schema,
                each.files,
                append=each.append,
                row_count=each.row_count,
                partitioning=self.result.partitioning,
                same_rows=each.same_rows,
                # The next one reads it, and can do so only once a store has it.
                unflushed=unflushed if each is self.snapshots[-1] else None,
            )
            line.append(location)
        return line


def write_all(project: Project, commits: Sequence[TableCommit]) -> list[list[str]]:
    unflushed: list[Path] = []
    lines = [each.write(project, unflushed) for each in commits]
    project.warehouse.flush(unflushed)
    return lines


def clear_superseded(project: Project, lines: Collection[Sequence[str]]) -> None:
    """Once the catalog has moved along `lines`. What this has to leave, as during a backup, is left for cleaning."""
    if not (steps := [pair for line in lines for pair in pairwise(line)]):
        return
    from ...warehouse.metadata import superseded

    with suppress(Timeout, OSError, ValueError, BranchflowError):
        if doomed := [path for pair in steps for path in superseded(project.warehouse, *pair)]:
            with project.maintenance_lock().acquire(blocking=False):
                project.warehouse.remove_files(doomed)
