"""Setting and stopping schedules."""

from dataclasses import replace

from ...api import schedules as api
from ...model.cron import check_new, meaning_of, next_tick
from ...model.names import spelled
from ...model.plan import plan, wanted_by_name
from ...state import events, runs, schedules
from ...state.database import now
from ...state.schedules import Schedule
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.project import Call
from ..running.queue import describe_run


def _describe(call: Call, view: BranchView, schedule: Schedule) -> api.ScheduleInfo:
    last = runs.find(view.tx, schedule.run_id or 0)
    return api.ScheduleInfo(
        branch=view.branch.name,
        cron=schedule.cron,
        timezone=schedule.timezone,
        meaning=meaning_of(schedule.cron),
        due=schedule.due,
        last=describe_run(view.tx, last) if last else None,
        served=call.project.served,
        targets=schedule.targets,
    )


def _targets(view: BranchView, typed: tuple[str, ...]) -> tuple[str, ...]:
    """Spelled as they are defined. What a run would refuse is refused now, and not at night."""
    if not typed:
        return ()
    definitions = view.definitions
    plan(view.readings, wanted_by_name(definitions, typed, every=False, force=False))
    known = {*definitions.datasets, *definitions.transformations}
    parts = (target.partition("+") for target in typed)
    return tuple(dict.fromkeys(f"{spelled(name, known)}{plus}" for name, plus, _ in parts))


@handles
def set_schedule(call: Call, op: api.SetSchedule) -> api.ScheduleInfo:
    cron = " ".join(op.cron.split())
    due = next_tick(cron, op.timezone, now())
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        view.standing(call.user).must_own_branch("schedule it")
        targets, held = _targets(view, op.targets), schedules.find(tx, view.branch.id)
        if held and (held.cron, held.timezone) == (cron, op.timezone):
            schedule = replace(held, targets=targets)
        else:
            check_new(cron)
            schedule = Schedule(
                view.branch.id, cron, op.timezone, due, held.run_id if held else None, targets
            )
        if schedule != held:
            schedules.put(tx, schedule)
            subject = " ".join((cron, op.timezone, *targets))
            events.record(tx, call.user, "schedule.set", view.dataflow.name, view.branch.name, subject)
        return _describe(call, view, schedule)


@handles
def get_schedule(call: Call, op: api.GetSchedule) -> api.ScheduleInfo | None:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        schedule = schedules.find(tx, view.branch.id)
        return _describe(call, view, schedule) if schedule else None


@handles
def stop_schedule(call: Call, op: api.StopSchedule) -> None:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        view.standing(call.user).must_own_branch("stop its schedule")
        schedules.delete(tx, view.branch.id)
        events.record(tx, call.user, "schedule.off", view.dataflow.name, view.branch.name)
