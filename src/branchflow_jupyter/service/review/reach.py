"""What a request's changes reach, and the readers in other dataflows that they would break."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...api import requests as api
from ...model import feeds, graph
from ...model import proposals as rules
from ...model.codec import decode
from ...model.errors import listed, refusal_of
from ...model.feed_rules import check_feed
from ...model.lineage.findings import Reached
from ...model.lineage.impact import broken_elsewhere, check_breaks_no_reader, impact, readers_below
from ...model.lineage.outlook import dataflow_of
from ...model.names import Address, is_among
from ...model.reading import BranchState, Reading, Readings
from ...model.results import Result
from ...state import dataflows, requests
from ...state.database import Tx
from ...state.records import Proposed
from ...state.requests import Request
from ..core.branch_views import BranchView, seen_from_outside
from ..core.outlooks import Around
from .proposals import Proposal


@dataclass(frozen=True)
class Reach:
    reached: Sequence[Reached]
    owners: Mapping[str, str]
    """Of the other dataflows, by name."""

    @classmethod
    def of(cls, proposal: Proposal, target: BranchView, merged: Readings, ran: Sequence[Readings]) -> "Reach":
        around = Around(target, across=target.branch.is_main)
        # Other dataflows read it by the names that it had, whatever `target` has been renamed to by now.
        before = target.readings_of(proposal.stored_target.state) if proposal.target.renames else None
        reached = impact(around.outlook(before), around.outlook(merged, ran), _changed_by(proposal))
        if any(
            proposal.definitions.mode(name) is not proposal.target.definitions.mode(name)
            for name in proposal.rebuilds
        ):
            reached = [_with_its_feed(each, around, merged) for each in reached]
        flows = {dataflow_of(each.name) for each in reached} - {""}
        return cls(reached, {name: around.readers[name].dataflow.owner for name in flows})

    @property
    def info(self) -> tuple[api.ReachedInfo, ...]:
        return tuple(
            api.ReachedInfo(**vars(each), owner=self.owners.get(dataflow_of(each.name)))
            for each in self.reached
        )


def _with_its_feed(reached: Reached, around: Around, merged: Readings) -> Reached:
    """A step elsewhere that takes batches may be unable to take them from a dataset in another mode."""
    view, name = (
        around.readers.get(dataflow_of(reached.name)) if dataflow_of(reached.name) else None,
        Address.parse(reached.name).dataset,
    )
    if (
        view is None
        or reached.problem
        or reached.kind == "check"
        or not feeds.takes_batches(view.definitions, name)
    ):
        return reached

    def once_merged(text: str) -> Reading:
        address = Address.parse(text)
        ours = address.dataflow == merged.own.dataflow and address.dataset in merged.definitions.datasets
        return seen_from_outside(merged, address.dataset) if ours else view.outside(text)

    was, will = (
        refusal_of(
            partial(
                check_feed, view.definitions, view.definitions.transformations[name], view.result_for, each
            )
        )
        for each in (view.outside, once_merged)
    )
    return replace(reached, problem=will.splitlines()[0]) if will and not was else reached


def _changed_by(proposal: Proposal) -> set[str]:
    """The datasets whose rows or columns the merge can change, those that it takes away, and those that it orphans."""
    before, after = proposal.target.definitions, proposal.definitions
    wanted = rules.wanted(before, after, proposal.changes, proposal.promoted, proposal.arriving)
    return {
        *wanted.reshaped,
        *proposal.target.renames,
        *graph.named_by(key for key, new in proposal.changes.items() if new is None),
    }


def foreseen(proposal: Proposal, merged: Readings) -> Reach:
    """Before anything has run in the target. The source's runs tell the columns of its Python steps."""
    return Reach.of(proposal, proposal.target, merged, [proposal.source.readings])


def readers_reached(proposal: Proposal, merged: Readings) -> tuple[api.ReachedInfo, ...]:
    """Those of its own dataflow, with no word on how they fare."""
    below = readers_below(Around(proposal.target, across=False).outlook(merged), _changed_by(proposal))
    return tuple(api.ReachedInfo(each.code.kind, each.address) for each in below)


def check_readers(proposal: Proposal) -> None:
    if proposal.target.branch.is_main and Around(proposal.target).readers:
        check_breaks_no_reader(proposal.request.id, foreseen(proposal, proposal.readings()).reached)


def settle_readers(
    proposal: Proposal,
    shown: api.RequestInfo,
    target: BranchView,
    merged: BranchState,
    written: Mapping[str, Result],
    *,
    user: str,
    break_readers: bool,
) -> api.RequestInfo:
    """Judge the readers by the columns that the approval's run gave, and refuse it or tell their owners.

    It belongs in the publishing transaction, before the merge. The result is `shown`, with what was found.
    """
    if not (target.branch.is_main and Around(target).readers):
        return shown
    ran = target.readings_of(replace(merged, results={**merged.results, **written}))
    reach = Reach.of(proposal, target, ran, ())
    if not break_readers:
        check_breaks_no_reader(proposal.request.id, reach.reached)
    for owner in {reach.owners[dataflow_of(each.name)] for each in broken_elsewhere(reach.reached)}:
        if not is_among(user, owner):
            requests.tell(target.tx, proposal.request, owner)
    return replace(shown, reached=reach.info)


def notice_of(tx: Tx, request: Request, user: str) -> str:
    """For the owner of readers that an approved request broke."""
    reached = decode(Proposed, request.record or "").reached
    theirs = [each.name for each in reached if each.problem and is_among(user, each.owner or "")]
    flow = dataflows.by_id(tx, request.dataflow_id).name
    return (
        f"Request {request.id} of {flow!r} was approved, and breaks {listed(theirs)}. "
        f"In a cell: `%merge show {request.id}` says how."
    )
