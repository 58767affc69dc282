"""Merging production into a branch."""

from collections.abc import Iterator
from dataclasses import replace

from ...api import requests as api
from ...api.changes import FieldChange, LostRows
from ...model.belonging import Act
from ...model.definitions import Definitions, Key
from ...model.errors import Refused
from ...model.folders import syncs
from ...model.folders.entries import label_of
from ...model.folders.reading import Folder
from ...model.merge import Merge
from ...model.names import is_among
from ...model.naming import check_no_clash
from ...model.status import RunKind
from ...state import branches, events, pointers
from ..core.branch_views import BranchView
from ..core.changes import describe_changes
from ..core.commits import commit
from ..core.folders import edited_since, is_behind, syncs_behind, variables_edited_since
from .conflicts import describe_conflicts, forget_merged_texts
from .proposals import merge_of


def preview(view: BranchView, user: str) -> tuple[api.UpdateInfo, Merge]:
    if view.branch.is_main:
        raise Refused(
            "You are on main, and an update brings production into a branch.", "Switch to the branch first."
        )
    merge = merge_of(view, view.main, for_mine=True)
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
        rows_lost=tuple(_imports_lost(view, merge.definitions)),
        status="conflict" if unresolved else "updated" if changes or variables or resolved else "up to date",
    ), merge


def _imports_lost(view: BranchView, after: Definitions) -> Iterator[LostRows]:
    view = view.named_as(after)
    state, stored = view.state, {new: old for old, new in view.renames.items()}
    kept = state.after(state.definitions.changes_to(after), after, Act.UPDATE, in_production=False).results
    for name in sorted(state.results.keys() - kept.keys()):
        history = pointers.history_of(view.tx, view.branch, stored.get(name, name), limit=2**31)
        imported = state.results[name].taken or any(each.kind == RunKind.IMPORT for each in history)
        if (count := state.results[name].row_count) and imported:
            yield LostRows(name, count)


def update(view: BranchView, user: str, *, lose_rows: bool) -> api.UpdateInfo:
    """Merge production into a branch, unless there are conflicts or imported rows would go. It executes nothing."""
    info, merge = preview(view, user)
    if info.rows_lost and not (lose_rows or info.conflicts):
        return replace(info, status="unconfirmed")
    if not info.conflicts:
        _take_in(view, merge, info, user)
    return info


def update_for(folder: Folder, view: BranchView, user: str) -> tuple[api.UpdateInfo, dict[Key, str | None]]:
    """Update a branch that `folder` is about to replace, so that its own side can stand in each conflict.

    The result has the update, and each entry in conflict, with its label if either side has an edit
    that the folder has not seen.
    """
    info, merge = preview(view, user)
    contested: dict[Key, str | None] = dict.fromkeys(syncs.contested(merge))
    wanted = {key: each.entry for key, each in folder.filed.items()}
    behind = syncs_behind(view, folder.marks)
    for side in (view, view.main) if contested else ():
        contested |= {key: x for key, x in edited_since(side, behind, wanted).items() if key in contested}
    # A local hides its new global from the apply, and would replace it when promoted.
    hidden = branches.variables_of(view.tx, view.branch).locals.keys() & {x.field for x in info.variables}
    unseen = variables_edited_since(view.main, behind, folder.variables) if hidden else set()
    contested |= {key: label_of(key) for key in (("variable", x) for x in hidden) if label_of(key) in unseen}
    _take_in(view, merge, info, user)
    return info, contested


def _take_in(view: BranchView, merge: Merge, info: api.UpdateInfo, user: str) -> None:
    tx, production = view.tx, view.main
    if is_behind(view):
        changes = view.definitions.changes_to(merge.definitions)
        commit(view, changes, Act.UPDATE, user, "Update from main", merged=production.branch.version_id)
        forget_merged_texts(view, merge)
    branches.copy_variables(tx, production.state.variables, view.branch, local=False)
    if info.status != "up to date":
        events.record(tx, user, "branch.update", view.dataflow.name, view.branch.name)
