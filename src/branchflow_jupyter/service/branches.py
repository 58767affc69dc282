"""Creating, describing, restoring and deleting branches."""

from ..api import branches as api
from ..api.changes import Change, Saved
from ..model import graph
from ..model.errors import NotFound, Refused, listed
from ..model.names import MAIN, Address, check_branch_name
from ..model.status import RequestStatus
from ..model.validity import check_graph
from ..state import branches, clusters, events, pointers, requests, runs, versions
from ..state.versions import Version
from .changes import changes_between, describe_changes
from .datasets import summarise_all
from .dispatch import handles
from .editing import check_frozen, forget_undefined
from .places import Place, locate, main_of, was_merged
from .project import Call, Project
from .queue import cancel
from .reviews import conclude
from .variables import forget_secrets


def describe_branch(place: Place) -> api.BranchInfo:
    branch = place.branch
    number = versions.number_of(place.tx, branch.version_id)
    return api.BranchInfo(place.dataflow.name, branch.name, branch.owner, place.role, number, branch.created)


@handles
def create_branch(call: Call, op: api.CreateBranch) -> api.BranchInfo:
    check_branch_name(op.name)
    with call.project.db.write() as tx:
        main = main_of(tx, op.dataflow)
        if not main.dataflow.deployed:
            raise Refused(
                f"{main.dataflow.name!r} is a draft, which has only main.",
                "Edit it directly, and branch it after `%dataflow deploy`.",
            )
        parent = main.sibling(op.parent or MAIN)
        if existing := branches.find(tx, main.dataflow.id, op.name):
            if existing.is_main or existing.owner != call.user or existing.name != op.name:
                raise Refused(
                    f"There is a branch {existing.name!r} already, owned by {existing.owner}.",
                    f"Choose another name, or go to it with `%branch switch {existing.name}`.",
                )
            return describe_branch(Place(tx, main.dataflow, existing))
        if not op.again and was_merged(tx, main.dataflow, op.name):
            raise Refused(
                f"A branch called {op.name!r} was merged and deleted, so this may be an old notebook running again.",
                "Choose a new name, or pass `--again` to use this one for new work.",
            )
        return describe_branch(branch_off(parent, op.name, call.user))


def branch_off(parent: Place, name: str, owner: str) -> Place:
    """A new branch is a row, with its parent's variables and cluster. It touches no file."""
    tx = parent.tx
    branch = branches.create(tx, parent.dataflow.id, name, owner, parent.branch.version_id)
    variables = branches.variables_of(tx, parent.branch)
    branches.copy_variables(tx, variables.globals, branch, local=False)
    clusters.choose(tx, branch, clusters.of_branch(tx, parent.branch))
    if not parent.branch.is_main:
        branches.copy_variables(tx, variables.locals, branch, local=True)
        pointers.lend_schemas(tx, parent.branch, branch)
    events.record(tx, owner, "branch.create", parent.dataflow.name, name, parent.branch.name)
    return Place(tx, parent.dataflow, branch)


@handles
def get_branch(call: Call, op: api.GetBranch) -> api.BranchInfo:
    with call.project.db.read() as tx:
        return describe_branch(locate(tx, op.on))


@handles
def list_branches(call: Call, op: api.ListBranches) -> tuple[api.BranchInfo, ...]:
    with call.project.db.read() as tx:
        dataflow = main_of(tx, op.dataflow).dataflow
        return tuple(
            describe_branch(Place(tx, dataflow, branch)) for branch in branches.of_dataflow(tx, dataflow.id)
        )


@handles
def branch_status(call: Call, op: api.GetBranchStatus) -> api.BranchStatus:
    with call.project.db.read() as tx:
        place = locate(tx, op.on)
        base = versions.definitions_of(
            tx, versions.latest_common(tx, place.branch.version_id, place.main.branch.version_id)
        )
        mine, theirs = base.changes_to(place.definitions), base.changes_to(place.main.definitions)
        behind = {key: new for key, new in theirs.items() if place.definitions.by_key.get(key) != new}
        return api.BranchStatus(
            describe_branch(place),
            describe_changes(base, mine),
            describe_changes(base, behind),
            summarise_all(place),
        )


@handles
def delete_branch(call: Call, op: api.DeleteBranch) -> None:
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        if place.branch.is_main:
            raise Refused(
                "Every dataflow has main, so it cannot be deleted.", "`%dataflow delete NAME` deletes it all."
            )
        place.standing(call.user).must_own_either("delete it")
        if read := read_by_production(place):
            raise Refused(
                f"Production reads {listed(read)}, so the branch cannot be deleted.",
                "Merge a change that stops reading it first.",
            )
        remove_branch(call.project, place, call.user)
    forget_secrets(call.project)


def read_by_production(place: Place) -> list[str]:
    inputs = graph.external_inputs(place.main.definitions)
    return sorted(name for name in inputs if Address.parse(name).branch == place.branch.name)


def remove_branch(project: Project, place: Place, user: str) -> None:
    for request in requests.pending(place.tx, place.branch):
        conclude(place.tx, request, RequestStatus.CLOSED, user)
    cancel(project, place.tx, runs.queue_of(place.tx, place.branch.id))
    branches.delete(place.tx, place.branch)
    forget_undefined(place)
    events.record(place.tx, user, "branch.delete", place.dataflow.name, place.branch.name)


@handles
def list_versions(call: Call, op: api.ListVersions) -> tuple[api.VersionInfo, ...]:
    with call.project.db.read() as tx:
        found = versions.history(tx, locate(tx, op.on).branch.version_id, max(0, min(op.limit, 10_000)))
        return tuple(api.VersionInfo(v.number, v.branch, v.author, v.created, v.message) for v in found)


def _version(place: Place, number: int) -> Version:
    if 0 < number < 2**31 and (version := versions.find_ancestor(place.tx, place.branch.version_id, number)):
        return version
    raise NotFound(f"{place.branch.name!r} has no version {number}.", "`%branch versions` lists them.")


@handles
def version_changes(call: Call, op: api.GetVersionChanges) -> tuple[Change, ...]:
    with call.project.db.read() as tx:
        version = _version(locate(tx, op.on), op.number)
        return changes_between(
            *(versions.definitions_of(tx, each or versions.EMPTY) for each in (version.parent, version.id))
        )


@handles
def restore_version(call: Call, op: api.RestoreVersion) -> Saved:
    """Rows stay where they are, so restoring a later version again finds its datasets as they were."""
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        place.standing(call.user).must_be_able_to_edit()
        restored = versions.definitions_of(tx, _version(place, op.number).id)
        changes, name = place.definitions.changes_to(restored), f"version {op.number}"
        if not changes:
            return Saved(name, place.branch.name, versions.number_of(tx, place.branch.version_id), ())
        check_graph(restored, place.mode_of)
        for _, changed in changes:
            if changed in restored.datasets:
                check_frozen(place, restored.datasets[changed], restored, by_hand=False)
        version = versions.commit(
            tx, place.branch, restored, changes, call.user, f"Restore {name}", authored=False
        )
        events.record(tx, call.user, "version.restore", place.dataflow.name, place.branch.name, op.number)
        return Saved(name, place.branch.name, version.number, describe_changes(place.definitions, changes))
