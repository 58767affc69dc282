"""What all the cells of a column show about its type, gathered a run at a time in constant memory."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.types import Kind, Type
from .cells import Cell, Cells, Flags, Group, Wholes
from .dates import ORDERS, DateShape, date_shape, moments
from .numbers import MARKS, NumberShape, first_rounded, not_finite, number_shape, zero_led
from .words import is_marker, truth

NUMBERS = (Kind.INTEGER, Kind.LONG, Kind.FLOAT, Kind.DOUBLE, Kind.DECIMAL)
TIMES = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)

_PLAINLY_TEXT = 1_000
"""After so many cells of words, and fewer of anything else, the rest need not be looked at."""
_MOST_GROUPS_OF_WORDS = 5_000
_LONG_DIGITS = 19


@dataclass
class Tally:
    """How a column's cells fare under one spelling."""

    fits: int = 0
    misfits: int = 0
    misfit: Cell | None = None
    """The earliest."""
    code: Cell | None = None
    """One that fits, but would lose something as a value."""

    def count(self, group: Group, valid: Flags | bool) -> None:
        size = len(group.rows)
        self.fits += (fitting := size * valid if isinstance(valid, bool) else int(np.count_nonzero(valid)))
        if fitting < size:
            self.misfits += size - fitting
            # No cell of a later run is earlier.
            if not self.misfit or self.misfit.line >= group.cells.lines[0]:
                cell = group.first(None if isinstance(valid, bool) else ~valid)
                self.misfit = min(self.misfit or cell, cell)


@dataclass
class NumberTally(Tally):
    sure: bool = False
    whole: int = 0
    fraction: int = 0
    floating: bool = False
    """Whether there are exponents or infinities."""
    too_long: bool = False
    """For a Long."""
    rounded: Cell | None = None
    """One with digits that a Double would lose."""
    currency: str = ""

    def add(self, group: Group, number: NumberShape | None) -> None:
        if number is None:
            infinite = not_finite(group.shape) is not None
            self.floating |= infinite
            self.count(group, infinite)
            return
        padded = zero_led(group, number)
        self.currency = self.currency or number.currency
        if number.currency not in ("", self.currency):
            self.count(group, False)
            return
        self.count(group, ~padded if number.grouped else True)
        if not self.code and not group.native and (number.code or padded.any()):
            self.code = group.first(padded)
        self.sure |= group.native or not number.doubtful
        self.whole, self.fraction = max(self.whole, number.whole), max(self.fraction, number.fraction)
        self.floating |= bool(number.power)
        self.too_long = self.too_long or _too_long(group, number)
        if not self.rounded and (row := first_rounded(group, number)) is not None:
            self.rounded = group.cells.cell(int(group.rows[row]))


def _too_long(group: Group, number: NumberShape) -> bool:
    if number.whole != _LONG_DIGITS:
        return number.whole > _LONG_DIGITS
    digits, limit = group.respelled("9" * _LONG_DIGITS), str(2**63 - 1 + number.negative)
    return bool(pc.any(pc.greater(digits, limit)).as_py())


@dataclass
class DateTally(Tally):
    timed: bool = False
    zoned: Cell | None = None
    unzoned: Cell | None = None
    ordered: Cell | None = None
    """One whose shape needs an order."""
    last_short: tuple[int, Cell] | None = None
    """The latest moment with a two-digit year."""
    cut: bool = False
    """Whether there are digits below a microsecond."""
    earliest: int = 2**62
    latest: int = -(2**62)

    def add(self, group: Group, date: DateShape, values: Wholes, valid: Flags) -> None:
        self.count(group, valid)
        if not valid.any():
            return
        first = group.first(valid)
        self.timed |= bool(date.hour)
        if len(date.year) == 2:
            last = (int(values.max()), group.first(values == values.max()))
            self.last_short = max(self.last_short or last, last)
        self.cut |= bool(date.fraction[6:]) and bool(group.number(date.fraction[6:]).any())
        self.code = self.code or (first if date.code else None)
        self.ordered = self.ordered or (first if date.ordered else None)
        if date.zoned:
            self.zoned = self.zoned or first
        else:
            self.unzoned = self.unzoned or first
        self.earliest = min(self.earliest, int(values.min()))
        self.latest = max(self.latest, int(values.max()))


@dataclass(eq=False)
class Survey:
    name: str
    expected: Type | None
    century: int
    numbers: dict[str, NumberTally] = field(default_factory=lambda: {mark: NumberTally() for mark in MARKS})
    dates: dict[str, DateTally] = field(default_factory=lambda: {order: DateTally() for order in ORDERS})
    booleans: Tally = field(default_factory=Tally)
    markers: dict[str, None] = field(default_factory=dict)
    shapes: set[str] = field(default_factory=set)
    """Of the cells that are numbers, dates or booleans."""
    either_mark: Cell | None = None
    """A cell that is one number with a decimal point and another with a decimal comma."""
    either_order: Cell | None = None
    filled: bool = False
    native: bool = False
    padded: Cell | None = None
    """A cell with spaces around it."""
    plainly_text: bool = False
    _cells_of_words: int = 0
    _groups_of_words: int = 0

    def add(self, cells: Cells) -> None:
        self.filled |= cells.texts.null_count < len(cells)
        if self.plainly_text or (self.expected and self.expected.kind in (Kind.STRING, Kind.BINARY)):
            self.padded = self.padded or _first_padded(cells)
            return
        for group in cells.groups():
            if group.shape != group.shape.strip():
                self.padded = min(self.padded or group.first(), group.first())
            if is_marker(group.shape):
                self.markers[group.first().text.strip()] = None
            elif group.shape.strip():
                self._add(group)
                if self.plainly_text:
                    self.padded = self.padded or _first_padded(cells)
                    return

    def _add(self, group: Group) -> None:
        self.native |= group.native
        boolean = truth(group.shape) is not None
        self.booleans.count(group, boolean)
        numeric = self._add_numbers(group)
        dated = self._add_dates(group, numeric=numeric)
        if boolean or numeric or dated or not_finite(group.shape):
            self.shapes.add(group.shape)
        else:
            self._cells_of_words += len(group)
            self._groups_of_words += 1
            fits = max(each.fits for each in (self.booleans, *self.numbers.values(), *self.dates.values()))
            self.plainly_text = (
                self._cells_of_words > max(fits, _PLAINLY_TEXT)
                or self._groups_of_words > _MOST_GROUPS_OF_WORDS
            )

    def _add_numbers(self, group: Group) -> bool:
        point = number_shape(group.shape, "point")
        comma = point if group.native else number_shape(group.shape, "comma")
        self.numbers["point"].add(group, point)
        self.numbers["comma"].add(group, comma)
        if point and comma and point.fraction != comma.fraction:
            self.either_mark = self.either_mark or group.first()
        return bool(point or comma)

    def _add_dates(self, group: Group, *, numeric: bool) -> bool:
        # 20240131 is a number, unless the column is known to hold dates.
        skip = numeric and not self.expected
        shapes = {order: None if skip else date_shape(group.shape, order) for order in ORDERS}
        read = {date: moments(group, date, self.century) for date in set(shapes.values()) if date}
        for order, date in shapes.items():
            if date:
                self.dates[order].add(group, date, *read[date])
            else:
                self.dates[order].count(group, False)
        if not self.either_order and (dmy := shapes["dmy"]) and (mdy := shapes["mdy"]):
            differs = np.asarray(read[dmy][0] != read[mdy][0])
            self.either_order = group.first(differs) if differs.any() else None
        return bool(read)


def _first_padded(cells: Cells) -> Cell | None:
    differs = pc.not_equal(pc.utf8_trim_whitespace(cells.texts), cells.texts)
    row = pc.index(differs, pa.scalar(True)).as_py()
    return cells.cell(row) if row >= 0 else None
