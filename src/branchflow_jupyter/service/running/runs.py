"""A run of transformations, from its plan to its end."""

from ...api import runs as api
from ...model.plan import Plan, plan, wanted_by_name
from ..core.branch_views import BranchView
from .execution import Execution
from .publish import execute_and_publish
from .queue import Job


def plan_of(view: BranchView, op: api.StartRun | api.PlanRun) -> Plan:
    return plan(view.readings, wanted_by_name(view.definitions, op.targets, every=op.every, force=op.force))


def describe_plan(planned: Plan) -> tuple[api.PlannedStepInfo, ...]:
    return tuple(api.PlannedStepInfo(step.name, step.action, step.reason) for step in planned.steps)


def run_targets(job: Job, op: api.StartRun) -> Execution:
    with job.project.db.read() as tx:
        view = job.view(tx)
        production = view.role == "production"
        execution = Execution(job, view, view.readings, plan_of(view, op), is_production=production)
    execute_and_publish(execution, atomic=production)
    return execution
