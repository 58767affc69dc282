"""Which datasets have read which, as far as a project's runs and results recorded it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

from ...model.modes import refresh_of
from ...model.names import MAIN, Address
from ...model.results import Result
from ...state import datasets, erasing, renames, trails
from ...state.backtracing import Held
from ...state.database import Tx
from .branch_views import BranchView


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
        for main in mains:
            for name, ids in renames.ids_once_called(tx, main.dataflow.id).items():
                found = datasets.with_ids(tx, main.dataflow, ids).values()
                self._called[main.dataflow.id, name] = {each.id for each in found}
        self._kept = defaultdict[int, set[tuple[int, int, str]]](set)
        """The reads whose rows were published, each as a branch, its dataflow and an address."""
        for flow, branch, published, name, address in erasing.recorded_reads(tx):
            for dataset in self._called[flow, name]:
                self._note(dataset, flow, [branch] * published, [address])
        self._holders, self._gathering = defaultdict[int, set[int]](set), set[int]()
        for each in results:
            self._note(each.dataset, self.homes[each.dataset][0], each.holders, addresses_in(each.result))
            self._holders[each.dataset] |= each.holders or self.main_ids
            self._gathering.update([each.dataset] * gathers(each.result))
        self._reaches_a_gap = cache(self._find_a_gap)

    def _note(self, dataset: int, flow: int, branches: Collection[int], addresses: Collection[str]) -> None:
        self.of[dataset] |= self.named(flow, addresses)
        self.of_branches[dataset] |= self.named(flow, filter(_names_a_branch, addresses))
        self._kept[dataset] |= {(branch, flow, each) for branch in branches for each in addresses}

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
        last = {(self.homes[held.dataset][0], each) for each in addresses_in(held.result)}
        return self._reaches_a_gap(
            frozenset(self._read_on(held.dataset, within) if whole else last), within, whole
        )

    def _read_on(self, dataset: int, branches: Collection[int]) -> set[tuple[int, str]]:
        return {(flow, address) for branch, flow, address in self._kept[dataset] if branch in branches}

    def _find_a_gap(self, first: frozenset[tuple[int, str]], within: frozenset[int], ever: bool) -> bool:
        """With `ever`, it looks behind the replace steps on the way, at all that they have read."""
        ahead, reached = list(first), set(first)
        while ahead:
            flow, address = ahead.pop()
            found, read = self.named(flow, [address]), set[tuple[int, str]]()
            left = {each for each in found if self._holders[each] & within}
            left |= {each for each in found if self._holders[each] and _names_a_branch(address)}
            for each in found - (left & self._gathering if ever else left):
                read |= self._read_on(each, within)
            if not (left or read):
                return True
            ahead += read - reached
            reached |= read
        return False


def gathers(result: Result) -> bool:
    return bool(result.rebuilt) or refresh_of(result.mode).accumulates


def addresses_in(result: Result) -> list[str]:
    return [address for address, _ in result.recipe.inputs] if result.recipe else []


def _names_a_branch(address: str) -> bool:
    return Address.parse(address).branch not in (None, MAIN)
