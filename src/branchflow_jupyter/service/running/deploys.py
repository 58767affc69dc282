"""Deploying a draft: it runs, and becomes production in the transaction that publishes it."""

from ...api import dataflows as api
from ...model.errors import Refused
from ...model.plan import everything, plan
from ...model.validity import check_branch_inputs
from ...state import catalog, dataflows, datasets, pointers
from ..core.branch_views import BranchView
from .execution import Execution
from .publish import execute_and_publish
from .queue import Job


def to_reference(view: BranchView, user: str, op: api.Deploy) -> list[str]:
    """The datasets that a deploy lists in the library. Refuses a deploy that cannot go ahead."""
    view.standing(user).must_own_dataflow("deploy it")
    if view.dataflow.deployed:
        raise Refused(
            f"{view.dataflow.name!r} is in production already.",
            "Change it on a branch (`%branch create NAME`), or refresh it with `%run_transform`.",
        )
    check_branch_inputs(view.definitions)
    named = [view.definitions.dataset(name).name for name in op.reference]
    return list(view.definitions.datasets) if op.reference_all else named


def run_deploy(job: Job, op: api.Deploy) -> None:
    with job.project.db.read() as tx:
        draft = job.view(tx)
        referenced = to_reference(draft, job.run.user, op)
        planned = plan(draft.readings, everything(draft.definitions))
        execution = Execution(job, draft, draft.readings, planned, is_production=True)

    def go_live(view: BranchView) -> None:
        if (view.branch, view.state.variables) != (draft.branch, draft.state.variables):
            raise Refused(
                "The draft was edited while it was being deployed, so it is still a draft.",
                "Deploy it again.",
            )
        pointers.drop(
            view.tx,
            view.branch,
            [name for name in view.state.results if not view.definitions.defines(name)],
        )
        dataflows.change(view.tx, view.dataflow, deployed=True)
        catalog.add_namespace(view.tx, view.dataflow)
        for dataset in datasets.ensure(view.tx, view.dataflow, referenced).values():
            datasets.change(view.tx, dataset, referenced=True)

    execute_and_publish(execution, atomic=True, alongside=go_live, deploying=True)
