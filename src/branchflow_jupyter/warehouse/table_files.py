"""Reads and writes the three kinds of file in Iceberg's metadata: tables, manifest lists and manifests."""

import uuid
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pyarrow.fs import LocalFileSystem
from pyiceberg import manifest as m
from pyiceberg.io.pyarrow import PyArrowFile
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema as IcebergSchema
from pyiceberg.table.metadata import TableMetadataV2

from ..worker.store import is_in_store
from . import avro
from .files import Warehouse, metadata_folder
from .folders import SCHEME
from .locations import read_at, recall_at, remember

T = TypeVar("T")

_DISK = LocalFileSystem()
_RECALLED = 512


def read_table(location: str) -> TableMetadataV2:
    return TableMetadataV2.model_validate_json(read_at(location))


def read_manifests(manifest_list: str) -> list[m.ManifestFile]:
    return avro.read_manifest_list(read_at(manifest_list))


def live_entries(manifests: Iterable[m.ManifestFile]) -> list[m.ManifestEntry]:
    return _live(entry for manifest in manifests for entry in all_entries(manifest))


def _live(entries: Iterable[m.ManifestEntry]) -> list[m.ManifestEntry]:
    return [entry for entry in entries if entry.status != m.ManifestEntryStatus.DELETED]


def all_entries(manifest: m.ManifestFile) -> list[m.ManifestEntry]:
    """With those of the files that its snapshot deleted."""
    return avro.read_entries(read_at(manifest.manifest_path), manifest)


def _recalling(read: Callable[[str], T]) -> tuple[Callable[[str], T], Callable[[str, T], None]]:
    """Commits read what the last one wrote or read. It is read again if it is not the file that it was."""
    known: dict[str, tuple[tuple[int, int], T]] = {}

    def stamp(location: str) -> tuple[int, int]:
        if is_in_store(location):  # Nothing is written over there, and asking would cost a request.
            return 0, 0
        stat = Path(location.removeprefix(SCHEME)).stat()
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
recall_manifests, _ = _recalling(lambda location: avro.read_manifest_list(recall_at(location)))


@lru_cache(maxsize=_RECALLED)
def recall_live_entries(manifest: m.ManifestFile) -> list[m.ManifestEntry]:
    return _live(avro.read_entries(recall_at(manifest.manifest_path), manifest))


class TableWriter:
    """Writes one new state of a table's metadata. `commit` makes it all durable."""

    def __init__(
        self, warehouse: Warehouse, dataset_folder: str, unflushed: list[Path] | None = None
    ) -> None:
        """With `unflushed`, making it durable is left to the caller."""
        self._warehouse, self._unflushed = warehouse, unflushed
        self._folder = metadata_folder(dataset_folder)
        self._written: list[str] = []
        warehouse.ensure_folder(self._folder, unflushed)

    def _new_file(self, prefix: str, suffix: str) -> PyArrowFile:
        self._written.append(relative := f"{self._folder}/{prefix}{uuid.uuid4()}{suffix}")
        return PyArrowFile(self._warehouse.location(relative), self._warehouse.path(relative), _DISK)

    def manifest(
        self, entries: Iterable[m.ManifestEntry], schema: IcebergSchema, spec: PartitionSpec, snapshot_id: int
    ) -> m.ManifestFile:
        output = self._new_file("", "-m.avro")
        with avro.ManifestWriter(spec, schema, output, snapshot_id, "deflate") as writer:
            for entry in entries:
                writer.add_entry(entry)
        return writer.to_manifest_file()

    def manifest_list(
        self, manifests: list[m.ManifestFile], snapshot_id: int, parent_id: int | None, sequence_number: int
    ) -> str:
        output = self._new_file(f"snap-{snapshot_id}-", ".avro")
        with avro.ManifestListWriter(output, snapshot_id, parent_id, sequence_number, "deflate") as writer:
            writer.add_manifests(manifests)
        return output.location

    def commit(self, table: TableMetadataV2) -> str:
        """Write the file that the catalog is to name, and return its location."""
        for each in self._written:
            remember(self._warehouse.location(each), Path(self._warehouse.path(each)))
        output = self._new_file(f"{table.last_sequence_number:05}-", ".metadata.json")
        with output.create() as file:
            file.write(table.model_dump_json().encode())
        written = [Path(self._warehouse.path(each)) for each in (*self._written, self._folder)]
        if self._unflushed is None:
            self._warehouse.flush(written)
        else:
            self._unflushed += written
        _note_table(output.location, table)
        return output.location
