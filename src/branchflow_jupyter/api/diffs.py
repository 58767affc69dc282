"""How the rows of two branches differ."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class BranchDiff:
    on: BranchRef
    against: str
    changes: tuple[Change, ...]
    datasets: tuple[DiffInfo, ...]
    """Those whose rows or columns differ."""
    identical: tuple[str, ...]
    not_run: tuple[str, ...]


class DiffDataset(Operation[DiffInfo], route="diff.dataset", access="read"):
    """`against` is the earlier side, by default main. With no `key`, the dataset's own is used."""

    on: BranchRef
    name: str
    against: str | None = None
    key: tuple[str, ...] = ()


class DiffBranch(Operation[BranchDiff], route="diff.branch", access="read"):
    on: BranchRef
    against: str | None = None


class DiffRehearsal(Operation[DiffInfo], route="diff.rehearsal", access="read"):
    """What approving a request does to one of the target's datasets, as a rehearsal or the source's run shows it."""

    id: int
    name: str
    key: tuple[str, ...] = ()
