"""Sorts the rows of a sheet or a text file into column names, rows of data, and rows to skip."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from ...model import limits
from ...model.contract import too_many_columns
from ...model.errors import Invalid, counted
from ...model.files import FileOptions
from . import layout
from .blocks import Block
from .cells import EMPTY_TEXT, Cell
from .layout import Row
from .report import Report, no_rows

_MOST_FOOTNOTES = 10


class Grid:
    def __init__(self, rows: Iterable[Row | Block], options: FileOptions, report: Report) -> None:
        self._report = report
        self._verbatim = options.layout == "exported"
        self._footer = 0 if self._verbatim else None if options.footer is None else int(options.footer)
        report.how += ["laid out as an export"] * self._verbatim
        self._skipped = Counter[str]()
        self._rest = iter(rows)
        self._header, self._head = self._find_header(1 if self._verbatim else options.header)
        self.names = self._header if self._verbatim else [layout.column_name(cell) for cell in self._header]
        """Empty for a column that has none."""
        named = max((place for place, name in enumerate(self.names, 1) if name), default=0)
        widths = Counter(len(row[1]) for row in self._head if not _is_blank(row))
        usual = max(widths, key=widths.__getitem__, default=named)
        self._widths = {len(self.names), named or len(self.names), max(usual, named)}
        self.totals: Row | None = None
        """Once `rows` is exhausted, a last row that claims to be totals. It was held back."""

    def _find_header(self, given: int | str | None) -> tuple[list[str], list[Row]]:
        """The names, and the rows below them that were looked at."""
        unit = self._report.unit
        line = int(given) if given not in (None, "none") else 0
        seen, head = list[Row](), list[Row]()
        while len(head) < layout.HEAD_ROWS and (part := next(self._rest, None)):
            rows = [row for row in (part.rows() if isinstance(part, Block) else [part]) if row[0] >= line]
            seen += rows
            head += (_within_limit(row) for row in rows[: layout.HEAD_ROWS] if layout.filled(row[1]))
        if not head and not line:
            raise no_rows()
        if line and (not head or head[0][0] != line):
            raise Invalid(
                f"`--header {line}` names a {unit} that is empty or past the end.",
                f"Count {unit}s from 1, blank ones included, or use `--header auto`.",
            )
        # A line of only `""` is a missing value in a single column, and not the gap below a title.
        start = 0 if given or any(_is_lone_null(row) for row in seen) else layout.first_row(head)
        (line, cells), *under = head[start:]
        if line > 1:
            self._report.skipped.append(f"{counted(line - 1, unit)} above the table")
        seen = [row for row in seen if row[0] >= line]
        if given == "none" or (not given and layout.is_data(cells, under)):
            self._report.how.append("no header" if given else f"no header (else use `--header {line}`)")
            if not given and layout.counts_up(cells, under):
                raise self._in_doubt(line, cells, "could be column names or data")
            return [""] * len(cells), seen
        if not (given or under or layout.all_words(cells)):
            raise self._in_doubt(line, cells, "is the only one, so nothing tells whether it is names or data")
        if under and not self._verbatim:
            ruled = layout.is_rule(under[0][1], cells)
            if ruled or layout.is_units(under[0][1], under[1:]):
                self._report.skipped.append(f"the {'dashes' if ruled else 'units'} on {unit} {under[0][0]}")
                seen.remove(under[0])
        return cells, seen[1:]

    def _in_doubt(self, line: int, cells: list[str], why: str) -> Invalid:
        return Invalid(
            f"The row {self._report.at(Cell(line, ', '.join(cells)))} {why}. Nothing was loaded.",
            f"Use `--header none` if it is data, or `--header {line}` if it is names.",
        )

    def rows(self) -> Iterator[Row | Block]:
        """The rows of data, each with a cell for every name."""
        width = len(self.names)
        held: deque[Row] = deque()
        reserve = _MOST_FOOTNOTES if self._footer is None else self._footer + 1
        for part in self._data(reserve):
            if not isinstance(part, Block):
                held.append(part)
            while len(held) > (0 if isinstance(part, Block) else reserve):
                row = held.popleft()
                yield row if len(row[1]) == width else self._fitted(row, last=False)
            if isinstance(part, Block):
                yield part
        self._drop_footer(held)
        yield from (self._fitted(row, last=row is held[-1]) for row in held)
        self._report.skipped += (counted(count, what) for what, count in self._skipped.items() if count)

    def _data(self, reserve: int) -> Iterator[Row | Block]:
        """Leaves out blank rows and repeated headers. Within a single column, a blank row is a missing value."""
        width, blank, gap = len(self.names), f"blank {self._report.unit}", list[Row]()
        for row in self._whole_or_split(reserve):
            if self._verbatim:
                yield row if isinstance(row, Block) else (row[0], row[1] or [""] * width)
            elif not isinstance(row, Block) and _is_blank(row):
                self._skipped[blank] += 1
                gap += [(row[0], row[1][:1] or [""])] * (width == 1)
            elif not isinstance(row, Block) and row[1] == self._header and width > 1:
                self._skipped["repeated header"] += 1
            else:
                if gap and (isinstance(row, Block) or not layout.is_footnote(row, row[0], width)):
                    self._skipped[blank] -= len(gap)
                    yield from gap
                gap.clear()
                yield row

    def _whole_or_split(self, reserve: int) -> Iterator[Row | Block]:
        """A block stays whole if all its rows are data, but for an end that may be the file's footer."""
        parts = chain(self._head, self._rest)
        judged = ((part, isinstance(part, Block) and self._is_plain(part, reserve)) for part in parts)
        for (part, plain), (_, more) in pairwise(chain(judged, [((0, []), False)])):
            if not isinstance(part, Block):
                yield part
                continue
            end = 0 if not plain else len(part.lines) - (0 if more else reserve)
            if end:
                yield Block(part.columns[: len(self.names)], part.lines).cut(slice(end))
            yield from part.cut(slice(end, None)).rows()

    def _is_plain(self, block: Block, reserve: int) -> bool:
        width = len(self.names)
        if (
            len(block.lines) <= reserve
            or len(block.columns) < width
            or len(block.columns) not in self._widths
        ):
            return False
        spare = all(column.null_count == len(column) for column in block.columns[width:])
        return spare and (self._verbatim or not (block.has([""] * width) or block.has(self._header)))

    def _drop_footer(self, held: deque[Row]) -> None:
        if self._footer is not None:
            for _ in range(min(self._footer, len(held))):
                held.pop()
            if self._footer:
                self._report.skipped.append(f"{counted(self._footer, 'row')} at the end")
            return
        width = sum(map(bool, self.names)) or len(self.names)
        first = next((place for place, name in enumerate(self.names) if name), 0)
        while len(held) > 1 and layout.is_footnote(held[-1], held[-2][0], width, first):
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


def _is_blank(row: Row) -> bool:
    cells = row[1]
    return not cells or not (
        cells[0].strip() or "".join(cells).strip() or any(c is EMPTY_TEXT for c in cells)
    )


def _is_lone_null(row: Row) -> bool:
    return len(row[1]) == 1 and row[1][0] is EMPTY_TEXT


def _within_limit(row: Row) -> Row:
    if len(row[1]) > limits.COLUMNS and (count := len(layout.filled(row[1]))) > limits.COLUMNS:
        raise too_many_columns("The file", count)
    return row
