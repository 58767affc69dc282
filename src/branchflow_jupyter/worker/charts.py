"""Sums up any number of rows as the few points of a chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..model import charts
from ..model.charts import Bucket, Chart, ChartPlan, ChartPoint
from ..model.types import Kind, Type, by_name, literal, quoted
from . import duck
from .channel import Channel
from .pages import filtered, shortened
from .protocol import Charted, DrawChart, Table

_MEASURES = {"count": "count(*)", "sum": "fsum(y)", "mean": "favg(y)", "min": "min(y)", "max": "max(y)"}
_EXACT_MEASURES = {**_MEASURES, "sum": "sum(exact)", "mean": "avg(exact)"}
"""As floats, amounts that cancel leave a remainder, which an axis would stretch to the chart's full height."""
_LARGEST_EXACT = 1e37

_Sides = list[tuple[ChartPoint, ...]]
"""The points of the rows, and then those of any earlier rows."""


@dataclass(frozen=True)
class _Drawable:
    """The rows that have a place on a chart."""

    source: str
    """A `from` clause with `x` and `exact` as they are stored, `y` as a double, and `side`, 1 for an earlier row."""
    sides: range
    x_kind: Kind
    measure: str
    count: int
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    x_values: int
    """Roughly how many finite ones differ, where they are numbers or times."""
    notes: list[str]


def draw_chart(job: DrawChart, _: Channel) -> Charted:
    plan, tables = job.plan, [job.table, *([job.before] if job.before else [])]
    with duck.session(job.confinement, [each for table in tables for each in table.inputs]) as connection:
        rows = _survey(connection, tables, [filtered(connection, t, job.filters) for t in tables], plan)
        if not rows.count:
            return Charted(_chart(plan, [() for _ in tables], rows.notes))
        return Charted({"bar": _bars, "line": _line, "scatter": _scatter}[plan.kind](connection, rows, plan))


def _chart(plan: ChartPlan, sides: _Sides, notes: Sequence[str], bucket: Bucket | None = None) -> Chart:
    grouping = charts.note_buckets(plan, bucket) if bucket else []
    return Chart(plan, sides[0], (*grouping, *notes), bucket.width if bucket else None, *sides[1:])


def _survey(
    connection: duck.Connection, tables: list[Table], sources: list[str], plan: ChartPlan
) -> _Drawable:
    """Any value can name a bar, but only a finite one has a place on an axis. No row is left out twice."""
    x_kind, sides = _type_of(plan.x, tables[0]).kind, range(len(tables))
    y = quoted(plan.y) if plan.y is not None else "0"
    each = (
        f"select {n} as side, {quoted(plan.x)} as x, {y} as exact, {y}::double as y {sources[n]}"
        for n in sides
    )
    pairs = f"from ({' union all '.join(each)})"
    x = "0" if plan.kind == "bar" else "x"
    placed = f"isfinite({x}) and isfinite(y)"
    causes = (
        f"{x} is null",
        f"not isfinite({x})",
        f"isfinite({x}) and y is null",
        f"isfinite({x}) and not isfinite(y)",
    )
    lost = (
        "[" + ", ".join(f"count(*) filter ({cause} and side = {n})" for n in sides) + "]" for cause in causes
    )
    axis = "x" if x_kind in (*charts.NUMBERS, *charts.TIMES) else "0"
    on_axis = f"filter (isfinite({axis}) and isfinite(y))"
    ((count, x_nulls, x_odd, y_nulls, y_odd, x_values, x_low, x_high, y_low, y_high),) = connection.execute(
        f"""select count(*) filter ({placed}), {", ".join(lost)}, approx_count_distinct({axis}) {on_axis},
            {", ".join(_position(f"{end}({axis}) {on_axis}", x_kind) for end in ("min", "max"))},
            min(y) filter ({placed}), max(y) filter ({placed})
        {pairs}"""
    ).fetchall()
    notes = charts.note_left_out(plan.x, x_nulls, x_odd) + charts.note_left_out(plan.y or "", y_nulls, y_odd)
    y_types = [_type_of(plan.y, table) for table in tables if plan.y is not None]
    exact = count and all(_sums_exactly(type_, count * max(-y_low, y_high)) for type_ in y_types)
    measure = (_EXACT_MEASURES if exact else _MEASURES)[plan.measure or "count"]
    source = f"{pairs} where {placed}"
    return _Drawable(source, sides, x_kind, measure, count, (x_low, x_high), (y_low, y_high), x_values, notes)


def _type_of(column: str, table: Table) -> Type:
    return by_name(table.schema)[column.lower()].type


def _sums_exactly(type_: Type, largest_total: float) -> bool:
    return type_.kind in (*charts.WHOLE, Kind.DECIMAL) and largest_total * 10**type_.scale < _LARGEST_EXACT


def _bucket(connection: duck.Connection, rows: _Drawable, most: int) -> Bucket | None:
    """None if each value can have a group of its own."""
    # The estimate only saves grouping by millions of values. Near the limit, they are counted.
    few = most / 4 > rows.x_values
    if not few and rows.x_values < 4 * most:
        ((few,),) = connection.execute(
            f"select count(distinct x) <= {most} {rows.source} and isfinite(x)"
        ).fetchall()
    return None if few else charts.bucket_for(rows.x_kind, *rows.x_range, most)


def _bars(connection: duck.Connection, rows: _Drawable, plan: ChartPlan) -> Chart:
    ordered, compared = rows.x_kind in (*charts.NUMBERS, *charts.TIMES), len(rows.sides) > 1
    # Whole numbers may be ids, of which a range means nothing.
    bucket = (
        _bucket(connection, rows, charts.MOST_BARS) if ordered and rows.x_kind not in charts.WHOLE else None
    )
    key, label = _start_of(bucket, rows.x_kind) if bucket else ("x", shortened("x::varchar"))
    heights = [f"coalesce(y{n}, 0)" for n in rows.sides]
    finite = " and ".join(f"isfinite({height})" for height in heights)
    longest = f"order by abs({' - '.join(heights)}) desc, abs({heights[0]}) desc, x limit {charts.MOST_BARS}"
    found = connection.execute(
        f"""with groups as materialized ({_grouped(rows, key)}),
        shown as (from groups where {finite} {"" if bucket else longest})
        select drawable, overflowing, {label}, {_measured(rows)}
        from (select count(*) filter ({finite}) as drawable, count(*) - drawable as overflowing from groups)
        left join shown on true order by {"" if ordered else f"coalesce(y0, y{rows.sides[-1]}) desc,"} x nulls last"""
    ).fetchall()
    drawable, overflowing, *_ = found[0]
    cut = [] if bucket else charts.note_bars(drawable, compared)
    sides = _points([(at, *group[2:]) for at, group in enumerate(found)], rows)
    return _chart(plan, sides, [*cut, *rows.notes, *charts.note_overflow(overflowing)], bucket)


def _line(connection: duck.Connection, rows: _Drawable, plan: ChartPlan) -> Chart:
    bucket = _bucket(connection, rows, charts.MOST_LINE_POINTS)
    key, label = _start_of(bucket, rows.x_kind) if bucket else ("x", "x::varchar")
    found = connection.execute(
        f"select {_position('x', rows.x_kind)}, {label}, {_measured(rows)} from ({_grouped(rows, key)}) order by x"
    ).fetchall()
    finite = [group for group in found if all(math.isfinite(number or 0) for number in group[2:])]
    return _chart(
        plan, _points(finite, rows), [*rows.notes, *charts.note_overflow(len(found) - len(finite))], bucket
    )


def _points(groups: Sequence[Sequence[Any]], rows: _Drawable) -> _Sides:
    """A group is its position, its label, and each side's measure and count."""
    return [
        tuple(
            ChartPoint(at, each[2 * n], each[2 * n + 1], label)
            for at, label, *each in groups
            if each[2 * n + 1]
        )
        for n in rows.sides
    ]


def _start_of(bucket: Bucket, kind: Kind) -> tuple[str, str]:
    """Where the bucket of an `x` starts, and the label of such a start."""
    if kind in charts.TIMES:
        start = f"time_bucket(interval {literal(bucket.name)}, make_timestamp(epoch_us(x)))"
        start = f"if(isfinite(x), {start}, x::timestamp)"
        return start, "x::date::varchar" if bucket.whole_days else "x::varchar"
    width = _double(bucket.width)
    # A Float counts as it is written. Widened, 0.7 is 0.69999999.
    value = "x::varchar::double" if kind is Kind.FLOAT else "x::double"
    # In floats 0.3 / 0.1 is just under 3.
    steps = f"x::double / {width}" if kind in charts.WHOLE else f"round({value} / {width}, 9)"
    return f"floor({steps}) * {width} + 0", "printf('%.15g', x)"


def _scatter(connection: duck.Connection, rows: _Drawable, plan: ChartPlan) -> Chart:
    """Every cell that has a row gives a point, in the middle of its rows. So a lone row is exactly where it lies."""
    across, up = charts.SCATTER_CELLS
    cells = f"{_cell('x', rows.x_range, across)}, {_cell('y', rows.y_range, up)}"
    found = connection.execute(
        f"select min(x) / 2 + max(x) / 2, min(y) / 2 + max(y) / 2, count(*), side "
        f"from (select {_position('x', rows.x_kind)} as x, y, side {rows.source}) "
        f"group by side, {cells if rows.count > across * up else 'x, y'} order by 1, 2"
    ).fetchall()
    sides = [
        tuple(ChartPoint(x, y, count, None) for x, y, count, side in found if side == n) for n in rows.sides
    ]
    return _chart(plan, sides, [*charts.note_cells(rows.count, len(found)), *rows.notes])


def _cell(column: str, ends: tuple[float, float], cells: int) -> str:
    low, high = ends
    width = (high / cells - low / cells) or 1
    return f"least(floor({column} / {_double(width)} - {_double(low / width)}), {cells - 1}).greatest(0)"


def _grouped(rows: _Drawable, key: str) -> str:
    each = (
        f"({rows.measure} filter (side = {n}))::double as y{n}, count(*) filter (side = {n}) as n{n}"
        for n in rows.sides
    )
    return f"select x, {', '.join(each)} from (select * replace ({key} as x) {rows.source}) group by x"


def _measured(rows: _Drawable) -> str:
    return ", ".join(f"y{n}, n{n}" for n in rows.sides)


def _position(value: str, kind: Kind) -> str:
    return f"(epoch_us({value}) / 1000)" if kind in charts.TIMES else f"({value})::double"


def _double(number: float) -> str:
    return f"'{number!r}'::double"
