"""Finds the append steps, in any branch and dataflow, that get batches from a branch's datasets."""

from collections.abc import Collection, Iterator
from functools import cache, partial

from ...model import feeds, graph
from ...model.batches import KeptBatch
from ...model.modes import refresh_of
from ...model.proposals import rows_appended
from ...model.results import Result
from ...model.routes import Hop, Route
from ...state import dataflows, takers
from ...state.takers import Taker
from ..core.branch_views import BranchView, main_of, view_of


def routes_through(view: BranchView, names: Collection[str]) -> list[Route]:
    """The routes that a write to some of a branch's datasets could affect."""
    replaced = {name for name in names if not refresh_of(view.definitions.mode(name)).accumulates}
    if not replaced:
        return []

    near = [
        Taker(each.branch_id, *(view.renames.get(name, name) for name in (each.name, each.feed)))
        if each.branch_id == view.branch.id
        else each
        for each in takers.in_dataflow(view.tx, view.branch)
    ]
    found = [each for each in near if each.feed in replaced or "@" in each.feed]
    if view.role == "production" and view.listed():
        may_lead_here = cache(partial(_may_lead_to, view))
        found += (
            each for each in takers.of_the_library(view.tx) if may_lead_here(each.feed.partition(".")[0])
        )
    views = cache(partial(view_of, view.tx))
    return [
        route
        for taker in found
        for route in _routes(
            view if taker.branch_id == view.branch.id else views(taker.branch_id), taker, view
        )
    ]


def _may_lead_to(main: BranchView, dataflow: str) -> bool:
    if dataflow == main.dataflow.name:
        return True
    exists = dataflows.find(main.tx, dataflow)
    return bool(exists and graph.external_inputs(main_of(main.tx, dataflow).definitions))


def _routes(view: BranchView, taker: Taker, written: BranchView) -> Iterator[Route]:
    readings, step = view.readings, view.definitions.transformations[taker.name]
    held, feed = readings.own_result(step.name), readings[taker.feed]
    # A branch that has not run the step starts from what production has when it does.
    if feed.refresh.accumulates or (
        view.role == "branch" and not held and not readings.own_result(taker.feed)
    ):
        return
    label = step.name if view.dataflow == written.dataflow else f"{view.dataflow.name}.{step.name}"
    label += f"@{view.branch.name}" * (view.branch != written.branch and not view.branch.is_main)
    counts = view.role == "production" and (written.dataflow.sandbox or not view.dataflow.sandbox)
    # While it is unclear whose batches the step takes, those of every origin are kept.
    due = readings.batches.due(step, held)
    chosen = None if due.presumed else due.origin
    origins = (
        [chosen]
        if chosen
        else [each.origin for each in readings.batches.carried(taker.feed) if not each.accumulates]
    )
    for origin in origins:
        holds = readings.batches.holdings(step, held, taker.feed, origin).holds
        for address in feeds.carriers(readings, step, origin):
            hops = tuple(_hops(view, step.name, address, origin))
            yield Route(label, origin, hops, holds, bool(held and held.recipe), counts)


def _hops(view: BranchView, taker: str, address: str | None, origin: str) -> Iterator[Hop]:
    visited = set()
    while address is not None and (view.branch.id, taker) not in visited:
        visited.add((view.branch.id, taker))
        reading, (home, name) = view.readings[address], view.home_of(address)
        carried = next((each for each in home.readings.batches.carried(name) if each.origin == origin), None)
        if carried is None:
            return
        rows = reading.result
        yield Hop(
            taker=(view.branch.id, taker),
            feed=address,
            home=((home := home.main if reading.inherited else home).branch.id, name),
            holding=KeptBatch(0, address, origin, carried.batch, rows) if rows and carried.batch else None,
            kept=tuple(each for each in view.state.kept.get(taker, ()) if each.feed == address),
        )
        view, taker, address = home, name, carried.via


def untaken(view: BranchView, name: str) -> list[tuple[Route, set[str]]]:
    """The steps that have yet to take batches of one of a branch's own datasets, with those batches."""
    found = ((route, route.untaken_at((view.branch.id, name))) for route in routes_through(view, [name]))
    return [(route, waiting) for route, waiting in found if waiting]


def _downstream_elsewhere(main: BranchView, names: Collection[str]) -> Iterator[tuple[BranchView, set[str]]]:
    """The steps in other dataflows that take batches from `names`, however indirectly, with all that they lead to."""
    waiting, addresses = takers.of_the_library(main.tx), {f"{main.dataflow.name}.{name}" for name in names}
    while taker := next((each for each in waiting if each.feed in addresses), None):
        waiting.remove(taker)
        if (view := view_of(main.tx, taker.branch_id)).branch.is_main:
            below = graph.downstream(view.definitions, [taker.name])
            addresses |= {f"{view.dataflow.name}.{name}" for name in below}
            yield view, below


def readers_elsewhere(main: BranchView, names: Collection[str]) -> dict[str, Result]:
    """By address, the steps that have run on them."""
    return {
        f"{view.dataflow.name}.{name}": held
        for view, below in _downstream_elsewhere(main, names)
        for name in sorted(below & feeds.feeds_in(view.definitions).keys())
        if (held := view.state.results.get(name))
    }


def wanted_apart_elsewhere(main: BranchView, names: Collection[str]) -> bool:
    """Whether the batches of `names` go on to a step of another dataflow that must have each by itself."""
    found = _downstream_elsewhere(main, names)
    return any(feeds.wants_batches_apart(view.definitions, name) for view, below in found for name in below)


def appended_elsewhere(view: BranchView, names: Collection[str] | None = None) -> dict[str, int]:
    """By address, the rows of other dataflows' append datasets that come from `names`, or from any dataset here."""
    if view.role != "production":
        return {}
    return {
        f"{other.dataflow.name}.{name}": count
        for other, below in _downstream_elsewhere(view, view.definitions.datasets if names is None else names)
        for name, count in rows_appended(other.state).items()
        if name in below
    }
