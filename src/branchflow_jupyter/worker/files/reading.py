"""Opens a file of any supported format as a stream of typed batches."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa

from ...model.errors import Invalid
from ..protocol import ImportFile
from .columns import Columns
from .deciding import Habits
from .decoding import encoding_of, open_text
from .delimited import split
from .documents import read_document
from .parquet_files import read_parquet
from .report import Report, excerpt
from .tables import read_table
from .unpacking import Format, unpacked
from .workbooks import sheet_rows


@contextmanager
def read_file(job: ImportFile, report: Report) -> Iterator[pa.RecordBatchReader | str]:
    """Its batches, or a query that gives them."""
    options = job.options
    options.check()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=job.confinement.scratch)))
        path, format_ = unpacked(Path(job.path), job.filename or "", options.member, folder, report)
        report.format = format_
        if format_ is Format.PARQUET:
            yield read_parquet(path, stack, report)
            return
        if options.nulls:
            report.remarks.append(f"Read {', '.join(map(repr, options.nulls))} as missing in every column.")
        columns = Columns(job.output, options, report)
        staged = stack.enter_context(tempfile.TemporaryFile(dir=folder))
        if format_ is Format.WORKBOOK:
            report.unit = "row"
            yield read_table(sheet_rows(path, options.sheet, report), columns, Habits(), staged, native=True)
            return
        encoding = encoding_of(path, options.encoding, report)
        if format_ is Format.DELIMITED:
            with open_text(path, encoding) as file:
                rows, habits = split(file, options, report)
                batches = read_table(rows, columns, habits, staged)
            yield batches
        else:
            opened = partial(open_text, path, encoding, newline=None)
            with _whole_characters():
                batches = read_document(opened, columns, lines=format_ is Format.JSON_LINES)
                yield batches


@contextmanager
def _whole_characters() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        raise Invalid(
            f"The text {excerpt(error.object)} holds half of a character, as a lone `\\u` escape. Nothing was loaded.",
            "It was probably cut in the middle of an emoji. Complete or remove the escape.",
        ) from None
