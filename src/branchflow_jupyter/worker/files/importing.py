"""Writes an uploaded file's rows as a dataset."""

from dataclasses import replace

import duckdb

from ...model.errors import BranchflowError
from .. import duck
from ..channel import Channel
from ..protocol import ImportFile, Written
from ..sql import write_query
from ..streams import write_stream
from .reading import read_file
from .report import Report, damaged, is_no_rows, unreadable
from .several import import_several


def import_file(job: ImportFile, channel: Channel) -> Written:
    if job.parts:
        return import_several(job, channel)
    try:
        return _import_one(job, channel)
    except BranchflowError as error:
        if job.may_be_empty and is_no_rows(error):
            return Written()
        raise


def _import_one(job: ImportFile, channel: Channel) -> Written:
    with read_file(job, report := Report()) as rows, duck.session(job.confinement) as connection:
        if not isinstance(rows, str):
            written = write_stream(connection, rows, job.output, channel)
        else:
            try:
                written = write_query(connection, rows, {}, job.output, channel)
            except duckdb.ConversionException as error:
                raise unreadable(f"A value is out of range ({error})", "Correct it in the file.") from None
            except duckdb.Error as error:
                ours = isinstance(error, duckdb.OutOfMemoryException) or "Could not write" in str(error)
                raise (error if ours else damaged("Parquet file", error)) from None
    return replace(written, notes=(*report.notes(), *written.notes), inferred=report.inferred)
