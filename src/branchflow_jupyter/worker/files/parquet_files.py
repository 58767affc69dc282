"""Reads a Parquet file that another program wrote."""

import re
from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from ..parquet import BATCH_ROWS
from .report import Report, damaged, no_rows

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_BROKEN = (OSError, pa.ArrowInvalid)


def read_parquet(source: IO[bytes], report: Report) -> pa.RecordBatchReader:
    try:
        # Nanoseconds cannot hold the years 1 and 9999, which old Spark files have in this type.
        file = pq.ParquetFile(source, coerce_int96_timestamp_unit="us", page_checksum_verification=True)
        whole = file.schema_arrow
    except _BROKEN as error:
        raise damaged("Parquet file", error) from None
    if not file.metadata.num_rows:
        raise no_rows()
    kept = [place for place, name in enumerate(whole.names) if not _UNNAMED_INDEX.fullmatch(name)]
    if len(kept) < len(whole):
        report.skipped.append("the unnamed pandas index")

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for batch in file.iter_batches(BATCH_ROWS // 2):
                yield batch.select(kept)
        except _BROKEN as error:
            raise damaged("Parquet file", error) from None

    return pa.RecordBatchReader.from_batches(pa.schema([whole.field(place) for place in kept]), batches())
