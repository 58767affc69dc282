"""Datasets."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Literal

from ..model.definitions import Classification, Mode, Sensitivity
from ..model.edits import COLUMN_TYPES, ROWS, MetadataEdit
from ..model.errors import Problem
from ..model.files import FileOptions
from ..model.options import Lifetime, Option, OptionKind, OptionValue, options_of
from ..model.status import Freshness, RunKind
from ..model.types import Schema
from .changes import Saved
from .operation import BranchRef, Operation
from .rows import ColumnInfo, Origin, RowSet
from .runs import RunInfo


@dataclass(frozen=True)
class DatasetSummary:
    name: str
    source: bool
    orphaned: bool
    mode: Mode
    classification: Classification | None
    sensitivity: Sensitivity
    freshness: Freshness
    origin: Origin
    row_count: int
    inputs: tuple[str, ...]
    reason: str | None
    """Why it is not up to date."""
    fetches: bool
    """Whether its step is an extractor, so that nobody knows of newer rows until it is named."""
    watch: str | None
    """The files that it watches."""


@dataclass(frozen=True)
class DatasetRefusals:
    """For each thing that a screen offers, why the caller may not do it here. None means that they may."""

    edit: str | None
    describe: str | None
    reference: str | None
    reset: str | None
    restore: str | None
    clone: str | None


@dataclass(frozen=True)
class DatasetInfo(DatasetSummary):
    on: BranchRef
    """The branch that it was asked of."""
    columns: tuple[ColumnInfo, ...]
    rows: RowSet | None
    """None while the dataset is not run."""
    title: str | None
    description: str | None
    owner: str
    labels: tuple[str, ...]
    key: tuple[str, ...]
    referenced: bool
    chooses_sensitivity: bool
    """Whether it has no inputs, and so a sensitivity of its own."""
    refusals: DatasetRefusals
    columns_return: str | None = None
    """What to know before deleting a column that is not retired, where a step writes the dataset."""
    latest_by: str | None = None
    deleted_when: str | None = None
    close_missing: bool = False
    partition_by: tuple[str, ...] = ()
    """As declared. The next run moves rows that lie otherwise."""
    partitioned_by: tuple[str, ...] = ()
    """As its rows lie."""
    partitions: int = 0
    can_undo_rebuild: bool = False
    """Whether its last rebuild has yet to reach production."""
    awaits: Literal["rebuild", "update"] | None = None
    """What must happen before it can be written here: its rebuild's run, or taking in production's rebuild."""
    closed: Problem | None = None
    """Why the caller may not read its rows."""


@dataclass(frozen=True)
class DatasetVersion:
    number: int
    row_count: int
    columns: int
    kind: RunKind
    run: int
    user: str
    created: datetime


@dataclass(frozen=True)
class Exported:
    rows: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class OpenedRows:
    rows: RowSet
    origin: Origin


class ListDatasets(Operation[tuple[DatasetSummary, ...]], route="dataset.list", access="read"):
    on: BranchRef


class GetDataset(Operation[DatasetInfo], route="dataset.get", access="read"):
    on: BranchRef
    name: str


class OpenDataset(Operation[OpenedRows], route="dataset.open", access="read"):
    """Refuses a dataset that is not run."""

    on: BranchRef
    name: str
    version: int | None = None


class GetExpectedTypes(Operation[Schema], route="dataset.expected_types", access="read"):
    """The types that an import's columns will be given, which tell whether a frame's dicts are maps."""

    on: BranchRef
    name: str
    types: dict[str, str] = field(default_factory=dict)


class ImportDataset(Operation[RunInfo], route="dataset.import", access="execute"):
    """The call carries the file's bytes. A frame is sent as an Arrow stream, with no `filename`."""

    on: BranchRef
    name: str
    filename: str | None = None
    options: FileOptions = FileOptions()
    types: Annotated[dict[str, str], replace(COLUMN_TYPES, lifetime=Lifetime.STATED)] = field(
        default_factory=dict
    )
    metadata: MetadataEdit = MetadataEdit()
    again: Annotated[
        bool,
        Option(
            OptionKind.SWITCH,
            "New batch",
            "make a new batch even of rows that were imported before",
            group=ROWS,
            lifetime=Lifetime.STATED,
        ),
    ] = False
    overwrite: Annotated[
        bool,
        Option(
            OptionKind.SWITCH,
            "Drop waiting batches",
            "drop the earlier batches that a step has yet to take",
            group=ROWS,
            lifetime=Lifetime.STATED,
        ),
    ] = False
    accept_columns: Annotated[
        bool,
        Option(
            OptionKind.SWITCH,
            "Accept other columns",
            "take a file on production although its columns look renamed, or like another table's",
            group=ROWS,
            lifetime=Lifetime.STATED,
        ),
    ] = False
    break_checks: Annotated[
        bool,
        Option(
            OptionKind.SWITCH,
            "Break others' checks",
            "take rows although a check of another dataset then fails, until that one is changed too",
            group=ROWS,
            lifetime=Lifetime.STATED,
        ),
    ] = False
    files: tuple[tuple[str, int], ...] = ()
    """Where the bytes are those of several files in a row, each one's name and size. `filename` then describes all."""


IMPORT_OPTIONS = options_of(ImportDataset)


class GetImportOptions(Operation[dict[str, OptionValue]], route="dataset.import_options", access="read"):
    """The options that an import under this name keeps if it leaves them out."""

    on: BranchRef
    name: str


class ExportRows(Operation[Exported], route="rows.export", access="read", downloads=True):
    """The reply carries the file, in the format that `filename` ends in."""

    token: str
    filename: str


class SetMetadata(Operation[Saved], route="dataset.set", access="write"):
    on: BranchRef
    name: str
    edit: MetadataEdit


class DescribeColumn(Operation[None], route="dataset.describe", access="write"):
    """An empty text removes the description."""

    on: BranchRef
    name: str
    column: str
    text: str


class ListHistory(Operation[tuple[DatasetVersion, ...]], route="dataset.history", access="read"):
    on: BranchRef
    name: str
    limit: int = 100


class DropColumn(Operation[RunInfo], route="dataset.drop_column", access="execute"):
    on: BranchRef
    name: str
    column: str


class ResetDataset(Operation[RunInfo], route="dataset.reset", access="execute"):
    on: BranchRef
    name: str


class CloneDataset(Operation[RunInfo], route="dataset.clone", access="execute"):
    on: BranchRef
    name: str


class DiscardDataset(Operation[RunInfo], route="dataset.discard", access="execute"):
    on: BranchRef
    name: str


class RestoreDataset(Operation[RunInfo], route="dataset.restore", access="execute"):
    on: BranchRef
    name: str
    version: int
    overwrite: bool = False


class DropBatch(Operation[tuple[str, ...]], route="dataset.drop_batch", access="execute"):
    """Gives up an earlier batch of a feed. It answers with the steps for which that was kept."""

    on: BranchRef
    feed: str
    id: int


class DeleteDataset(Operation[RunInfo], route="dataset.delete", access="execute"):
    on: BranchRef
    name: str


class RebuildDataset(Operation[RunInfo], route="dataset.rebuild", access="execute"):
    """With no `query` over its own rows, it is computed anew from its inputs."""

    on: BranchRef
    name: str
    query: str | None = None
    metadata: MetadataEdit = MetadataEdit()
    erase: bool = False
    exempt: tuple[str, ...] = ()
    again: bool = False
    """Apply the query even if the branch has applied it before."""


class UndoRebuild(Operation[RunInfo], route="dataset.undo_rebuild", access="execute"):
    on: BranchRef
    name: str


class RenameDataset(Operation[RunInfo], route="dataset.rename", access="execute"):
    on: BranchRef
    name: str
    new_name: str
