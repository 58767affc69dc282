"""pandas frames to and from Arrow."""

import datetime
import decimal
import uuid
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..model import limits
from ..model.contract import too_deep
from ..model.errors import Refused, listed
from ..model.masking import cut
from ..model.types import Kind, Schema, Type, by_name
from .floats import decimals_of, floats_of, whole_numbers_of
from .nans import with_nans_marked, with_nans_restored
from .pandas_indexes import index_columns
from .schemas import arrow_type, unstorable

_NULLABLE = {pa.int32(): pd.Int32Dtype(), pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_CALENDAR = range(-719_162, 2_932_897)
"""The years 1 to 9999, in days from 1970."""


def to_pandas(table: pa.Table) -> pd.DataFrame:
    """A frame that turns back into the same table. By default, one null makes a column of integers float."""
    table = pa.Table.from_arrays(list(map(with_nans_marked, table.columns)), names=table.column_names)
    return table.to_pandas(types_mapper=_dtype)


def to_everyday_pandas(table: pa.Table) -> pd.DataFrame:
    """With dates and decimals as the types that all of pandas works with, where every value can be had back."""
    table = pa.Table.from_arrays(list(map(_everyday, table.columns)), names=table.column_names)
    # `describe` and `plot` pass over a column of `Decimal` objects, and fail on Arrow's decimals.
    return table.to_pandas(types_mapper=lambda type_: None if pa.types.is_decimal(type_) else _dtype(type_))


def _everyday(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_decimal128(column.type):
        floats = floats_of(column.combine_chunks())
        return column if floats is None else floats
    if pa.types.is_date32(column.type):
        ends = pc.min_max(column.cast(pa.int32())).as_py().values()
        # Seconds reach as far as dates do. pandas cannot even print an Arrow date outside the calendar.
        return column.cast(pa.timestamp("us" if all((day or 0) in _CALENDAR for day in ends) else "s"))
    return with_nans_marked(column)


def _dtype(type_: pa.DataType) -> Any:
    if pa.types.is_floating(type_) or pa.types.is_string(type_) or pa.types.is_timestamp(type_):
        return None
    return _NULLABLE.get(type_) or pd.ArrowDtype(type_)


def from_pandas(frame: pd.DataFrame, expected: Schema, notes: list[str], *, everyday: bool) -> pa.Table:
    """Named indexes become leading columns. `expected` tells dates from datetimes, and maps from structs.

    `everyday` says that the frame may have come from `to_everyday_pandas`.
    """
    if isinstance(frame.columns, pd.MultiIndex):
        raise Refused(
            "The frame has several levels of column names. Nothing was written.",
            "Join them, as in `frame.columns = ['_'.join(map(str, name)) for name in frame.columns]`.",
        ).quoting_nothing()
    columns = [(str(name), series) for name, series in frame.items()]
    columns = [*index_columns(frame.index, columns, notes), *columns]
    known, arrays = by_name(expected), []
    for name, series in columns:
        type_ = known[name.lower()].type if name.lower() in known else None
        array = _column(name, series, type_)
        if everyday and type_ and type_.kind is Kind.DECIMAL:
            decimals = decimals_of(array, arrow_type(type_))
            array = array if decimals is None else decimals
        arrays.append(array)
    return pa.Table.from_arrays(arrays, names=[name for name, _ in columns])


def _column(name: str, series: pd.Series, expected: Type | None) -> pa.Array:
    try:
        if isinstance(series.dtype, pd.SparseDtype):
            series = series.sparse.to_dense()
        if series.dtype != object:
            array = pa.array(series, from_pandas=True)
            holds_nan = expected is None or expected.kind in (Kind.FLOAT, Kind.DOUBLE)
            if holds_nan and series.dtype in (np.float32, np.float64):
                array = with_nans_restored(array, series.to_numpy())
        elif pd.api.types.infer_dtype(series) == "string":
            array = pa.array(series, pa.large_string(), from_pandas=True)
        else:
            array = _objects(name, series.tolist(), expected, 0)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise Refused(
            f"Column {name!r} cannot be stored: {cut(str(error), 200)}. Nothing was written.",
            "Give it one plain type, as in `.astype(str)` or `pd.to_numeric(…)`.",
            discreet=f"Column {name!r} cannot be stored. Nothing was written.",
        ) from None
    return _respelled(array, expected)


def _respelled(array: pa.Array, expected: Type | None) -> pa.Array:
    """pandas has dates as datetimes, and makes floats of integers as soon as one is null."""
    if expected and expected.kind in (Kind.INTEGER, Kind.LONG):
        whole = whole_numbers_of(array, arrow_type(expected))
        return array if whole is None else whole
    return _as_dates(array) if expected and expected.kind is Kind.DATE else array


def _as_dates(array: pa.Array) -> pa.Array:
    if not pa.types.is_timestamp(array.type) or array.type.tz:
        return array
    dates = array.cast(pa.date32())
    return dates if dates.cast(array.type).equals(array) else array


def _family(value: object) -> str:
    """Values of one family share a column. Arrow would mix more, and cut datetimes to dates in doing so."""
    match value:
        case bool() | np.bool_():
            return "boolean"
        case int() | float() | decimal.Decimal() | np.integer() | np.floating():
            return "number"
        case str() | uuid.UUID():
            return "text"
        case datetime.datetime():
            return "datetime" if value.tzinfo is None else "datetime with a time zone"
        case list() | tuple() | np.ndarray():
            return "list"
        case dict():
            return "dict"
    return type(value).__name__


def _is_missing(value: Any) -> bool:
    return not isinstance(value, list | tuple | dict | np.ndarray) and pd.isna(value) is True


def _objects(name: str, values: list[Any], expected: Type | None, depth: int) -> pa.Array:
    if depth > limits.NESTING:
        raise too_deep(name)
    values = [None if _is_missing(value) else value for value in values]
    families = {_family(value) for value in values if value is not None}
    if len(families) > 1:
        raise Refused(
            f"Column {name!r} mixes values of several types: {listed(sorted(families))}. Nothing was written.",
            "Give it one type, as in `.astype(str)`, `pd.to_numeric(…)` or `pd.to_datetime(…)`.",
        ).quoting_nothing()
    members = {field.name.lower(): field.type for field in expected.fields} if expected else {}
    is_map = expected is not None and expected.kind is Kind.MAP
    if families == {"dict"}:
        if is_map or any(not isinstance(key, str) for value in values for key in value or ()):
            return _maps(name, [value and list(value.items()) for value in values], members, depth)
        return _structs(name, values, members, depth)
    if families == {"list"}:
        items = [item for value in values if value is not None for item in value]
        if is_map and all(isinstance(item, tuple) and len(item) == 2 for item in items):
            return _maps(name, values, members, depth)
        inner = _objects(name, items, members.get("element"), depth + 1)
        return pa.ListArray.from_arrays(_offsets(values), inner, mask=_nulls(values))
    return _respelled(_scalars(name, values, families), expected)


def _scalars(name: str, values: list[Any], families: set[str]) -> pa.Array:
    if families == {"text"}:
        return pa.array(
            [value if value is None or isinstance(value, str) else str(value) for value in values]
        )
    if any(isinstance(value, pd.Timestamp) and value.nanosecond for value in values):
        return pa.array(values, pa.timestamp("ns", None if families == {"datetime"} else "UTC"))
    try:
        return pa.array(values)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        if families == {"number"}:
            raise
        raise unstorable(name, families.pop()) from None


def _structs(name: str, values: list[Any], members: dict[str, Type], depth: int) -> pa.Array:
    keys = list({key: None for value in values for key in value or ()})
    if len(keys) > limits.COLUMNS:
        raise Refused(
            f"The dicts in column {name!r} have {len(keys):,} different keys, too many for a struct.",
            f"Declare it a map, as in `--type '{name}=map(varchar, bigint)'`.",
        ).quoting_nothing()
    children = [
        _objects(
            name, [value.get(key) if value else None for value in values], members.get(key.lower()), depth + 1
        )
        for key in keys
    ]
    if not children:
        return pa.array(values, pa.struct([]))
    return pa.StructArray.from_arrays(children, names=keys, mask=_nulls(values))


def _maps(name: str, values: list[Any], members: dict[str, Type], depth: int) -> pa.Array:
    entries = [entry for value in values if value is not None for entry in value]
    keys = _objects(name, [key for key, _ in entries], members.get("key"), depth + 1)
    items = _objects(name, [item for _, item in entries], members.get("value"), depth + 1)
    if keys.null_count:
        raise Refused(
            f"A dict in column {name!r} has a null key. Nothing was written.", "Remove that entry."
        ).quoting_nothing()
    if not entries:
        keys = keys.cast(pa.string())
    return pa.MapArray.from_arrays(_offsets(values), keys, items, mask=_nulls(values))


def _offsets(values: list[Any]) -> pa.Array:
    return pa.array(np.cumsum([0, *(0 if value is None else len(value) for value in values)]), pa.int32())


def _nulls(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())
