"""Many rows of cells at once, held column by column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .cells import EMPTY_TEXT, Cells, Native, Wholes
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
            lines = np.array([line for line, _ in rows])
            cells = [cell for _, row in rows for cell in row]
            texts, native = pa.array(cells, pa.string()), np.array([type(cell) is Native for cell in cells])
            empty = pc.equal(pc.binary_length(texts), 0).to_numpy(zero_copy_only=False) & ~native
            places = (np.arange(place, len(cells), width) for place in range(width))
            yield [Cells(texts.take(pa.array(at, mask=empty[at])), lines, native[at]) for at in places]


def _some(rows: Iterator[Row], width: int) -> list[Row]:
    taken, size = [], 0
    for row in islice(rows, max(1, _CELLS_AT_ONCE // width)):
        taken.append(row)
        if (size := size + sum(map(len, row[1]))) > 32 * _CELLS_AT_ONCE:
            break
    return taken
