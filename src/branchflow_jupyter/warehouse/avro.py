"""pyiceberg's readers and writers of manifests, with their schemas resolved once.

It resolves them for every file, which takes ten times as long as reading or writing a small one.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, cast

from pyiceberg import manifest as m
from pyiceberg.avro import file as avro
from pyiceberg.avro.decoder import new_decoder
from pyiceberg.avro.reader import Reader
from pyiceberg.avro.resolver import construct_reader, construct_writer, resolve_reader
from pyiceberg.io import InputFile, OutputFile
from pyiceberg.schema import Schema
from pyiceberg.utils.schema_conversion import AvroSchemaConversion

_SCHEMA = "avro.schema"
_HEADER_READER = construct_reader(avro.META_SCHEMA, {-1: avro.AvroFileHeader})
_HEADER_WRITER = construct_writer(avro.META_SCHEMA)


@dataclass(frozen=True, eq=False)
class _Shape:
    name: str
    schema: Schema
    types: dict[int, Callable[..., Any]]
    enums: dict[int, Callable[..., Any]]

    @cached_property
    def text(self) -> str:
        return json.dumps(AvroSchemaConversion().iceberg_to_avro(self.schema, schema_name=self.name))


@cache
def _reader(shape: _Shape, written_as: str) -> Reader:
    written = AvroSchemaConversion().avro_to_iceberg(json.loads(written_as))
    return resolve_reader(written, shape.schema, shape.types, shape.enums)


_writer = cache(lambda shape: construct_writer(shape.schema))
_ENTRIES = _Shape(
    "manifest_entry",
    m.MANIFEST_ENTRY_SCHEMAS[2],
    {-1: m.ManifestEntry, 2: m.DataFile},
    {0: m.ManifestEntryStatus, 101: m.FileFormat, 134: m.DataFileContent},
)
_MANIFESTS = _Shape(
    "manifest_file",
    m.MANIFEST_LIST_FILE_SCHEMAS[2],
    {-1: m.ManifestFile, 508: m.PartitionFieldSummary},
    {517: m.ManifestContent},
)


def _read(content: bytes, shape: _Shape) -> list[Any]:
    records = avro.AvroFile[Any](cast(InputFile, None))
    records.decoder = new_decoder(content)
    records.header = _HEADER_READER.read(records.decoder)
    records.reader = _reader(shape, records.header.meta[_SCHEMA])
    return list(records)


def read_manifest_list(content: bytes) -> list[m.ManifestFile]:
    return _read(content, _MANIFESTS)


def read_entries(content: bytes, manifest: m.ManifestFile) -> list[m.ManifestEntry]:
    return [m._inherit_from_manifest(entry, manifest) for entry in _read(content, _ENTRIES)]


class _Output(avro.AvroOutputFile[Any]):
    def __init__(self, file: OutputFile, shape: _Shape, metadata: dict[str, str]) -> None:
        self.output_file, self.metadata, self.sync_bytes = file, metadata, os.urandom(avro.SYNC_SIZE)
        self.writer, self._shape = _writer(shape), shape

    def _write_header(self) -> None:
        meta = {**self.metadata, _SCHEMA: self._shape.text}
        _HEADER_WRITER.write(self.encoder, avro.AvroFileHeader(avro.MAGIC, meta, self.sync_bytes))


_PARTITIONED: dict[str, _Shape] = {}


class ManifestWriter(m.ManifestWriterV2):
    def new_writer(self) -> _Output:
        shape = _ENTRIES
        if self._spec.fields:
            if (key := repr(self._spec.partition_type(self._schema))) not in _PARTITIONED:
                _PARTITIONED[key] = replace(_ENTRIES, schema=self._with_partition(2))
            shape = _PARTITIONED[key]
        return _Output(self._output_file, shape, self._meta)


class ManifestListWriter(m.ManifestListWriterV2):
    def __enter__(self) -> "ManifestListWriter":
        self._writer = _Output(self._output_file, _MANIFESTS, self._meta).__enter__()
        return self
