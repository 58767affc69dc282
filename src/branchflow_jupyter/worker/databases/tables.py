"""Fits rows to a table of a database, which would otherwise round them in silence."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...frames.exact import Conformer
from ...frames.stored import read_batches
from ...model.contract import Registry
from ...model.errors import Refused
from ...model.types import MAX_PRECISION, Field, Kind, Type, array_of, decimal
from ..protocol import Table
from .sessions import BATCH_ROWS, Column, Loader
from .values import INEXACT

_DECLARED = re.compile(r"([a-z]+)[a-z ]*(?:\((\d+)(?:,(-?\d+))?\))?")
_KINDS = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "integer", "bigint", "year"), Kind.LONG),
    **dict.fromkeys(("real", "float"), Kind.FLOAT),
    **dict.fromkeys(("timestamp", "datetime"), Kind.TIMESTAMP),
    "double": Kind.DOUBLE,
    "date": Kind.DATE,
}


def column_of(name: str, declared: str, *, digits: int) -> Column:
    """`declared` is its type as PostgreSQL or MySQL spells it, and `digits` what a plain timestamp keeps there."""
    if (found := _DECLARED.match(declared)) is None:
        return Column(name, None)
    word, size, scale = found.groups()
    type_ = Type(_KINDS[word]) if word in _KINDS else None
    if word == "bigint" and "unsigned" in declared:
        type_ = decimal(20, 0)
    elif word == "money" or (word in ("numeric", "decimal", "float", "double") and scale):
        type_ = decimal(MAX_PRECISION, min(max(int(scale or 2), 0), MAX_PRECISION))
    elif "with time zone" in declared and type_:
        type_ = Type(Kind.TIMESTAMPTZ)
    if declared.endswith("[]"):
        return Column(name, array_of(type_ or Type(Kind.NULL)))
    return Column(name, type_, int(size or digits) if _KINDS.get(word) is Kind.TIMESTAMP else 6)


def batches_for(
    loader: Loader, rows: Table, table: str, columns: Sequence[Column], progress: Callable[[], None]
) -> Iterator[list[pa.Array]]:
    """Some rows at a time, column by column. `columns` are the table's, one for each of those of `rows`."""
    for whole in read_batches(rows.schema, rows.files):
        step = max(1, min(BATCH_ROWS, len(whole) * 8 * 2**20 // (whole.nbytes + 1)))
        for start in range(0, len(whole), step):
            arrays = whole.slice(start, step).columns
            triples = zip(arrays, rows.schema, columns, strict=True)
            yield [_values(loader, table, *each) for each in triples]
            progress()


def _values(loader: Loader, table: str, array: pa.Array, field: Field, column: Column) -> pa.Array:
    try:
        array = _fitted(array, field, column)
        if pa.types.is_floating(array.type) and not loader.has_nan and pc.is_nan(array).true_count:
            raise ValueError
        values = array
        while _is_list(values) and column.type and column.type.kind is Kind.ARRAY:
            values = values.flatten()
        if pa.types.is_nested(values.type):
            return pa.array(map(_json, array.to_pylist(maps_as_pydicts="strict")), pa.string())
        if pa.types.is_temporal(values.type):
            pc.min_max(values).as_py()  # It raises for a year that has not four digits.
        return array
    except (*INEXACT, ValueError, TypeError, Refused):
        raise Refused(
            f"Column {field.name!r} has {field.type} values that the table {table!r} cannot hold exactly. "
            "Nothing was loaded.",
            "Round or cast them in the query, or give the table's column a wider type.",
        ).quoting_nothing() from None


def _is_list(array: pa.Array) -> bool:
    return bool(pa.types.is_list(array.type) or pa.types.is_large_list(array.type))


def _fitted(array: pa.Array, field: Field, column: Column) -> pa.Array:
    type_ = column.type
    if type_ is None or type_ == array_of(Type(Kind.NULL)):
        return array
    if type_.kind is Kind.DOUBLE and field.type.kind is Kind.FLOAT:
        return array
    conform = Conformer((Field(field.name, type_),), Registry(""), [field.name])
    array = conform(pa.RecordBatch.from_arrays([array], [field.name])).column(0)
    if pa.types.is_timestamp(array.type) and column.digits < 6:
        whole, unit = array.view(pa.int64()), 10 ** (6 - column.digits)
        if pc.not_equal(pc.multiply(pc.divide(whole, unit), unit), whole).true_count:
            raise ValueError
    return array


def _json(value: Any) -> str | None:
    """Decimals and times are texts there."""

    def text(each: Any) -> str:
        return each.hex() if isinstance(each, bytes) else str(each)

    return None if value is None else json.dumps(value, default=text, allow_nan=False, ensure_ascii=False)
