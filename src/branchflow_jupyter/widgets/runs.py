"""Pictures of runs, plans and schedules."""

from collections import Counter
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from ..api import BranchRef
from ..api.rows import DatasetRef
from ..api.runs import CheckWarning, PlanInfo, PlannedStepInfo, RunInfo, StepInfo
from ..api.schedules import ScheduleInfo
from ..client import Run
from ..model.errors import Problem, counted
from ..model.places import recounted
from ..model.status import Outcome, RunKind, RunStatus
from .datasets import origin_text
from .drawing import draw
from .left_out import draw_left_out
from .picture import Picture

_STEPS_KEPT = 40
_PLANNED = (RunKind.RUN, RunKind.SCHEDULE, RunKind.DEPLOY, RunKind.APPROVAL, RunKind.REHEARSAL)
_UNREMARKABLE = (Outcome.COMPUTED, Outcome.REUSED, Outcome.CURRENT)


def tally(info: RunInfo) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in Counter(info.outcomes.values()).items())


def _imported(info: RunInfo, step: StepInfo) -> bool:
    return info.kind is RunKind.IMPORT or step.read_files


def could_quote(info: RunInfo) -> bool:
    """Whether it has an error or an import's notes from which nothing was withheld."""
    return any(
        not step.live_only and (step.problem or (step.notes and _imported(info, step))) for step in info.steps
    )


def quoted_in(info: RunInfo) -> list[DatasetRef]:
    """The datasets whose values a run's errors and import notes may hold."""
    return [
        DatasetRef(BranchRef(info.dataflow, info.branch), name)
        for step in info.steps
        if not step.live_only and (step.outcome is Outcome.FAILED or _imported(info, step))
        # A step that fails is often rewritten or deleted, and then no longer leads to what it read.
        for name in (step.name, *(origin.dataset for origin in step.inputs))
    ]


@draw.register
def _run(run: Run) -> Picture:
    return draw(run.info)


@draw.register
def _run_info(info: RunInfo) -> Picture:
    kind = "Run" if info.kind is RunKind.RUN else f"{info.kind.capitalize()}, run"
    detail = f"{info.status}: {tally(info)}" if info.steps and info.kind in _PLANNED else str(info.status)
    detail += f", with {counted(len(info.warnings), 'warning')}" * bool(info.warnings)
    picture = Picture().title(f"{kind} {info.id} on {info.branch}", detail).quoting(quoted_in(info))
    steps = info.steps
    if len(steps) > _STEPS_KEPT:
        steps = tuple(sorted(steps, key=lambda step: step.outcome in _UNREMARKABLE))[:_STEPS_KEPT]
    if info.status.active:
        return picture.note(f"It goes on in the background. `%runs show {info.id}` shows how it ends.")
    if len(steps) == 1 and info.kind not in _PLANNED and not info.problem:
        rows = f"{steps[0].name}: {counted(steps[0].rows or 0, 'row')} {steps[0].reason}"
        for text in [rows] * (info.kind is RunKind.IMPORT and steps[0].rows is not None) + list(
            steps[0].notes
        ):
            picture.line(text)
        return picture.extend(draw_warnings(info.warnings))
    if steps:
        _table(picture, ("step", "outcome", "rows", "why", "how", "inputs"), list(map(_row, steps)))
    elif info.status is RunStatus.SUCCEEDED and info.kind is RunKind.RUN:
        picture.note("Nothing is stale." if info.left_out else "Nothing to do: everything is up to date.")
    if len(steps) < len(info.steps):
        picture.note(f"… and {len(info.steps) - len(steps):,} more steps")
    for step in steps:
        for note in step.notes:
            picture.note(f"{step.name}: {note}")
        if step.problem and not (info.problem and step.problem.message in info.problem.message):
            picture.warning(f"{step.name}: {_in_a_cell(step.problem)}")
    picture.extend(draw_warnings(info.warnings)).extend(draw_left_out(info.left_out))
    return picture.warning(_in_a_cell(info.problem)) if info.problem else picture


def draw_warnings(warnings: Sequence[CheckWarning]) -> Picture:
    picture = Picture()
    for warning in warnings[:_STEPS_KEPT]:
        picture.warning(warning.message)
    more = len(warnings) - _STEPS_KEPT
    return picture.note(f"… and {more:,} more") if more > 0 else picture


def _in_a_cell(problem: Problem) -> str:
    return recounted(str(problem.error()), lambda _kind, _name: 1)


def _row(step: StepInfo) -> tuple[object, ...]:
    inputs = ", ".join(f"{origin.dataset} {origin_text(origin)}" for origin in step.inputs)
    return step.name, step.outcome, "" if step.rows is None else step.rows, step.reason, step.how, inputs


def _table(picture: Picture, header: tuple[str, ...], rows: list[tuple[object, ...]]) -> Picture:
    """It has a column for how steps went only if some step says."""
    shown = [at for at, name in enumerate(header) if name != "how" or any(row[at] for row in rows)]
    return picture.table([header[at] for at in shown], ([row[at] for at in shown] for row in rows))


def draw_steps(steps: Sequence[PlannedStepInfo]) -> Picture:
    if not steps:
        return Picture().note("Nothing is stale.")
    rows: list[tuple[object, ...]] = [(step.name, step.action, step.reason, step.how) for step in steps]
    return _table(Picture(), ("step", "action", "why", "how"), rows)


@draw.register
def _plan(plan: PlanInfo) -> Picture:
    picture = Picture().title(f"Dry run on {plan.branch}", "nothing was executed")
    picture.extend(draw_steps(plan.steps))
    for warning in plan.warnings:
        picture.warning(warning)
    return picture.extend(draw_left_out(plan.left_out))


@draw.register
def _schedule(info: ScheduleInfo) -> Picture:
    picture = Picture().title(
        f"{info.meaning} ({info.timezone})", f"the schedule of {info.branch}: {info.cron}"
    )
    picture.note(f"Runs {' '.join(info.targets) or 'every transformation'}.")
    picture.note(f"Next: {info.due.astimezone(ZoneInfo(info.timezone)):%Y-%m-%d %H:%M}.")
    if info.last:
        picture.note(f"Last: run {info.last.id}, {info.last.status}.")
    return (
        picture
        if info.served
        else picture.warning("It runs only while a Jupyter Server has this project open.")
    )
