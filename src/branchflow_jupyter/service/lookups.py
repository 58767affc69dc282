"""What surfaces look up to help their user: their inbox, and the names to complete."""

from contextlib import suppress

from ..api import dataflows as api
from ..model.errors import BranchflowError, NotFound
from ..model.status import RequestStatus
from ..state import branches, clusters, dataflows, requests
from .dispatch import handles
from .library import labels_in_use, productions
from .places import locate
from .project import Call
from .reviews import summarise
from .schedules import failures_for


@handles
def who_am_i(call: Call, _: api.WhoAmI) -> api.Identity:
    with call.project.db.read() as tx:
        involved = (
            summarise(tx, each) for each in requests.pending(tx) if call.user in (each.author, each.approver)
        )
        inbox = (
            each for each in involved if each.approver == call.user or each.status is RequestStatus.CONFLICT
        )
        return api.Identity(
            call.user,
            str(call.project.home),
            tuple(inbox),
            failures_for(tx, call.user),
            call.project.names_are_verified,
            call.admin,
        )


@handles
def list_names(call: Call, op: api.ListNames) -> api.Names:
    with call.project.db.read() as tx:
        flows = tuple(dataflow.name for dataflow in dataflows.every(tx))
        try:
            place = locate(tx, op.on) if op.on else None
        except NotFound:
            place = None
        if place is None:
            return api.Names(flows)
        definitions = place.definitions
        return api.Names(
            dataflows=flows,
            clusters=tuple(cluster.name for cluster in clusters.every(tx)),
            branches=tuple(branch.name for branch in branches.of_dataflow(tx, place.dataflow.id)),
            datasets=tuple(definitions.datasets),
            transformations=tuple(definitions.transformations),
            variables=tuple(branches.variables_of(tx, place.branch).effective),
            modules=tuple(definitions.modules),
            checks=tuple(definitions.checks),
            labels=tuple(labels_in_use(tx)),
            library=tuple(
                f"{main.dataflow.name}.{name}" for main in productions(tx) for name in sorted(main.listed())
            ),
        )


@handles
def list_columns(call: Call, op: api.ListColumns) -> dict[str, tuple[str, ...]]:
    found = {}
    with call.project.db.read() as tx:
        place = locate(tx, op.on)
        for name in op.datasets:
            with suppress(BranchflowError):
                found[name] = tuple(field.name for field in place.readings[place.resolve(name)].schema)
    return found
