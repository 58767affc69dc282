"""Which datasets have read which, as far as a project's runs and results recorded it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from ...model.modes import refresh_of
from ...model.names import MAIN, Address
from ...model.results import Result
from ...state import datasets, erasing, renames, trails
from ...state.backtracing import Held
from ...state.database import Tx
from .branch_views import BranchView


class Read(NamedTuple):
    dataflow: int
    """The reader's."""
    address: str
    first: datetime


class PastReads:
    def __init__(self, tx: Tx, mains: Collection[BranchView], results: Collection[Held]) -> None:
        self.homes = trails.homes(tx, {each.dataset for each in results})
        self.main_ids = frozenset(each.branch.id for each in mains)
        self.of = defaultdict[int, set[int]](set)
        """All that each dataset has read, on any branch."""
        self.of_branches = defaultdict[int, set[int]](set)
        """Those among them that were read by an address with a branch."""
        self.called = defaultdict[tuple[int, str], set[int]](set)
        """By dataflow and name, all that were ever called so."""
        self.began: dict[int, datetime] = {}
        """When each dataset first read another."""
        self._flows = {each.dataflow.folded: each.dataflow.id for each in mains}
        for main in mains:
            for name, ids in renames.ids_once_called(tx, main.dataflow.id).items():
                found = datasets.with_ids(tx, main.dataflow, ids).values()
                self.called[main.dataflow.id, name] = {each.id for each in found}
        self._kept = defaultdict[int, dict[tuple[int, int, str], datetime]](dict)
        """When each read whose rows were published was first made, by its branch, dataflow and address."""
        for flow, branch, published, name, address, when in erasing.recorded_reads(tx):
            for dataset in self.called[flow, name]:
                self._note(dataset, flow, [branch] * published, [address], when)
        for dataset, result, holders, _, created in results:
            self._note(dataset, self.homes[dataset][0], holders, addresses_in(result), created)

    def _note(
        self, dataset: int, flow: int, branches: Collection[int], addresses: Collection[str], when: datetime
    ) -> None:
        self.of[dataset] |= self.named(flow, addresses)
        self.of_branches[dataset] |= self.named(flow, filter(_names_a_branch, addresses))
        if addresses:
            self.began[dataset] = min(when, self.began.get(dataset, when))
        kept = self._kept[dataset]
        for key in ((branch, flow, each) for branch in branches for each in addresses):
            kept[key] = min(when, kept.get(key, when))

    def named(self, flow: int, addresses: Iterable[str]) -> set[int]:
        found = set[int]()
        for at in map(Address.parse, addresses):
            found |= self.called[self._flows.get(at.dataflow.lower(), 0) if at.dataflow else flow, at.dataset]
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

    def made_on(self, branches: Collection[int], dataset: int) -> set[Read]:
        """A dataset's reads whose rows were published on some branches."""
        kept = self._kept[dataset].items()
        return {Read(flow, address, first) for (branch, flow, address), first in kept if branch in branches}


def gathers(result: Result) -> bool:
    return bool(result.rebuilt) or refresh_of(result.mode).accumulates


def addresses_in(result: Result) -> list[str]:
    return [address for address, _ in result.recipe.inputs] if result.recipe else []


def _names_a_branch(address: str) -> bool:
    return Address.parse(address).branch not in (None, MAIN)
