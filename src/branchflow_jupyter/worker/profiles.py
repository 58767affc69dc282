"""Sums up columns: how many values are null, and how the rest are spread."""

import datetime
import math
from typing import Any

from ..model.paging import ColumnProfile, Histogram
from ..model.types import Field, Kind, by_name, quoted
from . import duck
from .channel import Channel
from .protocol import Profile, Profiled, Table

_RANGES = 12
_COMMONEST = 8
_WHOLE = (Kind.INTEGER, Kind.LONG)
_NUMBERS = (*_WHOLE, Kind.FLOAT, Kind.DOUBLE, Kind.DECIMAL)
_TIMES = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)
_DAY = 86_400


def profile(job: Profile, _: Channel) -> Profiled:
    known = {name: field for table in job.tables for name, field in by_name(table.schema).items()}
    with duck.session(job.confinement, job.tables[0].inputs) as connection:
        return Profiled(tuple(_column(connection, job.tables, known[name.lower()]) for name in job.columns))


def _column(connection: duck.Connection, tables: tuple[Table, ...], field: Field) -> ColumnProfile:
    kind, column = field.type.kind, quoted(field.name)
    ordered = kind in (*_NUMBERS, *_TIMES)
    value = (
        f"epoch({column})"
        if kind in _TIMES
        else f"{column}::double"
        if ordered
        else f"left({column}::varchar, 80)"
    )
    sides = (
        f"select {side} as side, {column} is null as absent, {value} as v from {duck.scan(table)}"
        for side, table in enumerate(tables)
        if field.name.lower() in by_name(table.schema)
    )
    rows = f"({' union all '.join(sides)})"
    totals = {
        side: (count, absent)
        for side, count, absent in connection.execute(
            f"select side, count(*), count_if(absent) from {rows} group by 1"
        ).fetchall()
    }
    bins, counts = _ranges(connection, rows, kind) if ordered else _commonest(connection, rows)
    first, *others = (
        Histogram(*totals.get(side, (0, 0)), tuple(counts.get((side, n), 0) for n in range(len(bins))))
        for side in range(len(tables))
    )
    return ColumnProfile(field.name, ordered, tuple(bins), first, others[0] if others else None)


_Bins = tuple[list[str], dict[tuple[int, int], int]]


def _ranges(connection: duck.Connection, rows: str, kind: Kind) -> _Bins:
    finite = f"(from {rows} where isfinite(v))"
    ((low, high),) = connection.execute(f"select min(v), max(v) from {finite}").fetchall()
    if low is None:
        return [], {}
    # Whole numbers and days get ranges that each hold equally many of them.
    unit = 1 if kind in _WHOLE else _DAY if kind is Kind.DATE else 0
    width = (
        math.ceil((high - low + unit) / unit / _RANGES) * unit
        if unit
        else (high / _RANGES - low / _RANGES) or 1.0
    )
    number = min(_RANGES, math.floor(high / width - low / width) + 1)
    which = f"least(floor(v / $width - $low / $width + 1e-9), {number - 1})::int"
    found = connection.execute(
        f"select side, {which}, count(*) from {finite} group by all",
        {"low": low, "width": float(width)},
    ).fetchall()
    edges = ((low + n * width, min(low + (n + 1) * width - unit, high)) for n in range(number))
    bins = [" to ".join(dict.fromkeys(_label(edge, kind) for edge in pair)) for pair in edges]
    return bins, {(side, n): count for side, n, count in found}


def _label(value: float, kind: Kind) -> str:
    if kind not in _TIMES:
        return f"{value:.0f}" if kind in _WHOLE or 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    try:
        moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=value)
    except OverflowError:
        return "…"
    return moment.date().isoformat() if kind is Kind.DATE else moment.isoformat(" ", "minutes")


def _commonest(connection: duck.Connection, rows: str) -> _Bins:
    # Counting every distinct text would take memory in proportion to the table.
    ((likely,),) = connection.execute(f"select approx_top_k(v, {4 * _COMMONEST}) from {rows}").fetchall()
    query = f"select side, v, count(*) from {rows} where v in $likely group by all"
    found: list[Any] = connection.execute(query, {"likely": likely}).fetchall() if likely else []
    totals = {value: sum(count for _, other, count in found if other == value) for _, value, _ in found}
    bins = sorted(totals, key=lambda value: (-totals[value], value))[:_COMMONEST]
    return bins, {(side, bins.index(value)): count for side, value, count in found if value in bins}
