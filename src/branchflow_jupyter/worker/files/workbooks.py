"""Reads a sheet of a workbook as rows of cells."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import python_calamine as calamine

from ...model.errors import Invalid, NotFound, Refused, listed
from ...model.files import FileOptions
from .cells import EMPTY_TEXT, Native, Row
from .layout import HEAD_ROWS, filled
from .report import Report, damaged, no_rows, unreadable

Merged = Sequence[tuple[tuple[int, int], tuple[int, int]]]

_SHOWN = (calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible)
_INDEXES = ("workbook.xml", "_rels/workbook.xml.rels")
_FORMULA = re.compile(
    rb'<c r="(?P<cell>\w+)"(?P<about>[^>]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v>(?P<result>[^<]*)</v>)?</c>'
)


def sheet_rows(path: Path, options: FileOptions, report: Report) -> tuple[Iterator[Row], Merged]:
    """With the first and the last cell of each merged range, by row number and place."""
    try:
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            sheet = _named(book, options.sheet) if options.sheet else _only_table(book)
            others = [name for name in book.sheet_names if name != sheet.name]
    except calamine.PasswordError:
        raise Invalid("The workbook is protected by a password.", "Save a copy without one.") from None
    except calamine.CalamineError as error:
        if "cell limit" in str(error).lower():
            hint = "Delete any stray cell far from the table, or save the sheet as CSV."
            raise Refused(f"A sheet spans too many cells ({error}). Nothing was loaded.", hint) from None
        raise damaged("workbook", error) from None
    report.how.append(f"sheet {sheet.name!r}" + (f" (not {listed(others)})" if others else ""))
    if cell := _unsaved_formula(path, sheet.name):
        fault = f"The formula in cell {cell} has no saved result, as when a script wrote it"
        raise unreadable(fault, "Open the workbook in a spreadsheet and save it.").quoting_nothing()
    merged: Merged = []
    with suppress(calamine.MergedCellsNotSupported):
        left = sheet.start[1] if sheet.start else 0
        merged = [((a + 1, b - left), (c + 1, d - left)) for (a, b), (c, d) in sheet.merged_cell_ranges]
    return _rows(sheet, EMPTY_TEXT if options.layout == "exported" else ""), merged


def unmerged(rows: Iterable[Any], merged: Merged) -> Iterator[Row]:
    """Gives each cell of a range its value. `rows` are only the data, so a merged title or name stays one cell."""
    waiting, current = sorted(merged, reverse=True), list[tuple[int, int, int, str]]()
    for line, cells in rows:
        while waiting and waiting[-1][0][0] <= line:
            (top, left), (bottom, right) = waiting.pop()
            if top == line and 0 <= left < len(cells):
                current.append((bottom, left, right, cells[left]))
        for _, left, right, value in (current := [each for each in current if each[0] >= line]):
            cells[left : right + 1] = [value] * len(cells[left : right + 1])
        yield line, cells


def _unsaved_formula(path: Path, sheet: str) -> str | None:
    """calamine cannot tell such a cell, so it is looked for in the XML of an .xlsx file.

    Some scripts write 0 for every result, and ask whoever opens the workbook to calculate it.
    """
    first, only_zeros = None, False
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
        book, links = (ElementTree.fromstring(archive.read(f"xl/{name}")) for name in _INDEXES)
        only_zeros = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        sheets = (each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        ids = {value for each in sheets for key, value in each.items() if key.endswith("}id")}
        for part in (link.attrib["Target"] for link in links if link.get("Id") in ids):
            with archive.open(part[1:] if part.startswith("/") else f"xl/{part}") as file:
                text = b""
                while more := file.read(2**20):
                    for found in _FORMULA.finditer(text := text[-(2**16) :] + more):
                        if not found["result"] and b't="str"' not in found["about"]:
                            return found["cell"].decode()
                        first, only_zeros = first or found, only_zeros and found["result"] == b"0"
    return first["cell"].decode() if first and only_zeros else None


def _named(book: calamine.CalamineWorkbook, wanted: str) -> calamine.CalamineSheet:
    names = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
    names |= {name.strip().lower(): name for name in book.sheet_names}
    if (name := names.get(wanted.strip().lower())) is None:
        raise NotFound.among("sheet", wanted, book.sheet_names)
    return book.get_sheet_by_name(name, load_merged_cells=True)


def _only_table(book: calamine.CalamineWorkbook) -> calamine.CalamineSheet:
    """A sheet of notes, which has one column or one row, is no rival to a table."""
    best, ranks = None, dict[str, int]()
    for name in (each.name for each in book.sheets_metadata if (each.typ, each.visible) == _SHOWN):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        widths = [len(filled(cells)) for _, cells in islice(_rows(sheet), HEAD_ROWS)]
        ranks[name] = bool(widths) + (sum(width > 1 for width in widths) > 1)
        best = sheet if ranks[name] > (ranks[best.name] if best is not None else 0) else best
    if best is None:
        raise no_rows("The workbook")
    if len(rivals := [name for name, rank in ranks.items() if rank == ranks[best.name]]) > 1:
        hint = f'Choose one, as in `--sheet "{best.name}"`.'
        raise unreadable(f"The workbook has several sheets with data: {listed(rivals)}", hint)
    return best


def _rows(sheet: calamine.CalamineSheet, empty_text: str = "") -> Iterator[Row]:
    if sheet.start is not None:
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
        for number, values in enumerate(rows, 1):
            yield number, [value or empty_text if type(value) is str else _text(value) for value in values]


def _text(value: object) -> str:
    match value:
        case None | calamine.CellError():
            return "" if value is None else value.value
        case bool():
            return Native(str(value).lower())
        case float() if value.is_integer() and abs(value) < 2**53:
            return Native(f"{value:.0f}")
        case float() | int():
            return Native(value)
        case timedelta():
            minutes, seconds = divmod(abs(value), timedelta(minutes=1))
            clock = f"{minutes // 60:02}:{minutes % 60:02}:{str(seconds).rpartition(':')[2]}"
            return "-" * (value < timedelta(0)) + clock
    return str(value)
