"""What tracing a column, or a change, finds. Surfaces import these, so they need no engine."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Link(StrEnum):
    """How one column bears on another, from the closest to the loosest. A path is as loose as its loosest link."""

    VALUE = "value"
    ROWS = "rows"
    """By a filter, a join, a grouping, a key, or sorting with a limit."""
    CHECK = "check"
    """By a check on the other's dataset, which can keep it from being written."""
    PYTHON = "python"
    ASSUMED = "assumed"
    """By SQL that could not be read."""


@dataclass(frozen=True)
class TracedColumn:
    dataset: str
    column: str
    link: Link


@dataclass(frozen=True)
class Trace:
    column: str | None
    upstream: tuple[TracedColumn, ...]
    downstream: tuple[TracedColumn, ...]
    """Both have the most closely linked datasets first."""
    checks: tuple[str, ...]
    writers: tuple[str, ...]
    """Those that use the column, or one that it reaches."""
    python: tuple[str, ...]
    """The Python steps on the way, which count as using all of their inputs' columns."""
    notes: tuple[str, ...]
    """Where else that is assumed, and why."""


@dataclass(frozen=True)
class Reached:
    kind: Literal["transformation", "check"]
    name: str
    """As `DATAFLOW.NAME` in another dataflow."""
    problem: str | None = None
    """How the change breaks it."""
    presumed: bool = False
    """Whether that is only because it counts as using every column, as Python does."""
    undecided: bool = False
    """Whether only a run can tell, because the columns of one of its inputs are not known."""

    @property
    def title(self) -> str:
        return f"the check {self.name!r}" if self.kind == "check" else repr(self.name)
