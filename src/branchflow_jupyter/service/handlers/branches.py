"""Creating, describing, restoring and deleting branches."""

from ...api import branches as api
from ...api.changes import Change, Saved
from ...model.belonging import Act
from ...model.errors import NotFound, Refused, listed
from ...model.left_out import left_out
from ...model.names import MAIN, check_branch_name, is_among
from ...model.rebuilds import with_lines_kept
from ...state import branches, events, versions
from ...state.database import new_id
from ...state.versions import Version
from ..core.branch_views import BranchView, locate, main_of, was_merged
from ..core.changes import changes_between, describe_changes
from ..core.commits import commit
from ..core.datasets import summarise_all
from ..core.dispatch import handles
from ..core.project import Call
from ..core.secrets import forget_secrets
from ..core.watched import look_at_folders
from ..review.branching import branch_off, read_by_production, remove_branch
from ..review.proposals import common_base


def describe_branch(view: BranchView) -> api.BranchInfo:
    branch = view.branch
    number = versions.number_of(view.tx, branch.version_id)
    return api.BranchInfo(view.dataflow.name, branch.name, branch.owner, view.role, number, branch.created)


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
            if existing.is_main or not is_among(call.user, existing.owner) or existing.name != op.name:
                raise Refused(
                    f"There is a branch {existing.name!r} already, owned by {existing.owner}.",
                    f"Choose another name, or go to it with `%branch switch {existing.name}`.",
                )
            return describe_branch(BranchView(tx, main.dataflow, existing))
        if not op.again and was_merged(tx, main.dataflow, op.name):
            raise Refused(
                f"A branch called {op.name!r} was merged and deleted, so this may be an old notebook running again.",
                f"Choose a new name, or take this one for new work with `%branch create {op.name} --again`.",
            )
        return describe_branch(branch_off(parent, op.name, call.user))


@handles
def get_branch(call: Call, op: api.GetBranch) -> api.BranchInfo:
    with call.project.db.read() as tx:
        return describe_branch(locate(tx, op.on))


@handles
def list_branches(call: Call, op: api.ListBranches) -> tuple[api.BranchInfo, ...]:
    with call.project.db.read() as tx:
        dataflow = main_of(tx, op.dataflow).dataflow
        return tuple(
            describe_branch(BranchView(tx, dataflow, branch))
            for branch in branches.of_dataflow(tx, dataflow.id)
        )


@handles
def branch_status(call: Call, op: api.GetBranchStatus) -> api.BranchStatus:
    with call.project.db.read() as tx:
        view = look_at_folders(call.project, locate(tx, op.on))
        base = common_base(view, view.main)
        mine, theirs = base.changes_to(view.definitions), base.changes_to(view.main.as_stored.definitions)
        behind = {key: new for key, new in theirs.items() if view.definitions.by_key.get(key) != new}
        return api.BranchStatus(
            describe_branch(view),
            describe_changes(base, mine),
            describe_changes(base, behind),
            summarise_all(view),
            left_out(view.readings, sorted({*view.definitions.transformations, *view.definitions.watched})),
        )


@handles
def delete_branch(call: Call, op: api.DeleteBranch) -> None:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        if view.branch.is_main:
            raise Refused(
                "Every dataflow has main, so it cannot be deleted.", "`%dataflow delete NAME` deletes it all."
            )
        view.standing(call.user).must_own_either("delete it")
        if read := read_by_production(view):
            raise Refused(
                f"Production reads {listed(read)}, so the branch cannot be deleted.",
                "Merge a change that stops reading it first.",
            )
        remove_branch(call.project, view, call.user)
    forget_secrets(call.project)


@handles
def list_versions(call: Call, op: api.ListVersions) -> tuple[api.VersionInfo, ...]:
    with call.project.db.read() as tx:
        found = versions.history(tx, locate(tx, op.on).branch.version_id, max(0, min(op.limit, 10_000)))
        return tuple(api.VersionInfo(v.number, v.branch, v.author, v.created, v.message) for v in found)


def _version(view: BranchView, number: int) -> Version:
    if 0 < number < 2**31 and (version := versions.find_ancestor(view.tx, view.branch.version_id, number)):
        return version
    raise NotFound(f"{view.branch.name!r} has no version {number}.", "`%branch versions` lists them.")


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
        view = locate(tx, op.on)
        view.standing(call.user).must_be_able_to_edit()
        restored = versions.definitions_of(tx, _version(view, op.number).id)
        restored = with_lines_kept(view.definitions, restored, new_id())
        changes, name = view.definitions.changes_to(restored), f"version {op.number}"
        if not changes:
            return Saved(name, view.branch.name, versions.number_of(tx, view.branch.version_id), ())
        version = commit(view, changes, Act.RESTORE, call.user, f"Restore {name}")
        events.record(tx, call.user, "version.restore", view.dataflow.name, view.branch.name, op.number)
        return Saved(name, view.branch.name, version.number, describe_changes(view.definitions, changes))
