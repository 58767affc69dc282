"""Runs users' SQL."""

from typing import Any

import duckdb

from ..model import contract
from ..model.codec import digest
from ..model.types import Field, Schema, numbered, quoted
from . import duck
from .channel import Channel
from .duck_types import casts_exactly, has_nanoseconds, keeping_nanoseconds, offered_type
from .durable import settle
from .protocol import (
    Accept,
    Hashed,
    HashRows,
    Materialise,
    Materialised,
    Output,
    Rewrite,
    Sql,
    SqlStep,
    Written,
)


def run_step(job: SqlStep, channel: Channel) -> Written:
    with duck.session(job.confinement, job.sql.inputs) as connection:
        return write_query(connection, job.sql.code, parameters_of(job.sql), job.output, channel)


def write_query(
    connection: duck.Connection, code: str, parameters: dict[str, Any], output: Output, channel: Channel
) -> Written:
    """Offer the query's columns, then write its rows as the types that the service accepted."""
    query = subquery(code)
    described = describe(connection, query, parameters)
    offered = tuple(Field(name, offered_type(type_, name)) for name, type_ in described)
    accept = channel.offer(offered)
    exact = [
        casts_exactly(field.type, stored.type) and not has_nanoseconds(type_)
        for field, stored, (_, type_) in zip(offered, accept.schema, described, strict=True)
    ]
    if all(exact):
        rows = _copy(connection, query, parameters, accept.schema, accept.path)
        return Written(rows, settle(accept.path))
    return _write_checked(connection, _as_offered(query, described, offered), parameters, accept, output)


def _as_offered(query: str, described: list[tuple[str, Any]], offered: Schema) -> str:
    types = (
        keeping_nanoseconds(type_, field.type) for (_, type_), field in zip(described, offered, strict=True)
    )
    return f"select {', '.join(f'#{position}::{sql}' for position, sql in enumerate(types, 1))} from {query}"


def _write_checked(
    connection: duck.Connection, select: str, parameters: dict[str, Any], accept: Accept, output: Output
) -> Written:
    """The slower way, for nanoseconds and for values that may or may not be another spelling of the column's type."""
    from .parquet import BATCH_ROWS, write_batches

    batches = connection.sql(select, params=parameters or None).to_arrow_reader(BATCH_ROWS)
    return write_batches(duck.guarded(batches), accept, output, infinite=True)


def materialise(job: Materialise, _: Channel) -> Materialised:
    query, parameters = subquery(job.sql.code), parameters_of(job.sql)
    with duck.session(job.confinement, job.sql.inputs) as connection:
        # Selecting from the query numbers the columns that share a name.
        described = describe(connection, f"(from {query})", parameters)
        offered = tuple(Field(name, offered_type(type_, name, for_display=True)) for name, type_ in described)
        contract.check_shape(offered, "the query")
        schema = numbered(offered)
        if not any(has_nanoseconds(type_) for _, type_ in described):
            return Materialised(schema, _copy(connection, query, parameters, schema, job.path))
        registry, select = contract.Registry("the query"), _as_offered(query, described, offered)
        accept, output = Accept(schema, registry, job.path), Output(registry, {})
        return Materialised(schema, _write_checked(connection, select, parameters, accept, output).rows)


def rewrite(job: Rewrite, _: Channel) -> Written:
    with duck.session(job.confinement) as connection:
        rows = _copy(connection, duck.scan(job.table), {}, job.table.schema, job.path)
    return Written(rows, settle(job.path))


def hash_rows(job: HashRows, _: Channel) -> Hashed:
    """A hash of the columns and the rows, whatever the order of either."""
    fields = sorted(job.table.schema, key=lambda field: field.name.lower())
    row = f"row({', '.join(quoted(field.name) for field in fields)})::varchar"
    half = "18446744073709551616::uhugeint"
    with duck.session(job.confinement) as connection:
        sums = connection.execute(
            f"select count(*), sum((h // {half})::ubigint), sum((h % {half})::ubigint) "
            f"from (select md5_number({row}) as h from {duck.scan(job.table)})"
        ).fetchone()
    return Hashed(digest([(field.name.lower(), field.type.sql) for field in fields], sums))


def parameters_of(sql: Sql) -> dict[str, Any]:
    return {name: value.python for name, value in sql.variables.items()}


def subquery(code: str) -> str:
    """The author's text in parentheses, where DuckDB allows nothing that writes."""
    text = bytearray(code.encode())
    for position, _ in duckdb.tokenize(code):
        if text[position : position + 1] == b";":
            text[position] = ord(" ")
    return f"(\n{text.decode()}\n)"


def describe(connection: duck.Connection, query: str, parameters: dict[str, Any]) -> list[tuple[str, Any]]:
    rows = connection.execute(f"describe {query}", parameters or None).fetchall()
    return [(name, duck.parse_type(connection, type_)) for name, type_, *_ in rows]


def _copy(
    connection: duck.Connection, query: str, parameters: dict[str, Any], schema: Schema, path: str
) -> int:
    columns = (f"#{position}::{f.type.sql} as {quoted(f.name)}" for position, f in enumerate(schema, 1))
    statement = duck.copy_statement(f"select {', '.join(columns)} from {query}", schema, path)
    return int(connection.execute(statement, parameters or None).fetchall()[0][1])
