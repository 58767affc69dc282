"""The life of runs and requests."""

from enum import StrEnum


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
