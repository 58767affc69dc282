"""Keeps each batch of a replace dataset until the append steps that it feeds have taken it, wherever they are."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ...model import batches, feeds, graph
from ...model.batches import KeptBatch
from ...model.definitions import Definitions
from ...model.errors import Refused
from ...model.ledgers import Ledger
from ...model.modes import refresh_of
from ...model.results import Result
from ...model.routes import Hop, Route, cut_short, to_keep
from ...state import dataflows, takers
from ...state.takers import Taker
from ..core.branch_views import BranchView, main_of, view_of


@dataclass(frozen=True)
class Handover:
    """What a publication does about kept batches, beyond keeping those that it writes over."""

    delivered: Collection[int] = ()
    """The ids of those that the run has dealt with."""
    passed: Mapping[str, Sequence[KeptBatch]] = field(default_factory=dict)
    """What the run made of them, for each dataset through which they go on to another dataflow."""
    given_up: Mapping[str, Callable[[str], bool]] = field(default_factory=dict)
    """For a dataset, which of its untaken batches are dropped on purpose."""


def routes_through(view: BranchView, names: Collection[str]) -> list[Route]:
    """The routes that a write to some of a branch's datasets could affect."""
    replaced = {name for name in names if not refresh_of(view.definitions.mode(name)).accumulates}
    if not replaced:
        return []

    near = takers.in_dataflow(view.tx, view.branch)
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
    due = readings.due(step, held)
    chosen = None if due.presumed else due.origin
    origins = (
        [chosen] if chosen else [each.origin for each in readings.carried(taker.feed) if not each.accumulates]
    )
    for origin in origins:
        holds = batches.holdings_of(held, taker.feed, origin, readings.ledgers)
        for address in feeds.carriers(readings, step, origin):
            hops = tuple(_hops(view, step.name, address, origin))
            yield Route(label, origin, hops, holds, bool(held and held.recipe), counts)


def _hops(view: BranchView, taker: str, address: str | None, origin: str) -> Iterator[Hop]:
    visited = set()
    while address is not None and (view.branch.id, taker) not in visited:
        visited.add((view.branch.id, taker))
        reading, (home, name) = view.readings[address], view.home_of(address)
        carried = next((each for each in home.readings.carried(name) if each.origin == origin), None)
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


def settle(view: BranchView, names: Collection[str], before: list[Route], handover: Handover) -> None:
    """Call it once the pointers of `names` have moved, with a fresh view, and the routes from before they did."""
    tx, here = view.tx, view.branch.id
    after = {route.key: route for route in routes_through(view, names)} if before else {}
    passed = {(here, name): rows for name, rows in handover.passed.items()}
    given_up = {(here, name): drops for name, drops in handover.given_up.items()}
    released, kept = set(handover.delivered), set()
    for was in before:
        route = after.get(was.key) or cut_short(was, {(here, name) for name in names})
        # A step's first run starts from what its feed holds by then.
        if route is None or (route.has_run and not was.has_run):
            continue
        dropping = {
            new.taker: drops
            for old, new in zip(was.hops, route.hops, strict=False)
            if (drops := given_up.get(new.home) or given_up.get(old.home))
        }
        for hop in route.hops:
            released |= {
                each.id for each in hop.kept if hop.taker in dropping and dropping[hop.taker](each.batch)
            }
        for hop, each in to_keep(was, route, passed):
            dropped = hop.taker in dropping and dropping[hop.taker](each.batch)
            if not dropped and (key := (hop.taker, each.feed, each.batch)) not in kept:
                kept.add(key)
                takers.keep(tx, each, [hop.taker])
    takers.release(tx, released)
    release_taken(view, names)


def release_taken(view: BranchView, names: Collection[str]) -> None:
    """Let go of what is kept for some steps and no longer waits for them."""
    for name in view.state.kept.keys() & names if takers.any_kept(view.tx, view.branch) else ():
        waiting = {each.id for each in view.readings.kept_for(name)}
        takers.release(view.tx, {each.id for each in view.state.kept[name]} - waiting)


def keep_for_branches(
    main: BranchView, held: Mapping[str, Result], written: Mapping[str, Result], handover: Handover
) -> None:
    """Keep what production writes over, of the results that it `held`, for the branches' copies of its steps.

    Branches can be many, so none is loaded to see whether it has the batch already. It finds that out when it runs.
    """
    for name in {*written, *handover.given_up} & held.keys():
        old, new, drops = held[name], written.get(name, held[name]), handover.given_up.get(name)
        if refresh_of(old.mode).accumulates or not (drops or (old.batch and old.row_count)):
            continue
        steps = takers.followers(main.tx, main.dataflow.id, name)
        for step in steps if drops else ():
            kept = takers.batches_kept_for(main.tx, step)
            takers.release(main.tx, [each for each, batch in kept.items() if drops and drops(batch)])
        gone = old.row_count and (old.batch != new.batch or not new.row_count)
        if old.batch and gone and not (drops and drops(old.batch)):
            displaced = KeptBatch(0, name, f"{main.dataflow.name}.{name}", old.batch, old)
            takers.keep(main.tx, displaced, [(each.branch_id, each.name) for each in steps])


def check_none_is_stranded(target: BranchView, merged: Definitions, arriving: Collection[str]) -> None:
    """Refuse a merge that would cut a waiting batch off from its taker, or put another ahead of it."""
    here = target.branch.id
    for route in routes_through(target, {*arriving, *(target.listed() if target.branch.is_main else ())}):
        for hop in route.hops:
            branch_id, name = hop.taker
            if (
                branch_id != here
                or not route.untaken_at(hop.home)
                or (hop is route.hops[0] and hop.feed not in arriving)
            ):
                continue
            step = merged.transformations.get(name)
            if hop.feed in arriving or step is None or hop.feed not in feeds.candidates(merged, step):
                raise Refused(
                    f"A batch of {hop.feed!r} on {target.branch.name!r} has yet to reach {route.label!r}, "
                    "and this merge would get in its way.",
                    f"Run `%run_transform {name}` there first.",
                )


def ledgers_elsewhere(main: BranchView, names: Collection[str]) -> list[Ledger]:
    """Those of the steps in other dataflows that take batches from `names`, however indirectly."""
    waiting, found = takers.of_the_library(main.tx), []
    addresses = {f"{main.dataflow.name}.{name}" for name in names}
    while taker := next((each for each in waiting if each.feed in addresses), None):
        waiting.remove(taker)
        if (view := view_of(main.tx, taker.branch_id)).branch.is_main:
            below = graph.downstream(view.definitions, [taker.name])
            addresses |= {f"{view.dataflow.name}.{name}" for name in below}
            found += view.readings.ledgers_of(below)
    return found
