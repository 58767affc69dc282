"""The life of runs, their steps, datasets and requests."""

from enum import StrEnum
from typing import Literal

Choice = Literal["mine", "theirs", "edited"]
"""How a conflict was resolved."""


class RunKind(StrEnum):
    RUN = "run"
    SCHEDULE = "schedule"
    IMPORT = "import"
    DEPLOY = "deploy"
    APPROVAL = "approval"
    REHEARSAL = "rehearsal"
    RESET = "reset"
    CLONE = "clone"
    DISCARD = "discard"
    RESTORE = "restore"
    DROP_COLUMN = "drop-column"
    DELETE = "delete"
    REBUILD = "rebuild"
    RENAME = "rename"


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"

    @property
    def active(self) -> bool:
        return self in (RunStatus.QUEUED, RunStatus.RUNNING)


class RequestStatus(StrEnum):
    OPEN = "open"
    CONFLICT = "conflict"
    APPROVED = "approved"
    REJECTED = "rejected"
    CLOSED = "closed"

    @property
    def pending(self) -> bool:
        return self in (RequestStatus.OPEN, RequestStatus.CONFLICT)


class Freshness(StrEnum):
    UP_TO_DATE = "up to date"
    STALE = "stale"
    NOT_RUN = "not run"
    WAITING = "waiting"
    """Its inputs have changed, and it takes them only when it is named."""


class Outcome(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    COMPUTED = "computed"
    REUSED = "reused"
    CURRENT = "current"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    BLOCKED = "blocked"

    def cut_short(self, status: RunStatus) -> "Outcome":
        """What becomes of a step that was waiting or running when its run ended with `status`."""
        stopped = self is Outcome.RUNNING and status is RunStatus.CANCELLED
        return Outcome.CANCELLED if stopped else Outcome.SKIPPED


class Action(StrEnum):
    EXECUTE = "execute"
    """Executes, unless a stored result can be reused or its inputs turn out not to have changed."""
    IMPORT = "import"
    """A watched source takes its new files."""
    TRY = "try"
    """An append step with no batch to take runs on its last one, for its columns alone."""
    PARTITION = "partition"
    """Its rows stay the same, and move to other partitions."""
    REBUILD = "rebuild"
    """It is replaced by a new dataset, and no step executes."""
    CHECK = "check"
    KEEP = "keep"
    BLOCK = "block"
