"""Merging production into a branch, and resolving conflicts."""

from dataclasses import replace

from ..api import requests as api
from ..api.changes import FieldChange
from ..model import authoring
from ..model.errors import Invalid, NotFound, Refused
from ..model.merge import Merge, Resolution
from ..model.names import find
from ..model.validity import check_graph
from ..state import branches, events, pointers, requests, versions
from .approvals import check_pending
from .changes import describe_changes
from .dispatch import handles
from .places import Place, locate
from .project import Call
from .proposals import Proposal, merge_of
from .requests import shown_to
from .reviews import describe_conflicts


def _settle(mine: Place, theirs: Place, settlement: api.Settlement, user: str) -> None:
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


@handles
def resolve_request(call: Call, op: api.ResolveRequest) -> api.RequestInfo:
    with call.project.db.write() as tx:
        request = requests.get(tx, op.id)
        check_pending(request)
        proposal = Proposal.of(tx, request)
        _settle(proposal.source, proposal.target, op.settlement, call.user)
        return shown_to(tx, request, call.user)


def _preview(place: Place, user: str) -> tuple[api.UpdateInfo, Merge]:
    if place.branch.is_main:
        raise Refused(
            "You are on main, and an update brings production into a branch.", "Switch to the branch first."
        )
    merge = merge_of(place, place.main)
    old = branches.variables_of(place.tx, place.branch).globals
    new = {name: value for name, value in place.main.holdings.variables.items() if not value.secret}
    variables = tuple(
        FieldChange(name, *(str(side[name]) if name in side else None for side in (old, new)))
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    )
    changes = describe_changes(place.definitions, place.definitions.changes_to(merge.definitions))
    unresolved, resolved = describe_conflicts(merge)
    info = api.UpdateInfo(
        place.ref, "updated", changes, variables, unresolved, resolved, user == place.branch.owner
    )
    return replace(
        info,
        status="conflict" if unresolved else "updated" if changes or variables or resolved else "up to date",
    ), merge


@handles
def preview_update(call: Call, op: api.PreviewUpdate) -> api.UpdateInfo:
    with call.project.db.read() as tx:
        return _preview(locate(tx, op.on), call.user)[0]


@handles
def update_branch(call: Call, op: api.UpdateBranch) -> api.UpdateInfo:
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        place.standing(call.user).must_own_branch("update it")
        if op.settlement:
            _settle(place, place.main, op.settlement, call.user)
        return update(place, call.user)


def update(place: Place, user: str) -> api.UpdateInfo:
    """Merge production into a branch, unless there are conflicts. It executes nothing."""
    tx, production = place.tx, place.main
    info, merge = _preview(place, user)
    if info.conflicts:
        return info
    if (
        versions.latest_common(tx, place.branch.version_id, production.branch.version_id)
        != production.branch.version_id
    ):
        before, merged = place.definitions, merge.definitions
        check_graph(merged, place.mode_of)
        pointers.drop(
            tx,
            place.branch,
            [name for name in place.holdings.results if not before.shares_rows_with(merged, name)],
        )
        versions.commit(
            tx,
            place.branch,
            merged,
            before.changes_to(merged),
            user,
            "Update from main",
            merged=production.branch.version_id,
        )
    branches.copy_variables(tx, production.holdings.variables, place.branch, local=False)
    if info.status == "updated":
        events.record(tx, user, "branch.update", place.dataflow.name, place.branch.name)
    return info
