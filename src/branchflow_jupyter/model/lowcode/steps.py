"""One low-code step, as a value."""

from dataclasses import dataclass
from typing import Literal

StepKind = Literal[
    "from",
    "filter",
    "select",
    "rename",
    "derive",
    "cast",
    "join",
    "union",
    "aggregate",
    "deduplicate",
    "fill_nulls",
]
JOINS = ("inner", "left", "right", "full", "semi", "anti")


@dataclass(frozen=True)
class LowCodeStep:
    """Each kind uses only some of the fields."""

    kind: StepKind
    dataset: str = ""
    """For `from`, `join` and `union`."""
    expression: str = ""
    """For `filter`."""
    columns: tuple[str, ...] = ()
    """What `select` keeps, and what `aggregate` and `deduplicate` group by."""
    pairs: tuple[tuple[str, str], ...] = ()
    """A column and its new name, expression, type, match in a join, or the SQL constant that fills its nulls."""
    how: str = "inner"
    """For `join`: inner, left, right, full, semi or anti."""
    order: str = ""
    """For `deduplicate`: which row of a group comes first and is kept, as in `updated desc`."""


def title_of(number: int, kind: str) -> str:
    return f"Step {number} ({kind.replace('_', ' ')})"
