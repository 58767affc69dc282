"""Writes one Iceberg snapshot over data files that already exist.

pyiceberg's own `append` slows with every commit, and its `overwrite` makes two snapshots with an empty
table between them. This writes manifests and metadata directly, at a cost that history does not change.
"""

import secrets
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from pyiceberg import manifest as m
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.schema import Schema as IcebergSchema
from pyiceberg.table.metadata import TableMetadataV2
from pyiceberg.table.refs import MAIN_BRANCH, SnapshotRef, SnapshotRefType
from pyiceberg.table.snapshots import Operation, Snapshot, SnapshotLogEntry, Summary
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
from pyiceberg.typedef import Record

from ..model.results import DataFile
from ..model.types import Schema
from ..worker.durable import sync
from .folders import Warehouse
from .schemas import iceberg_schema

KEPT_SNAPSHOTS = 100
_MANIFESTS_MERGED_AT = 16
_FULL_MANIFEST = 128
_IO = PyArrowFileIO()


def write_snapshot(
    warehouse: Warehouse,
    dataset_folder: str,
    previous: str | None,
    schema: Schema,
    files: Sequence[DataFile],
    *,
    append: bool = False,
    row_count: int,
) -> str:
    """Write, durably, the metadata that follows the file `previous`, and return its location.

    The table then holds `files`: alone, or with `append`, after those that it held.
    """
    folder = warehouse.ensure_folder(f"{dataset_folder}/metadata")
    table = read_metadata(previous) if previous else _new_table(folder.parent, schema)
    table = _with_schema(table, schema)
    parent = table.current_snapshot()
    writer = _ManifestWriter(folder, table.schema(), secrets.randbits(62) + 1)
    manifests = [writer.added(warehouse, files)] if files else []
    if append and parent:
        manifests += writer.compacted(parent.manifests(_IO))
    snapshot = Snapshot.model_validate(
        {
            "snapshot_id": writer.snapshot_id,
            "parent_snapshot_id": table.current_snapshot_id,
            "sequence_number": table.last_sequence_number + 1,
            "timestamp_ms": max(time.time_ns() // 10**6, table.last_updated_ms + 1),
            "manifest_list": writer.manifest_list(manifests, table),
            "schema_id": table.current_schema_id,
            "summary": Summary(
                Operation.APPEND if append or not parent else Operation.OVERWRITE,
                **{"added-data-files": str(len(files)), "total-records": str(row_count)},
            ),
        }
    )
    location = writer.new_file(f"{snapshot.sequence_number:05}-", ".metadata.json")
    location.write_text(_with_snapshot(table, snapshot).model_dump_json(), encoding="utf-8")
    for path in (*writer.written, folder):
        sync(path)
    return str(location)


def read_metadata(location: str) -> TableMetadataV2:
    return TableMetadataV2.model_validate_json(Path(location).read_bytes())


def _new_table(folder: Path, schema: Schema) -> TableMetadataV2:
    # `new_table_metadata` would renumber the field ids.
    return TableMetadataV2.model_validate(
        {
            "location": str(folder),
            "table-uuid": uuid.uuid4(),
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


class _ManifestWriter:
    def __init__(self, folder: Path, schema: IcebergSchema, snapshot_id: int) -> None:
        self.folder = folder
        self.schema = schema
        self.snapshot_id = snapshot_id
        self.written: list[Path] = []

    def new_file(self, prefix: str, suffix: str) -> Path:
        self.written.append(self.folder / f"{prefix}{uuid.uuid4()}{suffix}")
        return self.written[-1]

    def _manifest(self) -> m.ManifestWriter:
        output = _IO.new_output(str(self.new_file("", "-m.avro")))
        return m.write_manifest(
            2, UNPARTITIONED_PARTITION_SPEC, self.schema, output, self.snapshot_id, "deflate"
        )

    def added(self, warehouse: Warehouse, files: Sequence[DataFile]) -> m.ManifestFile:
        """Entries carry no column bounds: a wrong one makes filtered reads lose rows, and Parquet has its own."""
        with self._manifest() as manifest:
            for file in files:
                data_file = m.DataFile.from_args(
                    content=m.DataFileContent.DATA,
                    file_path=warehouse.path(file.path),
                    file_format=m.FileFormat.PARQUET,
                    partition=Record(),
                    record_count=file.rows,
                    file_size_in_bytes=file.size,
                )
                manifest.add(
                    m.ManifestEntry.from_args(status=m.ManifestEntryStatus.ADDED, data_file=data_file)
                )
        return manifest.to_manifest_file()

    def compacted(self, manifests: list[m.ManifestFile]) -> list[m.ManifestFile]:
        """The same entries, with the small manifests merged once there are many."""
        small = [
            each
            for each in manifests
            if (each.added_files_count or 0) + (each.existing_files_count or 0) < _FULL_MANIFEST
        ]
        if len(small) < _MANIFESTS_MERGED_AT:
            return manifests
        with self._manifest() as manifest:
            for each in small:
                for entry in each.fetch_manifest_entry(_IO):
                    manifest.existing(entry)
        return [manifest.to_manifest_file(), *(each for each in manifests if each not in small)]

    def manifest_list(self, manifests: list[m.ManifestFile], table: TableMetadataV2) -> str:
        output = _IO.new_output(str(self.new_file(f"snap-{self.snapshot_id}-", ".avro")))
        sequence_number = table.last_sequence_number + 1
        with m.write_manifest_list(
            2, output, self.snapshot_id, table.current_snapshot_id, sequence_number, "deflate"
        ) as writer:
            writer.add_manifests(manifests)
        return output.location
