"""Reads a sheet of a workbook as rows of cells."""

from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path

import python_calamine as calamine

from ...model.errors import Invalid, NotFound, Refused, listed
from .cells import Native
from .layout import HEAD_ROWS, Row, filled
from .report import Report, damaged, no_rows

_EXACT_WHOLES = 2**53


def sheet_rows(path: Path, wanted: str | None, report: Report) -> Iterator[Row]:
    try:
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            sheet = _named(book, wanted) if wanted else _only_table(book)
            others = [name for name in book.sheet_names if name != sheet.name]
    except calamine.PasswordError:
        raise Invalid("The workbook is protected by a password.", "Save a copy without one.") from None
    except calamine.CalamineError as error:
        if "cell limit" in str(error).lower():
            raise Refused(
                f"A sheet spans too many cells to be read ({error}). Nothing was loaded.",
                "Delete any stray cell far from the table, or save the sheet as CSV.",
            ) from None
        raise damaged("workbook", error) from None
    report.how.append(f"sheet {sheet.name!r}" + (f" (not {listed(others)})" if others else ""))
    return _rows(sheet)


def _named(book: calamine.CalamineWorkbook, wanted: str) -> calamine.CalamineSheet:
    names = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
    names |= {name.strip().lower(): name for name in book.sheet_names}
    if (name := names.get(wanted.strip().lower())) is None:
        raise NotFound.among("sheet", wanted, book.sheet_names)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _only_table(book: calamine.CalamineWorkbook) -> calamine.CalamineSheet:
    """A sheet of notes, which has one column or one row, is no rival to a table."""
    best: calamine.CalamineSheet | None = None
    ranks = {}
    for about in book.sheets_metadata:
        if (
            about.typ == calamine.SheetTypeEnum.WorkSheet
            and about.visible == calamine.SheetVisibleEnum.Visible
        ):
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            widths = [len(filled(cells)) for _, cells in islice(_rows(sheet), HEAD_ROWS)]
            ranks[about.name] = bool(widths) + (sum(width > 1 for width in widths) > 1)
            if best is None or ranks[about.name] > ranks[best.name]:
                best = sheet
    if best is None or not ranks[best.name]:
        raise no_rows("The workbook")
    if len(rivals := [name for name, rank in ranks.items() if rank == ranks[best.name]]) > 1:
        raise Invalid(
            f"The workbook has several sheets with data: {listed(rivals)}. Nothing was loaded.",
            f'Choose one, as in `--sheet "{best.name}"`.',
        )
    return best


def _rows(sheet: calamine.CalamineSheet) -> Iterator[Row]:
    if sheet.start is not None:
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        for number, values in enumerate(rows, 1):
            yield number, [value if type(value) is str else _text(value) for value in values]


def _text(value: object) -> str:
    match value:
        case bool():
            return Native(str(value).lower())
        case float() if value.is_integer() and abs(value) < _EXACT_WHOLES:
            return Native(int(value))
        case float() | int():
            return Native(value)
        case date() | time():
            return str(value)
        case timedelta():
            minutes, seconds = divmod(abs(value), timedelta(minutes=1))
            clock = f"{minutes // 60:02}:{minutes % 60:02}:{str(seconds).rpartition(':')[2]}"
            return "-" * (value < timedelta(0)) + clock
        case calamine.CellError():
            return value.value
    return str(value)
