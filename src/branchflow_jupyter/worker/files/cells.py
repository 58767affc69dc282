"""A run of one column's cells, and its groups of cells that differ only in their digits.

`1,234.50` and `7,010.25` have the same shape, `9,999.99`. A column has few shapes, so rules read each shape
once in Python, and the digits of all its cells are then handled as arrays.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Wholes = NDArray[np.int64]
Row = tuple[int, list[str]]
"""Its line, from 1, and its cells."""

LONGEST_VALUE = 500
"""No rule reads a longer cell as anything but text."""

_DIGITS_TO_NINES = bytes.maketrans(b"012345678", b"999999999")


def shape_of(text: str) -> str:
    return text.translate(_DIGITS_TO_NINES)


class Native(str):
    """A number or a boolean that its file stores as one. It is spelled the same in every locale."""


EMPTY_TEXT = Native("")
"""A cell that holds a text of no characters. Any other empty cell is missing."""


class Cell(NamedTuple):
    line: int
    text: str


@dataclass(frozen=True)
class Cells:
    texts: pa.StringArray
    lines: Wholes
    native: Flags | bool = False

    @classmethod
    def of(cls, texts: Sequence[str | None], lines: Sequence[int]) -> "Cells":
        native = np.array([type(text) is Native for text in texts], np.bool_)
        return cls(pa.array(texts, pa.string()), np.array(lines, np.int64), native)

    def __len__(self) -> int:
        return len(self.texts)

    def cell(self, row: int) -> Cell:
        return Cell(int(self.lines[row]), self.texts[row].as_py())

    def cut(self, rows: slice) -> "Cells":
        return Cells(self.texts[rows], self.lines[rows], np.broadcast_to(self.native, len(self))[rows])

    def without(self, markers: Sequence[str] | None) -> "Cells":
        """The same cells, with those that hold one of `markers` missing."""
        if not markers:
            return self
        marked = pc.is_in(pc.utf8_trim_whitespace(self.texts), pa.array([each.strip() for each in markers]))
        return replace(self, texts=pc.if_else(marked, pa.scalar(None, pa.string()), self.texts))

    def groups(self) -> Iterator["Group"]:
        """Every cell that is not missing is in one group."""
        if self.texts.null_count == len(self):
            return
        validity, offsets, data = self.texts.buffers()
        raw, skipped = data.to_pybytes(), self.texts.offset
        masked = [validity, offsets, pa.py_buffer(raw.translate(_DIGITS_TO_NINES))]
        shapes = pc.dictionary_encode(pa.Array.from_buffers(pa.string(), len(self), masked, offset=skipped))
        keys = shapes.indices.fill_null(-1).to_numpy() * 2 + 2 + self.native
        # NumPy sorts short integers in linear time.
        order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
        ends = np.cumsum(counts := np.bincount(keys))
        starts = np.frombuffer(offsets, np.int32, len(self), skipped * 4)
        for key in np.flatnonzero(counts[2:]) + 2:
            rows = order[ends[key] - counts[key] : ends[key]]
            shape = shapes.dictionary[key // 2 - 1].as_py()
            yield Group(self, shape, bool(key % 2), rows, starts[rows], np.frombuffer(raw, np.uint8))


Block = list[Cells]
"""Many rows at once, column by column."""


def rows_of(part: Row | Block) -> Iterable[Row]:
    if not isinstance(part, list):
        return (part,)
    columns = (["" if t is None else t or EMPTY_TEXT for t in cells.texts.to_pylist()] for cells in part)
    return zip(part[0].lines.tolist(), map(list, zip(*columns, strict=True)), strict=True)


def has_row(block: Block, texts: Sequence[str]) -> bool:
    """Whether a row starts with these cells, give or take spaces."""
    trimmed = (pc.utf8_trim_whitespace(cells.texts).fill_null("") for cells in block)
    return all(rows.true_count for rows in accumulate(map(pc.equal, trimmed, map(str.strip, texts)), pc.and_))


@dataclass(frozen=True)
class Group:
    """Digits are addressed by their rank among the digits of the shape."""

    cells: Cells
    shape: str
    native: bool
    rows: Wholes
    _starts: NDArray[np.int32]
    _bytes: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.rows)

    def first(self, among: Flags | None = None) -> Cell:
        return self.cells.cell(int(self.rows[0 if among is None else among.argmax()]))

    def number(self, digits: range) -> Wholes:
        number = np.zeros(len(self), np.int64)
        for rank in digits:
            number = number * 10 + (self._digit(rank) - ord("0"))
        return number

    def respelled(self, template: str) -> pa.StringArray:
        """Each cell's digits, in order, in the places of the nines of `template`."""
        letters = np.empty((len(self), len(template)), np.uint8)
        ranks = iter(range(len(template)))
        for place, letter in enumerate(template):
            letters[:, place] = self._digit(next(ranks)) if letter == "9" else ord(letter)
        offsets = np.arange(len(self) + 1, dtype=np.int32) * len(template)
        return pa.StringArray.from_buffers(len(self), pa.py_buffer(offsets), pa.py_buffer(letters.ravel()))

    def _digit(self, rank: int) -> NDArray[np.uint8]:
        place = len(b"9".join(self.shape.encode().split(b"9", rank + 1)[:-1]))
        return self._bytes[place:].take(self._starts)
