"""Finds the rows from before a team that may come from a source which is gone.

Names and times cannot prove which dataset was read, so any doubt counts as a loss. That costs one more grant.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from functools import cache

from ...state import backtracing
from ...state.backtracing import Held
from ...state.database import Tx
from .past_reads import PastReads, Read, gathers, names_a_branch

Branches = frozenset[int] | None
"""Those whose rows a reader can have had. None is any."""


class LostSources:
    def __init__(
        self, tx: Tx, reads: PastReads, results: Collection[Held], left: Mapping[int, Collection[int]]
    ) -> None:
        """`left` has, by dataset, the branches that still have rows which entered there."""
        self._reads, self._left, begun = reads, left, backtracing.beginnings(tx)
        self._begun = {
            each: begun[flow] for (flow, _), ids in reads.called.items() for each in ids if flow in begun
        }
        """By dataset, when its dataflow was made."""
        self._sources = {each for key in backtracing.entries(tx) for each in reads.called[key]}
        """All where rows have ever entered, whatever they are now."""
        self._deleted = defaultdict[int, dict[int, datetime]](dict)
        """By dataset and branch, when it last was. A later dataset of its name has the same id."""
        for flow, branch, name, when in backtracing.deletions(tx):
            for dataset in reads.called[flow, name]:
                self._deleted[dataset][branch] = when
        self._current = defaultdict[tuple[int, str], set[int]](set)
        """By dataset and identity, the branches that have those rows now."""
        for each in results:
            self._current[each.dataset, each.result.identity] |= each.current
        self._standing_in = defaultdict[int, set[int]](set)
        self._reaches_a_loss = cache(self._find_a_loss)

    def stands_in(self, held: Held) -> bool:
        """Whether these rows must take a lost source's place. Ask it of a dataset before those that read it."""
        if held.result.sensitivity.storable or not (held.result.row_count and held.holders):
            return False
        mains = self._reads.main_ids
        within = mains if mains & held.holders else mains | held.holders
        if self._follows_from_what_is_there(held, within):
            return False
        if lost := self._reaches_a_loss(frozenset(self._reads.made_on(within, held.dataset)), within):
            self._standing_in[held.dataset] |= held.current
        return lost

    def _follows_from_what_is_there(self, held: Held, within: frozenset[int]) -> bool:
        """Then its inputs answer for what is behind them."""
        flow, recipe = self._reads.homes[held.dataset][0], held.result.recipe

        def is_there(address: str, identity: str) -> bool:
            found = (self._current[each, identity] for each in self._reads.named(flow, [address]))
            return any(_meet(branches, _seen(address, within)) for branches in found)

        return not gathers(held.result) and all(is_there(*each) for each in (recipe.inputs if recipe else ()))

    def _find_a_loss(self, first: frozenset[Read], within: frozenset[int]) -> bool:
        ahead: list[tuple[Read, Branches]] = [(each, within) for each in first]
        reached = set(ahead)
        while ahead:
            read, branches = ahead.pop()
            if not (found := self._reads.named(read.dataflow, [read.address])):
                return True
            branches = _seen(read.address, branches)
            for dataset in found:
                further = self._reads.made_on(branches, dataset)
                if self._is_lost(dataset, read.first, branches, has_read=bool(further)):
                    return True
                if not _meet(self._standing_in[dataset], branches):
                    new = {(each, branches) for each in further} - reached
                    ahead += new
                    reached |= new
        return False

    def _is_lost(self, dataset: int, when: datetime, branches: Branches, *, has_read: bool) -> bool:
        if self._begun[dataset] > when:
            return True
        if has_read and dataset not in self._sources:
            return False
        deleted = [branch for branch, last in self._deleted[dataset].items() if last > when]
        return _meet(deleted, branches) or not _meet(self._left.get(dataset, ()), branches)


def _seen(address: str, branches: Branches) -> Branches:
    return None if names_a_branch(address) else branches


def _meet(some: Collection[int], branches: Branches) -> bool:
    return bool(some) if branches is None else not branches.isdisjoint(some)
