"""The shapes of what is stored as JSON about runs and requests. A change here needs a migration.

They are apart from the API's, so that what a screen is sent can change without changing the format.
"""

from dataclasses import dataclass

from ..model.definitions import Sensitivity
from ..model.errors import Problem
from ..model.results import Trail
from ..model.status import Choice, Outcome
from ..model.types import Kind
from ..model.variables import Value


@dataclass(frozen=True)
class InputRecord:
    dataset: str
    branch: str
    inherited: bool
    stale: str | None


@dataclass(frozen=True)
class ColumnRecord:
    name: str
    type: str
    kind: Kind


@dataclass(frozen=True)
class RowsRecord:
    token: str
    columns: tuple[ColumnRecord, ...]
    row_count: int
    sensitivity: Sensitivity


@dataclass(frozen=True)
class WarningRecord:
    check: str
    dataset: str
    message: str
    rows: RowsRecord | None


@dataclass(frozen=True)
class StepRecord:
    name: str
    outcome: Outcome
    reason: str
    rows: int | None
    seconds: float | None
    inputs: tuple[InputRecord, ...]
    notes: tuple[str, ...]
    problem: Problem | None
    has_log: bool
    offending: RowsRecord | None
    live_only: bool = False
    detail: str | None = None
    kept_batch: tuple[str, int] | None = None
    how: str = ""
    warnings: tuple[WarningRecord, ...] = ()
    read_files: bool = False
    trail: Trail = ()
    """That of the rows which its log could quote."""


@dataclass(frozen=True)
class FieldRecord:
    field: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class ChangeRecord:
    kind: str
    name: str
    action: str
    language: str | None
    before: str | None
    after: str | None
    diff: str
    fields: tuple[FieldRecord, ...]


@dataclass(frozen=True)
class ConflictRecord:
    kind: str
    name: str
    cause: str
    language: str | None
    mine: str | None
    theirs: str | None
    diff: str
    fields: tuple[FieldRecord, ...]
    basis: str
    editable: bool
    resolution: Choice | None
    resolved_text: str | None


@dataclass(frozen=True)
class SchemaRecord:
    dataset: str
    added: tuple[str, ...]
    retired: tuple[str, ...]


@dataclass(frozen=True)
class ArrivalRecord:
    dataset: str
    row_count: int


@dataclass(frozen=True)
class UndoneRecord:
    request: int
    title: str
    author: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class StayingRecord:
    dataset: str
    row_count: int | None


@dataclass(frozen=True)
class ReachedRecord:
    kind: str
    name: str
    problem: str | None
    presumed: bool
    owner: str | None


@dataclass(frozen=True)
class RebuildRecord:
    dataset: str
    erase: bool
    how: str
    effects: tuple[str, ...]
    warnings: tuple[str, ...]
    query_ids: tuple[str, ...]


@dataclass(frozen=True)
class Proposed:
    """What a request proposed when it ended."""

    changes: tuple[ChangeRecord, ...]
    resolved: tuple[ConflictRecord, ...]
    schemas: tuple[SchemaRecord, ...]
    promoted: tuple[FieldRecord, ...]
    arriving: tuple[ArrivalRecord, ...]
    referenced: tuple[str, ...]
    undone: tuple[UndoneRecord, ...] = ()
    staying: tuple[StayingRecord, ...] = ()
    reached: tuple[ReachedRecord, ...] = ()
    rebuilds: tuple[RebuildRecord, ...] = ()
    renames: tuple[FieldRecord, ...] = ()


@dataclass(frozen=True)
class Merged:
    """What reverting an approved request needs to know."""

    version_id: str
    replaced: dict[str, Value | None]
    """The values that promoted variables had before, or None for one that was not set."""
    appended: dict[str, int] | None = None
    """How many rows each append dataset had before. Format 0001 did not record it."""
    renamed_from: str | None = None
    """The target's version before the request, if the request's renames made one of their own."""


@dataclass(frozen=True)
class EffectRecord:
    dataset: str
    added: int
    removed: int
    changed: int
    keyed: bool
    added_columns: tuple[str, ...]
    removed_columns: tuple[str, ...]


@dataclass(frozen=True)
class RehearsedDataset:
    name: str
    before: str | None
    after: str
    """The ids of the results."""
    key: tuple[str, ...]
    level: Sensitivity
    effect: EffectRecord | None = None


@dataclass(frozen=True)
class Rehearsed:
    run_id: int
    circumstances: str
    datasets: tuple[RehearsedDataset, ...] = ()
