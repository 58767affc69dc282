"""What a snapshot does to a table's files: the entries of its new manifests, and its summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pyiceberg import manifest as m
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.typedef import Record

from ..model.filesets import DataFile
from .table_files import recall_live_entries, recall_manifests

_MANIFESTS_MERGED_AT = 16
_FULL_MANIFEST = 128
_SET_APART_AT = 16

Entries = Sequence[m.ManifestEntry]


@dataclass(frozen=True)
class Change:
    added: Mapping[str, DataFile]
    """By location."""
    existing: Entries = ()
    deleted: Entries = ()
    carried: Sequence[m.ManifestFile] = ()
    """The parent's manifests that stay as they are."""
    carried_size: int = 0
    """The bytes in their data files."""

    deleted_from: int = 0
    """The id of the partition spec that the deleted files had."""
    same_rows: bool = False

    def manifests(self, snapshot_id: int, spec: PartitionSpec) -> list[tuple[int, list[m.ManifestEntry]]]:
        """Each with its spec's id. Many files that stay get one of their own, which the next change can carry on."""
        added = [_added(location, file, snapshot_id, spec) for location, file in self.added.items()]
        existing = [
            _restated(each, m.ManifestEntryStatus.EXISTING, each.snapshot_id) for each in self.existing
        ]
        deleted = [_restated(each, m.ManifestEntryStatus.DELETED, snapshot_id) for each in self.deleted]
        if deleted and self.deleted_from != spec.spec_id:
            found = [(spec.spec_id, added), (self.deleted_from, deleted)]
        elif deleted and len(existing) >= _SET_APART_AT:
            found = [(spec.spec_id, added + deleted), (spec.spec_id, existing)]
        else:
            found = [(spec.spec_id, added + existing + deleted)]
        return [(spec_id, entries) for spec_id, entries in found if entries]

    @property
    def operation(self) -> Operation:
        if not self.deleted:
            return Operation.APPEND
        if self.same_rows:
            return Operation.REPLACE
        return Operation.OVERWRITE if self.added else Operation.DELETE

    def summary(self, row_count: int) -> Summary:
        added_size = sum(file.size for file in self.added.values())
        changes = {
            "added-data-files": len(self.added),
            "added-records": sum(file.rows for file in self.added.values()),
            "added-files-size": added_size,
            "deleted-data-files": len(self.deleted),
            "deleted-records": sum(entry.data_file.record_count for entry in self.deleted),
            "removed-files-size": _size(self.deleted),
        }
        counts = {name: count for name, count in changes.items() if count} | {
            "total-data-files": len(self.added) + len(self.existing) + sum(map(_live_count, self.carried)),
            "total-records": row_count,
            "total-files-size": added_size + _size(self.existing) + self.carried_size,
            "total-delete-files": 0,
            "total-position-deletes": 0,
            "total-equality-deletes": 0,
        }
        return Summary(self.operation, **{name: str(count) for name, count in counts.items()})


def replacing(parent: Snapshot, files: Mapping[str, DataFile], spec_id: int) -> Change:
    """The change after which the table has exactly `files`. Those that it has under another spec are added anew."""
    manifests = recall_manifests(parent.manifest_list)
    held = {each: [entry.data_file.file_path for entry in recall_live_entries(each)] for each in manifests}
    specs = {each.partition_spec_id for each in manifests if held[each]} - {spec_id}
    staying = set() if specs else files.keys() & {location for each in held.values() for location in each}
    touched = {each for each in manifests if not staying.issuperset(held[each])}
    change = _merging(parent, {at: file for at, file in files.items() if at not in staying}, touched)
    return replace(
        change,
        existing=[entry for entry in change.existing if entry.data_file.file_path in staying],
        deleted=[entry for entry in change.existing if entry.data_file.file_path not in staying],
        deleted_from=min(specs, default=spec_id),
    )


def appending(parent: Snapshot, files: Mapping[str, DataFile]) -> Change:
    return _merging(parent, files, set())


def _merging(parent: Snapshot, added: Mapping[str, DataFile], touched: set[m.ManifestFile]) -> Change:
    """It reads only those that it merges: `touched`, the small ones once there are many, and any with deletions."""
    manifests = recall_manifests(parent.manifest_list)
    small = {each for each in manifests if _live_count(each) < _FULL_MANIFEST}
    due = touched | small if len(small) >= _MANIFESTS_MERGED_AT else touched
    merged = [each for each in manifests if each in due or each.deleted_files_count]
    existing = _live(merged)
    recorded = parent.summary and parent.summary.get("total-files-size")
    size = int(recorded) if recorded else _size(_live(manifests))
    carried = [each for each in manifests if each not in merged]
    return Change(added, existing, carried=carried, carried_size=size - _size(existing))


def _live(manifests: Sequence[m.ManifestFile]) -> Entries:
    return [entry for each in manifests if _live_count(each) for entry in recall_live_entries(each)]


def _live_count(manifest: m.ManifestFile) -> int:
    return (manifest.added_files_count or 0) + (manifest.existing_files_count or 0)


def _size(entries: Entries) -> int:
    return sum(entry.data_file.file_size_in_bytes for entry in entries)


def _added(location: str, file: DataFile, snapshot_id: int, spec: PartitionSpec) -> m.ManifestEntry:
    """Entries carry no column bounds: a wrong one makes filtered reads lose rows, and Parquet has its own."""
    data_file = m.DataFile.from_args(
        content=m.DataFileContent.DATA,
        file_path=location,
        file_format=m.FileFormat.PARQUET,
        partition=Record(*file.partition[: len(spec.fields)]),
        record_count=file.rows,
        file_size_in_bytes=file.size,
    )
    return m.ManifestEntry.from_args(
        status=m.ManifestEntryStatus.ADDED, snapshot_id=snapshot_id, data_file=data_file
    )


def _restated(
    entry: m.ManifestEntry, status: m.ManifestEntryStatus, snapshot_id: int | None
) -> m.ManifestEntry:
    return m.ManifestEntry.from_args(
        status=status,
        snapshot_id=snapshot_id,
        sequence_number=entry.sequence_number,
        file_sequence_number=entry.file_sequence_number,
        data_file=entry.data_file,
    )
