"""Merging production into a branch, and resolving conflicts."""

from dataclasses import replace

from ...api import requests as api
from ...api.changes import FieldChange
from ...model import authoring
from ...model.belonging import Act
from ...model.errors import Invalid, NotFound, Refused
from ...model.merge import Merge, Resolution
from ...model.names import find
from ...state import branches, events, requests, versions
from ..core.branch_views import BranchView
from ..core.changes import describe_changes
from ..core.commits import commit
from .proposals import merge_of
from .reviews import describe_conflicts


def settle(mine: BranchView, theirs: BranchView, settlement: api.Settlement, user: str) -> None:
    """Store a resolution. An edited text that is not valid is refused, and nothing is stored."""
    mine.standing(user).must_own_branch("resolve its conflicts")
    merge = merge_of(mine, theirs)
    if not merge.conflicts:
        raise NotFound(
            f"{mine.branch.name!r} has no conflict with {theirs.branch.name!r}.",
            "There is nothing to resolve.",
        )
    name = find("conflict over", settlement.name, [conflict.name for conflict in merge.conflicts])
    # A check may bear a transformation's name. Then the one that is still unresolved is meant.
    named = sorted(
        (each for each in merge.conflicts if each.name == name), key=lambda each: each.resolution is not None
    )
    conflict = next((each for each in named if settlement.basis in (None, each.basis)), None)
    if conflict is None:
        raise Refused(
            f"One side has changed {name!r} since this conflict was shown.",
            "Look at it again, then resolve it.",
        )
    if (settlement.choice == "edited") != (settlement.text is not None):
        raise Invalid("An edited resolution has a text, and any other has none.")
    if settlement.text is not None and not conflict.editable:
        raise Refused(
            f"The conflict over {name!r} is chosen whole, and cannot be edited.",
            "Use `--mine` or `--theirs`.",
        )
    text = None if settlement.text is None else authoring.tidy(settlement.text)
    requests.resolve(mine.tx, mine.branch, Resolution(conflict.basis, settlement.choice, text))
    merge_of(mine, theirs, strict=conflict.basis)
    events.record(mine.tx, user, "conflict.resolve", mine.dataflow.name, mine.branch.name, name)


def preview(view: BranchView, user: str) -> tuple[api.UpdateInfo, Merge]:
    if view.branch.is_main:
        raise Refused(
            "You are on main, and an update brings production into a branch.", "Switch to the branch first."
        )
    merge = merge_of(view, view.main)
    old = branches.variables_of(view.tx, view.branch).globals
    new = {name: value for name, value in view.main.state.variables.items() if not value.secret}
    variables = tuple(
        FieldChange(name, *(str(side[name]) if name in side else None for side in (old, new)))
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    )
    changes = describe_changes(view.definitions, view.definitions.changes_to(merge.definitions))
    unresolved, resolved = describe_conflicts(merge)
    info = api.UpdateInfo(
        view.ref, "updated", changes, variables, unresolved, resolved, user == view.branch.owner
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
    branches.copy_variables(tx, production.state.variables, view.branch, local=False)
    if info.status == "updated":
        events.record(tx, user, "branch.update", view.dataflow.name, view.branch.name)
    return info
