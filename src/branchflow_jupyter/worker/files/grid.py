"""Sorts the rows of a sheet or a text file into column names, rows of data, and rows to skip."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...model import limits
from ...model.contract import too_many_columns
from ...model.errors import Invalid, counted
from ...model.files import FileOptions
from . import layout
from .cells import Cell
from .layout import Row
from .report import Report, no_rows

_MOST_FOOTNOTES = 10


class Grid:
    def __init__(self, rows: Iterable[Row], options: FileOptions, report: Report) -> None:
        self._report = report
        self._footer = None if options.footer is None else int(options.footer)
        self._blanks = 0
        self._rest = self._not_blank(rows)
        self._header, self._head = self._find_header(options.header)
        if not self._head:
            raise no_rows()
        self.names = [layout.column_name(cell) for cell in self._header]
        """Empty for a column that has none."""
        named = max((place for place, name in enumerate(self.names, 1) if name), default=0)
        ((usual, _),) = Counter(len(cells) for _, cells in self._head).most_common(1)
        self._widths = {len(self.names), named or len(self.names), max(usual, named)}
        self.totals: Row | None = None
        """Once `rows` is exhausted, a last row that claims to be totals. It was held back."""

    def _not_blank(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            cells = row[1]
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield row
            else:
                self._blanks += 1

    def _find_header(self, given: int | str | None) -> tuple[list[str], list[Row]]:
        unit = self._report.unit
        line = int(given) if given not in (None, "none") else 0
        head = list(
            islice(map(_within_limit, (row for row in self._rest if row[0] >= line)), layout.HEAD_ROWS)
        )
        if not head and not line:
            raise no_rows()
        if line and (not head or head[0][0] != line):
            raise Invalid(
                f"`--header {line}` names a {unit} that is empty or past the end.",
                f"Count {unit}s from 1, blank ones included, or use `--header auto`.",
            )
        start = 0 if given else layout.first_row(head)
        (line, cells), *under = head[start:]
        self._blanks = max(0, self._blanks - (line - 1 - start))
        if line > 1:
            self._report.skipped.append(f"{counted(line - 1, unit)} above the table")
        if given == "none" or (not given and layout.is_data(cells, under)):
            self._report.how.append("no header" if given else f"no header (else use `--header {line}`)")
            return [""] * len(cells), head[start:]
        if under and layout.is_units(under[0][1], under[1:]):
            self._report.skipped.append(f"the units on {unit} {under.pop(0)[0]}")
        return cells, under or list(islice(self._rest, layout.HEAD_ROWS))

    def rows(self) -> Iterator[Row]:
        """The rows of data, each with a cell for every name."""
        width, repeats = len(self.names), 0
        header = self._header if width > 1 else None
        held: deque[Row] = deque()
        reserve = _MOST_FOOTNOTES if self._footer is None else self._footer + 1
        for row in chain(self._head, self._rest):
            if row[1] == header:
                repeats += 1
                continue
            held.append(row)
            if len(held) > reserve:
                row = held.popleft()
                yield row if len(row[1]) == width else self._fitted(row, last=False)
        self._drop_footer(held)
        yield from (self._fitted(row, last=row is held[-1]) for row in held)
        if repeats:
            self._report.skipped.append(counted(repeats, "repeated header"))
        if self._blanks:
            self._report.skipped.append(counted(self._blanks, f"blank {self._report.unit}"))

    def _drop_footer(self, held: deque[Row]) -> None:
        if self._footer is not None:
            for _ in range(min(self._footer, len(held))):
                held.pop()
            if self._footer:
                self._report.skipped.append(f"{counted(self._footer, 'row')} at the end")
            return
        width = sum(map(bool, self.names)) or len(self.names)
        while len(held) > 1 and layout.is_footnote(held[-1], held[-2][0], width):
            line, cells = held.pop()
            self._report.skipped.append(f"the note {self._report.at(Cell(line, layout.filled(cells)[0]))}")
        if len(held) > 1 and width > 1 and layout.claims_totals(held[-1][1]):
            self.totals = self._fitted(held.pop(), last=True)

    def _fitted(self, row: Row, *, last: bool) -> Row:
        """A file may end its rows with a separator, or only its header. Any other difference has shifted cells."""
        line, cells = row
        width = len(self.names)
        if len(cells) in self._widths and not layout.filled(cells[width:]):
            return line, (cells + [""] * width)[:width]
        start = self._report.at(Cell(line, ", ".join(cells)))
        if len(cells) > width:
            hint = "Put quotes around values that hold the separator, or use `--separator` or `--header`."
        elif last:
            hint = "The file seems cut short: save or download it again. If that row is not data, use `--footer 1`."
        else:
            hint = "Give the row all its separators, and put quotes around values that hold a line break."
        fault = f"has {counted(len(cells), 'value')}, but the table has {counted(width, 'column')}. Nothing was loaded."
        raise Invalid(f"The row {start} {fault}", hint, f"{self._report.unit.capitalize()} {line:,} {fault}")


def _within_limit(row: Row) -> Row:
    if len(row[1]) > limits.COLUMNS and (count := len(layout.filled(row[1]))) > limits.COLUMNS:
        raise too_many_columns("The file", count)
    return row
