"""Has DuckDB plan a query over empty tables of its inputs' types."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache

import duckdb

from ....model.errors import Invalid
from ....model.sql_variables import constant, with_variables_as
from ....model.types import literal, quoted
from ....model.variables import Value
from ... import duck
from ...protocol import Table
from .nodes import Node

_TEXT_OR_NAN = re.compile(r'"(?:[^"\\]|\\.)*"|-?NAN')


@cache
def _connect() -> duck.Connection:
    """Of the optimisers only the one for expressions is left on. It computes whatever is constant."""
    connection = duckdb.connect(config=duck.SEALED)
    names = [name for (name,) in connection.execute("select name from duckdb_optimizers()").fetchall()]
    connection.execute(
        f"set disabled_optimizers = {literal(','.join(name for name in names if name != 'expression_rewriter'))};"
        "set TimeZone = 'UTC'; set enable_external_access = false; set lock_configuration = true"
    )
    return connection


def table_name(position: int) -> str:
    return f"input {position}"


@contextmanager
def planner(tables: Sequence[Table]) -> Iterator[duck.Connection]:
    connection = _connect()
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


def plan_of(connection: duck.Connection, query: str, variables: Mapping[str, Value]) -> Node:
    # A plan cannot be asked for with parameters.
    query = with_variables_as(query, lambda name: constant(variables[name].python))
    options = "optimize := true, skip_null := true, skip_default := true"
    ((text,),) = connection.execute(f"select json_serialize_plan(?, {options})", [query]).fetchall()
    answer = json.loads(_TEXT_OR_NAN.sub(lambda found: found[0] if found[0][0] == '"' else "NaN", text))
    if not answer["error"]:
        return dict(answer["plans"][0])
    raise Invalid(answer["error_message"], "Correct the SQL and run it again.")
