"""Writes a dataset's rows as a file for other programs."""

from pathlib import Path

from ...model.errors import Invalid
from .. import duck
from ..channel import Channel
from ..protocol import ExportRows, Table, Written
from ..sql import copy
from .csv_export import write_delimited
from .excel_export import write_workbook

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def export_rows(job: ExportRows, _: Channel) -> Written:
    suffix, table, confinement = Path(job.filename).suffix.lower(), job.table, job.confinement
    if suffix not in (*_SEPARATORS, ".xlsx", ".parquet"):
        fault = f"{job.filename!r} does not name a format that rows can be exported to."
        raise Invalid(fault, "End the name with .csv, .tsv, .xlsx or .parquet.").quoting_nothing()
    with duck.session(confinement, table.inputs) as connection, duck.spill_folder(confinement) as folder:
        if suffix == ".parquet":
            return Written(copy(connection, duck.scan(table), {}, table.schema, job.path))
        if table.query:
            copy(connection, table.query, {}, table.schema, stored := f"{folder}/rows")
            table = Table(table.name, table.schema, (stored,))
        with duck.unoptimised(confinement) as cursor:
            if suffix in _SEPARATORS:
                return write_delimited(cursor, table, job.path, _SEPARATORS[suffix])
            return write_workbook(cursor, table, job.path, folder)
