"""What all the cells of a column show about its type, gathered a run at a time in constant memory."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from ...model.types import Kind, Type
from .cells import Cell, Cells, Flags, Group, Wholes
from .dates import ORDERS, DateShape, date_shape, moments, nanoseconds
from .numbers import MARKS, NumberShape, first_rounded, not_finite, number_shape
from .words import is_marker, truth

FLOATING = (Kind.FLOAT, Kind.DOUBLE)
NUMBERS = (Kind.INTEGER, Kind.LONG, Kind.DECIMAL, *FLOATING)
TIMES = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)

_PLAINLY_TEXT = 1_000
"""After so many cells of words, and fewer of anything else, the rest need not be looked at."""
_MOST_GROUPS_OF_WORDS = 5_000
_LONG_DIGITS = 19
_STANDARD = re.compile(r"-?9+(\.9+)?|9999-99-99([T ]99:99:99(\.9{1,6})?Z?)?")


@dataclass
class Tally:
    """How a column's cells fare under one spelling."""

    KIND = "booleans"
    fits: int = 0
    misfits: int = 0
    misfit: Cell | None = None
    """The earliest."""
    code: Cell | None = None
    """One that fits, but would lose something as a value."""

    def count(self, group: Group, valid: Flags | bool) -> None:
        fitting = len(group) * valid if isinstance(valid, bool) else int(np.count_nonzero(valid))
        self.fits, self.misfits = self.fits + fitting, self.misfits + len(group) - fitting
        # No cell of a later run is earlier.
        if fitting < len(group) and (not self.misfit or self.misfit.line >= group.cells.lines[0]):
            cell = group.first(np.logical_not(valid))
            self.misfit = min(self.misfit or cell, cell)


@dataclass
class NumberTally(Tally):
    KIND = "numbers"
    sure: bool = False
    whole: int = 0
    fraction: int = 0
    floating: bool = False
    """Whether there are exponents or infinities."""
    too_long: bool = False
    """For a Long."""
    rounded: Cell | None = None
    """One with digits that a floating-point column would lose."""
    currency: str = ""

    def add(self, group: Group, number: NumberShape | None, *, single: bool) -> None:
        self.currency = self.currency or (number.currency if number else "")
        if number is None or number.currency not in ("", self.currency):
            self.count(group, infinite := not_finite(group.shape) is not None)
            self.floating |= infinite
            return
        zero_led = (group.number(range(1)) == 0) & (number.whole > 1)
        self.count(group, ~zero_led if number.grouped else True)
        if not self.code and not group.native and (number.code or zero_led.any()):
            self.code = group.first(zero_led)
        self.sure |= group.native or not number.doubtful
        self.whole, self.fraction = max(self.whole, number.whole), max(self.fraction, number.fraction)
        self.floating |= bool(number.power)
        self.too_long |= number.whole > _LONG_DIGITS
        if number.whole == _LONG_DIGITS:
            largest = pc.max(group.respelled("9" * _LONG_DIGITS)).as_py()
            self.too_long |= int(largest) - number.negative >= 2**63
        self.rounded = self.rounded or first_rounded(group, number, np.float32 if single else np.float64)


@dataclass
class DateTally(Tally):
    KIND = "dates"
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
        first, latest = group.first(valid), int(values.max())
        if len(date.parts["year"]) == 2:
            last = (latest, group.first(values == latest))
            self.last_short = max(self.last_short or last, last)
        self.timed |= bool(date.parts["hour"])
        self.cut |= bool(nanoseconds(group, date).any())
        self.code = self.code or (first if date.code else None)
        self.ordered = self.ordered or (first if date.ordered else None)
        self.zoned = self.zoned or (first if date.parts["zone"] else None)
        self.unzoned = self.unzoned or (None if date.parts["zone"] else first)
        self.earliest, self.latest = min(self.earliest, int(values.min())), max(self.latest, latest)


@dataclass(eq=False)
class Survey:
    name: str
    expected: Type | None
    century: int
    numbers: dict[str, NumberTally] = field(default_factory=lambda: {mark: NumberTally() for mark in MARKS})
    dates: dict[str, DateTally] = field(default_factory=lambda: {order: DateTally() for order in ORDERS})
    booleans: Tally = field(default_factory=Tally)
    markers: dict[str, None] = field(default_factory=dict)
    either_mark: Cell | None = None
    """A cell that is one number with a decimal point and another with a decimal comma."""
    either_order: Cell | None = None
    filled: bool = False
    native: bool = False
    padded: Cell | None = None
    """A cell with spaces around it."""
    standard: bool = True
    """Whether every cell is a number or a date as programs write them."""
    remark: str = ""
    plainly_text: bool = False
    _cells_of_words: int = 0
    _groups_of_words: int = 0

    def add(self, cells: Cells) -> None:
        self.filled |= cells.texts.null_count < len(cells)
        self.plainly_text |= bool(self.expected and self.expected.kind in (Kind.STRING, Kind.BINARY))
        for group in () if self.plainly_text else takewhile(lambda _: not self.plainly_text, cells.groups()):
            self.standard &= bool(_STANDARD.fullmatch(group.shape))
            if is_marker(group.shape):
                self.markers[group.first().text.strip()] = None
            elif group.shape.strip():
                self._add(group)
        if not self.padded and (self.plainly_text or not self.standard):
            row = pc.index(pc.equal(pc.utf8_trim_whitespace(cells.texts), cells.texts), False).as_py()
            self.padded = cells.cell(row) if row >= 0 else None

    def _add(self, group: Group) -> None:
        self.native |= group.native
        self.booleans.count(group, boolean := truth(group.shape) is not None)
        numeric = self._add_numbers(group)
        # 20240131 is a number, unless the column is known to hold dates.
        dated = self._add_dates(group, possible=not numeric or bool(self.expected))
        if not (boolean or numeric or dated or not_finite(group.shape)):
            self._cells_of_words += len(group)
            self._groups_of_words += 1
            fits = max(each.fits for each in (self.booleans, *self.numbers.values(), *self.dates.values()))
            many = self._cells_of_words > max(fits, _PLAINLY_TEXT)
            self.plainly_text = many or self._groups_of_words > _MOST_GROUPS_OF_WORDS

    def _add_numbers(self, group: Group) -> bool:
        point = number_shape(group.shape, "point")
        comma = point if group.native else number_shape(group.shape, "comma")
        for tally, number in zip(self.numbers.values(), (point, comma), strict=True):
            tally.add(group, number, single=self.expected == Type(Kind.FLOAT))
        if point and comma and point.fraction != comma.fraction:
            self.either_mark = self.either_mark or group.first()
        return bool(point or comma)

    def _add_dates(self, group: Group, *, possible: bool) -> bool:
        shapes = {order: date_shape(group.shape, order) if possible else None for order in ORDERS}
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
