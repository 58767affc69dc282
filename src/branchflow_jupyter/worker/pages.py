"""Cuts a page of a table for the grid."""

from dataclasses import replace

import duckdb

from ..model.errors import Invalid
from ..model.names import find
from ..model.paging import Filter, span_of
from ..model.revealing import revealed
from ..model.types import Field, Kind, literal, quoted
from . import duck
from .channel import Channel
from .protocol import CutPage, PageCut, Sql, Table
from .skipping import narrowed

_LONGEST_VALUE = 500
_TIMES = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)
_NUMBERS = (Kind.INTEGER, Kind.LONG, Kind.DECIMAL)


def cut_page(job: CutPage, _: Channel) -> PageCut:
    fields = {field.name: field for field in job.table.schema}
    with duck.session(job.confinement, job.table.inputs) as connection:
        rows = filtered(connection, job.table, job.filters)
        order = ""
        if job.sort:
            # Ties are broken by every other column, so that no row shows on two pages.
            first = f"{quoted(find('column', job.sort.column, fields))} {'desc' if job.sort.descending else 'asc'}"
            order = f"order by {first} nulls last, {', '.join(map(quoted, fields))}"
        texts = ", ".join(shortened(f"{quoted(name)}::varchar", job.reveal) for name in fields)
        page = connection.execute(
            f"select {texts} from ({rows} {order} limit {job.limit} offset {job.offset})"
        ).fetchall()
        ((total,),) = connection.execute(f"select count(*) {rows}").fetchall()
    return PageCut(tuple(tuple(map(_revealed, row)) if job.reveal else row for row in page), total)


def filtered(connection: duck.Connection, table: Table, filters: tuple[Filter, ...]) -> str:
    """The `from` and `where` clauses of the rows that pass a grid's filters."""
    fields = {field.name: field for field in table.schema}
    tests = [_test(connection, fields[find("column", each.column, fields)], each) for each in filters]
    where = f"where {' and '.join(tests) or 'true'}"
    (rows,) = narrowed(Sql(f"from rows {where}", (replace(table, name="rows"),))) if tests else (table,)
    return f"from {duck.scan(rows)} {where}"


def shortened(text: str, reveal: bool = False) -> str:
    """To `reveal`, a checksum stands for what is cut, where two values may differ too."""
    ending = f"'… #' || left(md5({text}), 8)" if reveal else "'…'"
    return f"if(length({text}) > {_LONGEST_VALUE}, left({text}, {_LONGEST_VALUE}) || {ending}, {text})"


def _revealed(text: str | None) -> str | None:
    return None if text is None else revealed(text)


def _test(connection: duck.Connection, field: Field, wanted: Filter) -> str:
    column, value = quoted(field.name), literal(wanted.value.replace("\0", ""))
    if wanted.test in ("is null", "is not null"):
        return f"{column} {wanted.test}"
    if wanted.test == "contains":
        return f"contains(lower({column}::varchar), lower({value}))"
    if field.type.kind in _TIMES and wanted.value.lstrip("-") != "infinity":
        return _within(connection, field, wanted)
    if field.type.fields:
        column = f"{column}::varchar"
    elif field.type.kind is not Kind.STRING:
        # Cast to the column's own type, 1.5 would be rounded and then match 2.
        value += "::decimal(38,18)" if field.type.kind in _NUMBERS and "." in value else f"::{_wide(field)}"
    _check_comparable(connection, field, wanted, value)
    return f"{column} {'is distinct from' if wanted.test == '!=' else wanted.test} {value}"


def _within(connection: duck.Connection, field: Field, wanted: Filter) -> str:
    span, zoned = span_of(wanted.value), field.type.kind is Kind.TIMESTAMPTZ
    if span is None or (span.zone and not zoned):
        raise _incomparable(field, wanted)
    column = quoted(field.name)
    start = f"{literal(span.start + span.zone)}::{'timestamptz' if zoned else 'timestamp'}"
    _check_comparable(connection, field, wanted, start)
    end = f"{start} + interval {literal(span.length)}"
    inside = f"({column} >= {start} and {column} < {end})"
    tests = {
        "=": inside,
        "!=": f"{inside} is not true",
        "<": f"{column} < {start}",
        "<=": f"{column} < {end}",
    }
    return (tests | {">": f"{column} >= {end}", ">=": f"{column} >= {start}"})[wanted.test]


def _check_comparable(connection: duck.Connection, field: Field, wanted: Filter, value: str) -> None:
    try:
        connection.cursor().execute(f"select {value}").close()
    except duckdb.ConversionException:
        raise _incomparable(field, wanted) from None


def _incomparable(field: Field, wanted: Filter) -> Invalid:
    like = ", with the year first, as in 2024-12-31" * (field.type.kind in _TIMES)
    return Invalid(
        f"{wanted.value!r} cannot be compared with {field.name!r}, which is {field.type}.",
        f"Write the value as the column shows it{like}.",
    )


def _wide(field: Field) -> str:
    return "hugeint" if field.type.kind in _NUMBERS else field.type.sql
