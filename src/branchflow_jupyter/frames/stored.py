"""Reads a dataset's Parquet files as a frame. A column that a file lacks is null.

Names stand for field ids here: among the files of one result a name has only ever had one id, because deleting a
column rewrites them all.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..model.contract import Registry
from ..model.types import Schema
from .exact import Conformer
from .schemas import arrow_schema

Files = Sequence[str] | Sequence[bytes]
"""Their paths, or what is in them."""

BATCH_ROWS = 128 * 1024


def read_batches(schema: Schema, files: Files) -> Iterator[pa.RecordBatch]:
    return conformed(schema, _as_written(files))


def _as_written(files: Files) -> Iterator[pa.RecordBatch]:
    for source in files:
        with pq.ParquetFile(source if isinstance(source, str) else pa.BufferReader(source)) as file:
            yield from file.iter_batches(BATCH_ROWS)


def conformed(
    schema: Schema, batches: Iterable[pa.RecordBatch], *, infinite: bool = False
) -> Iterator[pa.RecordBatch]:
    conform, wanted = Conformer(schema, Registry("the dataset"), infinite=infinite), arrow_schema(schema)
    for batch in batches:
        found = dict(zip(batch.schema.names, batch.columns, strict=True))
        columns = [found[name] if name in found else pa.nulls(len(batch)) for name in wanted.names]
        fitting = conform(pa.RecordBatch.from_arrays(columns, names=wanted.names))
        yield pa.RecordBatch.from_arrays(
            [array.view(type_) for array, type_ in zip(fitting.columns, wanted.types, strict=True)],
            schema=wanted,
        )


def read_table(schema: Schema, files: Files) -> pa.Table:
    return pa.Table.from_batches(read_batches(schema, files), arrow_schema(schema))


def scan_polars(schema: Schema, files: Files) -> Any:
    import polars as pl

    empty = pl.DataFrame(arrow_schema(schema).empty_table())
    if not files:
        return empty.lazy()
    sources: Any = list(files)
    return pl.scan_parquet(
        sources,
        schema=empty.schema,
        glob=False,
        hive_partitioning=False,
        missing_columns="insert",
        extra_columns="ignore",
        cast_options=pl.ScanCastOptions(missing_struct_fields="insert", extra_struct_fields="ignore"),
    )
