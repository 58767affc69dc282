"""Runs. An operation that returns a `RunInfo` has only queued it: `WatchRun` follows it to its end."""

from dataclasses import dataclass
from datetime import datetime

from ..model.errors import Problem
from ..model.left_out import LeftOut
from ..model.status import Action, Outcome, RunKind, RunStatus
from ..model.withholding import Passage
from .operation import BranchRef, Operation
from .rows import Origin, RowSet


@dataclass(frozen=True)
class CheckWarning:
    """A check that failed and stopped nothing."""

    check: str
    dataset: str
    message: str
    """It quotes no row."""
    rows: RowSet | None = None
    """Those that failed it. None if it could not run."""


@dataclass(frozen=True)
class StepInfo:
    name: str
    outcome: Outcome
    reason: str = ""
    """Why it is in the run."""
    rows: int | None = None
    seconds: float | None = None
    inputs: tuple[Origin, ...] = ()
    notes: tuple[str, ...] = ()
    problem: Problem | None = None
    has_log: bool = False
    offending: RowSet | None = None
    """The rows that failed a check."""
    live_only: bool = False
    """Whether its log could quote values that may not be saved."""
    detail: str | None = None
    """Names the notes that were withheld, which a live screen fetches."""
    kept_batch: tuple[str, int] | None = None
    """The feed and the number of the kept batch on which it failed, as `DropBatch` takes them."""
    how: str = ""
    """Whether it was computed whole, in part or not at all, and why."""
    warnings: tuple[CheckWarning, ...] = ()
    read_files: bool = False
    """Whether it took a watched folder's files, so that its notes may quote them as an import's do."""


@dataclass(frozen=True)
class RunInfo:
    id: int
    dataflow: str
    branch: str
    kind: RunKind
    user: str
    status: RunStatus
    created: datetime
    seconds: float | None
    revision: int
    """Grows with every change to the run."""
    published: bool
    """Whether any dataset changed."""
    steps: tuple[StepInfo, ...] = ()
    problem: Problem | None = None
    left_out: tuple[LeftOut, ...] = ()

    @property
    def outcomes(self) -> dict[str, Outcome]:
        return {step.name: step.outcome for step in self.steps}

    @property
    def warnings(self) -> tuple[CheckWarning, ...]:
        return tuple(warning for step in self.steps for warning in step.warnings)


@dataclass(frozen=True)
class PlannedStepInfo:
    name: str
    action: Action
    reason: str
    how: str = ""
    """In a dry run, whether it will be computed whole, in part or not at all, and why."""


@dataclass(frozen=True)
class PlanInfo:
    branch: str
    steps: tuple[PlannedStepInfo, ...]
    warnings: tuple[str, ...] = ()
    """The steps and checks that are sure to fail, and why."""
    left_out: tuple[LeftOut, ...] = ()


class StartRun(Operation[RunInfo], route="run.start", access="execute"):
    on: BranchRef
    targets: tuple[str, ...] = ()
    every: bool = False
    force: bool = False


class PlanRun(Operation[PlanInfo], route="run.plan", access="read"):
    on: BranchRef
    targets: tuple[str, ...] = ()
    every: bool = False
    force: bool = False


class WatchRun(Operation[RunInfo], route="run.watch", access="read"):
    """Answers once the run has ended or moved on from `revision`, and after `wait` seconds at the latest."""

    id: int
    revision: int = -1
    wait: float = 0.0


class ListRuns(Operation[tuple[RunInfo, ...]], route="run.list", access="read"):
    on: BranchRef
    limit: int = 20


class CancelRun(Operation[RunInfo], route="run.cancel", access="execute"):
    id: int
    unwanted: bool = False
    """Whether no person asked for it, as when a time limit ends the caller. The run is then interrupted."""


class ReadLog(Operation[str], route="run.log", access="read"):
    id: int
    step: str


class ReadDetail(Operation[tuple[Passage, ...]], route="run.detail", access="read"):
    """What was withheld from a problem or from a step's notes. It is to be shown, and never saved."""

    id: str
