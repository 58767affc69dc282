"""Which datasets have read which, as far as a project's runs and results recorded it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache

from ...model.modes import refresh_of
from ...model.names import MAIN, Address
from ...model.results import Result
from ...state import backtracing, datasets, erasing, renames, trails
from ...state.backtracing import Held
from ...state.database import Tx
from .branch_views import BranchView

Read = tuple[int, str, datetime]
"""The reader's dataflow, an address, and when it was first read."""


class PastReads:
    def __init__(self, tx: Tx, mains: Collection[BranchView], results: Collection[Held]) -> None:
        self.homes = trails.homes(tx, {each.dataset for each in results})
        self.main_ids = frozenset(each.branch.id for each in mains)
        self.of = defaultdict[int, set[int]](set)
        """All that each dataset has read, on any branch."""
        self.of_branches = defaultdict[int, set[int]](set)
        """Those among them that were read by an address with a branch."""
        self._flows = {each.dataflow.folded: each.dataflow.id for each in mains}
        self._called = defaultdict[tuple[int, str], set[int]](set)
        self._begun, begun = dict[int, datetime](), backtracing.beginnings(tx)
        """By dataset, when its dataflow was made."""
        for main in mains:
            for name, ids in renames.ids_once_called(tx, main.dataflow.id).items():
                found = datasets.with_ids(tx, main.dataflow, ids).values()
                self._called[main.dataflow.id, name] = {each.id for each in found}
                self._begun |= {each.id: begun[main.dataflow.id] for each in found}
        self._deleted = defaultdict[int, dict[int, datetime]](dict)
        """By dataset and branch, when it last was."""
        for flow, branch, name, when in backtracing.deletions(tx):
            for dataset in self._called[flow, name]:
                self._deleted[dataset][branch] = when
        self._kept = defaultdict[int, dict[tuple[int, int, str], datetime]](dict)
        """When each read whose rows were published was first made, by its branch, dataflow and address."""
        for flow, branch, published, name, address, when in erasing.recorded_reads(tx):
            for dataset in self._called[flow, name]:
                self._note(dataset, flow, [branch] * published, [address], when)
        self._holders, self._gathering = defaultdict[int, set[int]](set), set[int]()
        for each in results:
            self._note(
                each.dataset,
                self.homes[each.dataset][0],
                each.holders,
                addresses_in(each.result),
                each.created,
            )
            self._holders[each.dataset] |= each.holders or self.main_ids
            self._gathering.update([each.dataset] * gathers(each.result))
        self._reaches_a_gap = cache(self._find_a_gap)

    def _note(
        self, dataset: int, flow: int, branches: Collection[int], addresses: Collection[str], when: datetime
    ) -> None:
        self.of[dataset] |= self.named(flow, addresses)
        self.of_branches[dataset] |= self.named(flow, filter(_names_a_branch, addresses))
        kept = self._kept[dataset]
        for key in ((branch, flow, each) for branch in branches for each in addresses):
            kept[key] = min(when, kept.get(key, when))

    def named(self, flow: int, addresses: Iterable[str]) -> set[int]:
        found = set[int]()
        for at in map(Address.parse, addresses):
            found |= self._called[
                self._flows.get(at.dataflow.lower(), 0) if at.dataflow else flow, at.dataset
            ]
        return found

    def inputs(self, dataset: int, result: Result) -> set[int]:
        """All that may have given it rows."""
        return (
            self.of[dataset] if gathers(result) else self.named(self.homes[dataset][0], addresses_in(result))
        )

    def behind(self, some: Iterable[int]) -> set[int]:
        """Some datasets, and all that they have been made from."""
        ahead = list(reached := set(some))
        while ahead:
            read = self.of[ahead.pop()]
            ahead += read - reached
            reached |= read
        return reached

    def has_rows_of_what_is_gone(self, held: Held) -> bool:
        """Whether some may come from a source of which nothing is left, and no input can have those same rows."""
        within, whole = self.main_ids | held.holders, gathers(held.result)
        last = {(self.homes[held.dataset][0], each, held.created) for each in addresses_in(held.result)}
        first = self._read_on(held.dataset, within) if whole else last
        return self._reaches_a_gap(frozenset(first), within, whole)

    def _read_on(self, dataset: int, branches: Collection[int]) -> set[Read]:
        kept = self._kept[dataset].items()
        return {(flow, address, first) for (branch, flow, address), first in kept if branch in branches}

    def _find_a_gap(self, first: frozenset[Read], within: frozenset[int], ever: bool) -> bool:
        """With `ever`, it looks behind the replace steps on the way, at all that they have read."""
        ahead, reached = list(first), set(first)
        while ahead:
            flow, address, when = ahead.pop()
            found, read = self.named(flow, [address]), set[Read]()
            found -= {each for each in found if self._begun[each] > when}
            left = {each for each in found if self._is_left(each, when, within, address)}
            for each in found - (left & self._gathering if ever else left):
                read |= self._read_on(each, within)
            if not (left or read):
                return True
            ahead += read - reached
            reached |= read
        return False

    def _is_left(self, dataset: int, when: datetime, within: frozenset[int], address: str) -> bool:
        """Whether what was read then still has results. A later dataset of its name has the same id."""
        branches = self._holders[dataset] if _names_a_branch(address) else self._holders[dataset] & within
        deleted = self._deleted[dataset]
        return any(deleted.get(each, when) <= when for each in branches)


def gathers(result: Result) -> bool:
    return bool(result.rebuilt) or refresh_of(result.mode).accumulates


def addresses_in(result: Result) -> list[str]:
    return [address for address, _ in result.recipe.inputs] if result.recipe else []


def _names_a_branch(address: str) -> bool:
    return Address.parse(address).branch not in (None, MAIN)
