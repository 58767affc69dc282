"""Sums up any number of rows as the few points of a chart."""

import math
from dataclasses import dataclass

from ..model import charts
from ..model.charts import Bucket, Chart, ChartPlan, ChartPoint
from ..model.types import Kind, literal, quoted
from . import duck
from .channel import Channel
from .pages import filtered, shortened
from .protocol import Charted, DrawChart

_MEASURES = {
    "count": "count(*)::double",
    "sum": "fsum(y)",
    "mean": "favg(y)",
    "min": "min(y)",
    "max": "max(y)",
}


@dataclass(frozen=True)
class _Drawable:
    """The rows that have a place on a chart."""

    source: str
    """A `from` clause with the columns `x`, as it is stored, and `y`, as a double."""
    x_kind: Kind
    count: int
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    x_values: int
    """Roughly how many differ."""
    notes: list[str]


def draw_chart(job: DrawChart, _: Channel) -> Charted:
    plan = job.plan
    x_kind = next(field.type.kind for field in job.table.schema if field.name == plan.x)
    with duck.session(job.confinement, job.table.inputs) as connection:
        rows = _survey(connection, filtered(connection, job.table, job.filters), plan, x_kind)
        if not rows.count:
            return Charted(Chart(plan, (), tuple(rows.notes)))
        return Charted({"bar": _bars, "line": _line, "scatter": _scatter}[plan.kind](connection, rows, plan))


def _survey(connection: duck.Connection, source: str, plan: ChartPlan, x_kind: Kind) -> _Drawable:
    """Any value can name a bar, but only a finite one has a place on an axis. No row is left out twice."""
    y = quoted(plan.y) if plan.y is not None else "0"
    pairs = f"from (select {quoted(plan.x)} as x, {y}::double as y {source})"
    x = "0" if plan.kind == "bar" else "x"
    placed = f"isfinite({x}) and isfinite(y)"
    ends = (f"{end}({x}) filter ({placed})" for end in ("min", "max"))
    ((count, x_nulls, x_odd, y_nulls, y_odd, x_values, x_low, x_high, y_low, y_high),) = connection.execute(
        f"""select count(*) filter ({placed}),
            count(*) filter ({x} is null), count(*) filter (not isfinite({x})),
            count(*) filter (isfinite({x}) and y is null), count(*) filter (isfinite({x}) and not isfinite(y)),
            approx_count_distinct({x}) filter ({placed}),
            {", ".join("0" if plan.kind == "bar" else _position(end, x_kind) for end in ends)},
            min(y) filter ({placed}), max(y) filter ({placed})
        {pairs}"""
    ).fetchall()
    notes = charts.note_left_out(plan.x, x_nulls, x_odd) + charts.note_left_out(plan.y or "", y_nulls, y_odd)
    return _Drawable(
        f"{pairs} where {placed}", x_kind, count, (x_low, x_high), (y_low, y_high), x_values, notes
    )


def _bars(connection: duck.Connection, rows: _Drawable, plan: ChartPlan) -> Chart:
    ordered = rows.x_kind in (*charts.NUMBERS, *charts.TIMES)
    found = connection.execute(
        f"""with groups as materialized ({_grouped(rows, plan, "x")}),
        longest as (from groups where isfinite(y) order by abs(y) desc, x limit {charts.MOST_BARS})
        select y, n, {shortened("x::varchar")}, drawable, overflowing
        from (select count(*) filter (isfinite(y)) as drawable, count(*) - drawable as overflowing from groups)
        left join longest on true order by {"" if ordered else "y desc,"} x nulls last"""
    ).fetchall()
    *_, drawable, overflowing = found[0]
    points = tuple(ChartPoint(at, y, n, label) for at, (y, n, label, *_) in enumerate(found) if n)
    return Chart(plan, points, (*charts.note_bars(drawable), *rows.notes, *charts.note_overflow(overflowing)))


def _line(connection: duck.Connection, rows: _Drawable, plan: ChartPlan) -> Chart:
    def points_by(key: str, label: str) -> list[ChartPoint]:
        found = connection.execute(
            f"select {_position('x', rows.x_kind)}, y, n, {label} from ({_grouped(rows, plan, key)}) "
            f"order by x limit {charts.MOST_LINE_POINTS + 1}"
        )
        return [ChartPoint(*row) for row in found.fetchall()]

    bucket = None
    # The estimate only saves grouping by millions of values. Near the limit, they are counted.
    points = points_by("x", "x::varchar") if rows.x_values < 4 * charts.MOST_LINE_POINTS else None
    if points is None or len(points) > charts.MOST_LINE_POINTS:
        bucket = charts.bucket_for(rows.x_kind, *rows.x_range)
        points = points_by(*_start_of(bucket, rows.x_kind))
    finite = tuple(point for point in points if math.isfinite(point.y))
    grouping = charts.note_buckets(plan, bucket) if bucket else []
    notes = (*grouping, *rows.notes, *charts.note_overflow(len(points) - len(finite)))
    return Chart(plan, finite, notes, bucket.width if bucket else None)


def _start_of(bucket: Bucket, kind: Kind) -> tuple[str, str]:
    """Where the bucket of an `x` starts, and the label of such a start."""
    if kind in charts.TIMES:
        start = f"time_bucket(interval {literal(bucket.name)}, make_timestamp(epoch_us(x)))"
        return start, "x::date::varchar" if bucket.whole_days else "x::varchar"
    width = _double(bucket.width)
    # In floats 0.3 / 0.1 is just under 3.
    steps = f"x::double / {width}" if kind in charts.WHOLE else f"round(x::double / {width}, 9)"
    return f"floor({steps}) * {width}", "printf('%.15g', x)"


def _scatter(connection: duck.Connection, rows: _Drawable, plan: ChartPlan) -> Chart:
    """Every cell that has a row gives a point, in the middle of its rows. So a lone row is exactly where it lies."""
    across, up = charts.SCATTER_CELLS
    cells = f"{_cell('x', rows.x_range, across)}, {_cell('y', rows.y_range, up)}"
    found = connection.execute(
        f"select min(x) / 2 + max(x) / 2, min(y) / 2 + max(y) / 2, count(*), null "
        f"from (select {_position('x', rows.x_kind)} as x, y {rows.source}) "
        f"group by {cells if rows.count > across * up else 'x, y'} order by 1, 2"
    ).fetchall()
    points = tuple(ChartPoint(*row) for row in found)
    return Chart(plan, points, (*charts.note_cells(rows.count, len(points)), *rows.notes))


def _cell(column: str, ends: tuple[float, float], cells: int) -> str:
    low, high = ends
    width = (high / cells - low / cells) or 1
    return f"least(floor({column} / {_double(width)} - {_double(low / width)}), {cells - 1}).greatest(0)"


def _grouped(rows: _Drawable, plan: ChartPlan, key: str) -> str:
    measure = _MEASURES[plan.measure or "count"]
    return f"select x, {measure} as y, count(*) as n from (select {key} as x, y {rows.source}) group by x"


def _position(value: str, kind: Kind) -> str:
    return f"(epoch_us({value}) / 1000)" if kind in charts.TIMES else f"({value})::double"


def _double(number: float) -> str:
    return f"'{number!r}'::double"
