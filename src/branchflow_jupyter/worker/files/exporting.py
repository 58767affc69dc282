"""Writes a dataset's rows as a file for other programs."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...frames.schemas import arrow_schema
from ...model.errors import Invalid
from ..channel import Channel
from ..parquet import read_batches
from ..protocol import ExportRows, Table, Written

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def export_rows(job: ExportRows, _: Channel) -> Written:
    # Each writer is imported on use, because importing a frame loads this module too.
    suffix = Path(job.filename).suffix.lower()
    if suffix in _SEPARATORS:
        from .csv_export import write_delimited

        written = write_delimited(job.table, job.path, _SEPARATORS[suffix])
    elif suffix == ".xlsx":
        from .excel_export import write_workbook

        written = write_workbook(job.table, job.path, job.confinement.scratch)
    elif suffix == ".parquet":
        written = _write_parquet(job.table, job.path)
    else:
        raise Invalid(
            f"{job.filename!r} does not name a format that rows can be exported to.",
            "End the name with .csv, .tsv, .xlsx or .parquet.",
        ).quoting_nothing()
    return replace(written, size=Path(job.path).stat().st_size)


def _write_parquet(table: Table, path: str) -> Written:
    schema, rows = arrow_schema(table.schema), 0
    # Arrow's statistics of a float column leave out NaN, and readers would then skip rows that hold it.
    measured = [f.name for f in schema if not (pa.types.is_floating(f.type) or pa.types.is_nested(f.type))]
    with pq.ParquetWriter(path, schema, compression="zstd", write_statistics=measured) as writer:
        for batch in read_batches(table):
            writer.write_batch(batch)
            rows += len(batch)
    return Written(rows)
