"""Has DuckDB plan a query over empty tables of its inputs' types."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb

from ..model.sql_variables import constant, with_variables_as
from ..model.types import literal, quoted
from ..model.variables import Value
from . import duck
from .channel import Channel
from .macros import create_macros
from .protocol import Bind, Bound, Sql, Table


def connect(folding: bool, **settings: Any) -> duck.Connection:
    """Of the optimisers, at most the one for expressions is left on. It computes whatever is constant."""
    connection = duckdb.connect(config={**duck.SEALED, **settings})
    names = [name for (name,) in connection.execute("select name from duckdb_optimizers()").fetchall()]
    connection.execute(
        f"set disabled_optimizers = {literal(','.join(name for name in names if name != 'expression_rewriter'))};"
        f"set delim_join_as_cte = {folding}; set TimeZone = 'UTC'; set enable_external_access = false;"
        "set lock_configuration = true"
    )
    return connection


_connect = cache(connect)


def table_name(position: int) -> str:
    return f"input {position}"


@contextmanager
def planner(tables: Sequence[Table], *, folding: bool = True) -> Iterator[duck.Connection]:
    connection = _connect(folding)
    connection.begin()
    try:
        for position, table in enumerate(tables):
            columns = ", ".join(f"{quoted(field.name)} {field.type.sql}" for field in table.schema)
            connection.execute(f"create table {quoted(table_name(position))} ({columns})")
            duck.create_view(connection, table.name, quoted(table_name(position)))
        yield connection
    except duckdb.Error as error:
        raise duck.explained(error) from None
    finally:
        try:
            connection.rollback()
        except duckdb.Error:
            _connect.cache_clear()


def plan_text(
    connection: duck.Connection, query: str, variables: Mapping[str, Value], *, folding: bool
) -> str:
    return plan_texts(connection, [(query, variables)], folding=folding)[0]


def plan_texts(
    connection: duck.Connection, queries: Sequence[tuple[str, Mapping[str, Value]]], *, folding: bool
) -> list[str]:
    """To plan a small query costs less than the statement that asks for it, so one asks for many."""
    codes = [_with_constants(query, variables) for query, variables in queries]
    options = f"optimize := {folding}, skip_null := true, skip_default := true"
    one = len(codes) == 1
    statement = f"select json_serialize_plan({'?' if one else 'unnest(?)'}, {options})"
    return [str(text) for (text,) in connection.execute(statement, codes if one else [codes]).fetchall()]


def _with_constants(query: str, variables: Mapping[str, Value]) -> str:
    """A plan cannot be asked for with parameters."""
    return with_variables_as(query, lambda name: constant(variables[name].python)) if "$" in query else query


def bound_plan(sql: Sql) -> Bound:
    """As it was written, with nothing rearranged."""
    with planner(sql.inputs, folding=False) as connection:
        create_macros(connection, sql.code, sql.macros, sql.variables)
        text = plan_text(connection, sql.code, sql.variables, folding=False)
    return Bound(text, {table_name(position): table.name for position, table in enumerate(sql.inputs)})


def bind(job: Bind, _: Channel) -> Bound:
    return bound_plan(job.sql)
