"""Pictures of runs and plans."""

from collections import Counter
from collections.abc import Sequence

from ..api.runs import PlanInfo, PlannedStepInfo, RunInfo, StepInfo
from ..client import Run
from ..model.plan import Outcome
from ..model.status import RunKind, RunStatus
from .datasets import origin_text
from .drawing import draw
from .picture import Picture

_STEPS_KEPT = 40
_UNREMARKABLE = (Outcome.COMPUTED, Outcome.REUSED, Outcome.CURRENT)


def tally(info: RunInfo) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in Counter(info.outcomes.values()).items())


@draw.register
def _run(run: Run) -> Picture:
    return draw(run.info)


@draw.register
def _run_info(info: RunInfo) -> Picture:
    kind = "Run" if info.kind is RunKind.RUN else f"{info.kind.capitalize()}, run"
    picture = Picture().title(
        f"{kind} {info.id} on {info.branch}", f"{info.status}: {tally(info)}".removesuffix(": ")
    )
    steps = info.steps
    if len(steps) > _STEPS_KEPT:
        steps = tuple(sorted(steps, key=lambda step: step.outcome in _UNREMARKABLE))[:_STEPS_KEPT]
    if steps:
        picture.table(("step", "outcome", "rows", "why", "inputs"), map(_row, steps))
    elif info.status is RunStatus.SUCCEEDED and info.kind is RunKind.RUN:
        picture.note("Nothing to do: everything is up to date.")
    if len(steps) < len(info.steps):
        picture.note(f"… and {len(info.steps) - len(steps):,} more steps")
    for step in steps:
        for note in step.notes:
            picture.note(f"{step.name}: {note}")
        if step.problem and not (info.problem and step.problem.message in info.problem.message):
            picture.warning(f"{step.name}: {step.problem.error()}")
    return picture.warning(str(info.problem.error())) if info.problem else picture


def _row(step: StepInfo) -> tuple[object, ...]:
    inputs = ", ".join(f"{origin.dataset} {origin_text(origin)}" for origin in step.inputs)
    return step.name, step.outcome, "" if step.rows is None else step.rows, step.reason, inputs


def draw_steps(steps: Sequence[PlannedStepInfo]) -> Picture:
    if not steps:
        return Picture().note("Nothing: everything is up to date.")
    return Picture().table(
        ("step", "action", "why"), ((step.name, step.action, step.reason) for step in steps)
    )


@draw.register
def _plan(plan: PlanInfo) -> Picture:
    return Picture().title(f"Dry run on {plan.branch}", "nothing was executed").extend(draw_steps(plan.steps))
