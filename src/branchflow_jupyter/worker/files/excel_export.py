"""Writes a table as a workbook of one sheet. What Excel's cells cannot hold is written as text."""

import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from ...frames.stored import read_batches
from ...model.errors import Refused
from ...model.types import Field, Kind
from ..protocol import Table, Written
from .printing import printed
from .report import named
from .spool import spill_folder
from .words import EXPORTER

MOST_ROWS = 1_048_575
LONGEST_TEXT = 32_767

_MOST_DIGITS = 15
_ROWS_AT_ONCE = 2048
_DAY = 86_400_000_000
_SERIAL_OF_1970 = 25_569
# Excel believes in 29 February 1900, so programs disagree about the days before it.
_SERIALS = range(61, 2_958_466)
_OTHER_FORMAT = "Export it as CSV or Parquet."


class _Exact(float):
    """XlsxWriter prints 16 digits, and some doubles need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).upper().removesuffix(".0")


def write_workbook(table: Table, path: str, scratch: str) -> Written:
    if (rows := sum(pq.read_metadata(file).num_rows for file in table.files)) > MOST_ROWS:
        raise Refused(
            f"{table.name!r} has {rows:,} rows, and a sheet holds {MOST_ROWS:,}.", _OTHER_FORMAT
        ).quoting_nothing()
    with spill_folder(scratch) as folder:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.set_properties({"author": EXPORTER})
        try:
            notes = _Sheet(book, table).write()
        finally:
            try:
                book.close()
            except FileCreateError as error:
                raise OSError(error) from None
    return Written(rows, notes=notes)


class _Sheet:
    def __init__(self, book: Any, table: Table) -> None:
        self._table = table
        name = re.sub(r"[\[\]:*?/\\']", "_", table.name)[:31]
        self._sheet = book.add_worksheet(name + "_" * (name.lower() == "history"))
        self._bold = book.add_format({"bold": True})
        # A cell in the text format stays text even when someone edits it.
        self._text = book.add_format({"num_format": "@"})
        time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._formats = {Kind.DATE: day, Kind.TIMESTAMP: time, Kind.TIMESTAMPTZ: time}
        self._as_text: dict[str, dict[str, None]] = {}

    def write(self) -> tuple[str, ...]:
        fields = self._table.schema
        self._sheet.freeze_panes(1, 0)
        for place, field in enumerate(fields):
            self._sheet.set_column(
                place,
                place,
                min(max(len(field.name) + 2, 19 if field.type.kind in self._formats else 10), 50),
            )
            self._write_text(0, place, field.name, self._bold)
        for row, values in enumerate(self._rows(), 1):
            for place, value in enumerate(values):
                if isinstance(value, str):
                    self._write_text(row, place, value, self._text)
                elif isinstance(value, bool):
                    self._sheet.write_boolean(row, place, value)
                elif value is not None:
                    self._sheet.write_number(
                        row, place, _Exact(value), self._formats.get(fields[place].type.kind)
                    )
            if not any(value is not None for value in values):
                # A sheet ends at its last cell, so an empty text beside the table holds this row's place.
                self._write_text(row, len(fields), "", self._text)
        notes = [
            f"Excel has no {what}, so these are text in {named(names)}."
            for what, names in self._as_text.items()
        ]
        if zoned := [field.name for field in fields if field.type.kind is Kind.TIMESTAMPTZ]:
            notes.append(f"Excel has no time zones, so the times are in UTC in {named(zoned)}.")
        return tuple(notes)

    def _write_text(self, row: int, place: int, text: str, format_: Any) -> None:
        # Excel counts in UTF-16, where an emoji is two characters.
        if len(text) > LONGEST_TEXT // 2 and len(text.encode("utf-16-le")) // 2 > LONGEST_TEXT:
            raise Refused(
                f"Row {row:,} of column {self._table.schema[place].name!r} is longer than the "
                f"{LONGEST_TEXT:,} characters that a cell holds.",
                _OTHER_FORMAT,
            ).quoting_nothing()
        self._sheet.write_string(row, place, text, format_)

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        for batch in read_batches(self._table.schema, self._table.files):
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                arrays = batch.slice(start, _ROWS_AT_ONCE).columns
                yield from zip(*map(self._values, self._table.schema, arrays), strict=True)

    def _values(self, field: Field, array: pa.Array) -> list[Any]:
        kind = field.type.kind
        if kind in (Kind.BOOLEAN, Kind.INTEGER):
            return list(array.to_pylist())
        texts: list[Any] = printed(array).to_pylist()
        if kind not in _NUMERIC:
            return texts
        sources = texts
        if kind in self._formats:
            ticks = array.cast(pa.int32() if kind is Kind.DATE else pa.int64()).to_pylist()
            sources = [tick and tick * _DAY for tick in ticks] if kind is Kind.DATE else ticks
        as_number, lacking = _NUMERIC[kind]
        numbers = [None if source is None else as_number(source) for source in sources]
        if numbers.count(None) > array.null_count:
            self._as_text.setdefault(lacking, {})[field.name] = None
        return [text if number is None else number for number, text in zip(numbers, texts, strict=True)]


def _short_number(text: str) -> float | None:
    digits = "".join(map(str, Decimal(text).as_tuple().digits)) if len(text) > _MOST_DIGITS else text
    return float(text) if len(digits.rstrip("0") if "." in text else digits) <= _MOST_DIGITS else None


def _finite_number(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def _serial(microseconds: int) -> float | None:
    if microseconds % 1000 or microseconds // _DAY + _SERIAL_OF_1970 not in _SERIALS:
        return None
    return microseconds / _DAY + _SERIAL_OF_1970


_NUMERIC: dict[Kind, tuple[Callable[[Any], float | None], str]] = {
    **dict.fromkeys((Kind.LONG, Kind.DECIMAL), (_short_number, f"numbers of over {_MOST_DIGITS} digits")),
    **dict.fromkeys((Kind.FLOAT, Kind.DOUBLE), (_finite_number, "NaN or infinity")),
    **dict.fromkeys(
        (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ),
        (_serial, "dates before March 1900 or after 9999, nor times finer than a millisecond"),
    ),
}
