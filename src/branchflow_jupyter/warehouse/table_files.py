"""Reads and writes the three kinds of file in Iceberg's metadata: tables, manifest lists and manifests."""

import uuid
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pyiceberg import manifest as m
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema as IcebergSchema
from pyiceberg.table.metadata import TableMetadataV2

from ..worker.durable import flush
from . import avro
from .folders import Warehouse, metadata_folder

T = TypeVar("T")

_IO = PyArrowFileIO()
_RECALLED = 512


def read_table(location: str) -> TableMetadataV2:
    with _IO.new_input(location).open() as file:
        return TableMetadataV2.model_validate_json(file.read())


def read_manifests(manifest_list: str) -> list[m.ManifestFile]:
    return avro.read_manifest_list(_IO.new_input(manifest_list))


def live_entries(manifests: Iterable[m.ManifestFile]) -> list[m.ManifestEntry]:
    entries = (entry for manifest in manifests for entry in all_entries(manifest))
    return [entry for entry in entries if entry.status != m.ManifestEntryStatus.DELETED]


def all_entries(manifest: m.ManifestFile) -> list[m.ManifestEntry]:
    """With those of the files that its snapshot deleted."""
    return avro.read_entries(_IO.new_input(manifest.manifest_path), manifest)


def _recalling(read: Callable[[str], T]) -> tuple[Callable[[str], T], Callable[[str, T], None]]:
    """Commits read what the last one wrote or read. It is read again if it is not the file that it was."""
    known: dict[str, tuple[tuple[int, int], T]] = {}

    def stamp(location: str) -> tuple[int, int]:
        stat = Path(location.removeprefix("file://")).stat()
        return stat.st_size, stat.st_ctime_ns

    def note(location: str, value: T) -> None:
        if len(known) >= _RECALLED:
            known.clear()
        known[location] = stamp(location), value

    def recall(location: str) -> T:
        if (found := known.get(location)) and found[0] == stamp(location):
            return found[1]
        note(location, value := read(location))
        return value

    return recall, note


recall_table, _note_table = _recalling(read_table)
recall_manifests, _ = _recalling(read_manifests)


@lru_cache(maxsize=_RECALLED)
def recall_live_entries(manifest: m.ManifestFile) -> list[m.ManifestEntry]:
    return live_entries([manifest])


class TableWriter:
    """Writes one new state of a table's metadata. `commit` makes it all durable."""

    def __init__(self, warehouse: Warehouse, dataset_folder: str) -> None:
        self._warehouse = warehouse
        self._folder = metadata_folder(dataset_folder)
        self._written: list[str] = []

    def _new_file(self, prefix: str, suffix: str) -> str:
        self._written.append(f"{self._folder}/{prefix}{uuid.uuid4()}{suffix}")
        return self._warehouse.location(self._written[-1])

    def manifest(
        self, entries: Iterable[m.ManifestEntry], schema: IcebergSchema, spec: PartitionSpec, snapshot_id: int
    ) -> m.ManifestFile:
        output = _IO.new_output(self._new_file("", "-m.avro"))
        with avro.ManifestWriter(spec, schema, output, snapshot_id, "deflate") as writer:
            for entry in entries:
                writer.add_entry(entry)
        return writer.to_manifest_file()

    def manifest_list(
        self, manifests: list[m.ManifestFile], snapshot_id: int, parent_id: int | None, sequence_number: int
    ) -> str:
        output = _IO.new_output(self._new_file(f"snap-{snapshot_id}-", ".avro"))
        with avro.ManifestListWriter(output, snapshot_id, parent_id, sequence_number, "deflate") as writer:
            writer.add_manifests(manifests)
        return output.location

    def commit(self, table: TableMetadataV2, unflushed: list[Path] | None = None) -> str:
        """Write the file that the catalog is to name, and return its location. The caller flushes `unflushed`."""
        location = self._new_file(f"{table.last_sequence_number:05}-", ".metadata.json")
        with _IO.new_output(location).create() as file:
            file.write(table.model_dump_json().encode())
        written = [Path(self._warehouse.path(each)) for each in (*self._written, self._folder)]
        if unflushed is None:
            flush(written)
        else:
            unflushed += written
        _note_table(location, table)
        return location
