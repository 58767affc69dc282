"""Turns cells into values of a chosen type, exactly or not at all."""

import re
from contextlib import suppress
from decimal import Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...frames.nanoseconds import Digits, with_digits
from ...frames.schemas import arrow_type
from ...model.types import Kind, Type
from .cells import LONGEST_VALUE, Cells, Group
from .dates import DAY, date_shape, moments, nanoseconds
from .deciding import Choice, misfit
from .numbers import Floating, NumberShape, first_rounded, not_finite, number_shape
from .report import Report
from .survey import NUMBERS, TIMES, Survey
from .words import is_marker, truth

_FLOATING: dict[Kind, Floating] = {Kind.DOUBLE: np.float64, Kind.FLOAT: np.float32}
_BITS = {Kind.LONG: 63, Kind.INTEGER: 31}
_HEXADECIMAL = re.compile(r"(?:0x|\\x)((?:[0-9a-fA-F]{2})*)")
_ISO = re.compile(r"9999-99-99([T ]99:99:99(\.9{1,6})?Z?)?")
_WIDE = Context(prec=LONGEST_VALUE)


class _Unfit(Exception):
    def __init__(self, row: int = 0) -> None:
        self.row = row
        """Within the group."""


def convert(cells: Cells, survey: Survey, choice: Choice, report: Report) -> pa.Array:
    if choice.type.kind is Kind.STRING:
        return cells.texts
    if _arrow_reads(survey, choice):
        with suppress(pa.ArrowInvalid):
            return cells.without(list(survey.markers)).texts.cast(arrow_type(choice.type))
    parts = [pa.nulls(1, arrow_type(choice.type))]
    places, taken = np.zeros(len(cells), np.int64), 1
    for group in cells.groups():
        if _is_missing(group.shape, choice.type):
            continue
        try:
            parts.append(_values(group, choice, survey.century))
        except _Unfit as unfit:
            raise misfit(survey.name, choice.type, cells.cell(int(group.rows[unfit.row])), report) from None
        places[group.rows] = np.arange(taken, taken + len(group))
        taken += len(group)
    values = pa.concat_arrays(parts).take(places)
    return with_digits(values, _digits(cells, choice.spelling)) if choice.fine else values


def _arrow_reads(survey: Survey, choice: Choice) -> bool:
    """Whether the survey proved that Arrow's cast either gives every value exactly or fails."""
    type_ = choice.type
    if type_.kind in TIMES:
        return not choice.fine and all(_ISO.fullmatch(shape) for shape in survey.shapes)
    if type_.kind not in NUMBERS or type_.kind is Kind.FLOAT or "nan" in map(str.lower, survey.markers):
        return False
    numbers = [number_shape(shape, choice.spelling) for shape in survey.shapes]
    return not (type_.kind is Kind.DOUBLE and survey.numbers[choice.spelling].rounded) and all(
        number and number.template == shape and (type_.kind is Kind.DOUBLE or _surely_fits(number, type_))
        for number, shape in zip(numbers, survey.shapes, strict=True)
    )


def _digits(cells: Cells, order: str) -> Digits:
    digits = np.zeros(len(cells), np.int64)
    for group in cells.groups():
        if date := date_shape(group.shape, order):
            digits[group.rows] = nanoseconds(group, date)
    return digits


def _is_missing(shape: str, type_: Type) -> bool:
    if type_.kind in _FLOATING and not_finite(shape) is not None:
        return False
    return is_marker(shape) or not shape.strip()


def _values(group: Group, choice: Choice, century: int) -> pa.Array:
    if choice.type.kind in NUMBERS:
        return _numbers(group, choice.type, "point" if group.native else choice.spelling)
    if choice.type.kind in TIMES:
        return _times(group, choice.type, choice.spelling, century)
    return _booleans(group) if choice.type.kind is Kind.BOOLEAN else _bytes(group)


def _numbers(group: Group, type_: Type, mark: str) -> pa.Array:
    number, target = number_shape(group.shape, mark), arrow_type(type_)
    if number is None:
        if type_.kind not in _FLOATING or (value := not_finite(group.shape)) is None:
            raise _Unfit
        return pa.repeat(pa.scalar(value, target), len(group))
    if type_.kind in _FLOATING:
        if (row := first_rounded(group, number, _FLOATING[type_.kind])) is not None:
            raise _Unfit(row)
        return group.respelled(number.template).cast(target)
    texts = group.respelled(number.template)
    if _surely_fits(number, type_):
        with suppress(pa.ArrowInvalid):
            # Arrow parses `12.0` only as a decimal, which it makes an integer only if that loses nothing.
            through = pa.decimal128(38, number.fraction) if type_.kind in _BITS else target
            return texts.cast(through).cast(target)
    return pa.array(
        [_exactly(Decimal(text), type_, row) for row, text in enumerate(texts.to_pylist())], target
    )


def _surely_fits(number: NumberShape, type_: Type) -> bool:
    """Whether Arrow's casts can be trusted with it: they notice an integer's overflow, but not every decimal's."""
    if number.power:
        return False
    if type_.kind is Kind.DECIMAL:
        return number.fraction <= type_.scale and number.whole <= type_.precision - type_.scale
    return number.fraction <= 18 and number.whole <= 19


def _exactly(value: Decimal, type_: Type, row: int) -> Decimal | int:
    scaled = value.scaleb(type_.scale, _WIDE)
    if scaled != scaled.to_integral_value():
        raise _Unfit(row)
    whole = int(scaled)
    if type_.kind is Kind.DECIMAL and abs(whole) < 10**type_.precision:
        return Decimal(whole).scaleb(-type_.scale, _WIDE)
    if type_.kind in _BITS and -(2 ** _BITS[type_.kind]) <= whole < 2 ** _BITS[type_.kind]:
        return whole
    raise _Unfit(row)


def _times(group: Group, type_: Type, order: str, century: int) -> pa.Array:
    date = date_shape(group.shape, order)
    if date is None or (date.zoned and type_.kind is not Kind.TIMESTAMPTZ):
        raise _Unfit
    values, valid = moments(group, date, century)
    if type_.kind is Kind.DATE:
        valid &= values % DAY == 0
    if not valid.all():
        raise _Unfit(int(valid.argmin()))
    return pa.array(
        (values // DAY).astype(np.int32) if type_.kind is Kind.DATE else values, arrow_type(type_)
    )


def _booleans(group: Group) -> pa.Array:
    if group.shape.strip() == "9":
        digits = group.number(range(1))
        if (digits > 1).any():
            raise _Unfit(int((digits > 1).argmax()))
        return pa.array(digits == 1)
    if (value := truth(group.shape, expected=True)) is None:
        raise _Unfit
    return pa.repeat(value, len(group))


def _bytes(group: Group) -> pa.Array:
    texts = pc.utf8_trim_whitespace(group.cells.texts.take(group.rows)).to_pylist()
    matches = [_HEXADECIMAL.fullmatch(text) for text in texts]
    if None in matches:
        raise _Unfit(matches.index(None))
    return pa.array([bytes.fromhex(match[1]) for match in matches if match], pa.binary())
