"""Writes an uploaded file's rows, or a frame's, as a dataset."""

from dataclasses import replace

import duckdb
import pyarrow as pa

from ...frames.exact import Conformer
from ...frames.schemas import offered_schema
from .. import duck
from ..channel import Channel
from ..durable import settle
from ..protocol import ImportFile, Written
from ..sql import copy, write_query


def import_file(job: ImportFile, channel: Channel) -> Written:
    if job.filename is None:
        with pa.OSFile(job.path) as file, pa.ipc.open_stream(file) as batches:
            notes = (batches.schema.metadata or {}).get(b"notes", b"").decode().splitlines()
            written = _write(batches, job, channel)
        return replace(written, notes=(*notes, *written.notes))

    # Imported here so that a frame does not wait for the readers of files to load.
    from .reading import read_file
    from .report import Report

    with read_file(job, report := Report()) as rows:
        written = (_write_query if isinstance(rows, str) else _write)(rows, job, channel)
    return replace(written, notes=(*report.notes(), *written.notes), inferred=report.inferred)


def _write(batches: pa.RecordBatchReader, job: ImportFile, channel: Channel) -> Written:
    """Through DuckDB, whose writer uses every core."""
    accept = channel.offer(offered_schema(batches.schema))
    conform = Conformer(accept.schema, accept.registry, job.output.declared)
    conformed = pa.RecordBatchReader.from_batches(conform.arrow_schema, map(conform, batches))
    with duck.session(job.confinement) as connection, duck.fed(connection, conformed) as source:
        rows = copy(connection, source, {}, accept.schema, accept.path)
    return Written(rows, settle(accept.path), tuple(conform.notes), cut=conform.cut)


def _write_query(query: str, job: ImportFile, channel: Channel) -> Written:
    """Only a Parquet file is read by a query."""
    from .report import damaged

    with duck.session(job.confinement) as connection:
        try:
            return write_query(connection, query, {}, job.output, channel)
        except duckdb.Error as error:
            if isinstance(error, duckdb.OutOfMemoryException) or "write" in str(error):
                raise
            raise damaged("Parquet file", error) from None
