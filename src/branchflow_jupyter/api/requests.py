"""Requests to merge one branch into another."""

from dataclasses import dataclass
from datetime import datetime

from ..model.errors import Problem
from ..model.status import RequestStatus
from .changes import Change, FieldChange
from .operation import BranchRef, Operation
from .runs import PlannedStepInfo, RunInfo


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
    """What the approver is shown here is what their approval applies to."""

    id: int


class ApproveRequest(Operation[RunInfo], route="request.approve", access="execute"):
    id: int
