"""Schedules."""

from dataclasses import dataclass
from datetime import datetime

from .operation import BranchRef, Operation
from .runs import RunInfo


@dataclass(frozen=True)
class ScheduleInfo:
    branch: str
    cron: str
    timezone: str
    meaning: str
    due: datetime
    last: RunInfo | None
    served: bool
    """Whether the process that answered is a server, which runs schedules."""
    targets: tuple[str, ...] = ()


class SetSchedule(Operation[ScheduleInfo], route="schedule.set", access="execute"):
    on: BranchRef
    cron: str
    timezone: str
    targets: tuple[str, ...] = ()
    """As `StartRun` takes them. With none, it names every transformation."""


class GetSchedule(Operation[ScheduleInfo | None], route="schedule.get", access="read"):
    on: BranchRef


class StopSchedule(Operation[None], route="schedule.off", access="write"):
    on: BranchRef
