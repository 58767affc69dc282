"""A branch as a graph, and the event log that tells a screen when to draw it again."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ..model.definitions import Classification, Language, Mode
from ..model.errors import Problem
from ..model.left_out import LeftOut
from ..model.status import Freshness
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class Failure:
    run: int
    problem: Problem | None


@dataclass(frozen=True)
class Node:
    """A dataset, together with the transformation that writes it."""

    name: str
    kind: Literal["source", "output", "orphan", "writer", "external"]
    language: Language | None
    inputs: tuple[str, ...]
    freshness: Freshness
    reason: str | None
    inherited: bool
    changed: bool
    """Whether this branch has added or edited it."""
    failed: Failure | None
    """How it, or a check on it, failed the last time here, unless that has been put right."""
    blocked: str | None
    mode: Mode
    classification: Classification | None
    row_count: int | None
    referenced: bool
    rows_lost_with_it: int = 0
    """The appended rows that deleting its transformation would destroy."""
    fetches: bool = False
    watch: str | None = None


@dataclass(frozen=True)
class GraphInfo:
    on: BranchRef
    role: Literal["draft", "production", "branch"]
    nodes: tuple[Node, ...]
    """Each after its inputs."""
    running: int | None
    """The run whose turn it is."""
    left_out: tuple[LeftOut, ...] = ()


@dataclass(frozen=True)
class Event:
    id: int
    at: datetime
    user: str
    action: str
    """Such as `version.save`, `run.queued`, `import.succeeded` or `request.submit`."""
    dataflow: str | None
    branch: str | None
    subject: str
    """A name, or the id of a run or a request."""


@dataclass(frozen=True)
class Events:
    latest: int
    events: tuple[Event, ...]


class GetGraph(Operation[GraphInfo], route="graph", access="read"):
    on: BranchRef


class WatchEvents(Operation[Events], route="event.watch", access="read"):
    """Answers once there are events after `after`, or after `wait` seconds. With no `after`, it gives only `latest`."""

    after: int | None = None
    wait: float = 0.0


class ListEvents(Operation[tuple[Event, ...]], route="event.list", access="read"):
    """The audit trail, newest first."""

    dataflow: str | None = None
    user: str | None = None
    limit: int = 50
