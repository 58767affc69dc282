"""Schedules. Any number of servers may tick one project: each tick is claimed in a transaction."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from ..api import schedules as api
from ..api.runs import StartRun
from ..model.cron import meaning_of, next_tick
from ..model.status import RunKind, RunStatus
from ..state import events, runs, schedules
from ..state.database import Tx, now
from ..state.schedules import Schedule
from .dispatch import handles
from .places import Place, locate, place_of
from .project import Call, Project
from .queue import describe_run, enqueue, launch, reap
from .runs import run_targets


def _describe(call: Call, place: Place, schedule: Schedule) -> api.ScheduleInfo:
    last = runs.find(place.tx, schedule.run_id or 0)
    return api.ScheduleInfo(
        branch=place.branch.name,
        cron=schedule.cron,
        timezone=schedule.timezone,
        meaning=meaning_of(schedule.cron),
        due=schedule.due,
        last=describe_run(place.tx, last) if last else None,
        served=call.project.served,
    )


@handles
def set_schedule(call: Call, op: api.SetSchedule) -> api.ScheduleInfo:
    cron = " ".join(op.cron.split())
    due = next_tick(cron, op.timezone, now())
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        place.standing(call.user).must_own_branch("schedule it")
        schedule = schedules.find(tx, place.branch.id)
        if schedule is None or (schedule.cron, schedule.timezone) != (cron, op.timezone):
            schedule = Schedule(
                place.branch.id, cron, op.timezone, due, schedule.run_id if schedule else None
            )
            schedules.put(tx, schedule)
            events.record(
                tx, call.user, "schedule.set", place.dataflow.name, place.branch.name, f"{cron} {op.timezone}"
            )
        return _describe(call, place, schedule)


@handles
def get_schedule(call: Call, op: api.GetSchedule) -> api.ScheduleInfo | None:
    with call.project.db.read() as tx:
        place = locate(tx, op.on)
        schedule = schedules.find(tx, place.branch.id)
        return _describe(call, place, schedule) if schedule else None


@handles
def stop_schedule(call: Call, op: api.StopSchedule) -> None:
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        place.standing(call.user).must_own_branch("stop its schedule")
        schedules.delete(tx, place.branch.id)
        events.record(tx, call.user, "schedule.off", place.dataflow.name, place.branch.name)


def tick(project: Project, moment: datetime) -> list[int]:
    """Start a run for each schedule that is due, however many ticks it has missed, and return their ids."""
    with project.db.read() as tx:
        due = [schedule for schedule in schedules.every(tx) if schedule.due <= moment]
        earlier = [run for schedule in due if (run := runs.find(tx, schedule.run_id or 0))]
    reap(project, earlier)
    return [run_id for schedule in due if (run_id := _claim(project, schedule, moment))]


def _claim(project: Project, seen: Schedule, moment: datetime) -> int | None:
    with project.db.write() as tx:
        if schedules.find(tx, seen.branch_id) != seen:
            return None
        place, last = place_of(tx, seen.branch_id), runs.find(tx, seen.run_id or 0)
        following = replace(seen, due=next_tick(seen.cron, seen.timezone, moment))
        if last and last.status.active:
            schedules.put(tx, following)
            return None
        run = enqueue(Call(project, place.branch.owner), place, RunKind.SCHEDULE)
        schedules.put(tx, replace(following, run_id=run.id))
    return launch(project, run, partial(run_targets, op=StartRun(place.ref, every=True))).id


def failures_for(tx: Tx, user: str) -> tuple[str, ...]:
    """A notice for each of the user's schedules whose last run failed. It lasts until one succeeds."""
    notices = []
    for schedule in schedules.every(tx):
        place = place_of(tx, schedule.branch_id)
        last = runs.last_ended(tx, place.branch, RunKind.SCHEDULE) if place.branch.owner == user else None
        if last and last.problem and last.status is not RunStatus.CANCELLED:
            cause = last.problem.message.partition("\n")[0]
            notices.append(
                f"The scheduled run {last.id} of {place.dataflow.name} on {last.branch} failed: {cause}"
            )
    return tuple(notices)
