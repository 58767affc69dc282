"""Writes a table as a workbook of one sheet. What Excel's cells cannot hold is written as text."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from ...model.errors import Refused
from ...model.types import Kind, Schema, Type
from .. import duck
from ..protocol import Table, Written
from .printing import printed
from .report import named

MOST_ROWS = 1_048_575
LONGEST_TEXT = 32_767

_OTHER_FORMAT = "Export it as CSV or Parquet."
_TIMES = {Kind.DATE: "yyyy-mm-dd"} | dict.fromkeys((Kind.TIMESTAMP, Kind.TIMESTAMPTZ), "yyyy-mm-dd hh:mm:ss")
_LACKING = (
    dict.fromkeys((Kind.LONG, Kind.DECIMAL), "numbers of over 15 digits")
    | dict.fromkeys((Kind.FLOAT, Kind.DOUBLE), "NaN or infinity")
    | dict.fromkeys(_TIMES, "dates before March 1900 or after 9999, nor times finer than a millisecond")
)


class _Exact(float):
    """XlsxWriter prints 16 digits, and some doubles need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).upper().removesuffix(".0")


def write_workbook(connection: duck.Connection, table: Table, path: str, scratch: str) -> Written:
    if (count := connection.execute(f"select count(*) from {duck.scan(table)}").fetchall()[0][0]) > MOST_ROWS:
        fault = f"There are {count:,} rows, and a sheet holds {MOST_ROWS:,}."
        raise Refused(fault, _OTHER_FORMAT).quoting_nothing()
    try:
        with Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book:
            as_text = _write(book, table.schema, _rows(connection, table))
    except FileCreateError as error:
        raise OSError(error) from None
    notes = [f"Excel has no {what}, so these are text in {named(names)}." for what, names in as_text.items()]
    if zoned := [field.name for field in table.schema if field.type.kind is Kind.TIMESTAMPTZ]:
        notes.append(f"Excel has no time zones, so the times are in UTC in {named(zoned)}.")
    return Written(count, notes=tuple(notes))


def _rows(connection: duck.Connection, table: Table) -> Iterator[Any]:
    """Each value is a number or a boolean if a cell holds it as one, and else a text."""
    cells = (_number_and_text(f"#{place}", field.type) for place, field in enumerate(table.schema, 1))
    connection.execute(f"select {', '.join(cells)} from {duck.scan(table)}")
    for row in chain.from_iterable(iter(lambda: connection.fetchmany(2048), [])):
        yield [text if number is None else number for number, text in zip(row[::2], row[1::2], strict=True)]


def _number_and_text(value: str, type_: Type) -> str:
    text, number, fits = printed(value, type_), f"{value}::varchar::double", "false"
    if type_.kind in (Kind.BOOLEAN, Kind.INTEGER):
        return f"{value}, null"
    if type_.kind in (Kind.LONG, Kind.DECIMAL):
        fits = f"length(ltrim(replace(rtrim({text}, '{'0' if type_.scale else ''}'), '.', ''), '-0')) <= 15"
    elif type_.kind in (Kind.FLOAT, Kind.DOUBLE):
        fits = f"isfinite({value})"
    elif type_.kind in _TIMES:
        # Excel believes in 29 February 1900, so programs disagree about the days before it.
        number = f"epoch_us({value}) / 86400e6 + 25569"
        fits = f"{value} >= '1900-03-01' and {value} < '10000-01-01' and microsecond({value}) % 1000 = 0"
    return f"if({fits}, {number}, null), {text}"


def _write(book: Any, fields: Schema, rows: Iterator[Any]) -> dict[str, dict[str, None]]:
    """The result has the columns in which values became text, by what Excel lacks."""
    sheet = book.add_worksheet()
    # A cell in the text format stays text even when someone edits it.
    bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
    formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _TIMES.items()}
    as_text = defaultdict[str, dict[str, None]](dict)
    sheet.freeze_panes(1, 0)
    for place, field in enumerate(fields):
        sheet.set_column(place, place, max(len(field.name[:48]) + 2, 19 if field.type.kind in _TIMES else 10))
    for row, values in enumerate(chain([[field.name for field in fields]], rows)):
        for place, (field, value) in enumerate(zip(fields, values, strict=True)):
            if isinstance(value, str):
                sheet.write_string(row, place, _within_limit(value, row, field.name), text if row else bold)
                if row and field.type.kind in _LACKING:
                    as_text[_LACKING[field.type.kind]][field.name] = None
            elif isinstance(value, bool):
                sheet.write_boolean(row, place, value)
            elif value is not None:
                sheet.write_number(row, place, _Exact(value), formats.get(field.type.kind))
        if all(value is None for value in values):
            # A sheet ends at its last cell, so an empty text beside the table holds this row's place.
            sheet.write_string(row, len(fields), "", text)
    return as_text


def _within_limit(text: str, row: int, column: str) -> str:
    """Excel counts in UTF-16, where an emoji is two characters."""
    if len(text) > LONGEST_TEXT // 2 and len(text.encode("utf-16-le")) // 2 > LONGEST_TEXT:
        fault = f"Row {row:,} of column {column!r} is longer than the {LONGEST_TEXT:,} characters that a cell holds."
        raise Refused(fault, _OTHER_FORMAT).quoting_nothing()
    return text
