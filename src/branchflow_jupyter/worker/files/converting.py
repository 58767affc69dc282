"""Turns cells into values of a chosen type, exactly or not at all."""

import re
from contextlib import suppress
from decimal import Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...frames.nanoseconds import with_digits
from ...frames.schemas import arrow_type
from ...model.types import Kind, Type
from .cells import LONGEST_VALUE, Cells, Group
from .dates import DAY, date_shape, moments, nanoseconds
from .deciding import Choice, misfit
from .numbers import not_finite, number_shape
from .report import Report
from .survey import FLOATING, NUMBERS, TIMES, Survey
from .words import is_marker, truth

_BITS = {Kind.LONG: 63, Kind.INTEGER: 31}
_HEXADECIMAL = re.compile(r"(?:0x|\\x)((?:[0-9a-fA-F]{2})*)")
_WIDE = Context(prec=LONGEST_VALUE)


def convert(cells: Cells, survey: Survey, choice: Choice, report: Report) -> pa.Array:
    if (type_ := choice.type).kind is Kind.STRING:
        return cells.texts
    if survey.standard and type_.kind in (*_BITS, Kind.DOUBLE, *TIMES) and choice.spelling != "comma":
        with suppress(pa.ArrowInvalid):  # After the survey, Arrow's cast gives each value exactly or fails.
            return cells.texts.cast(arrow_type(type_))
    parts, taken = [pa.nulls(1, arrow_type(type_))], 1
    places, digits = np.zeros((2, len(cells)), np.int64)
    for group in cells.groups():
        if type_.kind in FLOATING and (value := not_finite(group.shape)) is not None:
            parts.append(pa.repeat(pa.scalar(value, arrow_type(type_)), len(group)))
        elif group.shape.strip() and not is_marker(group.shape):
            parts.append(_values(group, choice, survey.century))
        else:
            continue
        if parts[-1].null_count:
            raise misfit(survey.name, type_, group.first(np.asarray(parts[-1].is_null())), report)
        if choice.fine and (date := date_shape(group.shape, choice.spelling)):
            digits[group.rows] = nanoseconds(group, date)
        places[group.rows] = taken + np.arange(len(group))
        taken += len(group)
    values = pa.concat_arrays(parts).take(places)
    return with_digits(values, digits) if choice.fine else values


def _values(group: Group, choice: Choice, century: int) -> pa.Array:
    """A value is null if its cell does not fit."""
    if choice.type.kind in NUMBERS:
        return _numbers(group, choice.type, "point" if group.native else choice.spelling)
    if choice.type.kind in TIMES:
        return _times(group, choice.type, choice.spelling, century)
    if choice.type.kind is Kind.BINARY:
        texts = pc.utf8_trim_whitespace(group.cells.texts.take(group.rows)).to_pylist()
        return pa.array([m and bytes.fromhex(m[1]) for m in map(_HEXADECIMAL.fullmatch, texts)], pa.binary())
    if group.shape.strip() == "9":
        return pa.array((digits := group.number(range(1))) == 1, mask=digits > 1)
    return pa.repeat(truth(group.shape, expected=True), len(group))


def _numbers(group: Group, type_: Type, mark: str) -> pa.Array:
    if (number := number_shape(group.shape, mark)) is None:
        return pa.nulls(len(group))
    texts, target = group.respelled(number.template), arrow_type(type_)
    # Arrow's casts notice an integer's overflow, but not every decimal's.
    fits = number.fraction <= type_.scale and number.whole <= type_.precision - type_.scale
    if type_.kind in FLOATING or (fits and not number.power):
        return texts.cast(target)
    if type_.kind in _BITS and not number.power and number.fraction <= 18 and number.whole <= 19:
        with suppress(pa.ArrowInvalid):
            # Arrow parses `12.0` only as a decimal, which it makes an integer only if that loses nothing.
            return texts.cast(pa.decimal128(38, number.fraction) if number.fraction else target).cast(target)
    return pa.array([_exactly(Decimal(text), type_) for text in texts.to_pylist()], target)


def _exactly(value: Decimal, type_: Type) -> Decimal | int | None:
    if (whole := int(scaled := value.scaleb(type_.scale, _WIDE))) != scaled:
        return None
    if type_.kind is Kind.DECIMAL:
        return Decimal(whole).scaleb(-type_.scale, _WIDE) if abs(whole) < 10**type_.precision else None
    return whole if -(2 ** _BITS[type_.kind]) <= whole < 2 ** _BITS[type_.kind] else None


def _times(group: Group, type_: Type, order: str, century: int) -> pa.Array:
    date = date_shape(group.shape, order)
    if date is None or (date.parts["zone"] and type_.kind is not Kind.TIMESTAMPTZ):
        return pa.nulls(len(group))
    values, valid = moments(group, date, century)
    whole_days = type_.kind is not Kind.DATE or values % DAY == 0
    return pa.array(values, pa.timestamp("us"), mask=~(valid & whole_days)).cast(arrow_type(type_))
