"""Loads a SQLite table."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ...model.types import Kind, Type
from .sessions import Column, Loader
from .sqlite import Sqlite

_TYPES = {
    Kind.INTEGER: "integer",
    Kind.LONG: "bigint",
    Kind.FLOAT: "real",
    Kind.DOUBLE: "real",
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "date",
    Kind.TIMESTAMP: "timestamp",
    Kind.TIMESTAMPTZ: "timestamp",
    Kind.BINARY: "blob",
}


class SqliteLoader(Sqlite, Loader):
    def open(self) -> None:
        self.open_as(self.connection.options["mode"])

    def columns_of(self, table: Sequence[str]) -> list[Column]:
        schema = self.quote(table[0] if table[1:] else "main")
        rows = self.execute(f"pragma {schema}.table_info({self.quote(table[-1])})")
        return [Column(name, _narrowest(declared.lower())) for _, name, declared, *_ in rows]

    def type_for(self, type_: Type, *, in_key: bool) -> str:
        return type_.sql if type_.kind is Kind.DECIMAL else _TYPES.get(type_.kind, "text")

    def folded(self, name: str) -> str:
        return name.lower()

    def begin(self, table: Sequence[str]) -> None:
        self.execute("begin immediate")

    def insert(self, table: str, columns: str, batches: Iterable[Sequence[pa.Array]]) -> None:
        for arrays in batches:
            rows = zip(*(map(_stored, each.to_pylist()) for each in arrays), strict=True)
            self.link.executemany(
                f"insert into {table} ({columns}) values ({','.join('?' * len(arrays))})", rows
            )


def _narrowest(declared: str) -> Type | None:
    """SQLite has no decimals. In a column of numbers, one becomes a double."""
    if "int" in declared:
        return Type(Kind.LONG)
    return Type(Kind.DOUBLE) if re.search("real|floa|doub|dec|num", declared) else None


def _stored(value: Any) -> Any:
    return str(value) if isinstance(value, date | Decimal) else value


SESSION = SqliteLoader
