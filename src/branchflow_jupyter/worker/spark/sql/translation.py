"""From the author's query to all that Spark needs to answer it."""

import re
from dataclasses import dataclass

import duckdb

from ....model.definitions import whole_text
from ....model.sql_tokens import subquery
from ....model.sql_tree import expands
from ....model.types import Field, Kind, Schema, Type
from ... import duck
from ...duck_types import offered_type
from ...macros import create_macros
from ...planning import planner, table_name
from ...protocol import Sql
from ...sql import describe
from ...variables import bound
from .binding import plan_of
from .expressions import Delegate
from .nodes import refusal
from .operators import translate
from .relation import BIGINT, Key, Relation, Scope, View, order_by
from .types import backticked

_EXPANDED = re.compile(rb"(mode|histogram|entropy)\s*\(", re.IGNORECASE)
_SPELLINGS = {
    Kind.STRING: "string",
    Kind.BINARY: "binary",
    Kind.TIMESTAMP: "timestamp_ntz",
    Kind.TIMESTAMPTZ: "timestamp_ltz",
    Kind.NULL: "integer",
}


@dataclass(frozen=True)
class Translation:
    """Each input is read from its `input_view`, as columns `c0`, `c1`… and `o0`, the position of the row."""

    schema: Schema
    """The result's columns, as DuckDB names and types them."""
    sql: str
    views: tuple[View, ...]
    delegates: tuple[Delegate, ...]
    used: tuple[frozenset[int], ...]
    """For each input, the positions of the columns that it reads."""


def input_view(position: int) -> str:
    return f"branchflow_input_{position}"


def translation_of(sql: Sql) -> Translation:
    query = subquery(sql.code)
    scope = Scope(
        {
            table_name(position): Relation(
                f"select * from {input_view(position)}", len(table.schema), (Key("o0", BIGINT),)
            )
            for position, table in enumerate(sql.inputs)
        }
    )
    with planner(sql.inputs) as connection:
        _check_text(query, sql)
        create_macros(connection, sql.code, sql.macros, sql.variables)
        described = describe(connection, *bound(connection, query, sql.variables))
        schema = tuple(Field(name, offered_type(type_, name)) for name, type_ in described)
        rows = translate(plan_of(connection, query, sql.variables), scope)
        for delegate in scope.expressions.delegates.values():
            _check_binds(connection, delegate)
    columns = ", ".join(f"cast(c{at} as {_spelled(field.type)}) as c{at}" for at, field in enumerate(schema))
    text = f"select {columns} from ({rows.sql}) as t {order_by(rows.order) if rows.sorted else ''}"
    used = tuple(frozenset(scope.used[table_name(position)]) for position in range(len(sql.inputs)))
    return Translation(schema, text, tuple(scope.views), tuple(scope.expressions.delegates.values()), used)


def _check_text(query: str, sql: Sql) -> None:
    """What the plan would no longer show under the author's name for it."""
    if expands(query):
        raise refusal("PIVOT without a list of values", "List them, as in `pivot t on x in ('a', 'b')`")
    raw = (text := whole_text(query, sql.macros)).encode()
    for position, _ in duckdb.tokenize(text):
        if call := _EXPANDED.match(raw, position):
            raise refusal(f"{call[1].decode().lower()}()", "Count with GROUP BY")


def _check_binds(connection: duck.Connection, delegate: Delegate) -> None:
    """Binding can take an argument out of a call, which would then be another call if it were written out."""
    given = ", ".join(f"null::{type_} as a{index}" for index, type_ in enumerate(delegate.arguments)) or "1"
    try:
        (_, found), (_, wanted) = describe(
            connection,
            f"(select {delegate.expression}, null::{delegate.duck_type} from (select {given}))",
            {},
        )
    except duckdb.Error:
        raise refusal(f"this use of {delegate.about}") from None
    if str(found) != str(wanted):
        raise refusal(f"this use of {delegate.about}")


def _spelled(type_: Type) -> str:
    members = [_spelled(field.type) for field in type_.fields]
    if type_.kind is Kind.STRUCT:
        members = [f"{backticked(f.name)}: {member}" for f, member in zip(type_.fields, members, strict=True)]
    return f"{type_.kind.lower()}<{', '.join(members)}>" if members else _SPELLINGS.get(type_.kind, type_.sql)
