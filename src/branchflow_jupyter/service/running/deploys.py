"""Deploying a draft: it runs, and becomes production in the transaction that publishes it."""

from collections.abc import Mapping
from dataclasses import replace

from ...api import dataflows as api
from ...model import writes
from ...model.errors import Refused
from ...model.plan import everything, plan
from ...model.results import Result
from ...model.unit_tests.selection import chosen
from ...model.validity import check_branch_inputs
from ...state import catalog, dataflows, datasets, pointers, results
from ...state.database import new_id
from ..core.branch_views import BranchView
from ..core.outlooks import Around
from .execution import Execution
from .publish import execute_and_publish
from .queue import Job
from .unit_tests.verdicts import check_tests_pass, prepare
from .watching import take_files_for


def to_reference(view: BranchView, user: str, op: api.Deploy) -> list[str]:
    """The datasets that a deploy lists in the library. Refuses a deploy that cannot go ahead."""
    view.standing(user).must_own_dataflow("deploy it")
    if view.dataflow.deployed:
        raise Refused(
            f"{view.dataflow.name!r} is in production already.",
            "Start a branch with `%branch create NAME` to change it, or refresh it with `%run_transform`.",
        )
    check_branch_inputs(view.definitions)
    named = [view.definitions.dataset(name).name for name in op.reference]
    return list(view.definitions.datasets) if op.reference_all else named


def run_deploy(job: Job, op: api.Deploy) -> None:
    imported = take_files_for(job, everything)
    with job.project.db.read() as tx:
        draft = job.view(tx)
        referenced = to_reference(draft, job.run.user, op)
        planned = plan(draft.readings, replace(everything(draft.definitions), reporting=True))
        execution = Execution(job, draft, draft.readings, planned, is_production=True)
        tests = prepare(draft, Around(draft).outlook(), chosen(draft.definitions))
    for info in imported:
        execution.catch_up.remember(info)
    check_tests_pass(
        job, tests, "it is still a draft", "Correct the code or the test. In a cell: `%test` shows the rows."
    )

    trimmed: dict[str, Result] = {}

    def without_retired_columns(written: Mapping[str, Result]) -> Mapping[str, Result]:
        """Production never deletes a column, so what a draft only tried must not get there."""
        for name, held in {**draft.state.results, **written}.items():
            if (
                name in draft.definitions.datasets
                and (result := writes.without_retired(new_id(), held)) is not held
            ):
                trimmed[name] = result
        return trimmed

    def go_live(view: BranchView) -> None:
        if (view.branch, view.state.variables) != (draft.branch, draft.state.variables):
            raise Refused(
                "The draft was edited while it was being deployed, so it is still a draft.",
                "Deploy it again.",
            )
        # Production is never restored, so rows that wait for their definitions to come back wait in vain.
        pointers.drop(
            view.tx, view.branch, [name for name in view.state.results if not view.definitions.defines(name)]
        )
        for name, dataset in view.stored(trimmed).items():
            results.store(view.tx, dataset.id, trimmed[name])
            pointers.forget_versions_beyond(view.tx, view.branch, name, trimmed[name].schema)
            columns = {field.name for field in trimmed[name].schema}
            datasets.change(
                view.tx, dataset, descriptions={c: t for c, t in dataset.descriptions.items() if c in columns}
            )
        dataflows.change(view.tx, view.dataflow, deployed=True)
        catalog.add_namespace(view.tx, view.dataflow)
        for dataset in view.ensure_stored(referenced).values():
            datasets.change(view.tx, dataset, referenced=True)

    execute_and_publish(execution, atomic=True, alongside=go_live, deploying=without_retired_columns)
