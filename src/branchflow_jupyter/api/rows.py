"""Reading rows: a page at a time for screens, or whole as Parquet."""

from dataclasses import dataclass, field

from ..model.charts import Chart, ChartChoice
from ..model.definitions import Sensitivity
from ..model.paging import ColumnProfile, Filter, Sort
from ..model.types import Kind
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class Origin:
    """Where a dataset's rows came from."""

    dataset: str
    branch: str
    inherited: bool = False
    stale: str | None = None


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    type: str
    kind: Kind
    description: str | None = None
    retired: bool = False
    undeletable: str | None = None
    """Why the caller may not delete this column here."""


@dataclass(frozen=True)
class RowSet:
    """Rows that never change, so that pages of them always fit together."""

    token: str
    columns: tuple[ColumnInfo, ...]
    row_count: int
    sensitivity: Sensitivity


@dataclass(frozen=True)
class Page:
    rows: tuple[tuple[str | None, ...], ...]
    """Each value as text, cut if it is very long. None is null."""
    offset: int
    total: int
    """How many rows pass the filters."""


@dataclass(frozen=True)
class QueryInfo:
    rows: RowSet
    origins: tuple[Origin, ...]


@dataclass(frozen=True)
class DatasetRef:
    on: BranchRef
    name: str


class FindSensitive(Operation[tuple[DatasetRef, ...]], route="rows.sensitive", access="read"):
    """Those of the datasets whose rows may not be saved now. Production answers for a branch that has gone."""

    datasets: tuple[DatasetRef, ...]


class ReadPage(Operation[Page], route="rows.page", access="read"):
    token: str
    offset: int = 0
    limit: int = 10
    sort: Sort | None = None
    filters: tuple[Filter, ...] = ()
    reveal: bool = False
    """Spell out what cannot be seen, so that values which differ look different."""


@dataclass(frozen=True)
class EarlierRows:
    """The other side of a diff, to be drawn beside a chart's rows."""

    token: str
    columns: tuple[str, ...]
    """Those on which the two are compared."""


class ChartRows(Operation[Chart], route="rows.chart", access="read"):
    """The rows that pass the filters, as a few points however many they are."""

    token: str
    choice: ChartChoice = field(default_factory=ChartChoice)
    filters: tuple[Filter, ...] = ()
    before: EarlierRows | None = None


@dataclass(frozen=True)
class ParquetFiles:
    schema: str
    """As JSON. A file may lack some of its columns."""
    sizes: tuple[int, ...]


class ReadRows(Operation[ParquetFiles], route="rows.read", access="read", downloads=True):
    """The reply carries the files, one after another."""

    token: str


class Query(Operation[QueryInfo], route="query", access="execute"):
    on: BranchRef
    sql: str
    kept: str | None = None
    """The token of its earlier rows, which are given again unless something that it reads has changed."""


class ProfileColumns(Operation[tuple[ColumnProfile, ...]], route="rows.profile", access="read"):
    """Each column's nulls and histogram. With `beside`, a second set of rows is counted in the same bins."""

    token: str
    columns: tuple[str, ...]
    beside: str | None = None
