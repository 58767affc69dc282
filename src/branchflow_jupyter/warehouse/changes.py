"""What a snapshot does to a table's files: the entries of its one new manifest, and its summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pyiceberg import manifest as m
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.typedef import Record

from ..model.filesets import DataFile
from .table_files import live_entries, read_manifests

_MANIFESTS_MERGED_AT = 16
_FULL_MANIFEST = 128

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

    def entries(self, snapshot_id: int) -> list[m.ManifestEntry]:
        return [
            *(_added(location, file, snapshot_id) for location, file in self.added.items()),
            *(_restated(each, m.ManifestEntryStatus.EXISTING, each.snapshot_id) for each in self.existing),
            *(_restated(each, m.ManifestEntryStatus.DELETED, snapshot_id) for each in self.deleted),
        ]

    @property
    def operation(self) -> Operation:
        if not self.deleted:
            return Operation.APPEND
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


def replacing(parent: Snapshot, files: Mapping[str, DataFile]) -> Change:
    """The change after which the table has exactly `files`."""
    held = {each.data_file.file_path: each for each in live_entries(read_manifests(parent.manifest_list))}
    return Change(
        added={location: file for location, file in files.items() if location not in held},
        existing=[entry for location, entry in held.items() if location in files],
        deleted=[entry for location, entry in held.items() if location not in files],
    )


def appending(parent: Snapshot, files: Mapping[str, DataFile]) -> Change:
    """It reads only the manifests that it merges: the small ones once there are many, and any with deletions."""
    manifests = read_manifests(parent.manifest_list)
    small = {each for each in manifests if _live_count(each) < _FULL_MANIFEST}
    due = small if len(small) >= _MANIFESTS_MERGED_AT else set()
    merged = [each for each in manifests if each in due or each.deleted_files_count]
    existing = live_entries(merged)
    recorded = parent.summary and parent.summary.get("total-files-size")
    size = int(recorded) if recorded else _size(live_entries(manifests))
    carried = [each for each in manifests if each not in merged]
    return Change(files, existing, carried=carried, carried_size=size - _size(existing))


def _live_count(manifest: m.ManifestFile) -> int:
    return (manifest.added_files_count or 0) + (manifest.existing_files_count or 0)


def _size(entries: Entries) -> int:
    return sum(entry.data_file.file_size_in_bytes for entry in entries)


def _added(location: str, file: DataFile, snapshot_id: int) -> m.ManifestEntry:
    """Entries carry no column bounds: a wrong one makes filtered reads lose rows, and Parquet has its own."""
    data_file = m.DataFile.from_args(
        content=m.DataFileContent.DATA,
        file_path=location,
        file_format=m.FileFormat.PARQUET,
        partition=Record(),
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
