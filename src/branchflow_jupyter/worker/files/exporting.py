"""Writes a dataset's rows as a file for other programs."""

from pathlib import Path

from ...model.errors import Invalid
from .. import duck
from ..channel import Channel
from ..protocol import ExportRows, Table, Written
from ..sql import copy
from .csv_export import write_delimited
from .spool import spill_folder

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def export_rows(job: ExportRows, _: Channel) -> Written:
    suffix, table = Path(job.filename).suffix.lower(), job.table
    if suffix not in (*_SEPARATORS, ".xlsx", ".parquet"):
        raise Invalid(
            f"{job.filename!r} does not name a format that rows can be exported to.",
            "End the name with .csv, .tsv, .xlsx or .parquet.",
        ).quoting_nothing()
    with (
        duck.session(job.confinement, table.inputs) as connection,
        spill_folder(job.confinement.scratch) as folder,
    ):
        if suffix == ".parquet":
            return Written(copy(connection, duck.scan(table), {}, table.schema, job.path))
        if table.query:
            copy(connection, table.query, {}, table.schema, stored := f"{folder}/rows")
            table = Table(table.name, table.schema, (stored,))
        if suffix in _SEPARATORS:
            return write_delimited(connection, table, job.path, _SEPARATORS[suffix])
        from .excel_export import write_workbook  # Importing a frame loads this module too.

        return write_workbook(table, job.path, job.confinement.scratch)
