"""Loads a PostgreSQL table by psycopg, whose text the server reads as whichever types the table has."""

from collections.abc import Iterable, Sequence
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc

from ...model.types import Kind, Type
from .postgresql import SETTINGS, PostgreSql, conninfo, may_pass
from .sessions import Column, Loader
from .tables import column_of
from .texts import as_text, is_binary, joined, quoted

_TYPES = {
    Kind.INTEGER: "integer",
    Kind.LONG: "bigint",
    Kind.FLOAT: "real",
    Kind.DOUBLE: "double precision",
    Kind.BOOLEAN: "boolean",
    Kind.STRING: "text",
    Kind.DATE: "date",
    Kind.TIMESTAMP: "timestamp",
    Kind.TIMESTAMPTZ: "timestamptz",
    Kind.BINARY: "bytea",
}


class PostgreSqlLoader(PostgreSql, Loader):
    has_nan = True
    longest_name = 63
    _link: psycopg.Connection[Any] | None = None

    @property
    def _cursor(self) -> psycopg.Cursor[Any]:
        assert self._link is not None
        return self._link.cursor()

    def open(self) -> None:
        self._link = psycopg.connect(conninfo(self.connection), autocommit=True, prepare_threshold=None)

    def cancel(self) -> None:
        if self._link:
            self._link.cancel_safe(timeout=3)

    def explain(self, error: Exception) -> tuple[str, bool] | None:
        if not isinstance(error, psycopg.Error):
            return None
        lost = isinstance(error, psycopg.OperationalError) or bool(error.sqlstate)
        return str(error), lost and may_pass(str(error), error.sqlstate, opened=self._link is not None)

    def execute(self, statement: str) -> list[tuple[Any, ...]]:
        done = self._cursor.execute(statement.encode())
        return done.fetchall() if done.description else []

    def columns_of(self, table: Sequence[str]) -> list[Column]:
        rows = self.execute(
            "select attname, case typtype when 'd' then format_type(typbasetype, typtypmod) "
            "else format_type(atttypid, atttypmod) end from pg_attribute join pg_type t on t.oid = atttypid "
            f"where attrelid = to_regclass({self.text(self.path(table))}) and attnum > 0 and not attisdropped"
        )
        return [column_of(name, declared, digits=6) for name, declared in rows]

    def type_for(self, type_: Type, *, in_key: bool) -> str:
        if type_.kind is Kind.ARRAY and not type_.fields[0].type.fields:
            return f"{self.type_for(type_.fields[0].type, in_key=False)}[]"
        return type_.sql if type_.kind is Kind.DECIMAL else _TYPES.get(type_.kind, "jsonb")

    def begin(self, table: Sequence[str]) -> None:
        self.execute("begin isolation level read committed")
        self.execute(SETTINGS)
        self.lock(table)

    def lock(self, table: Sequence[str]) -> None:
        self.execute(f"select pg_advisory_xact_lock(hashtext({self.text(f'branchflow {table[-1]}')}))")

    def insert(self, table: str, columns: str, batches: Iterable[Sequence[pa.Array]]) -> None:
        with self._cursor.copy(f"copy {table} ({columns}) from stdin (format csv)".encode()) as copy:
            for arrays in batches:
                fields = (quoted(_spelled(each), '"', '"').fill_null("") for each in arrays)
                copy.write("".join(joined(joined(*fields, by=","), "\n").to_pylist()))


def _spelled(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type):
        lists = pa.concat_arrays([values])  # It may be a slice.
        items = _spelled(lists.values)
        items = items if pa.types.is_nested(lists.values.type) else quoted(items, '"', "\\")
        lists = type(lists).from_arrays(lists.offsets, items.fill_null("NULL"), mask=lists.is_null())
        return joined("{", pc.binary_join(lists, ","), "}")
    if is_binary(values):
        return joined("\\x", as_text(values))
    return joined(as_text(values), "+00:00") if getattr(values.type, "tz", None) else as_text(values)


SESSION = PostgreSqlLoader
