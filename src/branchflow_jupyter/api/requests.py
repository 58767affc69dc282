"""Requests to merge one branch into another."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ..model.errors import Problem
from ..model.lineage.findings import Reached
from ..model.status import Choice, RequestStatus
from .changes import Change, FieldChange, LostRows
from .operation import BranchRef, Operation
from .runs import CheckWarning, PlannedStepInfo, RunInfo


@dataclass(frozen=True)
class RequestSummary:
    id: int
    dataflow: str
    source: str
    target: str
    title: str
    author: str
    approver: str
    status: RequestStatus
    created: datetime
    reverted_by: int | None
    """The approved request that has undone it."""


@dataclass(frozen=True)
class ConflictingLines:
    """The lines of each text that are in conflict, counted from 1."""

    mine: tuple[int, ...]
    theirs: tuple[int, ...]


@dataclass(frozen=True)
class ConflictInfo:
    kind: str
    name: str
    cause: str
    language: str | None
    mine: str | None
    """The source branch's code, or None where it has none."""
    theirs: str | None
    diff: str
    fields: tuple[FieldChange, ...]
    """Fields in conflict: `before` is the target's value and `after` the source's."""
    basis: str
    """Identifies the two sides as they are now."""
    editable: bool
    """Whether it can be resolved with an edited text."""
    resolution: Choice | None = None
    resolved_text: str | None = None
    lines: ConflictingLines | None = None
    """None where the texts conflict as wholes."""
    combined: str | None = None
    """The source's code with the target's edits that are not in conflict, if there are any."""
    earlier_text: str | None = None
    """A text that was merged by hand, and is not the resolution now."""


@dataclass(frozen=True)
class Comment:
    author: str
    created: datetime
    text: str


@dataclass(frozen=True)
class Effect:
    """What a rehearsal did to one dataset of the target."""

    dataset: str
    added: int
    removed: int
    changed: int
    keyed: bool
    added_columns: tuple[str, ...]
    removed_columns: tuple[str, ...]


@dataclass(frozen=True)
class Rehearsal:
    run: RunInfo
    effects: tuple[Effect, ...]
    outdated: bool
    """Whether the request, or the target's rows or variables, have changed since."""
    unknown: tuple[str, ...] = ()
    """Datasets that approval may change otherwise, because a step that they depend on was blocked."""
    impure: tuple[str, ...] = ()
    """Datasets that depend on a step which approval executes again, and which may then give other rows."""
    closed: Problem | None = None
    """Why the caller is not told its effects."""


@dataclass(frozen=True)
class Rights:
    """What the caller may do with a request."""

    approve: bool = False
    """And reject."""
    rehearse: bool = False
    resolve: bool = False
    close: bool = False
    revert: bool = False


@dataclass(frozen=True)
class UpdateInfo:
    """Production, merged into a branch. With conflicts, or while unconfirmed, nothing has changed yet."""

    on: BranchRef
    status: Literal["updated", "up to date", "conflict", "unconfirmed"]
    changes: tuple[Change, ...] = ()
    variables: tuple[FieldChange, ...] = ()
    conflicts: tuple[ConflictInfo, ...] = ()
    resolved: tuple[ConflictInfo, ...] = ()
    may_resolve: bool = False
    rows_lost: tuple[LostRows, ...] = ()
    """The copies with rows that were imported on the branch, which cannot stay."""


@dataclass(frozen=True)
class ArrivingRows:
    """A source that the target lacks, and that comes with its rows."""

    dataset: str
    row_count: int


@dataclass(frozen=True)
class SchemaChange:
    dataset: str
    added: tuple[str, ...]
    """Each as `name: Type`."""
    retired: tuple[str, ...]


@dataclass(frozen=True)
class UnknownRows:
    """A dataset that approval may write, with why the source's own rows are not the ones that it would get."""

    dataset: str
    reason: str


@dataclass(frozen=True)
class UndoneWork:
    """A request that was merged after the branch began, and what of it the merge takes back."""

    request: int
    title: str
    author: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class StayingRows:
    """Rows that were appended since a request was merged, and that its revert leaves."""

    dataset: str
    row_count: int | None


@dataclass(frozen=True)
class ReturningColumn:
    """A column that was deleted on the source, though its code produced it."""

    dataset: str
    column: str


@dataclass(frozen=True)
class ReachedInfo(Reached):
    """A step or a check downstream of what the request changes."""

    owner: str | None = None
    """Of its dataflow, if that is another."""


@dataclass(frozen=True)
class RebuildInfo:
    dataset: str
    erase: bool
    how: str
    effects: tuple[str, ...]
    """Which columns, types and rows go, a sentence each."""
    warnings: tuple[str, ...]
    query_ids: tuple[str, ...]
    queries: tuple[str, ...] = ()
    """In the order in which they run. An erasure takes the values out of them."""


@dataclass(frozen=True)
class RequestInfo(RequestSummary):
    description: str
    delete_branch: bool
    changes: tuple[Change, ...] = ()
    conflicts: tuple[ConflictInfo, ...] = ()
    schemas: tuple[SchemaChange, ...] = ()
    promoted: tuple[FieldChange, ...] = ()
    arriving: tuple[ArrivingRows, ...] = ()
    plan: tuple[PlannedStepInfo, ...] = ()
    """What approval will execute."""
    obstacle: Problem | None = None
    """Why it cannot be approved as it stands, conflicts aside."""
    run: RunInfo | None = None
    """The latest attempt to approve it."""
    resolved: tuple[ConflictInfo, ...] = ()
    """Conflicts that have a resolution. `conflicts` has only those that have none."""
    comments: tuple[Comment, ...] = ()
    rehearsal: Rehearsal | None = None
    differing: tuple[str, ...] = ()
    """Datasets that approval gives the rows which the source has, where those may not equal the target's."""
    unknown_rows: tuple[UnknownRows, ...] = ()
    undone: tuple[UndoneWork, ...] = ()
    staying: tuple[StayingRows, ...] = ()
    returning: tuple[ReturningColumn, ...] = ()
    reached: tuple[ReachedInfo, ...] = ()
    rebuilds: tuple[RebuildInfo, ...] = ()
    renames: tuple[FieldChange, ...] = ()
    """Each dataset with its name before and after."""
    tests: tuple[str, ...] = ()
    """Those that approval will run."""
    rights: Rights = Rights()
    referenced: tuple[str, ...] = ()
    """New datasets that the merge lists in the library, for good."""
    identity: str = ""
    """Stands for all that approval would apply."""
    warnings: tuple[CheckWarning, ...] = ()
    """What the source's own runs last found in the datasets that approval will write or check."""


class SubmitRequest(Operation[RequestInfo], route="request.submit", access="write"):
    on: BranchRef
    title: str
    into: str | None = None
    description: str | None = None
    approver: str | None = None
    delete_branch: bool | None = None
    promote: tuple[str, ...] | None = None


class ListRequests(Operation[tuple[RequestSummary, ...]], route="request.list", access="read"):
    dataflow: str


class FindRequest(Operation[int], route="request.find", access="read"):
    """The id of a branch's latest request."""

    on: BranchRef


class ShowRequest(Operation[RequestInfo], route="request.show", access="read"):
    """Unless it is a `glance`, this counts as the caller's looking at the request."""

    id: int
    glance: bool = False


class ApproveRequest(Operation[RunInfo], route="request.approve", access="execute"):
    """It applies only to the `identity` that its sender showed.

    A sender that has shown none approves what its user last looked at elsewhere, or else what was first submitted.
    """

    id: int
    identity: str | None = None
    break_readers: bool = False
    """Whether it may break steps and checks of other dataflows."""


class RejectRequest(Operation[RequestInfo], route="request.reject", access="write"):
    id: int
    comment: str = ""


class CloseRequest(Operation[RequestInfo], route="request.close", access="write"):
    id: int
    comment: str = ""


class CommentOnRequest(Operation[RequestInfo], route="request.comment", access="write"):
    id: int
    text: str


class RehearseRequest(Operation[RunInfo], route="request.rehearse", access="execute"):
    """In a team it applies only to the `identity` that its sender showed, as an approval does."""

    id: int
    identity: str | None = None


class RevertRequest(Operation[RequestInfo], route="request.revert", access="write"):
    """The result is the new request, which undoes this one."""

    id: int


@dataclass(frozen=True)
class Settlement:
    name: str
    choice: Choice
    text: str | None = None
    basis: str | None = None
    """A screen passes that of the conflict it shows, and is refused if either side has changed since."""
    drop_edits: bool = False
    """Whether it may leave out edits of the target's that are not in conflict."""


class ListDroppedEdits(Operation[tuple[str, ...]], route="conflict.dropped_edits", access="read"):
    """The lines in which a settlement would leave out such an edit. It stores nothing."""

    on: BranchRef
    into: str
    settlement: Settlement


class CombineEdits(Operation[str], route="conflict.combine", access="read"):
    """`text`, which began as the source's code, with the target's edits that are not in conflict."""

    on: BranchRef
    into: str
    name: str
    text: str
    basis: str | None = None


class ResolveRequest(Operation[RequestInfo], route="request.resolve", access="write"):
    id: int
    settlement: Settlement


class UpdateBranch(Operation[UpdateInfo], route="branch.update", access="write"):
    """Stores `settlement`, if there is one, and then updates unless conflicts remain."""

    on: BranchRef
    settlement: Settlement | None = None
    lose_rows: bool = False


class PreviewUpdate(Operation[UpdateInfo], route="branch.preview_update", access="read"):
    """What updating would do. It changes nothing, whatever its `status`."""

    on: BranchRef


def identity_shown(operation: object, result: object) -> dict[int, str]:
    """The identity of the request that an answer shows, by its id. A glance or a comment shows none."""
    glance = isinstance(operation, CommentOnRequest) or (
        isinstance(operation, ShowRequest) and operation.glance
    )
    return {result.id: result.identity} if isinstance(result, RequestInfo) and not glance else {}
