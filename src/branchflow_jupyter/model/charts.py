"""What a chart of some rows shows, how its values are grouped, and what it says of those that it leaves out."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from .errors import Invalid
from .names import find
from .types import Field, Kind, Schema, by_name

MOST_BARS = 40
MOST_LINE_POINTS = 500
SCATTER_CELLS = (80, 40)
"""Across and up. With no more rows than there are cells, each is drawn where it is."""

WHOLE = (Kind.INTEGER, Kind.LONG)
NUMBERS = (*WHOLE, Kind.FLOAT, Kind.DOUBLE, Kind.DECIMAL)
TIMES = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)

_IDENTIFIER = re.compile(r"(?i:(?:^|[_ ])(?:id|code|number)|key)$|[a-z]I[dD]$")
_CALENDAR_PARTS = ("year", "quarter", "month", "week", "day", "weekday", "hour", "minute")
_DAY = 86_400_000
_PERIODS = (
    ("millisecond", 1, (1, 10, 100)),
    ("second", 1000, (1, 5, 15)),
    ("minute", 60_000, (1, 5, 15)),
    ("hour", 3_600_000, (1, 6)),
    ("day", _DAY, (1,)),
    ("week", 7 * _DAY, (1,)),
    ("month", 30 * _DAY, (1, 3)),
    ("year", 365 * _DAY, (1, 10, 100, 1000, 10_000, 100_000)),
)


@dataclass(frozen=True)
class ChartChoice:
    """What is left out is chosen to suit the columns."""

    kind: Literal["bar", "line", "scatter"] | None = None
    x: str | None = None
    y: str | None = None
    measure: Literal["count", "sum", "mean", "min", "max"] | None = None


@dataclass(frozen=True)
class ChartPlan:
    kind: Literal["bar", "line", "scatter"]
    x: str
    y: str | None
    """None where rows are counted."""
    measure: Literal["count", "sum", "mean", "min", "max"] | None
    """None for a scatter."""
    x_options: tuple[str, ...]
    y_options: tuple[str, ...]


@dataclass(frozen=True)
class ChartPoint:
    x: float
    """A number, the milliseconds since 1970 in UTC, or a bar's position."""
    y: float
    rows: int
    label: str | None
    """`x` as the grid shows it. None for the bar of nulls, and in a scatter."""


@dataclass(frozen=True)
class Chart:
    plan: ChartPlan
    points: tuple[ChartPoint, ...]
    notes: tuple[str, ...]
    """How the rows were grouped, and which of them are not shown."""
    step: float | None = None
    """About how wide the buckets are, if it has any."""
    before: tuple[ChartPoint, ...] | None = None
    """The points of the earlier rows that it is compared with, in the same groups."""


@dataclass(frozen=True)
class Bucket:
    width: float
    """In the units of a point's `x`."""
    name: str
    """For a period, it is also an interval in SQL."""

    @property
    def whole_days(self) -> bool:
        return self.width >= _DAY


def comparable(after: Schema, before: Schema, names: Collection[str]) -> Schema:
    """Those of the named columns whose values on the two sides can share an axis."""
    earlier = by_name(before)
    return tuple(
        field
        for field in after
        if field.name in names and (other := earlier.get(field.name.lower()))
        if other.type.sql == field.type.sql or other.type.kind is field.type.kind is Kind.DECIMAL
    )


def plan_chart(schema: Schema, choice: ChartChoice) -> ChartPlan:
    """Fill in what `choice` leaves out, and refuse a column that its chart cannot show."""
    numbers = [field for field in schema if field.type.kind in NUMBERS]
    times = [field for field in schema if field.type.kind in TIMES]
    names = [field for field in schema if field.type.kind in (Kind.STRING, Kind.BOOLEAN)]
    amounts = sorted(numbers, key=lambda field: (_identifies(field), field.type.kind in WHOLE))
    kind = choice.kind or ("line" if times or (len(numbers) > 1 and not names) else "bar")
    suitable = {
        "bar": [*sorted(names, key=_identifies), *times, *schema],
        "line": [*times, *numbers],
        "scatter": [*amounts, *times] if len(numbers) > 1 else [*times, *numbers],
    }[kind]
    if not suitable or (kind == "scatter" and not numbers):
        needed = {"bar": "a column", "line": "a column of numbers or times", "scatter": "a column of numbers"}
        raise Invalid(f"A {kind} chart needs {needed[kind]}.", "Choose a bar chart, or cast one in a query.")
    x = _chosen(schema, choice.x, suitable, f"the x axis of a {kind} chart") or suitable[0]
    others = [field for field in amounts if field != x]
    y = _chosen(schema, choice.y, numbers, "the y axis")
    measure = None
    if kind != "scatter":
        measurable = y or not all(map(_identifies, others))
        # A mean keeps its scale when a line's values are put in buckets.
        measure = choice.measure or ("count" if not measurable else "sum" if kind == "bar" else "mean")
    if measure != "count" and not numbers:
        raise Invalid(f"A {measure} needs a column of numbers.", "Count the rows, or cast one in a query.")
    return ChartPlan(
        kind,
        x.name,
        None if measure == "count" else (y or [*others, x][0]).name,
        measure,
        tuple(field.name for field in schema if field in suitable),
        tuple(field.name for field in numbers),
    )


def _identifies(field: Field) -> bool:
    """Whether its values name things, so that their total means nothing."""
    return _IDENTIFIER.search(field.name) is not None or (
        field.type.kind in WHOLE and field.name.lower() in _CALENDAR_PARTS
    )


def _chosen(schema: Schema, name: str | None, suitable: list[Field], place: str) -> Field | None:
    if name is None:
        return None
    fields = {field.name: field for field in schema}
    field = fields[find("column", name, fields)]
    if field not in suitable:
        raise Invalid(
            f"{field.name!r} is {field.type}, so it cannot be on {place}.", "Choose another column."
        )
    return field


def bucket_for(kind: Kind, low: float, high: float, most: int) -> Bucket:
    """The narrowest round width that covers a range in `most` buckets. Each holds as many whole values."""
    # The range itself can be too large for a float, and both of its ends can lie inside a bucket.
    least = high / (most - 2) - low / (most - 2)
    if kind in TIMES:
        return next(
            Bucket(count * length, _counted(count, unit).replace(",", ""))
            for unit, length, counts in _PERIODS
            for count in counts
            if count * length >= least
        )
    least = max(least, 1 if kind in WHOLE else 1e-300)
    widths = (float(f"{digit}e{math.floor(math.log10(least))}") for digit in (1, 2, 5, 10))
    width = next(width for width in widths if width >= least)
    return Bucket(width, f"a range of {width:,.15g}")


def note_left_out(column: str, nulls: Sequence[int], not_finite: Sequence[int]) -> list[str]:
    """Each has a count for the rows, and then one for any earlier rows."""

    def rows(after: int, before: int | None = None) -> str:
        return (
            _counted(after, "row")
            if before is None
            else f"{_counted(before, 'row')} before and {after:,} after"
        )

    causes = ((nulls, "null"), (not_finite, "NaN or infinite"))
    return [f"Left out: {rows(*n)} where {column!r} is {cause}." for n, cause in causes if any(n)]


def note_overflow(groups: int) -> list[str]:
    return [f"Left out: {_counted(groups, 'group')} whose total is too large to draw."] if groups else []


def note_bars(groups: int, compared: bool) -> list[str]:
    shown = f"pairs of bars that differ most, of {groups:,}," if compared else f"longest of {groups:,} bars"
    return [f"Only the {MOST_BARS} {shown} are shown."] if groups > MOST_BARS else []


def note_buckets(plan: ChartPlan, bucket: Bucket) -> list[str]:
    partial = " The first and the last may cover less." * (plan.measure in ("count", "sum"))
    mark = "bar" if plan.kind == "bar" else "point"
    return [f"{plan.x!r} has many values, so each {mark} is the {plan.measure} over {bucket.name}.{partial}"]


def note_cells(rows: int, points: int) -> list[str]:
    merged = f"{_counted(rows, 'row')} are drawn as {_counted(points, 'point')}."
    return (
        [f"{merged} Rows in one cell of a grid share a point, which is larger for more."]
        if points < rows
        else []
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
