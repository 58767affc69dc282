"""Starts the runs that are due. Any number of servers may tick one project: each tick is claimed in a transaction."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from ...api.runs import StartRun
from ...model.cron import next_tick
from ...model.names import is_among
from ...model.status import RunKind, RunStatus
from ...state import events, runs, schedules
from ...state.database import Tx
from ...state.schedules import Schedule
from ..core.branch_views import view_of
from ..core.project import Call, Project
from .queue import Job, enqueue, launch, reap
from .runs import run_targets

_IDLE_RUNS_KEPT = 10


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
        view, last = view_of(tx, seen.branch_id), runs.find(tx, seen.run_id or 0)
        following = replace(seen, due=next_tick(seen.cron, seen.timezone, moment))
        if last and last.status.active:
            schedules.put(tx, following)
            return None
        run = enqueue(Call(project, view.branch.owner), view, RunKind.SCHEDULE)
        schedules.put(tx, replace(following, run_id=run.id))
    return launch(project, run, partial(_run, op=StartRun(view.ref, seen.targets, every=not seen.targets))).id


def _run(job: Job, op: StartRun) -> None:
    """Only the latest runs that found nothing to do are remembered, or a schedule would fill the database."""
    execution = run_targets(job, op)
    if any(writer.name in execution.written for writer in execution.writers):
        return
    with job.project.db.write(durable=False) as tx:
        if (run := runs.find(tx, job.run.id)) and not run.published:
            runs.change(tx, run.id, idle=True)
            if forgotten := runs.forget_idle(tx, run.branch_id, _IDLE_RUNS_KEPT):
                events.forget_schedule_runs(tx, [each.id for each in forgotten], forgotten[-1].created)


def failures_for(tx: Tx, user: str) -> tuple[str, ...]:
    """A notice for each of the user's schedules whose last run failed. It lasts until one succeeds."""
    notices = []
    for schedule in schedules.every(tx):
        view = view_of(tx, schedule.branch_id)
        last = (
            runs.last_ended(tx, view.branch, RunKind.SCHEDULE) if is_among(user, view.branch.owner) else None
        )
        if last and last.problem and last.status is not RunStatus.CANCELLED:
            cause = last.problem.message.partition("\n")[0]
            notices.append(
                f"The scheduled run {last.id} of {view.dataflow.name} on {last.branch} failed: {cause}"
            )
    return tuple(notices)
