"""Runs users' SQL."""

from typing import Any

import duckdb

from ..model.types import Field, Schema, quoted
from . import duck
from .channel import Channel
from .duck_types import casts_exactly, has_nanoseconds, keeping_nanoseconds, offered_type
from .durable import settle
from .protocol import (
    Accept,
    Output,
    Rewrite,
    SqlStep,
    Written,
)
from .variables import bound


def run_step(job: SqlStep, channel: Channel) -> Written:
    with duck.session(job.confinement, job.sql.inputs) as connection:
        code, parameters = bound(connection, job.sql.code, job.sql.variables)
        return write_query(connection, code, parameters, job.output, channel)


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
        rows = copy(connection, query, parameters, accept.schema, accept.path)
        return Written(rows, settle(accept.path))
    return write_checked(connection, as_offered(query, described, offered), parameters, accept, output)


def as_offered(query: str, described: list[tuple[str, Any]], offered: Schema) -> str:
    types = (
        keeping_nanoseconds(type_, field.type) for (_, type_), field in zip(described, offered, strict=True)
    )
    return f"select {', '.join(f'#{position}::{sql}' for position, sql in enumerate(types, 1))} from {query}"


def write_checked(
    connection: duck.Connection, select: str, parameters: dict[str, Any], accept: Accept, output: Output
) -> Written:
    """The slower way, for nanoseconds and for values that may or may not be another spelling of the column's type."""
    from .parquet import BATCH_ROWS, write_batches

    batches = connection.sql(select, params=parameters or None).to_arrow_reader(BATCH_ROWS)
    return write_batches(duck.guarded(batches), accept, output, infinite=True)


def rewrite(job: Rewrite, _: Channel) -> Written:
    with duck.session(job.confinement) as connection:
        rows = copy(connection, duck.scan(job.table), {}, job.table.schema, job.path)
    return Written(rows, settle(job.path))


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


def copy(
    connection: duck.Connection, query: str, parameters: dict[str, Any], schema: Schema, path: str
) -> int:
    columns = (f"#{position}::{f.type.sql} as {quoted(f.name)}" for position, f in enumerate(schema, 1))
    statement = duck.copy_statement(f"select {', '.join(columns)} from {query}", schema, path)
    return int(connection.execute(statement, parameters or None).fetchall()[0][1])
