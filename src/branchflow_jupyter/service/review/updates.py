"""Merging production into a branch."""

from dataclasses import replace

from ...api import requests as api
from ...api.changes import FieldChange
from ...model.belonging import Act
from ...model.errors import Refused
from ...model.merge import Merge
from ...model.names import is_among
from ...model.naming import check_no_clash
from ...state import branches, events, versions
from ..core.branch_views import BranchView
from ..core.changes import describe_changes
from ..core.commits import commit
from .conflicts import describe_conflicts, forget_merged_texts
from .proposals import merge_of


def preview(view: BranchView, user: str) -> tuple[api.UpdateInfo, Merge]:
    if view.branch.is_main:
        raise Refused(
            "You are on main, and an update brings production into a branch.", "Switch to the branch first."
        )
    merge = merge_of(view, view.main)
    check_no_clash(merge.clashing)
    old = branches.variables_of(view.tx, view.branch).globals
    new = {name: value for name, value in view.main.state.variables.items() if not value.secret}
    variables = tuple(
        FieldChange(name, *(str(side[name]) if name in side else None for side in (old, new)))
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    )
    changes = describe_changes(view.definitions, view.definitions.changes_to(merge.definitions))
    unresolved, resolved = describe_conflicts(view, merge)
    info = api.UpdateInfo(
        view.ref, "updated", changes, variables, unresolved, resolved, is_among(user, view.branch.owner)
    )
    return replace(
        info,
        status="conflict" if unresolved else "updated" if changes or variables or resolved else "up to date",
    ), merge


def update(view: BranchView, user: str) -> api.UpdateInfo:
    """Merge production into a branch, unless there are conflicts. It executes nothing."""
    tx, production = view.tx, view.main
    info, merge = preview(view, user)
    if info.conflicts:
        return info
    if (
        versions.latest_common(tx, view.branch.version_id, production.branch.version_id)
        != production.branch.version_id
    ):
        changes = view.definitions.changes_to(merge.definitions)
        commit(view, changes, Act.UPDATE, user, "Update from main", merged=production.branch.version_id)
        forget_merged_texts(view, merge)
    branches.copy_variables(tx, production.state.variables, view.branch, local=False)
    if info.status == "updated":
        events.record(tx, user, "branch.update", view.dataflow.name, view.branch.name)
    return info
