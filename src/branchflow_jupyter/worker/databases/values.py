"""Gives a database's values their Arrow types, and refuses by name a column that would change on the way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...frames.schemas import arrow_type
from ...model.errors import Refused
from ...model.types import MAX_PRECISION, Kind, Type
from .sessions import Wanted

Convert = Callable[[Any], pa.Array]
"""From a column's values as the driver gives them."""

INEXACT = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError, UnicodeError)
_MOST_SCALE = 18
"""Where the database's own does not fit, or is not declared."""
_WIDEST = 76


def unkept(column: str, what: str, hint: str) -> Refused:
    return Refused(
        f"Column {column!r} {what}, which a dataset cannot hold exactly. Nothing was written.", hint
    ).quoting_nothing()


def unknown_type(column: str, type_name: str) -> Refused:
    hint = f"Cast it in the query, or take it as text with `--type {column}=varchar`."
    return unkept(column, f"is of type {type_name}", hint)


def declares(wanted: Wanted, column: str, *kinds: Kind) -> bool:
    return column.lower() in wanted.declared and wanted.types[column.lower()].kind in kinds


def decimal_type(column: str, digits: tuple[int, int] | None, wanted: Wanted) -> pa.DataType:
    """For a column of decimals, of which the database may have said the precision and the scale."""
    if declares(wanted, column, Kind.STRING):
        return pa.string()
    if digits and digits[0] <= MAX_PRECISION:
        return pa.decimal128(*digits)
    if (known := wanted.types.get(column.lower(), Type(Kind.NULL))).kind is Kind.DECIMAL:
        return arrow_type(known)
    if declares(wanted, column, Kind.DOUBLE, Kind.FLOAT):
        return pa.string()
    return pa.decimal128(MAX_PRECISION, min(digits[1], _MOST_SCALE) if digits else _MOST_SCALE)


def decimals(column: str, texts: pa.Array, type_: pa.DataType) -> pa.Array:
    try:
        # Arrow reads a number of more digits than its type has without looking for an overflow.
        longest = pc.max(pc.binary_length(texts)).as_py() or 0
        if pa.types.is_decimal(type_) and longest > MAX_PRECISION - type_.scale:
            if longest > _WIDEST - type_.scale:
                texts = pc.replace_substring_regex(texts, r"(\.\d*?[1-9]|\.0)0+$", r"\1")
            if pc.max(pc.binary_length(texts)).as_py() > _WIDEST - min(type_.scale, _WIDEST - 40):
                raise OverflowError
            texts = texts.cast(pa.decimal256(_WIDEST, type_.scale))
        return texts.cast(type_)
    except INEXACT:
        raise unkept(
            column,
            f"has a number that is no Decimal({type_.precision},{type_.scale})",
            f"Round it in the query, or give it another type, as with `--type {column}=decimal(38,20)`.",
        ) from None


def stream(
    fields: Sequence[tuple[str, pa.DataType, Convert]], chunks: Iterable[Iterable[Any]]
) -> pa.RecordBatchReader:
    """Each of `chunks` has some rows, column by column."""
    schema = pa.schema([(name, type_) for name, type_, _ in fields])

    def batches() -> Iterator[pa.RecordBatch]:
        for chunk in chunks:
            arrays = [convert(values) for (_, _, convert), values in zip(fields, chunk, strict=True)]
            yield pa.RecordBatch.from_arrays(arrays, schema=schema)

    return pa.RecordBatchReader.from_batches(schema, batches())
