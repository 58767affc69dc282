"""Finds the rows from before a team that may come from a source which is gone.

Names and times cannot prove which dataset was read, so any doubt counts as a loss. That costs one more grant.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from functools import cache

from ...model.names import Address
from ...state import backtracing
from ...state.backtracing import Held
from ...state.branches import Branch
from ...state.database import Tx
from .past_reads import PastReads, Read, gathers

Within = frozenset[int]
"""The branches whose rows a reader can have had."""


class LostSources:
    def __init__(
        self,
        tx: Tx,
        reads: PastReads,
        results: Collection[Held],
        branches: Iterable[Branch],
        left: Mapping[int, Collection[int]],
    ) -> None:
        """`left` has, by dataset, the branches that still have rows which entered there."""
        self._reads, self._left, begun = reads, left, backtracing.beginnings(tx)
        self._branches = {(each.dataflow_id, each.folded): each for each in branches}
        self._begun = {
            each: begun[flow] for (flow, _), ids in reads.called.items() for each in ids if flow in begun
        }
        """By dataset, when its dataflow was made."""
        self._sources = {each for key in backtracing.entries(tx) for each in reads.called[key]}
        """All where rows have ever entered, whatever they are now."""
        self._deleted = defaultdict[int, list[tuple[int, datetime]]](list)
        """By dataset, where and when it was. A later dataset of its name has the same id."""
        for flow, branch, name, when in backtracing.deletions(tx):
            for dataset in reads.called[flow, name]:
                self._deleted[dataset].append((branch, when))
        for flow, branch, when, gone, saved in backtracing.removals(tx):
            for dataset in reads.named(flow, gone) - reads.named(flow, saved):
                self._deleted[dataset].append((branch, when))
        self._current = defaultdict[tuple[int, str], set[int]](set)
        """By dataset and identity, the branches that have those rows now."""
        for each in results:
            self._current[each.dataset, each.result.identity] |= each.current
        self._standing_in = defaultdict[int, set[int]](set)
        self._is_behind = cache(self._find_a_loss)

    def stands_in(self, held: Held) -> bool:
        """Whether these rows must take a lost source's place. Ask it of a dataset before those that read it."""
        if held.result.sensitivity.storable or not (held.result.row_count and held.holders):
            return False
        mains = self._reads.main_ids
        within = mains if mains & held.holders else mains | held.holders
        if self._follows_from_what_is_there(held, within):
            return False
        if lost := self._is_behind(frozenset(self._reads.made_on(within, held.dataset)), within):
            self._standing_in[held.dataset] |= held.current
        return lost

    def _follows_from_what_is_there(self, held: Held, within: Within) -> bool:
        """Then its inputs answer for what is behind them."""
        flow, recipe = self._reads.homes[held.dataset][0], held.result.recipe

        def is_there(address: str, identity: str) -> bool:
            seen = self._seen(Read(flow, address, held.created), within) or frozenset()
            return any(seen & self._current[each, identity] for each in self._reads.named(flow, [address]))

        return not gathers(held.result) and all(is_there(*each) for each in (recipe.inputs if recipe else ()))

    def _seen(self, read: Read, within: Within) -> Within | None:
        """None if it names a branch that is gone."""
        if (name := Address.parse(read.address).branch) is None:
            return within
        branch = self._branches.get((read.dataflow, name.lower()))
        return self._reads.main_ids | {branch.id} if branch and branch.created <= read.first else None

    def _find_a_loss(self, first: frozenset[Read], within: Within) -> bool:
        ahead = list(reached := {(each, within) for each in first})
        while ahead:
            read, within = ahead.pop()
            found, seen = self._reads.named(read.dataflow, [read.address]), self._seen(read, within)
            if not (found and seen):
                return True
            for dataset in found:
                further = self._reads.made_on(seen, dataset)
                if self._is_lost(dataset, read.first, seen, has_read=bool(further)):
                    return True
                if seen.isdisjoint(self._standing_in[dataset]):
                    ahead += (new := {(each, seen) for each in further} - reached)
                    reached |= new
        return False

    def _is_lost(self, dataset: int, when: datetime, within: Within, *, has_read: bool) -> bool:
        if self._begun[dataset] > when:
            return True
        if has_read and dataset not in self._sources:
            return False
        deleted = any(branch in within and last > when for branch, last in self._deleted[dataset])
        return deleted or within.isdisjoint(self._left.get(dataset, ()))
