"""Splits timestamps into the microseconds that are stored and the digits that are cut."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Digits = NDArray[np.int64]
"""For each timestamp, the nanoseconds past its microsecond."""

_INFINITY = 2**63 - 1


class FineTimestamp(pa.ExtensionType):  # type: ignore[misc]
    """Nanoseconds in any year, for readers of files. Arrow's own type holds only 1677 to 2262."""

    def __init__(self, whole: pa.DataType) -> None:
        self.whole = whole
        super().__init__(pa.struct({"whole": whole, "digits": pa.int64()}), "branchflow.fine_timestamp")

    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, _: bytes) -> "FineTimestamp":
        return cls(storage.field("whole").type)


def with_digits(whole: pa.Array, digits: Digits) -> pa.Array:
    type_ = FineTimestamp(whole.type)
    members = [whole, pa.array(digits, pa.int64())]
    return type_.wrap_array(
        pa.StructArray.from_arrays(members, type=type_.storage_type, mask=whole.is_null())
    )


def has_digits(type_: pa.DataType) -> bool:
    return isinstance(type_, FineTimestamp) or (pa.types.is_timestamp(type_) and type_.unit == "ns")


def split(array: pa.Array, *, infinite: bool) -> tuple[pa.Array, Digits]:
    """It floors, also before 1970. With `infinite`, the two extreme values are DuckDB's infinities, and stay so."""
    if isinstance(array.type, FineTimestamp):
        whole, digits = array.storage.flatten()
        return whole, integers(digits)
    nanoseconds = integers(array)
    whole, digits = np.divmod(nanoseconds, 1000)
    if infinite:
        endless = np.abs(nanoseconds) == _INFINITY
        whole[endless], digits[endless] = nanoseconds[endless], 0
    missing = array.is_null().to_numpy(zero_copy_only=False)
    return pa.array(whole, pa.timestamp("us", array.type.tz), mask=missing), digits


def integers(array: pa.Array) -> NDArray[np.int64]:
    """A null is 0."""
    return np.asarray(array.cast(pa.int64()).fill_null(0))
