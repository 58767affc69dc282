"""Says how each step of a plan would be computed, and computes none."""

from collections.abc import Collection
from dataclasses import replace

from ...api.runs import PlannedStepInfo
from ...model import feeds
from ...model.access import Reader, joined
from ...model.errors import BranchflowError
from ...model.plan import Plan
from ...model.status import Action
from ...model.ways import Partial, Whole, why_never_in_part
from ...state import results
from ..core.access import why_closed, why_refused
from ..core.branch_views import BranchView
from ..core.project import Project
from ..core.rows import values_for
from .refreshing import Refresher
from .runs import describe_plan
from .step_code import Setting


def dry_run(project: Project, view: BranchView, plan: Plan) -> tuple[PlannedStepInfo, ...]:
    executing = {step.name for step in plan.steps if step.action in (Action.EXECUTE, Action.IMPORT)}
    try:
        setting = Setting.of(project, view, view.readings, is_production=view.role == "production")
        return tuple(
            replace(info, how=_how(project, view, plan, setting, info.name, executing))
            if info.action is Action.EXECUTE
            else info
            for info in describe_plan(plan)
        )
    except BranchflowError:  # The run itself says what is wrong with a cluster or a secret.
        return describe_plan(plan)


def _how(
    project: Project, view: BranchView, plan: Plan, setting: Setting, name: str, executing: Collection[str]
) -> str:
    readings, step = view.readings, view.definitions.transformations[name]
    staying = (readings[each].result for each in step.inputs if each not in executing)
    read, owner = joined(*(each.trail for each in staying if each)), Reader(view.branch.owner)
    if closed := why_refused(view.tx, read, owner, lead="refused, because it reads rows of"):
        return closed.message.removesuffix(".")
    if step.writer or not step.inputs or feeds.takes_batches(view.definitions, name):
        return ""
    if name in plan.wanted.named and (
        why := "it is forced" if plan.wanted.force else None if step.pure else why_never_in_part(step)
    ):
        return str(Whole(why))
    try:
        variables = values_for(view.definitions.needs_of(step), readings.own.variables, setting.secrets)
        refresher = Refresher.of(project, None, readings, name, variables, setting.engine(step.language))
        if why_closed(view.tx, *refresher.inputs.values()):
            return ""
        if waiting := {each for each in step.inputs if each in executing or each not in refresher.inputs}:
            return refresher.foreseen(waiting)
    except BranchflowError:
        return ""
    stored = view.stored([name]).get(name)
    key = refresher.recipe.reuse_key(refresher.engine, readings[name].generation)
    earlier = results.reusable(view.tx, stored.id, key) if step.pure and stored else ()
    if any(why_closed(view.tx, each) is None for each in earlier):
        return "reused, because these rows were computed before"
    way = refresher.way()
    return way.described(results.files_of(view.tx, way.base)) if isinstance(way, Partial) else str(way)
