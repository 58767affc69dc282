"""Gives trails to the rows and logs that a project had before a team used it, or before rows had any.

Nothing recorded their exact way. So each counts as coming from every source that its dataset has ever been made from.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain

from ...model.access import NO_BRANCH, Place, joined, own_level
from ...model.definitions import Sensitivity
from ...model.ledgers import ledger_of
from ...model.modes import refresh_of
from ...model.names import MAIN, Address
from ...model.results import Result, Trail
from ...state import backtracing, datasets, erasing, ledgers, renames, settings, trails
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
        self._main_ids = {each.branch.id for each in self._mains.values()}
        self._of_a_main = {dataset for dataset, _, holders, _ in self._results if holders & self._main_ids}
        self._called: dict[tuple[int, str], set[int]] = defaultdict(set)
        for flow, main in self._mains.items():
            for name, ids in renames.ids_once_called(tx, flow).items():
                self._called[flow, name] = {
                    each.id for each in datasets.with_ids(tx, main.dataflow, ids).values()
                }
        self._read: dict[int, set[int]] = defaultdict(set)
        self._of_branches: dict[int, set[int]] = defaultdict(set)
        """Those among them that were read by an address with a branch."""
        self._read_what_is_gone: set[int] = set()
        for flow, _, _, name, address in erasing.recorded_reads(tx):
            for dataset in self._called[flow, name]:
                self._note_reads(dataset, flow, [address])
        self._entered: dict[int, dict[int, Trail]] = defaultdict(dict)
        """By dataset and branch."""
        self._protected: set[str] = set()
        self._on_main: dict[int, Trail] = {}

    def _note_reads(self, dataset: int, flow: int, addresses: Collection[str]) -> None:
        self._read[dataset] |= self._named(flow, addresses)
        if not all(self._named(flow, [each]) for each in addresses):
            self._read_what_is_gone.add(dataset)
        elsewhere = (each for each in addresses if Address.parse(each).branch not in (None, MAIN))
        self._of_branches[dataset] |= self._named(flow, elsewhere)

    def _named(self, flow: int, addresses: Iterable[str]) -> set[int]:
        found = set[int]()
        for at in map(Address.parse, addresses):
            found |= self._called[
                self._flows.get(at.dataflow.lower(), 0) if at.dataflow else flow, at.dataset
            ]
        return found

    def _inputs(self, dataset: int, result: Result) -> set[int]:
        return self._named(self._homes[dataset][0], _addresses(result))

    def trace(self) -> None:
        levels: dict[Place, list[Sensitivity]] = defaultdict(list)
        for dataset, result, holders, _ in self._results:
            self._note_reads(dataset, self._homes[dataset][0], _addresses(result))
            if result.row_count and not _is_derived(result):
                levels[dataset, self._home(dataset, holders).branch.id].append(result.sensitivity)
        for (dataset, branch), written_at in levels.items():
            self._entered[dataset][branch] = self._enter(dataset, self._views[branch], written_at)
        for dataset, result, holders, current in self._results:
            trail = self._trail_of(dataset, result, holders, current=current)
            backtracing.rewrite_result(self._tx, replace(result, trail=trail))
        self._close_lost_birthplaces()
        backtracing.rewrite_steps(self._tx, lambda flow, name: self._from(self._named(flow, [name])))

    def _close_lost_birthplaces(self) -> None:
        """Batches outlast their source's rows. It was open if any dataset that has one of them is."""
        heirs, public = defaultdict[Place, set[int]](set), set[Place]()
        for _, result, holders, _ in self._results:
            last = ledger_of(result.batch, *dict(result.origins).values())
            places = last.birthplaces | ledgers.load(self._tx, result.ledger).birthplaces
            for place in places if result.row_count else ():
                heirs[place] |= holders
                public.update([place] * result.sensitivity.storable)
        for place in heirs.keys() - public:
            if not trails.made_at(self._tx, place):
                view = self._views.get(place[1])
                keeper, dataflow = (view.branch.owner, view.dataflow.name) if view else ("", "")
                name = trails.homes(self._tx, [place[0]]).get(place[0], (0, ""))[1]
                trails.entering(self._tx, place, Sensitivity.CONFIDENTIAL, keeper, dataflow, name)
                trails.leave_to(self._tx, place, heirs[place])

    def _home(self, dataset: int, holders: set[int]) -> BranchView:
        """Whose some rows are. A branch's copy of what main has may be a clone, so it counts as main's."""
        if dataset in self._of_a_main or not holders:
            return self._mains[self._homes[dataset][0]]
        return self._views[min(holders)]

    def _enter(self, dataset: int, view: BranchView, written_at: list[Sensitivity]) -> Trail:
        """At the level that the source has now or, if it is none any more, the highest that it had."""
        definitions = view.definitions
        for name, each in definitions.datasets.items():
            step = definitions.transformations.get(name)
            if each.id == self._homes[dataset][1] and (each.source or (step and not step.inputs)):
                return self._at(view, dataset, own_level(definitions, name))
        return self._at(view, dataset, Sensitivity.highest(written_at))

    def _at(self, view: BranchView, dataset: int, level: Sensitivity) -> Trail:
        place, name = (dataset, view.branch.id), self._homes[dataset][1]
        trail = trails.entering(self._tx, place, level, view.branch.owner, view.dataflow.name, name)
        self._protected.update(() if level.storable else trail)
        return trail

    def _behind(self, some: Iterable[int], readers: Collection[int] = ()) -> dict[int, list[Trail]]:
        """Some datasets and all that they were made from, each with the rows that entered it.

        Where several branches made a source of one name, `readers` had their own, unless they named another's.
        """
        ahead = list(reached := set(some))
        while ahead:
            read = self._read[ahead.pop()]
            ahead += read - reached
            reached |= read
        stays_at_home = readers and not any(self._of_branches[each] for each in reached)
        within = self._main_ids.union(readers) if stays_at_home else self._views.keys()
        return {
            dataset: [trail for branch, trail in self._entered[dataset].items() if branch in within]
            for dataset in reached
        }

    def _from(self, some: Iterable[int]) -> Trail:
        return joined(*chain(*self._behind(some).values()))

    def _by_way_of_main(self, reader: int, inputs: Iterable[int]) -> Trail:
        """The same for what a main branch read, with a stop for each dataset between, so that a grant on one counts."""

        def trail_of(dataset: int, some: Iterable[int]) -> Trail:
            # Datasets can have read each other in turn, and then the way back is not known.
            known = self._on_main.keys() - self._of_branches[dataset]
            return joined(*(self._on_main[each] if each in known else self._from([each]) for each in some))

        path, begun = [reader], {reader}
        while path:
            ahead = (each for each in self._read[path[-1]] if each not in begun and each not in self._on_main)
            if (following := next(ahead, None)) is not None:
                path.append(following)
                begun.add(following)
            elif (dataset := path.pop()) not in self._on_main and dataset in self._homes:
                place = dataset, self._mains[self._homes[dataset][0]].branch.id
                made = trails.through(self._tx, place, trail_of(dataset, self._read[dataset]))
                self._on_main[dataset] = joined(made, *self._entered[dataset].values())
        return trail_of(reader, inputs)

    def _trail_of(self, dataset: int, result: Result, holders: set[int], *, current: bool) -> Trail:
        home, derived = self._home(dataset, holders), _is_derived(result)
        gathers = result.rebuilt or refresh_of(result.mode).accumulates
        inputs = self._read[dataset] if gathers else self._inputs(dataset, result)
        behind = self._behind(inputs, () if self._of_branches[dataset] else holders)
        read = joined(*chain(*behind.values()))
        own = () if derived else self._entered[dataset].get(home.branch.id, ())
        level = Sensitivity.highest([result.taken_over, result.sensitivity])
        if current and level.storable:
            # Marking a source raises the rows that were made from it, so these were not.
            read = joined(set(read) - self._protected)
        lowered = current and not derived and result.taken_over.storable and home.branch.id in holders
        lost = {dataset, *behind} & self._read_what_is_gone or any(
            not (entered or self._read[each]) for each, entered in behind.items()
        )
        accounted_for = self._protected & {*own} or (self._protected & {*read} and not lost)
        if result.row_count and not (level.storable or lowered or accounted_for):
            own = joined(own, self._at(home, dataset, level))
        branch = home.branch.id if home.branch.id in holders else min(holders, default=NO_BRANCH)
        if home.branch.is_main and home.branch.id in holders and self._protected & {*read}:
            read = self._by_way_of_main(dataset, inputs)
        return joined(own, trails.through(self._tx, (dataset, branch), read))


def _addresses(result: Result) -> list[str]:
    return [address for address, _ in result.recipe.inputs] if result.recipe else []


def _is_derived(result: Result) -> bool:
    return bool(result.recipe and result.recipe.inputs)
