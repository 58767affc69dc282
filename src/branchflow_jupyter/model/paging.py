"""How a grid orders and narrows its rows."""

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
