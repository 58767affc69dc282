"""Reads a Parquet file that another program wrote."""

import re
from collections.abc import Callable, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from ..parquet import BATCH_ROWS
from .int96 import with_nanoseconds
from .report import Report, damaged, no_rows

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_BROKEN = (OSError, pa.ArrowInvalid)


def read_parquet(opened: Callable[[], IO[bytes]], report: Report) -> pa.RecordBatchReader:
    try:
        # Nanoseconds cannot hold the years 1 and 9999, which old Spark files have in this type.
        file = pq.ParquetFile(opened(), coerce_int96_timestamp_unit="us", page_checksum_verification=True)
        whole = file.schema_arrow
    except _BROKEN as error:
        raise damaged("Parquet file", error) from None
    if not file.metadata.num_rows:
        raise no_rows()
    kept = [place for place, name in enumerate(whole.names) if not _UNNAMED_INDEX.fullmatch(name)]
    if len(kept) < len(whole):
        report.skipped.append("the unnamed pandas index")

    def reader_of(file: pq.ParquetFile) -> pa.RecordBatchReader:
        schema = pa.schema([file.schema_arrow.field(place) for place in kept])
        return pa.RecordBatchReader.from_batches(schema, _batches(file, kept))

    if all(column.physical_type != "INT96" for column in file.schema):
        return reader_of(file)
    return with_nanoseconds(
        reader_of(file), reader_of(pq.ParquetFile(opened(), coerce_int96_timestamp_unit="ns"))
    )


def _batches(file: pq.ParquetFile, kept: list[int]) -> Iterator[pa.RecordBatch]:
    try:
        for batch in file.iter_batches(BATCH_ROWS // 2):
            yield batch.select(kept)
    except _BROKEN as error:
        raise damaged("Parquet file", error) from None
