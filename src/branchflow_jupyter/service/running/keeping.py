"""Keeps each batch of a replace dataset until the append steps that it feeds have taken it, wherever they are."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...model import feeds
from ...model.batches import KeptBatch
from ...model.definitions import Definitions
from ...model.errors import Refused
from ...model.modes import refresh_of
from ...model.results import Result
from ...model.routes import Hop, Pointer, Route, cut_short, to_keep
from ...state import takers
from ..core.branch_views import BranchView, view_of
from .routing import routes_through


@dataclass(frozen=True)
class Handover:
    """What a publication does about kept batches, beyond keeping those that it writes over."""

    delivered: Collection[int] = ()
    """The ids of those that the run has dealt with."""
    passed: Mapping[str, Sequence[KeptBatch]] = field(default_factory=dict)
    """What the run made of them, for each dataset through which they go on to another dataflow."""
    given_up: Mapping[str, Callable[[str], bool]] = field(default_factory=dict)
    """For a dataset, which of its untaken batches are dropped on purpose."""
    rebuilt: Mapping[int, Result] = field(default_factory=dict)
    """By id, the rows that some have after a rebuild of their dataset."""
    cloned: Collection[str] = ()
    """The steps whose copies start from production's, and so have yet to take what it has yet to."""


def settle(view: BranchView, names: Collection[str], before: list[Route], handover: Handover) -> None:
    """Call it once the pointers of `names` have moved, with a fresh view, and the routes from before they did."""
    tx, here = view.tx, view.branch.id
    # First, since a dataset for which a batch is kept counts as stale, and so would show an earlier batch.
    takers.release(tx, handover.delivered)
    after = {route.key: route for route in routes_through(view, names)} if before else {}
    passed = {(here, name): rows for name, rows in handover.passed.items()}
    given_up = {(here, name): drops for name, drops in handover.given_up.items()}
    released, kept = set[int](), set()
    for was in before:
        route = after.get(was.key) or cut_short(was, {(here, name) for name in names}, after.values())
        hops = (*was.hops, *(route.hops if route else ()))
        dropping = {hop.taker: given_up[hop.home] for hop in hops if hop.home in given_up}
        released |= {each.id for hop in was.hops for each in hop.kept if _is_dropped(dropping, hop, each)}
        # A step's first run starts from what its feed holds by then.
        if route is None or (route.has_run and not was.has_run):
            continue
        for hop, each in to_keep(was, route, passed):
            if (
                not _is_dropped(dropping, hop, each)
                and (key := (hop.taker, each.feed, each.batch)) not in kept
            ):
                kept.add(key)
                takers.keep(tx, each, [hop.taker])
    takers.release(tx, released)
    release_taken(view, names)


def _is_dropped(dropping: Mapping[Pointer, Callable[[str], bool]], hop: Hop, kept: KeptBatch) -> bool:
    return hop.taker in dropping and dropping[hop.taker](kept.batch)


def release_taken(view: BranchView, names: Collection[str]) -> None:
    """Let go of what is kept for some steps and no longer waits for them."""
    for name in view.state.kept.keys() & names if takers.any_kept(view.tx, view.branch) else ():
        waiting = {each.id for each in view.readings.batches.kept_for(name)}
        takers.release(view.tx, {each.id for each in view.state.kept[name]} - waiting)


def take_productions_place(
    view: BranchView, name: str, *, cloned: bool, written: Collection[str] = ()
) -> None:
    """Of a feed that is not the branch's own, a clone has yet to take what production's step has yet to.

    `written` are about to become its own.
    """
    feed = feeds.feeds_in(view.definitions).get(name)
    if feed and feed not in view.state.results and feed not in written:
        takers.give_up(view.tx, view.branch, [name])
        for kept in view.main.readings.batches.kept_for(name) if cloned else ():
            takers.keep(view.tx, kept, [(view.branch.id, name)])


def keep_for_branches(
    main: BranchView, held: Mapping[str, Result], written: Mapping[str, Result], handover: Handover
) -> None:
    """Keep what production writes over, of the results that it `held`, for the branches' copies of its steps.

    Branches can be many, so none is loaded to see whether it has the batch already. It finds that out when it runs.
    One is loaded only for an extractor, whose rows it does not read if it has other code or variables.
    """
    for name in {*written, *handover.given_up} & held.keys():
        old, new, drops = held[name], written.get(name, held[name]), handover.given_up.get(name)
        dataset_id = main.definitions.id_of(name)
        (origin, batch), (_, now) = (
            _batch_in(each, f"{main.dataflow.name}.{dataset_id}") for each in (old, new)
        )
        if refresh_of(old.mode).accumulates or not (drops or batch):
            continue
        steps = takers.followers(main.tx, main.dataflow.id, dataset_id)
        for step in steps if drops else ():
            kept = takers.batches_kept_for(main.tx, step)
            takers.release(main.tx, [each for each, its in kept.items() if drops and drops(its)])
        if batch and batch != now and not (drops and drops(batch)):
            for each in steps:
                if not old.recipe or view_of(main.tx, each.branch_id).readings[each.feed].inherited:
                    displaced = KeptBatch(0, each.feed, origin, batch, old)
                    takers.keep(main.tx, displaced, [(each.branch_id, each.name)])


def _batch_in(rows: Result, address: str) -> tuple[str, str | None]:
    """With its origin. A step that passes batches on is a feed on a branch that has deleted its code."""
    return rows.origins[0] if rows.origins else (address, rows.batch if rows.row_count else None)


def check_none_is_stranded(target: BranchView, merged: Definitions, arriving: Collection[str]) -> None:
    """Refuse a merge that would cut a waiting batch off from its taker, or put another ahead of it."""
    # Other dataflows know its datasets by the names that they have before the merge.
    here, names, target = target.branch.id, target.renames, target.as_stored
    written = {name for name in target.definitions.datasets if names.get(name, name) in arriving}
    for route in routes_through(target, {*written, *(target.listed() if target.branch.is_main else ())}):
        for hop in route.hops:
            (branch_id, name), feed = hop.taker, names.get(hop.feed, hop.feed)
            if (
                branch_id != here
                or not route.untaken_at(hop.home)
                or (hop is route.hops[0] and feed not in arriving)
            ):
                continue
            step = merged.transformations.get(names.get(name, name))
            if feed in arriving or step is None or feed not in feeds.candidates(merged, step):
                raise Refused(
                    f"A batch of {hop.feed!r} on {target.branch.name!r} has yet to reach {route.label!r}, "
                    "and this merge would get in its way.",
                    f"Use `%run_transform {name}` there first.",
                )
