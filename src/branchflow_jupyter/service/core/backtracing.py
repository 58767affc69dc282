"""Gives trails to the rows and logs that a project had before a team used it, or before rows had any.

Nothing recorded their exact way. So each counts as coming from every source that its dataset has ever been made from.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache, partial

from ...model.access import NO_BRANCH, Place, joined, own_level
from ...model.definitions import Sensitivity
from ...model.ledgers import ledger_of
from ...model.results import Trail
from ...state import backtracing, ledgers, trails
from ...state.backtracing import Held
from ...state.database import Database, Tx
from ...state.records import StepRecord
from ...state.retracting import inputs_of_checks, marked_late, steps_that_failed_checks
from .branch_views import BranchView, every_view
from .late_marks import at_marked_levels
from .lost_sources import LostSources
from .past_reads import PastReads, addresses_in
from .trails import of_old_logs


def trace_back(database: Database) -> None:
    with database.read() as tx:
        if trails.are_kept(tx):
            return
    with database.write() as tx:
        if not trails.are_kept(tx):
            _Past(tx).trace()
            trails.keep(tx)


class _Past:
    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self._views = {each.branch.id: each for each in every_view(tx)}
        self._mains = {each.dataflow.id: each for each in self._views.values() if each.branch.is_main}
        self._stored = backtracing.results_with_holders(tx)
        self._reads = reads = PastReads(tx, self._mains.values(), self._stored)
        self._results = at_marked_levels(self._stored, reads, marked_late(tx))
        self._homes = reads.homes
        self._of_a_main = {each.dataset for each in self._results if each.holders & reads.main_ids}
        self._entered: dict[int, dict[int, Trail]] = defaultdict(dict)
        """By dataset and branch."""
        self._protected: set[str] = set()
        self._on_main: dict[int, Trail] = {}

    def trace(self) -> None:
        levels: dict[Place, list[Sensitivity]] = defaultdict(list)
        for dataset, result, holders, *_ in self._results:
            if (result.row_count or result.voided is None) and not addresses_in(result):
                levels[dataset, self._home(dataset, holders).branch.id].append(result.sensitivity)
        for (dataset, branch), written_at in levels.items():
            self._entered[dataset][branch] = self._enter(dataset, self._views[branch], written_at)
        imported = [self._as_a_source(each) for each in self._results]
        left = {dataset: set(branches) for dataset, branches in self._entered.items()}
        branches = (each.branch for each in self._views.values())
        lost = LostSources(self._tx, self._reads, self._results, branches, left)
        inherited = self._in_place_of_what_is_gone(lost)
        for stored, held, own in zip(self._stored, self._results, imported, strict=True):
            trail = self._trail_of(held, joined(own, inherited.get(held.result.id, ())))
            backtracing.rewrite_result(self._tx, replace(stored.result, trail=trail))
        self._close_lost_birthplaces()
        self._trace_steps()

    def _trace_steps(self) -> None:
        behind = cache(lambda flow, name: self._from(self._reads.named(flow, [name])))
        checked = cache(partial(steps_that_failed_checks, self._tx))
        read_by_checks = cache(partial(inputs_of_checks, self._tx))

        def trail_of(flow: int, step: StepRecord) -> Trail:
            names = {step.name, *(each.dataset for each in step.inputs)}
            withheld = step.live_only or step.detail or (step.problem and step.problem.detail)
            if withheld and step.problem and step.name in checked(flow):
                names |= read_by_checks(flow)
            trail = joined(*(behind(flow, each) for each in names))
            return joined(trail, self._for_its_owner(flow) if withheld else ())

        backtracing.rewrite_steps(self._tx, trail_of, self._for_its_owner)

    def _for_its_owner(self, flow: int) -> Trail:
        return of_old_logs(self._mains[flow])

    def _as_a_source(self, held: Held) -> Trail:
        home = self._home(held.dataset, held.holders).branch.id
        return () if addresses_in(held.result) else self._entered[held.dataset].get(home, ())

    def _in_place_of_what_is_gone(self, lost: LostSources) -> dict[str, Trail]:
        """By result. Such rows enter where they are, and are for the owner of that dataflow to grant."""
        found = dict[str, Trail]()
        closed = [each for each in self._results if not each.result.sensitivity.storable]
        depth = {each: len(self._reads.behind([each])) for each in {each.dataset for each in closed}}
        for held in filter(lost.stands_in, sorted(closed, key=lambda each: depth[each.dataset])):
            home, entered = self._home(held.dataset, held.holders), self._entered[held.dataset]
            found[held.result.id] = trail = self._at(home, held.dataset, held.result.sensitivity)
            trails.give(self._tx, trail, home.dataflow.owner)
            entered |= {branch: joined(entered.get(branch, ()), trail) for branch in held.current}
        return found

    def _close_lost_birthplaces(self) -> None:
        """Batches outlast their source's rows. It was open if any dataset that has one of them is."""
        heirs, public = defaultdict[Place, set[int]](set), set[Place]()
        for _, result, holders, *_ in self._results:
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

    def _from(self, some: Iterable[int], readers: Collection[int] = ()) -> Trail:
        """The sources behind some datasets. `readers` had their own or a main's, unless they named another branch."""
        reached = self._reads.behind(some)
        stays_at_home = readers and not any(self._reads.of_branches[each] for each in reached)
        within = self._reads.main_ids.union(readers) if stays_at_home else self._views.keys()
        entered = (each for dataset in reached for each in self._entered[dataset].items())
        return joined(*(trail for branch, trail in entered if branch in within))

    def _by_way_of_main(self, reader: int, inputs: Iterable[int]) -> Trail:
        """The same for what a main branch read, with a stop for each dataset between, so that a grant on one counts."""

        def trail_of(dataset: int, some: Iterable[int]) -> Trail:
            # Datasets can have read each other in turn, and then the way back is not known.
            known = self._on_main.keys() - self._reads.of_branches[dataset]
            return joined(*(self._on_main[each] if each in known else self._from([each]) for each in some))

        path, begun = [reader], {reader}
        while path:
            ahead = (
                each for each in self._reads.of[path[-1]] if each not in begun and each not in self._on_main
            )
            if (following := next(ahead, None)) is not None:
                path.append(following)
                begun.add(following)
            elif (dataset := path.pop()) not in self._on_main and dataset in self._homes:
                place = dataset, self._mains[self._homes[dataset][0]].branch.id
                made = trails.through(self._tx, place, trail_of(dataset, self._reads.of[dataset]))
                self._on_main[dataset] = joined(made, self._entered[dataset].get(place[1], ()))
        return trail_of(reader, inputs)

    def _trail_of(self, held: Held, own: Trail) -> Trail:
        dataset, result, holders, current, _ = held
        home, derived = self._home(dataset, holders), bool(addresses_in(result))
        inputs = self._reads.inputs(dataset, result)
        read = self._from(inputs, () if self._reads.of_branches[dataset] else holders)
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
