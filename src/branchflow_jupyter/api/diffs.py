"""How the rows of two branches differ."""

from dataclasses import dataclass

from ..model.errors import Problem
from .changes import Change
from .operation import BranchRef, Operation
from .rows import ColumnInfo, Origin, RowSet


@dataclass(frozen=True)
class ComparedColumn:
    name: str
    changed: int
    """In how many rows its value differs. Without a key that cannot be told, and it is 0."""
    before: int
    """Where its earlier value stands in a row of `DiffInfo.rows`."""
    after: int
    """Where its later value stands. For a key, and without a key, it is the same place."""


@dataclass(frozen=True)
class DiffInfo:
    dataset: str
    before: Origin
    after: Origin
    key: tuple[str, ...]
    """Empty when rows were compared as multisets."""
    note: str | None
    """Why rows were compared as multisets."""
    tolerance: float
    added: int
    removed: int
    changed: int
    unchanged: int
    added_columns: tuple[ColumnInfo, ...]
    removed_columns: tuple[ColumnInfo, ...]
    columns: tuple[ComparedColumn, ...]
    """The columns that both sides have, on which rows are compared."""
    rows: RowSet
    """The rows that differ. The first column is `added`, `removed` or `changed`."""
    before_rows: RowSet | None
    after_rows: RowSet | None
    closed: Problem | None = None
    """Why the caller has the counts alone."""


@dataclass(frozen=True)
class BranchDiff:
    on: BranchRef
    against: str
    tolerance: float
    changes: tuple[Change, ...]
    datasets: tuple[DiffInfo, ...]
    """Those whose rows or columns differ."""
    identical: tuple[str, ...]
    not_run: tuple[str, ...]
    closed: tuple[str, ...] = ()
    """Those that were not compared, because the caller may not read them."""


class DiffDataset(Operation[DiffInfo], route="diff.dataset", access="read"):
    """`against` is the earlier side, by default main."""

    on: BranchRef
    name: str
    against: str | None = None
    key: tuple[str, ...] | None = None
    """By default the dataset's own. With an empty one, rows are compared whole."""
    tolerance: float = 0.0
    """Two floats are equal if they differ by at most this, or by this share of the larger."""
    reuse: bool = False
    """Rows that were compared already are not compared again, and keep their token."""


class DiffBranch(Operation[BranchDiff], route="diff.branch", access="read"):
    on: BranchRef
    against: str | None = None
    tolerance: float = 0.0
    reuse: bool = False


class DiffRehearsal(Operation[DiffInfo], route="diff.rehearsal", access="read"):
    """What approving a request does to one of the target's datasets, as a rehearsal or the source's run shows it."""

    id: int
    name: str
    key: tuple[str, ...] | None = None
    tolerance: float = 0.0
    reuse: bool = False
    identity: str | None = None
    """The proposal that the caller has before them. The rows of any other are refused."""
