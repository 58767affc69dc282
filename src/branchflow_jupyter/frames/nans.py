"""Keeps a stored NaN apart from null in pandas, whose floats have NaN for both.

A NaN has spare bits. One that was stored goes to pandas with a pattern in them, which copying keeps and which
pandas never gives to a missing value. The pattern lies in the bits that `float32` and `float64` share.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_FLOATS = (pa.float32(), pa.float64())
_BITS = np.uint32(0x7FDA_5A5A)
_STORED = _BITS.view(np.float32)


def with_nans_marked(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type not in _FLOATS or not pc.any(nans := pc.is_nan(column)).as_py():
        return column
    return pc.if_else(nans, pa.scalar(_STORED).cast(column.type), column)


def with_nans_restored(array: pa.Array, floats: NDArray[np.floating]) -> pa.Array:
    """`array` is `floats` with null for every NaN."""
    if array.type not in _FLOATS or not array.null_count:
        return array
    with np.errstate(over="ignore", invalid="ignore"):
        marked = np.abs(floats).astype(np.float32).view(np.uint32) == _BITS
    return pc.if_else(marked, pa.scalar(np.nan, array.type), array) if marked.any() else array
