"""How a step's rows differ from those that a test expects."""

from dataclasses import dataclass
from typing import Literal

from ..errors import counted


@dataclass(frozen=True)
class DiffRow:
    side: Literal["missing", "unexpected"]
    cells: tuple[str, ...]
    """As a test would write them. One that the test leaves out is empty."""
    differing: tuple[int, ...] = ()
    """Where a missing row differs from the unexpected one after it, which is the nearest."""


@dataclass(frozen=True)
class RowDiff:
    columns: tuple[str, ...]
    rows: tuple[DiffRow, ...]
    """The first few of either side."""
    missing: int
    unexpected: int
    matched: int

    @property
    def summary(self) -> str:
        counts = ((self.missing, "missing"), (self.unexpected, "unexpected"))
        return ", ".join(f"{counted(count, 'row')} {word}" for count, word in counts if count) + "."
