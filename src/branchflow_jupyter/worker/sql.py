"""Runs users' SQL."""

import zlib
from dataclasses import replace
from typing import Any

from ..model.sql_tokens import subquery
from ..model.types import Field, Schema, quoted
from . import duck, given
from .channel import Channel
from .duck_types import casts_exactly, has_nanoseconds, keeping_nanoseconds, offered_type
from .durable import settle
from .macros import create_macros
from .protocol import (
    Accept,
    Output,
    Rewrite,
    Sql,
    SqlStep,
    Written,
)
from .skipping import names_read, narrowed
from .splitting import as_written, write_split
from .variables import bound

_DESCRIBED: dict[object, list[tuple[str, Any]]] = {}
_MOST_DESCRIBED = 1_000


def run_step(job: SqlStep, channel: Channel) -> Written:
    with duck.session(job.confinement, inputs := narrowed(job.sql)) as connection:
        create_macros(connection, job.sql.code, job.sql.macros, job.sql.variables)
        code, parameters = bound(connection, job.sql.code, job.sql.variables)
        written = write_query(
            connection, code, parameters, job.output, channel, _columns(connection, job.sql)
        )
    return replace(written, read=names_read(job.sql, inputs))


def _columns(connection: duck.Connection, sql: Sql) -> list[tuple[str, Any]]:
    """They follow from the text and its inputs' columns, except for a PIVOT's. So most steps are bound only once."""
    inputs = tuple((table.name, table.schema) for table in sql.inputs)
    key = sql.code, sql.macros, inputs, tuple(sql.variables.items())
    if key not in _DESCRIBED or "pivot" in sql.code.lower():
        if len(_DESCRIBED) >= _MOST_DESCRIBED:
            _DESCRIBED.clear()
        code, parameters = bound(connection, sql.code, sql.variables)
        _DESCRIBED[key] = describe(connection, subquery(code), parameters)
    return _DESCRIBED[key]


def write_query(
    connection: duck.Connection,
    code: str,
    parameters: dict[str, Any],
    output: Output,
    channel: Channel,
    described: list[tuple[str, Any]] | None = None,
) -> Written:
    """Offer the query's columns, then write its rows as the types that the service accepted."""
    query = subquery(code)
    described = described or describe(connection, query, parameters)
    offered = tuple(Field(name, offered_type(type_, name)) for name, type_ in described)
    accept = channel.offer(offered)
    exact = [
        casts_exactly(field.type, stored.type) and not has_nanoseconds(type_)
        for field, stored, (_, type_) in zip(offered, accept.schema, described, strict=True)
    ]
    if all(exact):
        return write_accepted(connection, query, parameters, accept)
    return write_checked(connection, as_offered(query, described, offered), parameters, accept, output)


def write_accepted(
    connection: duck.Connection, query: str, parameters: dict[str, Any], accept: Accept
) -> Written:
    rows = _as_stored(query, accept.schema)
    if accept.splitting:
        return as_written(
            write_split(connection, rows, parameters, accept.schema, accept.path, accept.splitting)
        )
    with given.writable(accept.path) as path:
        statement = duck.copy_statement(rows, accept.schema, path)
        ((_, count, _, _, statistics, *_),) = connection.execute(statement, parameters or None).fetchall()
    measured = ((field.id, statistics.get(quoted(field.name))) for field in accept.schema)
    sketch = tuple((number, _sketch(each)) for number, each in measured if each)
    return Written(count, settle(accept.path), sketch=sketch)


def _sketch(statistics: dict[str, str]) -> int:
    """Too few bits to give a value away."""
    return zlib.crc32(repr([statistics.get(name) for name in ("min", "max", "null_count")]).encode()) % 256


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


def describe(connection: duck.Connection, query: str, parameters: dict[str, Any]) -> list[tuple[str, Any]]:
    rows = connection.execute(f"describe {query}", parameters or None).fetchall()
    return [(name, duck.parse_type(connection, type_)) for name, type_, *_ in rows]


def copy(
    connection: duck.Connection, query: str, parameters: dict[str, Any], schema: Schema, path: str
) -> int:
    statement = duck.copy_statement(_as_stored(query, schema), schema, path)
    return int(connection.execute(statement, parameters or None).fetchall()[0][1])


def _as_stored(query: str, schema: Schema) -> str:
    columns = (f"#{position}::{f.type.sql} as {quoted(f.name)}" for position, f in enumerate(schema, 1))
    return f"select {', '.join(columns)} from {query}"
