"""Reads and writes the three kinds of file in Iceberg's metadata: tables, manifest lists and manifests."""

import uuid
from collections.abc import Iterable
from pathlib import Path

from pyiceberg import manifest as m
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.schema import Schema as IcebergSchema
from pyiceberg.table.metadata import TableMetadataV2

from ..worker.durable import sync
from . import avro
from .folders import Warehouse, metadata_folder

_IO = PyArrowFileIO()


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
        self, entries: Iterable[m.ManifestEntry], schema: IcebergSchema, snapshot_id: int
    ) -> m.ManifestFile:
        output = _IO.new_output(self._new_file("", "-m.avro"))
        spec = UNPARTITIONED_PARTITION_SPEC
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

    def commit(self, table: TableMetadataV2) -> str:
        """Write the file that the catalog is to name, and return its location."""
        location = self._new_file(f"{table.last_sequence_number:05}-", ".metadata.json")
        with _IO.new_output(location).create() as file:
            file.write(table.model_dump_json().encode())
        for relative in (*self._written, self._folder):
            sync(Path(self._warehouse.path(relative)))
        return location
