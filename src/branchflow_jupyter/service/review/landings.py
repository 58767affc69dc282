"""The requests that have been merged into a target, and what they mean for a branch's next merge."""

from collections.abc import Callable
from dataclasses import dataclass

from ...model.codec import decode
from ...model.definitions import Definitions
from ...model.merge import Analyse, base_without
from ...model.naming import names_as_in
from ...model.proposals import with_orphans
from ...model.renaming import definitions_renamed, in_one_naming
from ...state import requests, versions
from ...state.database import Tx
from ...state.records import Merged
from ...state.requests import Request
from ...state.versions import Version
from ..core.branch_views import BranchView


@dataclass(frozen=True)
class Landing:
    """An approved request, with the version that it made."""

    request: Request
    merged: Merged
    version: Version

    @classmethod
    def of(cls, tx: Tx, request: Request) -> "Landing":
        merged = decode(Merged, request.merge or "")
        return cls(request, merged, versions.get(tx, merged.version_id))

    def before(self, tx: Tx) -> Definitions:
        return versions.definitions_of(tx, self.merged.renamed_from or self.version.parent or versions.EMPTY)

    def after(self, tx: Tx) -> Definitions:
        return versions.definitions_of(tx, self.version.id)


def landed_since_parting(mine: BranchView, theirs: BranchView) -> list[Landing]:
    """Oldest first. An update takes none off the list, since it may have been resolved against them."""
    tx, head = mine.tx, theirs.branch.version_id
    parting = versions.latest_common(tx, mine.branch.version_id, head, through_merges=False)
    if parting == head:
        return []
    number = versions.number_of(tx, parting)
    landings = (Landing.of(tx, each) for each in requests.approved_into(tx, theirs.branch))
    return sorted(
        (each for each in landings if each.version.number > number), key=lambda each: each.version.number
    )


def base_of(
    mine: BranchView, theirs: BranchView, analyser: Callable[[Definitions, Definitions], Analyse]
) -> Definitions:
    """What two branches have in common. That leaves out the work of `mine` that `theirs` has reverted."""
    tx = mine.tx
    base = versions.definitions_of(
        tx, versions.latest_common(tx, mine.branch.version_id, theirs.branch.version_id)
    )
    for landing in reversed(_reverted(mine, theirs)):
        before, after, version = landing.before(tx), landing.after(tx), landing.version
        earlier = versions.latest_common(
            tx, version.merged or versions.EMPTY, version.parent or versions.EMPTY
        )
        _, (after, before, base) = in_one_naming(after, before, base, {})
        reverted = with_orphans(before, after) if theirs.branch.is_main else before
        first, own = (
            definitions_renamed(each, names_as_in(base, each))
            for each in (versions.definitions_of(tx, earlier), mine.definitions)
        )
        base = base_without(base, after, reverted, first, analyser(own, reverted))
    return base


def _reverted(mine: BranchView, theirs: BranchView) -> list[Landing]:
    """The branch's own merges that were reverted since it last merged or updated."""
    tx, found = mine.tx, []
    if not requests.has_reverts(tx, theirs.branch):
        return []
    own = [each for each in landed_since_parting(mine, theirs) if each.request.source_id == mine.branch.id]
    for landing in own:
        if revert := requests.undone_by(tx, landing.request):
            number = Landing.of(tx, revert).version.number
            if number > own[-1].version.number and not versions.find_ancestor(
                tx, mine.branch.version_id, number
            ):
                found.append(landing)
    return found
