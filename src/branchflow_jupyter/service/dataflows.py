"""Creating, deploying, handing over and deleting dataflows."""

from ..api import dataflows as api
from ..api.runs import RunInfo
from ..model import graph
from ..model.errors import Refused, listed
from ..model.names import MAIN, Address, check_dataflow_name, check_user_name
from ..model.plan import everything, plan
from ..model.status import RunKind
from ..model.validity import check_branch_inputs
from ..state import branches, catalog, dataflows, datasets, events, pointers, requests, runs, versions
from ..state.database import Tx
from ..state.dataflows import Dataflow
from .dispatch import handles
from .execution import Execution
from .places import Place, every_place, main_of
from .project import Call
from .publish import execute_and_publish
from .queue import Job, cancel, enqueue, launch
from .variables import forget_secrets


def _describe(tx: Tx, dataflow: Dataflow) -> api.DataflowInfo:
    names = tuple(branch.name for branch in branches.of_dataflow(tx, dataflow.id))
    return api.DataflowInfo(dataflow.name, dataflow.owner, dataflow.deployed, dataflow.sandbox, names)


@handles
def create_dataflow(call: Call, op: api.CreateDataflow) -> api.DataflowInfo:
    check_dataflow_name(op.name)
    with call.project.db.write() as tx:
        if existing := dataflows.find(tx, op.name):
            if not _starts_afresh(existing, op, call.user):
                return _describe(tx, existing)
            _remove(call, tx, existing)
        dataflow = dataflows.create(tx, op.name, call.user, sandbox=op.sandbox)
        branches.create(tx, dataflow.id, MAIN, call.user, versions.EMPTY)
        events.record(tx, call.user, "dataflow.create", dataflow.name, None)
        info = _describe(tx, dataflow)
    if existing:
        call.project.remove_files_of(existing)
        forget_secrets(call.project)
    return info


def _starts_afresh(existing: Dataflow, op: api.CreateDataflow, user: str) -> bool:
    """Whether creating a dataflow again wipes it. If not, it is selected or refused."""
    use = f"Open it with `%dataflow use {existing.name}`, or choose another name."
    if existing.owner != user:
        raise Refused(f"There is a dataflow {existing.name!r} already, owned by {existing.owner}.", use)
    if op.sandbox and not existing.sandbox:
        raise Refused(f"{existing.name!r} exists and is not a sandbox, so `--sandbox` leaves it alone.", use)
    if existing.deployed and not op.sandbox:
        raise Refused(f"{existing.name!r} is in production already, so it cannot be created again.", use)
    return op.sandbox


def _remove(call: Call, tx: Tx, dataflow: Dataflow) -> None:
    cancel(call.project, tx, runs.active_in(tx, dataflow.id))
    catalog.drop_namespace(tx, dataflow)
    dataflows.delete(tx, dataflow)
    events.record(tx, call.user, "dataflow.delete", dataflow.name, None)


@handles
def delete_dataflow(call: Call, op: api.DeleteDataflow) -> None:
    with call.project.db.write() as tx:
        main = main_of(tx, op.name)
        main.standing(call.user).must_own_dataflow("delete it")
        readers = {
            other.dataflow.name
            for other in every_place(tx)
            if other.dataflow != main.dataflow
            and any(
                Address.parse(name).dataflow == main.dataflow.name
                for name in graph.external_inputs(other.definitions)
            )
        }
        if readers:
            raise Refused(
                f"{main.dataflow.name!r} is read by {listed(sorted(readers))}, so it cannot be deleted.",
                "Ask their owners to stop reading it, on every branch.",
            )
        _remove(call, tx, main.dataflow)
    call.project.remove_files_of(main.dataflow)
    forget_secrets(call.project)


@handles
def get_dataflow(call: Call, op: api.GetDataflow) -> api.DataflowInfo:
    with call.project.db.read() as tx:
        return _describe(tx, dataflows.get(tx, op.name))


@handles
def list_dataflows(call: Call, _: api.ListDataflows) -> tuple[api.DataflowInfo, ...]:
    with call.project.db.read() as tx:
        return tuple(_describe(tx, dataflow) for dataflow in dataflows.every(tx))


@handles
def set_owner(call: Call, op: api.SetDataflowOwner) -> api.DataflowInfo:
    check_user_name(op.owner)
    with call.project.db.write() as tx:
        main = main_of(tx, op.name)
        # In a team, an administrator can rescue a dataflow whose owner has left or was mistyped.
        if not (call.admin and call.project.names_are_verified):
            main.standing(call.user).must_own_dataflow("hand it over")
        dataflows.change(tx, main.dataflow, owner=op.owner)
        branches.change(tx, main.branch, owner=op.owner)
        for request in requests.pending(tx, main.branch):
            if request.approver == main.dataflow.owner:
                requests.change(tx, request, approver=op.owner, seen="")
        events.record(tx, call.user, "dataflow.hand_over", main.dataflow.name, None, op.owner)
        return _describe(tx, dataflows.get(tx, op.name))


@handles
def deploy(call: Call, op: api.Deploy) -> RunInfo:
    with call.project.db.write(durable=False) as tx:
        place = main_of(tx, op.name)
        _to_reference(place, call.user, op)
        run = enqueue(call, place, RunKind.DEPLOY)
    return launch(call.project, run, lambda job: _deploy(job, op))


def _to_reference(place: Place, user: str, op: api.Deploy) -> list[str]:
    """The datasets that a deploy lists in the library. Refuses a deploy that cannot go ahead."""
    place.standing(user).must_own_dataflow("deploy it")
    if place.dataflow.deployed:
        raise Refused(
            f"{place.dataflow.name!r} is in production already.",
            "Change it on a branch (`%branch create NAME`), or refresh it with `%run_transform`.",
        )
    check_branch_inputs(place.definitions)
    named = [place.definitions.dataset(name).name for name in op.reference]
    return list(place.definitions.datasets) if op.reference_all else named


def _deploy(job: Job, op: api.Deploy) -> None:
    with job.project.db.read() as tx:
        draft = job.place(tx)
        referenced = _to_reference(draft, job.run.user, op)
        planned = plan(draft.readings, everything(draft.definitions))
        execution = Execution(job, draft, draft.readings, planned, is_production=True)

    def go_live(place: Place) -> None:
        if (place.branch, place.holdings.variables) != (draft.branch, draft.holdings.variables):
            raise Refused(
                "The draft was edited while it was being deployed, so it is still a draft.",
                "Deploy it again.",
            )
        pointers.drop(
            place.tx,
            place.branch,
            [name for name in place.holdings.results if not place.definitions.defines(name)],
        )
        dataflows.change(place.tx, place.dataflow, deployed=True)
        catalog.add_namespace(place.tx, place.dataflow)
        for dataset in datasets.ensure(place.tx, place.dataflow, referenced).values():
            datasets.change(place.tx, dataset, referenced=True)

    execute_and_publish(execution, atomic=True, alongside=go_live, deploying=True)
