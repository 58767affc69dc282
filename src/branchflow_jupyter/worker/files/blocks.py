"""Many rows of cells at once, held column by column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .cells import EMPTY_TEXT, Cells, Wholes
from .layout import Row

_CELLS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Block:
    columns: Sequence[pa.StringArray]
    """An empty cell is null."""
    lines: Wholes

    def cut(self, rows: slice) -> "Block":
        return Block([column[rows] for column in self.columns], self.lines[rows])

    def rows(self) -> Iterator[Row]:
        columns = (
            ["" if text is None else text or EMPTY_TEXT for text in each.to_pylist()] for each in self.columns
        )
        return zip(self.lines.tolist(), map(list, zip(*columns, strict=True)), strict=True)

    def has(self, cells: Sequence[str]) -> bool:
        """Whether a row starts with these cells, give or take spaces."""
        rows = None
        for column, cell in zip(self.columns, cells, strict=False):
            same = pc.equal(pc.utf8_trim_whitespace(column).fill_null(""), cell.strip())
            if not (rows := same if rows is None else pc.and_(rows, same)).true_count:
                return False
        return True


def by_column(parts: Iterable[Row | Block], width: int) -> Iterator[list[Cells]]:
    runs: Iterator[tuple[bool, Iterator[Any]]] = groupby(parts, lambda part: isinstance(part, Block))
    for whole, run in runs:
        if whole:
            yield from ([Cells(column, block.lines) for column in block.columns] for block in run)
        while rows := _some(run, width):
            lines = [line for line, _ in rows]
            columns = zip(*(cells for _, cells in rows), strict=True)
            yield [Cells.of([c if c or c is EMPTY_TEXT else None for c in each], lines) for each in columns]


def _some(rows: Iterator[Row], width: int) -> list[Row]:
    taken, size = [], 0
    for row in islice(rows, max(1, _CELLS_AT_ONCE // width)):
        taken.append(row)
        if (size := size + sum(map(len, row[1]))) > 32 * _CELLS_AT_ONCE:
            break
    return taken
