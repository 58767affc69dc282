"""A branch's connections to databases."""

from dataclasses import dataclass, replace

from ...api import BranchRef
from ...api import connections as api
from ...engines.pool import RunWorkers
from ...model.codec import encode
from ...model.connections import Connection, connections_among, not_set, variable_of
from ...model.errors import BranchflowError, Invalid, NotFound, Problem, Unavailable
from ...model.masking import Masker
from ...model.names import check_identifier
from ...state import branches, events
from ...state.database import Tx
from ...worker.protocol import Reach, Reached
from ..core.branch_views import BranchView, locate
from ..core.connections import connections_of, parse_url
from ..core.dispatch import handles
from ..core.project import Call, Project
from ..core.secrets import forget_secrets
from ..core.workers import workers_of_the_call
from ..running.database_workers import ask_database


@dataclass
class _Trying:
    project: Project
    workers: RunWorkers


def _own(call: Call, tx: Tx, on: BranchRef, what: str) -> BranchView:
    view = locate(tx, on)
    view.standing(call.user).must_own_branch(f"{what} its connections")
    return view


def _describe(call: Call, view: BranchView) -> dict[str, api.ConnectionInfo]:
    variables = branches.variables_of(view.tx, view.branch).effective
    held = connections_of(call.project.vault, variables)
    users: dict[str, list[str]] = {name: [] for name in connections_among(variables)}
    for name, step in sorted(view.definitions.transformations.items()):
        if used := step.connection or step.to_connection:
            users.setdefault(used, []).append(name)
    return {
        name: api.ConnectionInfo(name, held[name].shown if name in held else None, tuple(steps))
        for name, steps in sorted(users.items())
    }


def _try(call: Call, connection: Connection, *, creating: bool = False) -> None:
    try:
        with workers_of_the_call(call) as workers:
            ask_database(_Trying(call.project, workers), Reach(connection, creating), Reached)
    except BranchflowError as error:
        problem = Masker(connection.passwords).problem(Problem.of(error))
        kind = Unavailable.__name__ if isinstance(error, Unavailable) else problem.kind
        raise replace(problem, kind=kind).error().quoting_nothing() from None


@handles
def add_connection(call: Call, op: api.AddConnection) -> api.ConnectionInfo:
    if "://" in op.name:
        raise Invalid(
            "A connection's name comes before its URL.", "Use letters, digits and `_` for the name."
        )
    check_identifier("connection", op.name)
    project = call.project
    with project.db.read() as tx:
        _own(call, tx, op.on, "set")
    connection = parse_url(op.name, op.url, project.home.parent / op.directory)
    _try(call, connection, creating=True)
    with project.db.write() as tx:
        view = _own(call, tx, op.on, "set")
        # The same connection keeps its identity, so that adding it again makes nothing stale.
        if connections_of(project.vault, view.state.variables).get(op.name) != connection:
            kept = project.vault.keep(encode(connection).decode())
            branches.set_variable(tx, view.branch, variable_of(op.name), kept, local=view.role == "branch")
            events.record(tx, call.user, "connection.add", view.dataflow.name, view.branch.name, op.name)
        info = _describe(call, view)[op.name]
    forget_secrets(project)
    return info


@handles
def try_connection(call: Call, op: api.TryConnection) -> api.ConnectionInfo:
    with call.project.db.read() as tx:
        view = _own(call, tx, op.on, "test")
        if (connection := connections_of(call.project.vault, view.state.variables).get(op.name)) is None:
            raise not_set(op.name, view.branch.name)
        info = _describe(call, view)[op.name]
    _try(call, connection)
    return info


@handles
def remove_connection(call: Call, op: api.RemoveConnection) -> None:
    with call.project.db.write() as tx:
        view = _own(call, tx, op.on, "remove")
        if op.name not in (held := connections_among(view.state.variables)):
            raise NotFound.among("connection", op.name, held)
        branches.unset_variable(tx, view.branch, variable_of(op.name), local=view.role == "branch")
        events.record(tx, call.user, "connection.remove", view.dataflow.name, view.branch.name, op.name)
    forget_secrets(call.project)


@handles
def list_connections(call: Call, op: api.ListConnections) -> tuple[api.ConnectionInfo, ...]:
    with call.project.db.read() as tx:
        return tuple(_describe(call, locate(tx, op.on)).values())
