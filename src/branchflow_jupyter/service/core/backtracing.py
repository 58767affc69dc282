"""Gives trails to the rows and logs that a project had before a team used it, or before rows had any.

Nothing recorded their exact way. So each counts as coming from every source that its dataset has ever been made from.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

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
        mains = {each.branch.id for each in self._mains.values()}
        self._of_a_main = {dataset for dataset, _, holders, _ in self._results if holders & mains}
        self._called: dict[tuple[int, str], set[int]] = defaultdict(set)
        for flow, main in self._mains.items():
            for name, ids in renames.ids_once_called(tx, flow).items():
                self._called[flow, name] = {
                    each.id for each in datasets.with_ids(tx, main.dataflow, ids).values()
                }
        self._read: dict[int, set[int]] = defaultdict(set)
        self._of_branches: dict[int, set[int]] = defaultdict(set)
        """Those among them that were read by an address with a branch."""
        for flow, _, _, name, address in erasing.recorded_reads(tx):
            for dataset in self._called[flow, name]:
                self._note_reads(dataset, flow, [address])
        self._entered: dict[int, dict[int, Trail]] = defaultdict(dict)
        """By dataset and branch."""
        self._protected: set[str] = set()
        self._on_main: dict[int, Trail] = {}

    def _note_reads(self, dataset: int, flow: int, addresses: Collection[str]) -> None:
        self._read[dataset] |= self._named(flow, addresses)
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
        keepers, public = defaultdict[Place, dict[str, tuple[str, str]]](dict), set[Place]()
        for dataset, result, holders, _ in self._results:
            last, home = ledger_of(result.batch, *dict(result.origins).values()), self._home(dataset, holders)
            places = last.birthplaces | ledgers.load(self._tx, result.ledger).birthplaces
            for place in places if result.row_count else ():
                public.update([place] * result.sensitivity.storable)
                # Where rows can enter again, the place stays its owner's. Nobody could grant one that is gone.
                view = self._views.get(place[1], home) if place[0] in self._homes else home
                keepers[place].setdefault(view.branch.owner, (view.dataflow.name, self._homes[dataset][1]))
        for place in keepers.keys() - public:
            for keeper, called in () if trails.made_at(self._tx, place) else keepers[place].items():
                trails.add_source(self._tx, place, Sensitivity.CONFIDENTIAL, keeper, *called)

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

    def _from(self, some: Iterable[int], readers: Collection[int] = ()) -> Trail:
        """The sources behind some datasets. Where several branches made one of a name, `readers` had their own."""
        ahead, found = list(reached := set(some)), list[Trail]()
        while ahead:
            read = self._read[ahead.pop()]
            ahead += read - reached
            reached |= read
        stays_at_home = readers and not any(self._of_branches[each] for each in reached)
        for entered in (self._entered[each] for each in reached):
            only_own = stays_at_home and entered.keys() >= {*readers}
            found += [entered[each] for each in readers] if only_own else entered.values()
        return joined(*found)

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
        read = self._from(inputs, () if self._of_branches[dataset] else holders)
        own = () if derived else self._entered[dataset].get(home.branch.id, ())
        level = Sensitivity.highest([result.taken_over, result.sensitivity])
        if current and level.storable:
            # Marking a source raises the rows that were made from it, so these were not.
            read = joined(set(read) - self._protected)
        lowered = current and not derived and result.taken_over.storable and home.branch.id in holders
        if result.row_count and not (level.storable or lowered or self._protected & {*read, *own}):
            own = joined(own, self._at(home, dataset, level))
        branch = home.branch.id if home.branch.id in holders else min(holders, default=NO_BRANCH)
        if home.branch.is_main and home.branch.id in holders and self._protected & {*read}:
            read = self._by_way_of_main(dataset, inputs)
        return joined(own, trails.through(self._tx, (dataset, branch), read))


def _addresses(result: Result) -> list[str]:
    return [address for address, _ in result.recipe.inputs] if result.recipe else []


def _is_derived(result: Result) -> bool:
    return bool(result.recipe and result.recipe.inputs)
