"""Gives trails to the rows and logs that a project had before a team used it, or before rows had any.

Nothing recorded their exact way. So each counts as coming from every source that its dataset has ever been made from.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...model.access import Place, joined
from ...model.definitions import Sensitivity
from ...model.modes import refresh_of
from ...model.names import Address
from ...model.results import Result, Trail
from ...state import backtracing, datasets, erasing, renames, settings, trails
from ...state.database import Database, Tx
from .branch_views import BranchView, every_view


def trace_back(database: Database) -> None:
    with database.read() as tx:
        if settings.get(tx, "traced"):
            return
    with database.write() as tx:
        if not settings.get(tx, "traced"):
            _Past(tx).trace()
            settings.put(tx, "traced", "yes")


class _Past:
    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self._views = {each.branch.id: each for each in every_view(tx)}
        self._mains = {each.dataflow.id: each for each in self._views.values() if each.branch.is_main}
        self._flows = {each.dataflow.folded: each.dataflow.id for each in self._mains.values()}
        self._results = backtracing.results_with_holders(tx)
        self._homes = trails.homes(tx, {dataset for dataset, *_ in self._results})
        self._called: dict[tuple[int, str], set[int]] = defaultdict(set)
        for flow, main in self._mains.items():
            for name, ids in renames.ids_once_called(tx, flow).items():
                self._called[flow, name] = {
                    each.id for each in datasets.with_ids(tx, main.dataflow, ids).values()
                }
        self._read: dict[int, set[int]] = defaultdict(set)
        for flow, _, _, name, address in erasing.recorded_reads(tx):
            for dataset in self._called[flow, name]:
                self._read[dataset] |= self._named(flow, [address])
        self._entered: dict[int, dict[int, Trail]] = defaultdict(dict)
        """By dataset and branch."""
        self._protected: set[str] = set()

    def _named(self, flow: int, addresses: Iterable[str]) -> set[int]:
        found = set[int]()
        for at in map(Address.parse, addresses):
            found |= self._called[
                self._flows.get(at.dataflow.lower(), 0) if at.dataflow else flow, at.dataset
            ]
        return found

    def _inputs(self, dataset: int, result: Result) -> set[int]:
        return self._named(self._homes[dataset][0], dict(result.recipe.inputs if result.recipe else ()))

    def trace(self) -> None:
        levels: dict[Place, list[Sensitivity]] = defaultdict(list)
        for dataset, result, holders, _ in self._results:
            self._read[dataset] |= self._inputs(dataset, result)
            if not (result.recipe and result.recipe.inputs):
                levels[dataset, self._holder(dataset, holders).branch.id].append(result.sensitivity)
        for place, written_at in levels.items():
            self._entered[place[0]][place[1]] = self._enter(place, written_at)
        for dataset, result, holders, current in self._results:
            trail = self._trail_of(dataset, result, self._holder(dataset, holders), current=current)
            backtracing.rewrite_result(self._tx, replace(result, trail=trail))
        backtracing.rewrite_steps(self._tx, lambda flow, name: self._from(self._called[flow, name]))

    def _holder(self, dataset: int, holders: set[int]) -> BranchView:
        main = self._mains[self._homes[dataset][0]]
        return main if main.branch.id in holders or not holders else self._views[min(holders)]

    def _enter(self, place: Place, written_at: list[Sensitivity]) -> Trail:
        """At the level that the source has now or, if it is gone, the highest that it had."""
        view, name = self._views[place[1]], self._homes[place[0]][1]
        now = next((each for each in view.definitions.datasets.values() if each.id == name), None)
        level = view.readings[now.name].sensitivity if now else Sensitivity.highest(written_at)
        return self._at(view, place[0], level)

    def _at(self, view: BranchView, dataset: int, level: Sensitivity) -> Trail:
        place, name = (dataset, view.branch.id), self._homes[dataset][1]
        trail = trails.entering(self._tx, place, level, view.branch.owner, view.dataflow.name, name)
        self._protected.update(() if level.storable else trail)
        return trail

    def _from(self, some: Iterable[int], view: BranchView | None = None) -> Trail:
        """The sources behind some datasets. With a `view`, not the rows that other branches have imported."""
        ahead, found = list(reached := set(some)), list[Trail]()
        while ahead:
            entered = self._entered[dataset := ahead.pop()]
            near = [trail for branch, trail in entered.items() if self._is_read_by(view, branch)]
            found += near or entered.values()
            ahead += self._read[dataset] - reached
            reached |= self._read[dataset]
        return joined(*found)

    def _is_read_by(self, view: BranchView | None, branch: int) -> bool:
        return view is None or branch == view.branch.id or self._views[branch].branch.is_main

    def _trail_of(self, dataset: int, result: Result, view: BranchView, *, current: bool) -> Trail:
        derived = bool(result.recipe and result.recipe.inputs)
        gathers = result.rebuilt or refresh_of(result.mode).accumulates
        read = self._from(self._read[dataset] if gathers else self._inputs(dataset, result), view)
        own = () if derived else self._entered[dataset][view.branch.id]
        level = Sensitivity.highest([result.taken_over, result.sensitivity])
        if current and level.storable:
            read = joined(
                set(read) - self._protected
            )  # Marking a source raises the rows that were made from it.
        lowered = current and not derived and result.taken_over.storable
        if not (level.storable or lowered or self._protected & {*read, *own}):
            own = joined(own, self._at(view, dataset, level))
        return joined(own, trails.through(self._tx, (dataset, view.branch.id), read))
