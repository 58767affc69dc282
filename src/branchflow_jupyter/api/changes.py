"""How two sets of definitions differ."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class FieldChange:
    field: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Change:
    kind: str
    """`transformation`, `dataset`, `module`, `macro` or `check`."""
    name: str
    action: Literal["added", "changed", "deleted"]
    language: str | None = None
    before: str | None = None
    """The code before and after, for kinds that have code."""
    after: str | None = None
    diff: str = ""
    fields: tuple[FieldChange, ...] = ()


@dataclass(frozen=True)
class Saved:
    """What an edit did. With no changes, no version was made."""

    name: str
    branch: str
    version: int
    changes: tuple[Change, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class LostRows:
    dataset: str
    rows: int
    in_production: bool = False
    """They are production's, and go when the branch is merged."""
