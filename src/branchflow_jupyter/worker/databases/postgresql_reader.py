"""Reads from PostgreSQL by ADBC, which turns its binary format straight into Arrow."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any

import adbc_driver_postgresql
import pyarrow as pa
import pyarrow.compute as pc
from adbc_driver_manager import AdbcConnection, AdbcStatement, Error
from adbc_driver_manager._reader import AdbcRecordBatchReader  # Arrow's own loses an error's SQLSTATE.

from ...model.types import Kind
from .postgresql import SETTINGS, PostgreSql, conninfo, may_pass
from .sessions import Query, Reader, Since, Wanted
from .values import Convert, decimal_type, decimals, declares, stream, unkept, unknown_type

_AS_THEY_ARE = {
    "bool": pa.bool_(),
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "float4": pa.float32(),
    "float8": pa.float64(),
    "bytea": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    **dict.fromkeys(("text", "varchar", "bpchar", "name"), pa.string()),
}
_AS_TEXT = frozenset(
    {"uuid", "json", "jsonb", "xml", "citext", "char", "inet", "cidr", "macaddr", "macaddr8", "bit", "varbit"}
)
_NOISE = re.compile(
    r"^\w+: (\[libpq\] )?[^:]*: (ERROR: +)?|\s*\.? SQLSTATE: \w+.*|\s*Query was:.*", re.DOTALL
)
_BATCH_BYTES = str(4 * 2**20)


@dataclass(frozen=True)
class _Taken:
    name: str
    select: str
    type: pa.DataType
    convert: Convert


class PostgreSqlReader(PostgreSql, Reader):
    _link: AdbcConnection | None = None
    _statement: AdbcStatement | None = None

    def open(self) -> None:
        self._database = adbc_driver_postgresql.connect(conninfo(self.connection))
        self._link = AdbcConnection(self._database)

    def cancel(self) -> None:
        if self._statement:
            self._statement.cancel()

    def explain(self, error: Exception) -> tuple[str, bool] | None:
        if not isinstance(error, Error):
            return None
        said = _NOISE.sub("", str(error))
        return said, may_pass(said, error.sqlstate, opened=self._link is not None)

    def literal(self, value: Any) -> str:
        """Only COPY streams, and that takes no parameters. The comment keeps a text apart from one that follows."""
        kind = "timestamptz" if isinstance(value, datetime) else "date" if isinstance(value, date) else ""
        return f"{kind} {super().literal(value)}/**/"

    def _new(self, sql: str) -> AdbcStatement:
        assert self._link is not None
        self._statement = statement = AdbcStatement(self._link)
        statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": _BATCH_BYTES})
        statement.set_sql_query(sql)
        return statement

    def _execute(self, sql: str) -> None:
        self._new(sql).execute_update()

    def _query(self, sql: str) -> AdbcRecordBatchReader:
        handle, _ = self._new(sql).execute_query()
        return AdbcRecordBatchReader._import_from_c(handle.address)

    def read(self, query: Query, wanted: Wanted, since: Since | None) -> pa.RecordBatchReader:
        source = query(self.literal)
        self._execute("begin read only")
        self._execute(SETTINGS)
        described = pa.schema(self._new(f"select * from {source} as q").execute_schema())
        columns = [_taken(field, f"c{place}", wanted) for place, field in enumerate(described)]
        aliases = [f"c{place}" for place in range(len(columns))]
        arrays = {
            alias: each.name for alias, each in zip(aliases, columns, strict=True) if _is_list(each.type)
        }
        selected = [*(each.select for each in columns), *(f"array_ndims({alias}) > 1" for alias in arrays)]
        sql = f"select {', '.join(selected)} from {source} as q ({', '.join(aliases)})"
        for alias, column in zip(aliases, columns, strict=True):
            if since and column.name.lower() == since.column.lower():
                sql += f" where {alias} >= {self.literal(since.value)} or {alias} is null"
                break
        fields = [(each.name, each.type, each.convert) for each in columns]
        return stream(fields, self._chunks(sql, list(arrays.values())))

    def _chunks(self, sql: str, arrays: list[str]) -> Iterator[list[pa.Array]]:
        """The next is fetched while one is written."""
        batches, ahead = iter(self._query(sql)), ThreadPoolExecutor(1)
        coming = ahead.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming, own = ahead.submit(next, batches, None), batch.num_columns - len(arrays)
            for name, deep in zip(arrays, batch.columns[own:], strict=True):
                if deep.true_count:  # The driver would flatten them.
                    raise unknown_type(name, "array of several dimensions")
            yield batch.columns[:own]
        # Only a connection that is still there has given all of its rows.
        self._execute("rollback")


def _is_list(type_: pa.DataType) -> bool:
    return bool(pa.types.is_list(type_))


def _taken(field: pa.Field, alias: str, wanted: Wanted) -> _Taken:
    name, about = field.name, {key.decode(): value.decode() for key, value in (field.metadata or {}).items()}
    if declares(wanted, name, Kind.STRING):
        return _Taken(name, f"{alias}::text", pa.string(), _same)
    listed = _is_list(field.type)
    element = field.type.value_type if listed else field.type
    kind, brackets = about.get("POSTGRESQL:type", "unknown").removeprefix("_" * listed), "[]" * listed
    convert: Convert = _same
    if kind in _AS_THEY_ARE:
        select, type_ = alias, _AS_THEY_ARE[kind]
        convert = partial(_finite, name) if pa.types.is_temporal(type_) else _same
    elif kind == "numeric":
        select = f"{alias}::text[]" if listed else alias
        type_ = decimal_type(name, _digits(int(about.get("POSTGRESQL:typmod", -1))), wanted)
        convert = lambda texts: decimals(name, getattr(texts, "storage", texts), type_)  # noqa: E731
    elif kind == "oid":
        select, type_ = f"{alias}::int8{brackets}", pa.int64()
    elif kind in _AS_TEXT or element == pa.string():  # The last is an enum.
        select, type_ = f"{alias}::text{brackets}", pa.string()
    else:
        raise unknown_type(name, kind + brackets)
    if listed:
        return _Taken(name, select, pa.list_(type_), partial(_each, convert))
    return _Taken(name, select, type_, convert)


def _digits(modifier: int) -> tuple[int, int] | None:
    if modifier < 0:
        return None
    precision, scale = (modifier - 4) >> 16, (((modifier - 4) & 0x7FF) ^ 1024) - 1024
    return max(precision - min(scale, 0), scale), max(scale, 0)


def _same(values: pa.Array) -> pa.Array:
    return values


def _each(convert: Convert, lists: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(lists.offsets, convert(lists.values), mask=lists.is_null())


def _finite(column: str, times: pa.Array) -> pa.Array:
    """The driver wraps infinities around, to before any time that PostgreSQL has."""
    number, earliest = (pa.int32(), -(2**30)) if pa.types.is_date(times.type) else (pa.int64(), -(2**62))
    if (pc.min(times.view(number)).as_py() or 0) < earliest:
        raise unkept(column, "has an infinite time", f"Make it null, as with `nullif({column}, 'infinity')`.")
    return times


SESSION = PostgreSqlReader
