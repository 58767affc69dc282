"""What people are shown of conflicts, and how they resolve one."""

from collections.abc import Sequence

from ...api import requests as api
from ...api.changes import FieldChange
from ...model import authoring
from ...model.errors import Invalid, NotFound, Refused, listed
from ...model.merge import Cause, Conflict, Merge, Resolution
from ...model.names import find
from ...model.places import counting_as_in
from ...model.promotions import VariableConflict
from ...state import events, requests
from ..core.branch_views import BranchView
from ..core.changes import code_of, field_changes, language_of, text_diff
from .proposals import merge_of

_Described = tuple[api.ConflictInfo, ...]


def describe_conflicts(
    mine: BranchView, merge: Merge, variables: Sequence[VariableConflict] = ()
) -> tuple[_Described, _Described]:
    """Those that are unresolved, and those that are resolved."""
    kept = requests.kept_texts(mine.tx, mine.branch) if merge.conflicts else {}
    described = [_definition(each, kept.get((each.kind, each.name))) for each in merge.conflicts]
    described += map(_variable, variables)
    return tuple(c for c in described if not c.resolution), tuple(c for c in described if c.resolution)


def _definition(conflict: Conflict, kept: str | None) -> api.ConflictInfo:
    mine, theirs, overlap = code_of(conflict.mine[0]), code_of(conflict.theirs[0]), conflict.overlap
    pairs = zip(conflict.theirs, conflict.mine, strict=True)
    text = conflict.resolution.text if conflict.resolution else None
    lines = None
    if overlap and (overlap.my_lines or overlap.their_lines or conflict.cause is Cause.FIELDS):
        lines = api.ConflictingLines(overlap.my_lines, overlap.their_lines)
    return api.ConflictInfo(
        kind=conflict.kind,
        name=conflict.name,
        cause=conflict.cause,
        language=language_of(conflict.mine[0] or conflict.theirs[0]),
        mine=mine,
        theirs=theirs,
        diff=text_diff(theirs, mine) if mine != theirs else "",
        fields=tuple(
            change
            for old, new in pairs
            if old and new
            for change in field_changes(old, new, conflict.fields or None)
        ),
        basis=conflict.basis,
        editable=conflict.editable,
        resolution=conflict.resolution.choice if conflict.resolution else None,
        resolved_text=text,
        lines=lines,
        combined=overlap.combined if overlap and overlap.combined != mine else None,
        earlier_text=kept if kept != text else None,
    )


def _variable(conflict: VariableConflict) -> api.ConflictInfo:
    theirs, mine = (None if value is None else str(value) for value in (conflict.theirs, conflict.mine))
    return api.ConflictInfo(
        kind="variable",
        name=conflict.name,
        cause="the target has been given another value since",
        language=None,
        mine=None,
        theirs=None,
        diff="",
        fields=(FieldChange(conflict.name, theirs, mine),),
        basis=conflict.basis,
        editable=False,
        resolution=conflict.resolution.choice if conflict.resolution else None,
    )


def settle(
    mine: BranchView,
    theirs: BranchView,
    settlement: api.Settlement,
    user: str,
    variables: Sequence[VariableConflict] = (),
) -> None:
    """Store a resolution. One that is not valid, or that drops the target's other edits unasked, is refused."""
    mine.standing(user).must_own_branch("resolve its conflicts")
    conflict = _meant(mine, theirs, settlement, variables)
    resolution = _resolution(conflict, settlement)
    if isinstance(conflict, Conflict):
        if (dropped := _dropped(mine, theirs, conflict, settlement)) and not settlement.drop_edits:
            raise Refused(
                f"That would drop edits that {theirs.branch.name!r} made to {conflict.name!r}, "
                f"and that are not in conflict: {listed(dropped)}.",
                "Bring them in first. In a cell: `--combine` keeps them with your version, and `--drop-edits` "
                "drops them. In Python: resolve with `text=conflict.combined`, or pass `drop_edits=True`.",
            )
        if resolution.text is not None:
            requests.keep_text(mine.tx, mine.branch, (conflict.kind, conflict.name), resolution.text)
    requests.resolve(mine.tx, mine.branch, resolution)
    events.record(mine.tx, user, "conflict.resolve", mine.dataflow.name, mine.branch.name, conflict.name)


def dropped_edits(mine: BranchView, theirs: BranchView, settlement: api.Settlement) -> tuple[str, ...]:
    conflict = _meant(mine, theirs, settlement, ())
    assert isinstance(conflict, Conflict)
    return _dropped(mine, theirs, conflict, settlement)


def with_other_edits(mine: BranchView, theirs: BranchView, edited: api.Settlement) -> str:
    conflict = _meant(mine, theirs, edited, ())
    assert isinstance(conflict, Conflict)
    return conflict.with_other_edits(edited.text or "")


def forget_merged_texts(mine: BranchView, merge: Merge) -> None:
    """Once a text that was merged by hand is in a version, it needs no other keeping."""
    for conflict in merge.conflicts:
        if conflict.resolution and conflict.resolution.text is not None:
            requests.forget_text(mine.tx, mine.branch, (conflict.kind, conflict.name))


def _meant(
    mine: BranchView, theirs: BranchView, settlement: api.Settlement, variables: Sequence[VariableConflict]
) -> Conflict | VariableConflict:
    conflicts: list[Conflict | VariableConflict] = [*merge_of(mine, theirs).conflicts, *variables]
    if not conflicts:
        raise NotFound(
            f"{mine.branch.name!r} has no conflict with {theirs.branch.name!r}.",
            "There is nothing to resolve.",
        )
    name = find("conflict over", settlement.name, [conflict.name for conflict in conflicts])
    # A check or a variable may bear a transformation's name. Then the one that is still unresolved is meant.
    named = sorted(
        (each for each in conflicts if each.name == name), key=lambda each: each.resolution is not None
    )
    for conflict in named:
        if settlement.basis in (None, conflict.basis):
            return conflict
    raise Refused(
        f"One side has changed {name!r} since this conflict was shown.", "Look at it again, then resolve it."
    )


def _resolution(conflict: Conflict | VariableConflict, settlement: api.Settlement) -> Resolution:
    if (settlement.choice == "edited") != (settlement.text is not None):
        raise Invalid("An edited resolution has a text, and any other has none.")
    if settlement.text is not None and not (isinstance(conflict, Conflict) and conflict.editable):
        raise Refused(
            f"The conflict over {conflict.name!r} is chosen whole, and cannot be edited.",
            "Keep your version, or take the target's. In a cell: `--mine` or `--theirs`.",
        )
    text = None if settlement.text is None else authoring.tidy(settlement.text)
    return Resolution(conflict.basis, settlement.choice, text)


def _dropped(
    mine: BranchView, theirs: BranchView, conflict: Conflict, settlement: api.Settlement
) -> tuple[str, ...]:
    resolution = _resolution(conflict, settlement)
    with counting_as_in(settlement.text or ""):
        merged = merge_of(mine, theirs, trying=resolution).definitions
    return () if resolution.choice == "theirs" else conflict.dropped_by(merged)
