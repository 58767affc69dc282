"""Opens a file of any supported format as a stream of typed batches."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa

from ..protocol import ImportFile
from .columns import Columns
from .deciding import Habits
from .decoding import encoding_of, open_text
from .delimited import Dialect, split
from .documents import write_records
from .grid import Grid
from .json_lines import is_json_lines, read_json_lines
from .json_text import half_a_character
from .parquet_files import read_parquet
from .report import Report
from .spool import spill_folder
from .tables import read_table
from .unpacking import Format, unpacked
from .workbooks import sheet_rows, unmerged


@contextmanager
def read_file(job: ImportFile, report: Report) -> Iterator[pa.RecordBatchReader | str]:
    """Its batches, or a query that gives them."""
    options = job.options
    options.check()
    if options.layout == "exported":
        # What the source knows of other people's files says nothing of ours.
        options = replace(options, decimal="point", encoding="utf-8")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(spill_folder(job.confinement.scratch)))
        path, format_ = unpacked(Path(job.path), job.filename or "", options.member, folder, report)
        report.format = format_
        if format_ is Format.PARQUET:
            yield read_parquet(path, options.new_names, stack, report)
            return
        if options.nulls:
            report.remarks.append(f"Read {', '.join(map(repr, options.nulls))} as missing in every column.")
        columns = Columns(job.output, options, job.inferred, report)
        staged = stack.enter_context(tempfile.TemporaryFile(dir=folder))
        try:
            if format_ is Format.WORKBOOK:
                yield _read_sheet(path, columns, staged)
            elif format_ is Format.DELIMITED:
                yield _read_delimited(path, job.filename or "", columns, staged)
            else:
                yield _read_json(path, options.records or job.inferred.records, folder, columns, staged)
        except UnicodeEncodeError as error:
            raise half_a_character(error.object) from None


def _read_sheet(path: Path, columns: Columns, staged: IO[bytes]) -> pa.RecordBatchReader:
    columns.report.unit = "row"
    rows, merged, options = sheet_rows(path, columns.options, columns.report)
    grid = Grid(rows, options, columns.report)
    return read_table(grid, unmerged(grid.rows(), merged), columns, Habits(quotes_mean_text=True), staged)


def _read_delimited(path: Path, name: str, columns: Columns, staged: IO[bytes]) -> pa.RecordBatchReader:
    options, report = columns.options, columns.report
    exported = options.layout == "exported"
    with open_text(path, encoding_of(path, options.encoding, report)) as file:
        if exported:
            dialect = Dialect("\t" if ".tsv" in name.lower() else ",", empty_texts=True)
            parts = dialect.parts([file.readline()], file)
        else:
            parts, dialect = split(file, options, report)
        grid = Grid(parts, options, report)
        habits = Habits(dialect.separator != ";", dialect.separator == ",", trimmed=dialect.padded)
        cleaned = partial(dialect.cleaned, alone=len(grid.names) == 1, exported=exported)
        return read_table(grid, grid.rows(), columns, habits, staged, cleaned)


def _read_json(
    path: Path, records: str | None, folder: Path, columns: Columns, staged: IO[bytes]
) -> pa.RecordBatchReader:
    report = columns.report
    opened = partial(open_text, path, encoding_of(path, columns.options.encoding, report), newline=None)
    named = report.format is Format.JSON_LINES
    if (records not in (None, ".") and not named) or not is_json_lines(opened, named=named):
        with (lines := folder / "records").open("w", encoding="utf-8") as sink:
            write_records(opened, "." if named else records, sink, report)
        opened, report.unit = partial(open_text, lines, "utf-8", newline=None), "record"
    return read_json_lines(opened, columns, staged)
