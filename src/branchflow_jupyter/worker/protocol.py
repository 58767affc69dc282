"""What the service and a worker say to each other: one line of JSON a message.

The service sends a job. A job that writes a dataset answers with an `Offer` of its columns and waits for
an `Accept`, or for the `Problem` that ends it. Every job ends with its reply, or with a `Problem`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from ..model.charts import Chart, ChartPlan
from ..model.clusters import Cluster
from ..model.codec import decode, encode
from ..model.connections import Connection
from ..model.contract import Registry
from ..model.definitions import Macro, Mode, Stage
from ..model.errors import Problem, Unavailable
from ..model.files import FileOptions, FilePart
from ..model.keying import Keying
from ..model.paging import ColumnProfile, Filter, Sort
from ..model.partitions import Partition, Partitioning
from ..model.types import Schema, Type
from ..model.variables import Value

END_OF_OUTPUT = b"\0end of job\0\n"
"""Printed after each job, so that the service knows when it has the whole log."""


@dataclass(frozen=True)
class Table:
    name: str
    schema: Schema
    files: tuple[str, ...]
    query: str | None = None
    """In place of files, a table expression over `inputs`."""
    inputs: tuple["Table", ...] = ()
    partitioning: Partitioning = ()
    partitions: tuple[Partition, ...] = ()
    """Of each file, if there is a `partitioning`."""
    trail: tuple[str, ...] = ()


@dataclass(frozen=True)
class Store:
    """A warehouse in an object store. Each process finds its own credentials, in AWS's usual ways."""

    uri: str
    endpoint: str
    region: str
    cache: str | None
    cache_bytes: int
    scratch: str
    """For the copies that a step on Spark fetches by itself."""


@dataclass(frozen=True)
class Confinement:
    """The only folders that SQL can reach, and how much of the machine it may use."""

    warehouse: str
    scratch: str
    megabytes: int | None = None
    threads: int | None = None
    store: Store | None = None
    strict: bool = False
    """Whether it can reach only the files that its job names."""


@dataclass(frozen=True)
class OnSpark:
    cluster: Cluster
    warehouse: str
    store: Store | None = None


@dataclass(frozen=True)
class Sql:
    code: str
    inputs: tuple[Table, ...]
    variables: dict[str, Value] = field(default_factory=dict)
    macros: tuple[Macro, ...] = ()
    """Those that it calls, each after those that it calls itself."""


@dataclass(frozen=True)
class Output:
    registry: Registry
    declared: dict[str, Type]
    awaited: tuple[str, ...] = ()
    """Columns that were declared before there were rows. Those that come are converted as `declared` ones are."""


@dataclass(frozen=True)
class Preload:
    """Not a job, so it has no reply."""

    module: str


@dataclass(frozen=True)
class Offer:
    schema: Schema


@dataclass(frozen=True)
class Splitting:
    confinement: Confinement
    dataset: str
    partitioning: Partitioning
    most_bytes: int | None = None
    """About how large a file may be."""


@dataclass(frozen=True)
class Accept:
    schema: Schema
    registry: Registry
    path: str
    splitting: Splitting | None = None
    """A writer may heed it. If it does not, its files are split afterwards."""
    location: str = ""
    """Where the file is to be in the end."""


@dataclass(frozen=True)
class Part:
    """A file beside the accepted path, whose name starts as that one's does."""

    name: str
    rows: int
    size: int
    partition: Partition = ()
    checksum: int = 0
    """Given by an executor, so that the service need not read the file."""


@dataclass(frozen=True)
class Written:
    """With no `Offer` before it, the job had no rows and no columns to write."""

    rows: int = 0
    size: int = 0
    notes: tuple[str, ...] = ()
    state: str = "{}"
    parts: tuple[Part, ...] = ()
    """Where the rows are, if they were split or Spark's executors wrote them."""
    cut: str = ""
    """A digest of the digits below a microsecond that were cut, and of their rows, in any order. Empty if none were."""
    inferred: dict[str, str] = field(default_factory=dict)
    """The options for reading that an imported file itself settled."""
    sketch: tuple[tuple[int, int], ...] = ()
    read: tuple[str, ...] | None = None
    """The names of its inputs' files, if a query left out those of some partitions."""


@dataclass(frozen=True)
class SqlStep:
    confinement: Confinement
    sql: Sql
    output: Output


@dataclass(frozen=True)
class SparkSqlStep:
    on: OnSpark
    sql: Sql
    output: Output


@dataclass(frozen=True)
class StepContext:
    branch: str
    branch_id: str
    is_production: bool
    state: str


@dataclass(frozen=True)
class StepView:
    """All of the project that `connect()` finds inside a step. It is in the file that `STEP_VARIABLE` names."""

    dataflow: str
    branch: str | None
    """None for a pure step."""
    inputs: tuple[Table, ...]
    store: Store | None = None


@dataclass(frozen=True)
class PythonStep:
    name: str
    code: str
    modules: dict[str, str]
    inputs: dict[str, Table]
    """By parameter."""
    variables: dict[str, Value]
    context: StepContext | None
    """None for a pure step."""
    environment: dict[str, str]
    directory: str
    output: Output | None
    """None for a writer."""
    appends: bool
    on: OnSpark | None = None
    secrets: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    """To mask in an error before it is cut."""
    starts_spark: bool = False
    """Whether the code imports PySpark, and so could look for a session without asking for one."""
    offline: bool = False


@dataclass(frozen=True)
class Cursor:
    column: str
    lookback: str | None
    held: Table | None
    """The rows that the new ones are added to."""
    appends: bool
    """Whether a row that came before would be there twice."""
    key: tuple[str, ...]
    query: str
    """Changes with whatever could give the same rows other values."""


@dataclass(frozen=True)
class Fetch:
    connection: Connection
    confinement: Confinement
    code: str
    variables: dict[str, Value]
    output: Output
    cursor: Cursor | None
    state: str

    @property
    def files(self) -> tuple[str, ...]:
        return self.cursor.held.files if self.cursor and self.cursor.held else ()


@dataclass(frozen=True)
class Load:
    connection: Connection
    rows: Table
    table: tuple[str, ...]
    mode: Mode
    key: tuple[str, ...]
    writer: str
    loads: tuple[str, ...]
    """The ids to record with appended rows."""
    afresh: bool = False
    """Whether the table must be empty, and the writer's earlier loads count no longer."""

    @property
    def files(self) -> tuple[str, ...]:
        return self.rows.files


@dataclass(frozen=True)
class Reach:
    """Connects and, given a table, asks which of a writer's loads it has had."""

    connection: Connection
    creating: bool = False
    """Whether a SQLite file is made, if its URL allows that."""
    table: tuple[str, ...] = ()
    writer: str = ""

    @property
    def files(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class Reached:
    loads: tuple[str, ...] = ()


class PassingFault(Unavailable):
    """One after which it is worth trying again."""


@dataclass(frozen=True)
class Hitch:
    """In place of a `Problem`, for one that may pass."""

    problem: Problem

    def error(self) -> PassingFault:
        return PassingFault(self.problem.message, self.problem.hint, self.problem.discreet)


@dataclass(frozen=True)
class ImportFrame:
    """`path` is an Arrow stream, with the notes on how the frame became one in its schema's metadata."""

    confinement: Confinement
    path: str
    output: Output


@dataclass(frozen=True)
class ImportFile:
    confinement: Confinement
    path: str
    filename: str
    options: FileOptions
    output: Output
    inferred: FileOptions = field(default_factory=FileOptions)
    """What the source's earlier files settled."""
    parts: tuple[FilePart, ...] = ()
    """The files that lie in `path`, if it is not just the one, or their names are to be a column."""
    peers: tuple[FilePart, ...] = ()
    """More that lie there. They have a say in the types, and give no rows."""
    accept_columns: bool = False
    may_be_empty: bool = False
    rows_had: int = 0
    """How many of the first rows of `parts` to leave out."""


@dataclass(frozen=True)
class TraceStages:
    confinement: Confinement
    sql: Sql
    stages: tuple[Stage, ...]
    execute: bool


@dataclass(frozen=True)
class StagesTraced:
    schemas: tuple[Schema, ...]
    """Of each stage before the one with the problem."""
    problem: Problem | None = None


@dataclass(frozen=True)
class HashRows:
    confinement: Confinement
    table: Table
    quick: bool


@dataclass(frozen=True)
class Hashed:
    digest: str


@dataclass(frozen=True)
class Bind:
    sql: Sql


@dataclass(frozen=True)
class Bound:
    plan: str
    inputs: dict[str, str]
    """The dataset that each of the plan's tables stands for."""


@dataclass(frozen=True)
class FindChanges:
    """Both tables have just the columns to compare."""

    confinement: Confinement
    removed: Table
    added: Table
    keys: tuple[tuple[str, ...], ...]
    """Ways to group their rows, as SQL. An empty one has them all in one group."""
    in_order: bool


@dataclass(frozen=True)
class ChangesFound:
    groups: tuple[Partition, ...] | None
    """Those whose rows differ, or None if there are too many."""


@dataclass(frozen=True)
class Arrange:
    """Writes a table's rows anew, as parts beside `path`."""

    table: Table
    path: str
    splitting: Splitting


@dataclass(frozen=True)
class ApplyBatch:
    held: Table
    """It has all the columns that the dataset is to have."""
    marks: tuple[str, ...]
    small_marks: tuple[str, ...]
    """Those of them that are to be merged with new marks."""
    batch: Table
    keying: Keying
    born: int
    path: str
    splitting: Splitting


@dataclass(frozen=True)
class Applied:
    fresh: tuple[Part, ...]
    displaced: tuple[int, ...]
    """The places, among the held files, of those that had a row which changed."""
    rest: tuple[Part, ...]
    """Their other rows."""
    marks: tuple[Part, ...]
    """The new marks with the small ones, if there are any new."""
    edited: int
    """How many rows were replaced, deleted or ended."""


@dataclass(frozen=True)
class Materialise:
    """Stores the result of a query or a check, whatever its types, to be paged through."""

    confinement: Confinement
    sql: Sql
    path: str
    may_defer: bool = False
    """Whether it may be left to each reader to run it again."""


@dataclass(frozen=True)
class Materialised:
    schema: Schema
    rows: int
    deferred: str | None = None
    """The `Table.query` that gives the rows, if nothing was stored."""
    inputs: tuple[Table, ...] = ()
    """What that reads."""


@dataclass(frozen=True)
class CutPage:
    confinement: Confinement
    table: Table
    offset: int
    limit: int
    sort: Sort | None = None
    filters: tuple[Filter, ...] = ()
    reveal: bool = False


@dataclass(frozen=True)
class PageCut:
    rows: tuple[tuple[str | None, ...], ...]
    total: int


@dataclass(frozen=True)
class ReadCells:
    confinement: Confinement
    table: Table
    limit: int


@dataclass(frozen=True)
class CellsRead:
    rows: list[list[Any]]


@dataclass(frozen=True)
class DrawChart:
    confinement: Confinement
    table: Table
    plan: ChartPlan
    filters: tuple[Filter, ...]
    before: Table | None = None


@dataclass(frozen=True)
class Charted:
    chart: Chart


@dataclass(frozen=True)
class GatherFiles:
    """Writes a table to `path` as Parquet files, one after another."""

    confinement: Confinement
    table: Table
    path: str


@dataclass(frozen=True)
class Gathered:
    sizes: tuple[int, ...]


@dataclass(frozen=True)
class ExportRows:
    """Writes a table to `path`, in the format that `filename` ends in."""

    confinement: Confinement
    table: Table
    path: str
    filename: str


@dataclass(frozen=True)
class Rewrite:
    """Copies a table's rows to `path` with only the fields of its schema."""

    confinement: Confinement
    table: Table
    path: str


@dataclass(frozen=True)
class Profile:
    confinement: Confinement
    tables: tuple[Table, ...]
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Profiled:
    columns: tuple[ColumnProfile, ...]


@dataclass(frozen=True)
class Compare:
    """Writes the rows that differ to `path`. Both tables have the same columns, in the same order."""

    confinement: Confinement
    before: Table
    after: Table
    key: tuple[str, ...]
    tolerance: float
    path: str


@dataclass(frozen=True)
class Compared:
    schema: Schema
    keyed: bool
    """False if there was no key, or it repeats."""
    added: int
    removed: int
    changed: int
    columns: tuple[tuple[int, int, int], ...]
    """For each column, in how many rows it changed, and where its earlier and later values stand."""


@dataclass(frozen=True)
class Lend:
    """Puts copies of files in a folder, for a Python step."""

    confinement: Confinement
    files: tuple[str, ...]
    folder: str


@dataclass(frozen=True)
class Lent:
    copies: tuple[str, ...]


@dataclass(frozen=True)
class Measure:
    """Finds the checksums of files, as a job would read them."""

    confinement: Confinement
    files: tuple[str, ...]


@dataclass(frozen=True)
class Measured:
    checksums: tuple[int, ...]


@dataclass(frozen=True)
class OnExecutor:
    """Has one of Spark's executors do the job in `line`. The reply is that job's."""

    on: OnSpark
    line: str
    folder: str | None
    """The location of the parts that it writes."""


LOOKING = (Materialise, CutPage, ReadCells, DrawChart, Profile, TraceStages)
"""The jobs that often read only a little of their files."""
FOR_EXECUTORS = (Materialise, HashRows, FindChanges, Arrange, ApplyBatch, Measure, TraceStages)

_NAMING_FILES = ("files", "marks", "small_marks", "path")


def confinement_of(job: Any) -> Confinement | None:
    return getattr(getattr(job, "splitting", job), "confinement", None)


def files_named_by(job: Any) -> Iterator[str]:
    """Those that it reads, and the one that it writes."""
    for name, value in vars(job).items():
        for each in value if isinstance(value, tuple) else (value,):
            if name in _NAMING_FILES:
                yield each
            elif isinstance(each, Table | Sql | Cursor):
                yield from files_named_by(each)


_MESSAGES: dict[str, Any] = {
    shape.__name__: shape
    for shape in (Problem, *globals().values())
    if isinstance(shape, type) and is_dataclass(shape)
}


def to_line(message: object) -> bytes:
    return b"%s %s\n" % (type(message).__name__.encode(), encode(message))


def from_line(line: bytes) -> Any:
    name, _, body = line.partition(b" ")
    return decode(_MESSAGES[name.decode()], body)
