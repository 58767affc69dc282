"""Starting a branch, and ending one with its requests and runs."""

from ...model import feeds, graph
from ...model.names import Address
from ...model.status import RequestStatus
from ...state import branches, clusters, events, pointers, requests, runs, takers
from ..core.branch_views import BranchView
from ..core.commits import forget_undefined
from ..core.project import Project
from ..running.queue import cancel
from .reviews import conclude


def branch_off(parent: BranchView, name: str, owner: str) -> BranchView:
    """A new branch is a row, with its parent's variables and cluster. It touches no file."""
    tx = parent.tx
    branch = branches.create(tx, parent.dataflow.id, name, owner, parent.branch.version_id)
    variables = branches.variables_of(tx, parent.branch)
    branches.copy_variables(tx, variables.globals, branch, local=False)
    clusters.choose(tx, branch, clusters.of_branch(tx, parent.branch))
    takers.set_feeds(tx, branch, feeds.feeds_in(parent.definitions), parent.definitions.id_of)
    if not parent.branch.is_main:
        branches.copy_variables(tx, variables.locals, branch, local=True)
        pointers.lend_schemas(tx, parent.branch, branch)
    events.record(tx, owner, "branch.create", parent.dataflow.name, name, parent.branch.name)
    return BranchView(tx, parent.dataflow, branch)


def read_by_production(view: BranchView) -> list[str]:
    inputs = graph.external_inputs(view.main.as_stored.definitions)
    return sorted(name for name in inputs if Address.parse(name).branch == view.branch.name)


def remove_branch(project: Project, view: BranchView, user: str) -> None:
    for request in requests.pending(view.tx, view.branch):
        conclude(project, view.tx, request, RequestStatus.CLOSED, user)
    cancel(project, view.tx, runs.queue_of(view.tx, view.branch.id))
    branches.delete(view.tx, view.branch)
    forget_undefined(view)
    events.record(view.tx, user, "branch.delete", view.dataflow.name, view.branch.name)
