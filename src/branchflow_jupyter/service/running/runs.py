"""A run of transformations, from its plan to its end."""

from functools import partial

from ...api import runs as api
from ...model.plan import Plan, plan, wanted_by_name
from ..core.branch_views import BranchView
from ..core.watched import look_at_folders, takes_unasked
from .execution import Execution
from .publish import execute_and_publish
from .queue import Job
from .watching import take_files_for


def plan_of(view: BranchView, op: api.StartRun | api.PlanRun) -> Plan:
    return plan(view.readings, wanted_by_name(view.definitions, op.targets, every=op.every, force=op.force))


def describe_plan(planned: Plan) -> tuple[api.PlannedStepInfo, ...]:
    return tuple(api.PlannedStepInfo(step.name, step.action, step.reason) for step in planned.steps)


def run_targets(job: Job, op: api.StartRun) -> Execution:
    imported = take_files_for(
        job, partial(wanted_by_name, targets=op.targets, every=op.every, force=op.force)
    )
    with job.project.db.read() as tx:
        view = job.view(tx)
        if view.role == "branch" and view.definitions.watched:
            passed = plan_of(view, op).passes_over(view.definitions)
            passive = (
                name for name in passed if name in view.definitions.watched and not takes_unasked(view, name)
            )
            look_at_folders(job.project, view, list(passive))
        production = view.role == "production"
        execution = Execution(job, view, view.readings, plan_of(view, op), is_production=production)
    for info in imported:
        execution.catch_up.remember(info)
    execute_and_publish(execution, atomic=production)
    return execution
