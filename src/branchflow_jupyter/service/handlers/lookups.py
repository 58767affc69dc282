"""What surfaces look up to help their user: their inbox, and the names to complete."""

from contextlib import suppress

from ...api import dataflows as api
from ...model.connections import connections_among, plain_variables
from ...model.errors import BranchflowError, NotFound
from ...model.names import is_among
from ...model.parties import Party
from ...model.sql_completion import Completions, Vocabulary, complete_sql
from ...model.sql_macros import statement_of
from ...model.status import RequestStatus
from ...state import branches, clusters, dataflows, renames, requests, rights
from ...state.database import Tx
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.library import labels_in_use, productions
from ..core.project import Call
from ..review.proposals import approver_of
from ..review.reach import notice_of
from ..review.reviews import summarise
from ..running.alerts import unsent_for
from ..running.schedules import failures_for


@handles
def who_am_i(call: Call, _: api.WhoAmI) -> api.Identity:
    with call.project.db.read() as tx:
        person = rights.person(tx, call.user)

        def is_asked(approver: str, author: str) -> bool:
            groups = () if is_among(call.user, author) else person.groups
            return is_among(approver, call.user, *(str(Party(each, "group")) for each in groups))

        involved = (
            summarise(tx, each)
            for each in requests.pending(tx)
            if is_among(call.user, each.author) or is_asked(approver_of(tx, each), each.author)
        )
        inbox = (
            each
            for each in involved
            if is_asked(each.approver, each.author) or each.status is RequestStatus.CONFLICT
        )
        told = requests.told_to(tx, call.user)
        ended = {each.id: each for each in (*requests.unread_by(tx, call.user), *told)}
        decided = (summarise(tx, each) for each in ended.values())
        return api.Identity(
            call.user,
            str(call.project.home),
            (*inbox, *decided),
            (
                *failures_for(tx, call.user),
                *unsent_for(tx, call.user),
                *(notice_of(tx, each, call.user) for each in told),
            ),
            call.project.names_are_verified,
            call.admin,
            person.groups,
        )


@handles
def list_names(call: Call, op: api.ListNames) -> api.Names:
    with call.project.db.read() as tx:
        flows = tuple(dataflow.name for dataflow in dataflows.every(tx))
        try:
            view = locate(tx, op.on) if op.on else None
        except NotFound:
            view = None
        if view is None:
            return api.Names(flows)
        definitions, variables = view.definitions, branches.variables_of(tx, view.branch).effective
        return api.Names(
            dataflows=flows,
            clusters=tuple(cluster.name for cluster in clusters.every(tx)),
            branches=tuple(branch.name for branch in branches.of_dataflow(tx, view.dataflow.id)),
            datasets=tuple(definitions.datasets),
            transformations=tuple(definitions.transformations),
            variables=plain_variables(variables),
            connections=tuple(connections_among(variables)),
            modules=tuple(definitions.modules),
            macros=tuple(definitions.macros),
            checks=tuple(definitions.checks),
            tests=tuple(definitions.tests),
            labels=tuple(labels_in_use(tx)),
            library=_library(tx),
            renamed=tuple(
                (old, new)
                for old, new in sorted(renames.aliases(tx, view.dataflow.id))
                if new in definitions.datasets and not definitions.defines(old)
            ),
        )


@handles
def list_columns(call: Call, op: api.ListColumns) -> dict[str, tuple[str, ...]]:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        return {name: found for name in op.datasets if (found := _columns_of(view, name)) is not None}


@handles
def complete(call: Call, op: api.CompleteSql) -> Completions:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        datasets = (*view.definitions.datasets, *_library(tx))
        variables = plain_variables(branches.variables_of(tx, view.branch).effective)
        macros = sorted(view.definitions.macros.items())
        vocabulary = Vocabulary(
            datasets,
            variables,
            lambda name: _columns_of(view, name) or (),
            value_macros=tuple(name for name, each in macros if not statement_of(each.code).table),
            table_macros=tuple(name for name, each in macros if statement_of(each.code).table),
        )
        return complete_sql(vocabulary, op.before, op.after)


def _columns_of(view: BranchView, name: str) -> tuple[str, ...] | None:
    with suppress(BranchflowError):
        return tuple(field.name for field in view.readings[view.resolve(name)].schema)
    return None


def _library(tx: Tx) -> tuple[str, ...]:
    return tuple(f"{main.dataflow.name}.{name}" for main in productions(tx) for name in sorted(main.listed()))
