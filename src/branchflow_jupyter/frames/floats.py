"""Floats that stand for integers or decimals. Each conversion gives None unless every value survives it."""

import pyarrow as pa
import pyarrow.compute as pc

_DIGITS = 15
"""A double tells apart all numbers of so many digits."""
_EXACT_POWERS = 22
_FIRST_AMBIGUOUS = {pa.float64(): 2.0**53, pa.float32(): 2.0**24}
"""The next whole number is rounded to this one."""


def whole_numbers_of(floats: pa.Array, target: pa.DataType) -> pa.Array | None:
    if floats.type not in _FIRST_AMBIGUOUS or _largest(floats) >= _FIRST_AMBIGUOUS[floats.type]:
        return None
    try:
        return floats.cast(target)
    except pa.ArrowInvalid:
        return None


def floats_of(decimals: pa.Array) -> pa.Array | None:
    """The nearest doubles, which Arrow's own cast does not always give."""
    scale, largest = decimals.type.scale, _largest(decimals)
    if largest >= 10**_DIGITS:
        return None
    if scale <= _EXACT_POWERS and largest * 10**scale < 10**_DIGITS:
        unscaled = decimals.view(pa.decimal128(decimals.type.precision, 0)).cast(pa.int64())
        return pc.divide(unscaled.cast(pa.float64()), float(10**scale))
    texts = decimals.cast(pa.string())
    digits = pc.utf8_trim(pc.replace_substring_regex(texts, r"E.*|\D", ""), "0")
    return texts.cast(pa.float64()) if _largest(pc.utf8_length(digits)) <= _DIGITS else None


def decimals_of(floats: pa.Array, target: pa.DataType) -> pa.Array | None:
    """Undoes `floats_of`."""
    if floats.type != pa.float64() or _largest(floats) >= 10**_DIGITS:
        return None
    try:
        decimals = floats.cast(pa.string()).cast(target)
    except pa.ArrowInvalid:
        return None
    back = floats_of(decimals)
    return decimals if back is not None and back.equals(floats) else None


def _largest(numbers: pa.Array) -> float:
    return pc.max(pc.abs(numbers)).as_py() or 0
