"""Looks into production's Iceberg metadata, trims its history, and rewrites it for a folder that has moved."""

import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from pyiceberg import manifest as m
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.table.metadata import TableMetadataV2
from pyiceberg.table.snapshots import Snapshot

from ..model.types import Schema
from ..worker.durable import sync
from .schemas import iceberg_schema
from .snapshots import read_metadata

R = TypeVar("R", m.DataFile, m.ManifestFile)

_IO = PyArrowFileIO()


def _manifests(manifest_list: str) -> list[m.ManifestFile]:
    return list(m.read_manifest_list(_IO.new_input(manifest_list)))


def _data_files(manifest: m.ManifestFile) -> Iterator[str]:
    return (entry.data_file.file_path for entry in manifest.fetch_manifest_entry(_IO))


def current_files(location: str) -> list[str]:
    snapshot = read_metadata(location).current_snapshot()
    return (
        [path for manifest in _manifests(snapshot.manifest_list) for path in _data_files(manifest)]
        if snapshot
        else []
    )


def has_schema(location: str, schema: Schema) -> bool:
    return read_metadata(location).schema().fields == iceberg_schema(schema, 0).fields


def trimmed(location: str, before_ms: int) -> tuple[TableMetadataV2 | None, set[str]]:
    """The metadata less the snapshots that were replaced before a moment, or None if there are none.

    With it come all the files that the remaining snapshots use.
    """
    table = read_metadata(location)
    pairs = zip(table.snapshots, [*table.snapshots[1:], None], strict=False)
    kept = [
        snapshot for snapshot, following in pairs if following is None or following.timestamp_ms >= before_ms
    ]
    manifests = {each.manifest_path: each for snapshot in kept for each in _manifests(snapshot.manifest_list)}
    used = {*(snapshot.manifest_list for snapshot in kept), *manifests}
    used |= {path for manifest in manifests.values() for path in _data_files(manifest)}
    if len(kept) == len(table.snapshots):
        return None, used
    ids = {snapshot.snapshot_id for snapshot in kept}
    log = [entry for entry in table.snapshot_log if entry.snapshot_id in ids]
    return table.model_copy(update={"snapshots": kept, "snapshot_log": log}), used


def write_metadata(table: TableMetadataV2) -> str:
    path = Path(table.location, "metadata", f"{table.last_sequence_number:05}-{uuid.uuid4()}.metadata.json")
    path.write_text(table.model_dump_json(), encoding="utf-8")
    sync(path)
    sync(path.parent)
    return str(path)


def moved(location: str, here: Callable[[str], str]) -> str:
    """Write a table's metadata anew with every path as `here` gives it, keeping its whole history.

    It reads and writes only the paths that `here` gives, and so never touches the original.
    """
    table = read_metadata(here(location))
    folder = Path(here(table.location), "metadata")
    rewritten: dict[str, str] = {}

    def new_file() -> str:
        return str(folder / f"{uuid.uuid4()}.avro")

    def manifest_here(manifest: m.ManifestFile, snapshot: Snapshot) -> m.ManifestFile:
        if manifest.manifest_path not in rewritten:
            path = rewritten[manifest.manifest_path] = new_file()
            source = _with(manifest, manifest_path=here(manifest.manifest_path))
            schema = table.schema_by_id(snapshot.schema_id or 0) or table.schema()
            with m.write_manifest(
                2, UNPARTITIONED_PARTITION_SPEC, schema, _IO.new_output(path), snapshot.snapshot_id, "deflate"
            ) as writer:
                for entry in source.fetch_manifest_entry(_IO):
                    entry.data_file = _with(entry.data_file, file_path=here(entry.data_file.file_path))
                    writer.add_entry(entry)
            sync(Path(path))
        path = rewritten[manifest.manifest_path]
        return _with(manifest, manifest_path=path, manifest_length=Path(path).stat().st_size)

    def snapshot_here(snapshot: Snapshot) -> Snapshot:
        manifests, path = (
            [manifest_here(each, snapshot) for each in _manifests(here(snapshot.manifest_list))],
            new_file(),
        )
        ids = (snapshot.snapshot_id, snapshot.parent_snapshot_id, snapshot.sequence_number)
        with m.write_manifest_list(2, _IO.new_output(path), *ids, "deflate") as writer:
            writer.add_manifests(manifests)
        sync(Path(path))
        return snapshot.model_copy(update={"manifest_list": path})

    snapshots = [snapshot_here(snapshot) for snapshot in table.snapshots]
    return write_metadata(
        table.model_copy(update={"location": str(folder.parent), "snapshots": snapshots, "metadata_log": []})
    )


def _with(record: R, **changes: object) -> R:
    """A copy of one of pyiceberg's records, which have no setters."""
    shape = m.DATA_FILE_TYPE[2] if isinstance(record, m.DataFile) else m.MANIFEST_LIST_FILE_SCHEMAS[2]
    return type(record)(*(changes.get(field.name, record[n]) for n, field in enumerate(shape.fields)))
