"""Sorts the rows of a sheet or a text file into column names, rows of data, and rows to skip."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from statistics import mode

from ...model import limits
from ...model.contract import too_many_columns
from ...model.errors import Invalid, counted
from ...model.files import FileOptions
from . import layout
from .cells import EMPTY_TEXT, Block, Cell, Row, has_row, rows_of
from .report import CELL, Report, no_rows

_MOST_FOOTNOTES = 10


class Grid:
    def __init__(self, parts: Iterable[Row | Block], options: FileOptions, report: Report) -> None:
        self._report, self._rest = report, iter(parts)
        self._verbatim = options.layout == "exported"
        self._footer = 0 if self._verbatim else None if options.footer is None else int(options.footer)
        self._kept = _MOST_FOOTNOTES if self._footer is None else self._footer + 1
        self._tail = deque[Row](maxlen=self._kept)
        self._ragged: Row | None = None
        report.how += ["laid out as an export"] * self._verbatim
        self._header, self._head = self._find_header(1 if self._verbatim else options.header)
        self.names = self._header if self._verbatim else [layout.column_name(cell) for cell in self._header]
        """Empty for a column that has none."""
        named = max((place for place, name in enumerate(self.names, 1) if name), default=0)
        usual = mode([len(cells) for _, cells in self._head if not _is_blank(cells)] or [named])
        self._widths = {len(self.names), named or len(self.names), max(usual, named)}

    def _find_header(self, given: int | str | None) -> tuple[list[str], list[Row]]:
        """The names, and the rows below them that were looked at."""
        unit, line = self._report.unit, int(given) if given not in (None, "none") else 0
        seen, head = list[Row](), list[Row]()
        while len(head) < layout.HEAD_ROWS and (part := next(self._rest, None)):
            seen += (rows := [row for row in rows_of(part) if row[0] >= line])
            head += (row for row in rows[: layout.HEAD_ROWS] if layout.filled(row[1]))
            if head and (count := len(layout.filled(head[-1][1]))) > limits.COLUMNS:
                raise too_many_columns("The file", count)
        if not head and not line:
            raise no_rows()
        if line and (not head or head[0][0] != line):
            hint = f"Count {unit}s from 1, blank ones included, or use `--header auto`."
            raise Invalid(f"`--header {line}` names a {unit} that is empty or past the end.", hint)
        (line, cells), *under = head[(start := 0 if given else layout.first_row(head)) :]
        self._report.skipped += [f"{counted(line - 1, unit)} above the table"] * (line > 1)
        seen = [row for row in seen if row[0] >= line]
        if not given and (doubt := layout.doubt_about_header(head, start)):
            hint = f"Use `--header {doubt[1]}` if it is data, or `--header {line}` if it is names."
            raise self._report.refusal(Cell(line, ", ".join(cells)), f"The row {CELL} {doubt[0]}", hint)
        if given == "none" or (not given and layout.is_data(cells, under)):
            self._report.how.append("no header" if given else f"no header (else use `--header {line}`)")
            return [""] * len(cells), seen
        if under and not self._verbatim:
            ruled = layout.is_rule(under[0][1], cells)
            if ruled or layout.is_units(under[0][1], under[1:]):
                self._report.skipped.append(f"the {'dashes' if ruled else 'units'} on {unit} {under[0][0]}")
                seen.remove(under[0])
        return cells, seen[1:]

    def parts(self) -> Iterator[Row | Block]:
        """What lies below the header, with a cell for every name, less blank rows and repeated headers."""
        width, blanks, repeats = len(self.names), 0, 0
        for part in chain(self._head, self._rest):
            if self._ragged and self.is_above_footer(self._ragged[0]):
                break
            if isinstance(part, list) and self._is_plain(part):
                self._tail += rows_of([cells.cut(slice(-self._kept, None)) for cells in part])
                blanks *= width > 1
                yield part[:width]
                continue
            for line, cells in rows_of(part):
                if not self._verbatim and _is_blank(cells):
                    blanks += 1
                    # Within a single column it is a missing value, unless no other follows.
                    yield from [(line, cells[:1] or [""])] * (width == 1)
                elif not self._verbatim and cells == self._header and width > 1:
                    repeats += 1
                else:
                    # A file may end its rows with a separator, or only its header. Any other difference shifts cells.
                    if cells and (len(cells) not in self._widths or layout.filled(cells[width:])):
                        self._ragged = self._ragged or (line, cells)
                    self._tail.append((line, cells))
                    blanks *= width > 1
                    yield line, (cells + [""] * width)[:width]
        counts = {f"blank {self._report.unit}": blanks, "repeated header": repeats}
        self._report.skipped += (counted(count, what) for what, count in counts.items() if count)

    def is_above_footer(self, line: int) -> bool:
        """Whether enough rows have followed it already."""
        return bool(self._tail) and line < self._tail[0][0]

    def _is_plain(self, block: Block) -> bool:
        width = len(self.names)
        spare = all(cells.texts.null_count == len(cells) for cells in block[width:])
        odd = not self._verbatim and (has_row(block, [""] * width) or has_row(block, self._header))
        return len(block) >= width and len(block) in self._widths and spare and not odd

    def last_row(self) -> tuple[Row, bool]:
        """Once `parts` is exhausted, the last row above any footer, and whether it claims to be totals."""
        tail, guessed = self._tail, self._footer is None
        width = sum(map(bool, self.names)) or len(self.names)
        first = next((place for place, name in enumerate(self.names) if name), 0)
        if len(tail) <= (self._footer or 0):
            raise no_rows()
        if self._footer:
            self._report.skipped.append(f"{counted(self._footer, 'row')} at the end")
        while guessed and len(tail) > 1 and layout.is_footnote(tail[-1], tail[-2][0], width, first):
            line, cells = tail.pop()
            self._report.skipped.append(f"the note {self._report.at(Cell(line, layout.filled(cells)[0]))}")
        last = tail[-1 - (self._footer or 0)]
        if self._ragged and self._ragged[0] <= last[0]:
            raise self._shifted(*self._ragged, last=self._ragged == last)
        return last, guessed and len(tail) > 1 and width > 1 and layout.claims_totals(last[1])

    def _shifted(self, line: int, cells: list[str], *, last: bool) -> Exception:
        if len(cells) > (width := len(self.names)):
            hint = "Put quotes around values that hold the separator, or use `--separator` or `--header`."
        elif last:
            hint = "The file seems cut short: save or download it again. If that row is not data, use `--footer 1`."
        else:
            hint = "Give the row all its separators, and put quotes around values that hold a line break."
        fault = f"has {counted(len(cells), 'value')}, but the table has {counted(width, 'column')}"
        return self._report.refusal(Cell(line, ", ".join(cells)), f"The row {CELL} {fault}", hint)


def _is_blank(cells: list[str]) -> bool:
    return not any(cell.strip() or cell is EMPTY_TEXT for cell in cells)
