"""Looks into production's Iceberg metadata, trims its history, and rewrites it for a warehouse that has moved."""

import errno
from itertools import pairwise
from typing import TypeVar

from pyiceberg import manifest as m
from pyiceberg.table.metadata import TableMetadataV2
from pyiceberg.table.snapshots import Snapshot

from ..model.errors import BranchflowError
from ..model.types import Schema
from .files import Warehouse
from .schemas import iceberg_schema
from .table_files import (
    TableWriter,
    all_entries,
    live_entries,
    read_manifests,
    read_table,
    recall_manifests,
    recall_table,
)

R = TypeVar("R", m.DataFile, m.ManifestFile)


def current_files(warehouse: Warehouse, location: str) -> list[str]:
    snapshot = read_table(location).current_snapshot()
    entries = live_entries(read_manifests(snapshot.manifest_list)) if snapshot else []
    return [warehouse.relative(entry.data_file.file_path) for entry in entries]


def has_schema(location: str, schema: Schema) -> bool:
    return read_table(location).schema().fields == iceberg_schema(schema, 0).fields


def trimmed(warehouse: Warehouse, location: str, before_ms: int) -> tuple[TableMetadataV2 | None, set[str]]:
    """The metadata less the snapshots that were replaced before a moment, or None if there are none.

    With it come all the files that the remaining snapshots use. One that they list only as deleted is not used.
    """
    table = read_table(location)
    pairs = zip(table.snapshots, [*table.snapshots[1:], None], strict=False)
    kept = [
        snapshot for snapshot, following in pairs if following is None or following.timestamp_ms >= before_ms
    ]
    manifests = {each for snapshot in kept for each in read_manifests(snapshot.manifest_list)}
    locations = {
        *(snapshot.manifest_list for snapshot in kept),
        *(manifest.manifest_path for manifest in manifests),
        *(entry.data_file.file_path for entry in live_entries(manifests)),
    }
    used = set(map(warehouse.relative, locations))
    if len(kept) == len(table.snapshots):
        return None, used
    ids = {snapshot.snapshot_id for snapshot in kept}
    log = [entry for entry in table.snapshot_log if entry.snapshot_id in ids]
    return table.model_copy(update={"snapshots": kept, "snapshot_log": log}), used


def superseded(warehouse: Warehouse, earlier: str, later: str) -> list[str]:
    """The files of a table's metadata that only what the later has forgotten used: old snapshots, and old metadata."""
    before, after = recall_table(earlier), recall_table(later)
    logged, kept = ({each.metadata_file for each in table.metadata_log} for table in (before, after))
    found, ids = [*(logged - kept)], {each.snapshot_id for each in after.snapshots}
    for snapshot, following in pairwise(before.snapshots):
        if snapshot.snapshot_id in ids:
            break
        own, later_ones = (
            {each.manifest_path for each in recall_manifests(one.manifest_list)}
            for one in (snapshot, following)
        )
        found += [snapshot.manifest_list, *(own - later_ones)]
    return list(map(warehouse.relative, found))


def write_metadata(warehouse: Warehouse, table: TableMetadataV2) -> str:
    return TableWriter(warehouse, warehouse.relative(table.location)).commit(table)


def moved(warehouse: Warehouse, earlier: Warehouse, location: str) -> str | None:
    """Write anew, with its whole history, a table's metadata whose paths lead into `earlier`.

    It reads and writes only in `warehouse`, and so never touches the original. None if it cannot be read.
    """
    try:
        return _Move(warehouse, earlier, location).commit()
    except Exception as error:  # pyiceberg makes many things of a damaged file.
        # A full disk, or a store that is down, is no reason to give a table's history up.
        if isinstance(error, BranchflowError) or getattr(error, "errno", None) in (
            errno.ENOSPC,
            errno.EDQUOT,
        ):
            raise
        return None


class _Move:
    def __init__(self, warehouse: Warehouse, earlier: Warehouse, location: str) -> None:
        self._warehouse = warehouse
        self._earlier = earlier
        self._table = read_table(self._here(location))
        self._writer = TableWriter(warehouse, earlier.relative(self._table.location))
        self._rewritten: dict[m.ManifestFile, m.ManifestFile] = {}

    def _here(self, location: str) -> str:
        return self._warehouse.location(self._earlier.relative(location))

    def commit(self) -> str:
        snapshots = [self._snapshot(each) for each in self._table.snapshots]
        update = {"location": self._here(self._table.location), "snapshots": snapshots, "metadata_log": []}
        return self._writer.commit(self._table.model_copy(update=update))

    def _snapshot(self, snapshot: Snapshot) -> Snapshot:
        manifests = [
            self._manifest(each, snapshot) for each in read_manifests(self._here(snapshot.manifest_list))
        ]
        location = self._writer.manifest_list(
            manifests, snapshot.snapshot_id, snapshot.parent_snapshot_id, snapshot.sequence_number or 0
        )
        return snapshot.model_copy(update={"manifest_list": location})

    def _manifest(self, manifest: m.ManifestFile, snapshot: Snapshot) -> m.ManifestFile:
        if manifest not in self._rewritten:
            entries = all_entries(_with(manifest, manifest_path=self._here(manifest.manifest_path)))
            for entry in entries:
                entry.data_file = _with(entry.data_file, file_path=self._here(entry.data_file.file_path))
            schema = self._table.schema_by_id(snapshot.schema_id or 0) or self._table.schema()
            spec = self._table.specs()[manifest.partition_spec_id]
            new = self._writer.manifest(entries, schema, spec, snapshot.snapshot_id)
            self._rewritten[manifest] = _with(
                manifest, manifest_path=new.manifest_path, manifest_length=new.manifest_length
            )
        return self._rewritten[manifest]


def _with(record: R, **changes: object) -> R:
    """A copy of one of pyiceberg's records, which have no setters."""
    shape = m.DATA_FILE_TYPE[2] if isinstance(record, m.DataFile) else m.MANIFEST_LIST_FILE_SCHEMAS[2]
    return type(record)(*(changes.get(field.name, record[n]) for n, field in enumerate(shape.fields)))
