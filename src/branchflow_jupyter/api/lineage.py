"""Where columns come from, and what they reach."""

from dataclasses import dataclass

from ..model.lineage.findings import Trace
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class LineageInfo(Trace):
    on: BranchRef
    dataset: str


@dataclass(frozen=True)
class ExpectedColumn:
    name: str
    type: str


@dataclass(frozen=True)
class ExpectedColumns:
    """Those that steps will see of a dataset, once the code that is saved has run."""

    columns: tuple[ExpectedColumn, ...]
    known: bool
    """If not, they are the ones that it last had."""


class GetLineage(Operation[LineageInfo], route="lineage.trace", access="read"):
    on: BranchRef
    name: str
    column: str | None = None


class ExpectColumns(Operation[dict[str, ExpectedColumns]], route="lineage.columns", access="read"):
    """By name, for those of `names` that exist."""

    on: BranchRef
    names: tuple[str, ...]
