"""How a grid orders, narrows and sums up its rows."""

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
