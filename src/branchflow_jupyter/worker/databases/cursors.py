"""Takes only the rows that are newer than a dataset's own.

The cursor is stored nowhere: it is the greatest value among those rows. So it moves when they do, and only then.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...model.codec import digest
from ...model.connections import Dialect
from ...model.database_steps import parse_lookback
from ...model.errors import Invalid, NotFound, Refused, suggest
from ...model.types import Field, Kind, Schema, by_name, literal, quoted
from .. import duck
from ..parquet import write_batches
from ..protocol import Accept, Cursor, Fetch, Table, Written
from ..sql import write_accepted
from .sessions import Since

_DAY = r"^\d{4}-\d\d-\d\d"
_TIMES = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)
_NUMBERS = (Kind.INTEGER, Kind.LONG, Kind.DECIMAL, Kind.DOUBLE)


@dataclass(frozen=True)
class Position:
    job: Fetch
    cursor: Cursor
    last: str | None = None
    """The greatest value that the dataset has, as DuckDB's text."""
    since: Since | None = None

    @classmethod
    def of(cls, job: Fetch, cursor: Cursor) -> "Position":
        if not (cursor.held and cursor.held.files):
            return cls(job, cursor)
        last = value = None
        if field := by_name(cursor.held.schema).get(cursor.column.lower()):
            _check_type(field, job.connection.dialect, cursor.lookback)
            with duck.session(job.confinement) as connection:
                greatest = f"max({quoted(field.name)})"
                found = connection.sql(
                    f"select {greatest}::varchar, {greatest} from {duck.scan(cursor.held)}"
                )
                last, value = (column[0].as_py() for column in found.to_arrow_table().columns)
        if last is None and cursor.appends:
            raise Refused(
                f"The rows that {cursor.held.name!r} has have no {cursor.column!r}, so all would be appended again.",
                "Give `--cursor` a column that they have, or fetch into a new dataset.",
            ).quoting_nothing()
        if last is None:
            return cls(job, cursor)
        return cls(job, cursor, last, Since(cursor.column, _earlier(value, cursor)))

    def write(self, batches: Iterable[pa.RecordBatch], offered: Schema, accept: Accept) -> Written:
        job, cursor, names = self.job, self.cursor, list(by_name(offered))
        if cursor.column.lower() not in names:
            raise NotFound(
                f"The query gives no column {cursor.column!r}, which is its cursor.",
                suggest(cursor.column, (field.name for field in offered), otherwise="Or select it."),
            ).quoting_nothing()
        place = names.index(cursor.column.lower())
        _check_type(offered[place], job.connection.dialect, None)
        _check_type(accept.schema[place], job.connection.dialect, cursor.lookback)
        batches, shape = _with_a_cursor(batches, place, accept.schema[place]), digest(cursor.query, names)
        if self.since is None:
            return replace(write_batches(batches, accept, job.output), state=json.dumps({"query": shape}))
        with duck.spill_folder(job.confinement) as folder:
            path = str(Path(folder, "fetched.parquet"))
            fetched = write_batches(batches, replace(accept, path=path), job.output)
            with duck.session(job.confinement, [Table("fetched", accept.schema, (path,))]) as connection:
                unlike = json.loads(job.state).get("query") != shape
                rows, unlike = self._new_rows(connection, accept.schema, accept.schema[place], unlike=unlike)
                written = write_accepted(connection, f"({rows})", {}, replace(accept, splitting=None))
        return replace(written, notes=fetched.notes, state=json.dumps({} if unlike else {"query": shape}))

    def _new_rows(
        self, connection: duck.Connection, schema: Schema, field: Field, *, unlike: bool
    ) -> tuple[str, bool]:
        """A query for them. `unlike` says, before and after, whether another query gave some of the recent rows."""
        cursor, column = self.cursor, quoted(field.name)
        assert self.since is not None
        assert self.last is not None
        assert cursor.held is not None
        least = self.since.value
        least = f"{least:f}" if isinstance(least, Decimal) else f"{literal(str(least))}::{field.type.sql}"
        if not cursor.appends:  # A key's row is applied again with no effect.
            return f"from fetched where {column} >= {least}", False
        last = f"{literal(self.last)}::{field.type.sql}"
        recent, held = f"where {column} between {least} and {last}", replace(cursor.held, schema=schema)
        connection.execute(f"create temp table had as from {duck.scan(held)} {recent}")
        connection.execute(f"create temp table fresh as from fetched {recent} except all from had")
        if key := [quoted(name) for name in cursor.key if name.lower() in by_name(schema)]:
            _drop_matching(connection, "had", [*key, column])
        if not key and _has_gone(connection, column):
            _drop_reworked(connection, schema, column, cursor.held.name, unlike=unlike)
        else:
            unlike = False
        return f"(from fresh order by all) union all (from fetched where {column} > {last})", unlike


def _has_gone(connection: duck.Connection, cursor: str) -> bool:
    """Whether some rows did not come again, and others with their cursor did. Those may be the same, changed."""
    connection.execute("create temp table gone as from had except all from fetched")
    connection.execute(f"delete from gone where {cursor} not in (select {cursor} from fresh)")
    return bool(connection.execute("from gone limit 1").fetchall())


def _drop_reworked(
    connection: duck.Connection, schema: Schema, cursor: str, dataset: str, *, unlike: bool
) -> None:
    """Recognise the rows that an earlier query gave otherwise, by the columns that it left mostly alike."""

    def count(rows: str) -> int:
        return int(connection.execute(f"select count(*) from ({rows})").fetchall()[0][0])

    if not unlike:
        raise Refused(
            f"Some rows that {dataset!r} has did not come again as they were, so others with the same cursor may be "
            "new, or those rows changed. Nothing was written.",
            "Name the columns that tell its rows apart with `--key`.",
        ).quoting_nothing()
    gone = count("from gone")
    alike = [cursor]
    for column in {quoted(field.name) for field in schema} - {cursor}:
        pair = f"select {cursor}, {column}"
        if 2 * count(f"{pair} from gone except all {pair} from fresh") < gone:
            alike.append(column)
    columns = f"select {', '.join(alike)}"
    if count(f"({columns} from fresh except all {columns} from gone) intersect {columns} from gone"):
        raise Refused(
            f"The query of {dataset!r} now gives other values for rows that it has, and those cannot be told from "
            "new rows with the same cursor. Nothing was written.",
            "Name the columns that tell its rows apart with `--key`, or run the earlier query once more first.",
        ).quoting_nothing()
    _drop_matching(connection, "gone", alike)


def _drop_matching(connection: duck.Connection, table: str, columns: list[str]) -> None:
    same = " and ".join(f"fresh.{each} is not distinct from {table}.{each}" for each in columns)
    connection.execute(f"delete from fresh where exists (from {table} where {same})")


def _with_a_cursor(batches: Iterable[pa.RecordBatch], place: int, stored: Field) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        if batch.column(place).null_count:
            raise Invalid(
                f"The cursor {batch.schema.names[place]!r} is null in some rows, so no run could tell whether they "
                "are new. Nothing was written.",
                "Fill it in with `coalesce` in the query, or leave those rows out.",
            ).quoting_nothing()
        if (
            stored.type.kind is Kind.STRING
            and pc.match_substring_regex(batch.column(place), _DAY).false_count
        ):
            raise Invalid(
                f"The cursor {stored.name!r} has text that is no time like 2024-01-31 12:00:00, so its order is "
                "unknown. Nothing was written.",
                "Make it a number or such a time in the query.",
            ).quoting_nothing()
        yield batch


def _check_type(field: Field, dialect: Dialect, lookback: str | None) -> None:
    """Texts are in another order in each collation. SQLite keeps its times in them, and compares bytes."""
    kind = field.type.kind
    if kind not in (*_TIMES, *_NUMBERS, Kind.NULL, *[Kind.STRING] * (dialect is Dialect.SQLITE)):
        raise Refused(
            f"The cursor {field.name!r} is {field.type}.",
            "Give `--cursor` a column of times, dates or numbers.",
        ).quoting_nothing()
    if (
        lookback
        and kind is not Kind.NULL
        and isinstance(parse_lookback(lookback), Decimal) != (kind in _NUMBERS)
    ):
        raise Invalid(
            f"The cursor {field.name!r} is {field.type}, so it cannot look back by {lookback!r}.",
            f"Give `--lookback` {'a plain number' if kind in _NUMBERS else 'a time, such as 2h'}.",
        ).quoting_nothing()


def _earlier(value: Any, cursor: Cursor) -> Any:
    """`value` less the lookback."""
    if not cursor.lookback:
        return value
    span: Any = parse_lookback(cursor.lookback)
    if not isinstance(value, str | date):
        return value - (float(span) if isinstance(value, float) else span)
    try:
        time: Any = datetime.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise Invalid(
            f"The cursor {cursor.column!r} is text that does not read as a time, so it cannot look back.",
            "Write times as 2024-01-31 12:00:00 in the query, or use `--no-lookback`.",
        ).quoting_nothing() from None
    if not isinstance(time, datetime):
        span = timedelta(days=-(-span // timedelta(days=1)))
    time -= min(span, timedelta(days=time.toordinal() - 1))
    # A text comes before all that start with it, whatever fraction or zone they go on with.
    return time.isoformat(value[10:11] or " ")[: min(len(value), 19)] if isinstance(value, str) else time
