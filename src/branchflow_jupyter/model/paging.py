"""How a grid orders, narrows and sums up its rows."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Sort:
    column: str
    descending: bool = False


@dataclass(frozen=True)
class Filter:
    column: str
    test: Literal["contains", "=", "!=", "<", "<=", ">", ">=", "is null", "is not null"]
    value: str = ""


@dataclass(frozen=True)
class Histogram:
    rows: int
    nulls: int
    counts: tuple[int, ...]
    """One for each of the profile's `bins`."""


@dataclass(frozen=True)
class ColumnProfile:
    column: str
    ordered: bool
    """Whether the bins are ranges from low to high. Otherwise they are the commonest values."""
    bins: tuple[str, ...]
    histogram: Histogram
    beside: Histogram | None = None


_MOMENT = re.compile(
    r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](\d\d?)(?::(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?)?"
    r" ?(Z|[-+]\d\d(?::?\d\d)?)?)?)?)?",
    re.ASCII,
)
_UNITS = ("year", "month", "day", "hour", "minute", "second")


@dataclass(frozen=True)
class Span:
    """All the time that a date or a time stands for: `2024-03` is a month, and `2024-03-15 10:30` a minute."""

    start: str
    zone: str
    length: str


def span_of(text: str) -> Span | None:
    """None unless it starts with the year. Any other order would be a guess."""
    if (match := _MOMENT.fullmatch(text)) is None:
        return None
    *parts, fraction, zone = match.groups()
    given = [part for part in parts if part is not None]
    year, month, day, hour, minute, second = given + ["", "1", "1", "0", "0", "0"][len(given) :]
    start = f"{year}-{month:0>2}-{day:0>2} {hour:0>2}:{minute:0>2}:{second:0>2}.{fraction or 0}"
    length = f"{10 ** (6 - len(fraction))} microsecond" if fraction else f"1 {_UNITS[len(given) - 1]}"
    return Span(start, zone or "", length)
