"""Reads from MySQL. Its values come as text, which Arrow reads a column at a time."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any

import pyarrow as pa
from pymysql.constants import FIELD_TYPE, FLAG
from pymysql.cursors import SSCursor

from ...model.types import Kind
from .mysql import MySql
from .sessions import Query, Reader, Since, Wanted, in_batches
from .values import INEXACT, Convert, decimal_type, decimals, declares, stream, unkept, unknown_type

_BINARY = 63
_TYPES = {
    **dict.fromkeys((FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.YEAR), pa.int32()),
    FIELD_TYPE.LONG: pa.int32(),
    FIELD_TYPE.LONGLONG: pa.int64(),
    FIELD_TYPE.DOUBLE: pa.float64(),
    FIELD_TYPE.DATE: pa.date32(),
    FIELD_TYPE.DATETIME: pa.timestamp("us"),
    FIELD_TYPE.TIMESTAMP: pa.timestamp("us", "UTC"),
    FIELD_TYPE.JSON: pa.string(),
    FIELD_TYPE.NULL: pa.null(),
}
_UNSIGNED = {FIELD_TYPE.LONG: pa.int64(), FIELD_TYPE.LONGLONG: pa.decimal128(20, 0)}
_DECIMALS = (FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL)
_TEXTS = range(FIELD_TYPE.ENUM, FIELD_TYPE.GEOMETRY)
_NAMES = {FIELD_TYPE.TIME: "time", FIELD_TYPE.GEOMETRY: "geometry"}


class MySqlReader(MySql, Reader):
    def literal(self, value: Any) -> str:
        """Hex can end no quote or comment, in any SQL mode.

        A parameter would not do. MySQL gives it the type of what stands near it, and so makes 0 of the text in
        `if(true, ?, 1)`.
        """
        if isinstance(value, str) and value:
            return f"_utf8mb4 0x{value.encode().hex()}"
        if isinstance(value, datetime):
            return f"timestamp '{value.replace(tzinfo=None)}'"
        return f"date '{value}'" if isinstance(value, date) else super().literal(value)

    def read(self, query: Query, wanted: Wanted, since: Since | None) -> pa.RecordBatchReader:
        source = query(self.literal)
        self.execute("set session transaction read only")
        self.execute("start transaction read only")
        self.execute(f"select * from {source} as q limit 0")
        described = (
            self.link._result.fields
        )  # A cursor's description leaves out the sign and the character set.
        taken = [_taken(field, self.quote(field.name), wanted) for field in described]
        sql = f"select {', '.join(select for select, _ in taken)} from {source} as q"
        if since and since.column.lower() in (field.name.lower() for field in described):
            cursor = self.quote(since.column)
            sql += f" where {cursor} >= {self.literal(since.value)} or {cursor} is null"
        fields: list[tuple[str, pa.DataType, Convert]] = [
            (field.name, type_, partial(_converted, field.name, type_))
            for field, (_, type_) in zip(described, taken, strict=True)
        ]
        return stream(fields, self._chunks(sql))

    def _chunks(self, sql: str) -> Iterator[Iterator[Sequence[Any]]]:
        # It is kept, since closing it would read all of the rows that are left.
        self._rows = self.link.cursor(SSCursor)
        self._rows.execute(sql)
        yield from (zip(*rows, strict=True) for rows in in_batches(self._rows.fetchmany))


def _taken(field: Any, column: str, wanted: Wanted) -> tuple[str, pa.DataType]:
    """What to select for a column, and its type."""
    code, unsigned = field.type_code, bool(field.flags & FLAG.UNSIGNED)
    if code == FIELD_TYPE.BIT:
        return f"{column} + 0", pa.bool_() if field.length == 1 else _UNSIGNED[FIELD_TYPE.LONGLONG]
    if code == FIELD_TYPE.FLOAT:
        return f"{column} + 0e0", pa.float32()  # As a float it would be printed with six digits.
    if declares(wanted, field.name, Kind.STRING):
        return column, pa.string()
    if code in _DECIMALS:
        precision = max(field.length - bool(field.scale) - (not unsigned), field.scale, 1)
        return column, decimal_type(field.name, (precision, field.scale), wanted)
    if code in _TYPES:
        return column, _UNSIGNED.get(code, _TYPES[code]) if unsigned else _TYPES[code]
    if code in _TEXTS or code == FIELD_TYPE.VARCHAR:
        return column, pa.binary() if field.charsetnr == _BINARY else pa.string()
    raise unknown_type(field.name, _NAMES.get(code, f"number {code}"))


def _converted(column: str, type_: pa.DataType, values: Sequence[bytes | None]) -> pa.Array:
    raw = pa.array(values, pa.binary())
    if type_ in (pa.binary(), pa.null()):
        return raw if type_ == pa.binary() else pa.nulls(len(raw))
    try:
        texts = raw.cast(pa.string())
        if pa.types.is_decimal(type_):
            return decimals(column, texts, type_)
        if pa.types.is_timestamp(type_):
            return texts.cast(pa.timestamp("us")).cast(type_)
        return texts.cast(pa.float64()).cast(type_) if type_ == pa.float32() else texts.cast(type_)
    except INEXACT:
        if pa.types.is_temporal(type_):
            hint = f"Make it null in the query, or take it as text with `--type {column}=varchar`."
            raise unkept(column, "has a date that no calendar has, such as 0000-00-00", hint) from None
        raise unkept(column, "has a value that is not of its type", "Cast it in the query.") from None


SESSION = MySqlReader
