"""Writes one Iceberg snapshot over data files that already exist.

pyiceberg's own `append` slows with every commit, and its `overwrite` makes two snapshots with an empty
table between them. This writes manifests and metadata directly, at a cost that history does not change.
"""

import secrets
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.table.metadata import TableMetadataV2
from pyiceberg.table.refs import MAIN_BRANCH, SnapshotRef, SnapshotRefType
from pyiceberg.table.snapshots import MetadataLogEntry, Snapshot, SnapshotLogEntry
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER

from ..model.errors import REPAIR, Unavailable
from ..model.filesets import DataFile
from ..model.partitions import Partitioning
from ..model.types import Schema, field_ids
from .changes import Change, appending, replacing
from .files import Warehouse
from .schemas import iceberg_schema
from .specs import with_spec
from .table_files import TableWriter, recall_table

KEPT_SNAPSHOTS = 100
KEPT_METADATA = 10
"""Earlier files of a table's metadata, which a reader may have been told of a moment ago."""


def write_snapshot(
    warehouse: Warehouse,
    dataset_folder: str,
    previous: str | None,
    schema: Schema,
    files: Sequence[DataFile],
    *,
    append: bool = False,
    row_count: int,
    partitioning: Partitioning = (),
    same_rows: bool = False,
    afresh: bool = False,
    unflushed: list[Path] | None = None,
    table_id: uuid.UUID | None = None,
    at_ms: int | None = None,
) -> str:
    """Write, durably, the metadata that follows the file `previous`, and return its location.

    The table then holds `files`: alone, or with `append`, after those that it held. With `afresh`, it forgets its past.
    """
    located = {warehouse.location(file.path): file for file in files}
    with _reading(previous):
        before = recall_table(previous) if previous else None
    # Readers cannot make sense of a partition spec whose column has gone.
    sources = (
        {field.source_id for spec in before.partition_specs for field in spec.fields} if before else set()
    )
    if before and (afresh or not sources <= field_ids(schema)):
        before, previous = _without_past(before), None
    table = _with_schema(before or _new_table(warehouse.location(dataset_folder), schema, table_id), schema)
    table, change = with_spec(table, partitioning), Change(located)
    if parent := table.current_snapshot():
        with _reading(previous):
            change = (
                appending(parent, located) if append else replacing(parent, located, table.default_spec_id)
            )
    change = replace(change, same_rows=same_rows)
    snapshot_id, sequence_number = secrets.randbits(62) + 1, table.last_sequence_number + 1
    writer = TableWriter(warehouse, dataset_folder, unflushed)
    manifests = [
        writer.manifest(entries, table.schema(), table.specs()[spec_id], snapshot_id)
        for spec_id, entries in change.manifests(snapshot_id, table.spec())
    ]
    manifests += change.carried
    manifest_list = writer.manifest_list(manifests, snapshot_id, table.current_snapshot_id, sequence_number)
    snapshot = Snapshot.model_validate(
        {
            "snapshot_id": snapshot_id,
            "parent_snapshot_id": table.current_snapshot_id,
            "sequence_number": sequence_number,
            "timestamp_ms": max(at_ms or time.time_ns() // 10**6, table.last_updated_ms + 1),
            "manifest_list": manifest_list,
            "schema_id": table.current_schema_id,
            "summary": change.summary(row_count),
        }
    )
    return writer.commit(_with_snapshot(_following(table, previous), snapshot))


def _without_past(table: TableMetadataV2) -> TableMetadataV2:
    """The same table to its readers, which goes on giving new ids."""
    specs = {"partition_specs": [UNPARTITIONED_PARTITION_SPEC], "default_spec_id": 0}
    logs: dict[str, object] = {name: [] for name in ("snapshots", "snapshot_log", "metadata_log")}
    return table.model_copy(update={**specs, **logs, "current_snapshot_id": None, "refs": {}})


def _following(table: TableMetadataV2, previous: str | None) -> TableMetadataV2:
    if previous is None:
        return table
    entry = MetadataLogEntry.model_validate(
        {"metadata-file": previous, "timestamp-ms": table.last_updated_ms}
    )
    return table.model_copy(update={"metadata_log": [*table.metadata_log, entry][-KEPT_METADATA:]})


@contextmanager
def _reading(previous: str | None) -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except Exception as error:  # pyiceberg makes many things of a damaged file.
        raise Unavailable(
            f"A production table's metadata, {previous}, cannot be read ({type(error).__name__}). "
            "Nothing was published.",
            f"{REPAIR} That writes the metadata anew.",
        ) from error


def _new_table(location: str, schema: Schema, table_id: uuid.UUID | None) -> TableMetadataV2:
    # `new_table_metadata` would renumber the field ids.
    return TableMetadataV2.model_validate(
        {
            "location": location,
            "table-uuid": table_id or uuid.uuid4(),
            "last-updated-ms": 0,
            "last-column-id": 0,
            "schemas": [iceberg_schema(schema, 0)],
            "current-schema-id": 0,
            "partition-specs": [UNPARTITIONED_PARTITION_SPEC],
            "last-partition-id": 999,
            "sort-orders": [UNSORTED_SORT_ORDER],
            # Branches share these files, so no other engine may clean them away.
            "properties": {"gc.enabled": "false"},
        }
    )


def _with_schema(table: TableMetadataV2, schema: Schema) -> TableMetadataV2:
    wanted = iceberg_schema(schema, table.current_schema_id + 1)
    update: dict[str, object] = {"last_column_id": max(table.last_column_id, wanted.highest_field_id)}
    if wanted.fields != table.schema().fields:
        update |= {"schemas": [*table.schemas, wanted], "current_schema_id": wanted.schema_id}
    return table.model_copy(update=update)


def _with_snapshot(table: TableMetadataV2, snapshot: Snapshot) -> TableMetadataV2:
    kept = [*table.snapshots, snapshot][-KEPT_SNAPSHOTS:]
    logged = SnapshotLogEntry.model_validate(
        {"snapshot-id": snapshot.snapshot_id, "timestamp-ms": snapshot.timestamp_ms}
    )
    used = {each.schema_id for each in kept}
    return table.model_copy(
        update={
            "snapshots": kept,
            "snapshot_log": [*table.snapshot_log, logged][-KEPT_SNAPSHOTS:],
            "schemas": [schema for schema in table.schemas if schema.schema_id in used],
            "current_snapshot_id": snapshot.snapshot_id,
            "last_sequence_number": snapshot.sequence_number,
            "last_updated_ms": snapshot.timestamp_ms,
            "refs": {
                MAIN_BRANCH: SnapshotRef.model_validate(
                    {"snapshot-id": snapshot.snapshot_id, "type": SnapshotRefType.BRANCH}
                )
            },
        }
    )
