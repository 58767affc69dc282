"""Datasets."""

from dataclasses import dataclass, field

from ..model.definitions import Classification, Mode, Sensitivity
from ..model.edits import MetadataEdit
from ..model.files import FileOptions
from ..model.reading import Freshness
from ..model.types import Schema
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
    types: dict[str, str] = field(default_factory=dict)
    metadata: MetadataEdit = MetadataEdit()
    again: bool = False
    overwrite: bool = False
