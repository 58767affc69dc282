"""Opens a file of any supported format as a stream of typed batches."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import pyarrow as pa

from ..duck import spill_folder
from ..protocol import ImportFile
from .columns import Columns
from .deciding import Habits
from .decoding import encoding_of, open_text
from .delimited import Dialect, split
from .documents import WHOLE_LIST, write_list, write_records
from .grid import Grid
from .json_lines import is_json_lines, read_json_lines
from .json_text import half_a_character
from .parquet_files import read_parquet
from .report import Report
from .spool import Spool
from .tables import read_table
from .unpacking import Format, unpacked
from .workbooks import sheet_rows, unmerged


@contextmanager
def read_file(
    job: ImportFile, report: Report, *, as_query: bool = True
) -> Iterator[pa.RecordBatchReader | str]:
    """Its batches, or with `as_query` perhaps a query that gives them."""
    (options := job.options).check()
    if options.layout == "exported":
        # What the source knows of other people's files says nothing of ours.
        options = replace(options, decimal="point", encoding="utf-8")
    with spill_folder(job.confinement) as folder, TemporaryFile(dir=folder) as staged, ExitStack() as stack:
        path, report.format = unpacked(Path(job.path), job.filename, options.member, folder, report)
        if report.format is Format.PARQUET:
            yield read_parquet(path, options.new_names, stack, report, as_query=as_query)
            return
        if options.nulls:
            report.remarks.append(f"Read {', '.join(map(repr, options.nulls))} as missing in every column.")
        readers = {Format.WORKBOOK: _read_sheet, Format.DELIMITED: _read_delimited}
        try:
            yield readers.get(report.format, _read_json)(path, Columns(job, options, report), Spool(staged))
        except UnicodeEncodeError as error:
            raise half_a_character(error.object) from None


def _read_sheet(path: Path, columns: Columns, spool: Spool) -> pa.RecordBatchReader:
    columns.report.unit = "row"
    rows, merged = sheet_rows(path, columns.options, columns.report)
    grid = Grid(rows, columns.options, columns.report)
    return read_table(grid, unmerged(grid.parts(), merged), columns, Habits(quotes_mean_text=True), spool)


def _read_delimited(path: Path, columns: Columns, spool: Spool) -> pa.RecordBatchReader:
    options, report = columns.options, columns.report
    with open_text(path, encoding_of(path, options.encoding, report)) as file:
        if exported := options.layout == "exported":
            dialect = Dialect("\t" if ".tsv" in columns.job.filename.lower() else ",", empty_texts=True)
            parts = dialect.parts(file.readline(), file)
        else:
            parts, dialect = split(file, options, report)
        grid = Grid(parts, options, report)
        cleaned = partial(dialect.cleaned, alone=len(grid.names) == 1, exported=exported)
        habits = Habits(dialect.separator != ";", dialect.separator == ",", cleaned=cleaned)
        return read_table(grid, grid.parts(), columns, habits, spool)


def _read_json(path: Path, columns: Columns, spool: Spool) -> pa.RecordBatchReader:
    report, records = columns.report, columns.options.records or columns.job.inferred.records
    encoding, named = encoding_of(path, columns.options.encoding, report), report.format is Format.JSON_LINES
    opened = partial(open_text, path, encoding, newline=None)
    at_top = named or records in (None, ".", WHOLE_LIST)
    if at_top and is_json_lines(opened, named=named):
        return read_json_lines(opened, columns, spool)
    with spill_folder(columns.job.confinement) as folder, opened() as file:
        lines, report.unit = Path(folder, "records"), "record"
        if listed := at_top and file.read(512).lstrip().startswith("["):
            report.inferred["records"] = WHOLE_LIST
        if not (listed and encoding == "utf-8-sig" and write_list(path, lines, columns.job.confinement)):
            with lines.open("w", encoding="utf-8") as sink:
                write_records(opened, "." if named else records, sink, report)
        return read_json_lines(partial(open_text, lines, "utf-8", newline=None), columns, spool)
