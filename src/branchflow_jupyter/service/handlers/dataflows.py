"""Creating, deploying, handing over and deleting dataflows."""

from ...api import dataflows as api
from ...api.runs import RunInfo
from ...model import graph
from ...model.errors import Refused, listed
from ...model.names import MAIN, Address, check_dataflow_name, check_user_name, is_among
from ...model.status import RunKind
from ...state import branches, catalog, dataflows, events, requests, rights, runs, trails, versions
from ...state.database import Tx
from ...state.dataflows import Dataflow
from ..core.access import take_on
from ..core.branch_views import every_view, main_of
from ..core.dispatch import handles
from ..core.parties import parties_named
from ..core.project import Call
from ..core.secrets import forget_secrets
from ..running.deploys import run_deploy, to_reference
from ..running.queue import cancel, enqueue, launch


def _describe(tx: Tx, dataflow: Dataflow) -> api.DataflowInfo:
    names = tuple(branch.name for branch in branches.of_dataflow(tx, dataflow.id))
    approvers = tuple(map(str, rights.approvers_of(tx, dataflow.id)))
    return api.DataflowInfo(
        dataflow.name, dataflow.owner, dataflow.deployed, dataflow.sandbox, names, approvers
    )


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
    if not is_among(user, existing.owner):
        raise Refused(f"There is a dataflow {existing.name!r} already, owned by {existing.owner}.", use)
    if op.sandbox and not existing.sandbox:
        raise Refused(f"{existing.name!r} exists and is not a sandbox, so it is not made afresh.", use)
    if existing.deployed and not op.sandbox:
        raise Refused(f"{existing.name!r} is in production already, so it cannot be created again.", use)
    return op.sandbox


def _remove(call: Call, tx: Tx, dataflow: Dataflow) -> None:
    cancel(call.project, tx, runs.active_in(tx, dataflow.id))
    catalog.drop_namespace(tx, dataflow)
    rights.set_givers(tx, dataflow.id, ())
    dataflows.delete(tx, dataflow)
    events.record(tx, call.user, "dataflow.delete", dataflow.name, None)


@handles
def delete_dataflow(call: Call, op: api.DeleteDataflow) -> None:
    with call.project.db.write() as tx:
        main = main_of(tx, op.name)
        main.standing(call.user).must_own_dataflow("delete it")
        readers = {
            other.dataflow.name
            for other in every_view(tx)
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
        if call.project.is_a_teams:
            givers = (*rights.givers_of(tx, main.dataflow.id), main.dataflow.owner)
            rights.set_givers(tx, main.dataflow.id, (each for each in givers if not is_among(each, op.owner)))
        dataflows.change(tx, main.dataflow, owner=op.owner)
        branches.change(tx, main.branch, owner=op.owner)
        trails.hand_over(tx, main.branch.id, op.owner)
        for request in requests.pending(tx, main.branch):
            if is_among(request.approver, main.dataflow.owner):
                requests.change(tx, request, approver=op.owner, seen="")
        events.record(tx, call.user, "dataflow.hand_over", main.dataflow.name, None, op.owner)
        return _describe(tx, dataflows.get(tx, op.name))


@handles
def set_approvers(call: Call, op: api.SetApprovers) -> api.DataflowInfo:
    with call.project.db.write() as tx:
        main = main_of(tx, op.name)
        main.standing(call.user).must_own_dataflow("name its approvers")
        if (parties := tuple(parties_named(tx, op.approvers))) != rights.approvers_of(tx, main.dataflow.id):
            rights.set_approvers(tx, main.dataflow.id, parties)
            named = ", ".join(map(str, parties)) or "the owner alone"
            events.record(tx, call.user, "dataflow.approvers", main.dataflow.name, None, named)
        return _describe(tx, main.dataflow)


@handles
def deploy(call: Call, op: api.Deploy) -> RunInfo:
    with call.project.db.write(durable=False) as tx:
        view = main_of(tx, op.name)
        to_reference(view, call.user, op)
        take_on(view)
        run = enqueue(call, view, RunKind.DEPLOY)
    return launch(call.project, run, lambda job: run_deploy(job, op))
