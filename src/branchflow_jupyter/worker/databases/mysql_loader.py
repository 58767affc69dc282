"""Loads a MySQL table."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from ...model.errors import Refused
from ...model.types import Kind, Type
from .mysql import MySql
from .sessions import Column, Loader
from .tables import column_of
from .texts import as_text, is_binary, joined, quoted

_TYPES = {
    Kind.INTEGER: "int",
    Kind.LONG: "bigint",
    Kind.FLOAT: "float",
    Kind.DOUBLE: "double",
    Kind.BOOLEAN: "boolean",
    Kind.STRING: "longtext",
    Kind.DATE: "date",
    Kind.TIMESTAMP: "datetime(6)",
    # A `timestamp` ends in 2038.
    Kind.TIMESTAMPTZ: "datetime(6)",
    Kind.BINARY: "longblob",
}
_STATEMENT_CHARACTERS = 2**19


class MySqlLoader(MySql, Loader):
    creates_in_transactions = False
    longest_name = 4 * 64
    table_options = "engine InnoDB character set utf8mb4"
    modes = ("STRICT_ALL_TABLES", "NO_AUTO_VALUE_ON_ZERO", "NO_ENGINE_SUBSTITUTION")

    def columns_of(self, table: Sequence[str]) -> list[Column]:
        schema = self.text(table[0]) if table[1:] else "database()"
        where = f"table_schema = {schema} and table_name = {self.text(table[-1])}"
        for (engine,) in self.execute(
            "select engine from information_schema.tables join information_schema.engines using (engine) "
            f"where {where} and transactions <> 'YES'"
        ):
            raise Refused(
                f"The table {table[-1]!r} is kept by {engine}, which has no transactions. Nothing was loaded.",
                "Make it an InnoDB table, or name another with `--table`.",
            ).quoting_nothing()
        rows = self.execute(f"select column_name, column_type from information_schema.columns where {where}")
        return [column_of(name, declared, digits=0) for name, declared in rows]

    def type_for(self, type_: Type, *, in_key: bool) -> str:
        if in_key and type_.kind is Kind.STRING:
            # By default, keys that differ in case, accents or spaces at the end would be one.
            exact = "nopad_bin" if "MariaDB" in self.link.get_server_info() else "0900_bin"
            return f"varchar(255) collate utf8mb4_{exact}"
        if in_key and type_.kind is Kind.BINARY:
            return "varbinary(255)"
        return type_.sql if type_.kind is Kind.DECIMAL else _TYPES.get(type_.kind, "json")

    def begin(self, table: Sequence[str]) -> None:
        self.lock(table)
        self.execute("start transaction")

    def lock(self, table: Sequence[str]) -> None:
        """It lasts as long as the connection, and so is held while a table is created."""
        name = self.text(f"branchflow {table[-1]}"[:64].lower())
        self.execute(f"select get_lock({name}, {2 * self.connection.read_timeout})")

    def update(self, table: str, other: str, match: str, columns: Sequence[str]) -> str:
        sets = ", ".join(f"t.{each} = s.{each}" for each in columns)
        return f"update {table} as t join {other} as s on {match} set {sets}"

    def insert(self, table: str, columns: str, batches: Iterable[Sequence[pa.Array]]) -> None:
        waiting, size = list[str](), 0
        literals = ([_literals(each).fill_null("null") for each in arrays] for arrays in batches)
        for row in (row for each in literals for row in joined(*each, by=",").to_pylist()):
            waiting.append(f"({row})")
            if (size := size + len(waiting[-1])) > _STATEMENT_CHARACTERS:
                self.execute(f"insert into {table} ({columns}) values {','.join(waiting)}")
                waiting, size = [], 0
        if waiting:
            self.execute(f"insert into {table} ({columns}) values {','.join(waiting)}")


def _literals(values: pa.Array) -> pa.Array:
    if is_binary(values):
        return joined("x'", as_text(values), "'")
    exact = (pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)
    return as_text(values) if any(test(values.type) for test in exact) else quoted(as_text(values), "'", "\\")


SESSION = MySqlLoader
