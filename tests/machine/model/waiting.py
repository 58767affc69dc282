"""Keeps the batches that a write replaces for the append steps that have yet to take them."""

from dataclasses import replace

from .definitions import feeds, input_of, way_to
from .tables import Table


def readers(world):
    """Each append step for which batches are kept. A branch needs a copy of it, or of its feed."""
    return [
        (branch, name)
        for branch in world.branches.values()
        for name, feed in feeds(branch.definitions).items()
        if not branch.is_append(feed) and (not branch.production or branch.own.keys() & {name, feed})
    ]


def stops(branch, name):
    """Where a step's batches can wait: at the step, and at a replace step of the library that feeds it."""
    feed = way_to(branch.definitions, name)[0]
    found = [(branch, name, feed)]
    home, local = branch.home_of(feed)
    if "." in feed and input_of(home.definitions, local):
        found.append((home, local, way_to(home.definitions, local)[0]))
    return found


def current(branch, feed):
    batch = branch.batch_in(feed)
    return [replace(branch.read(feed), batch=batch)] if batch else []


def untaken_by(branch, step):
    """Each stop, with the batches that the step lacks and can get from no nearer one."""
    held, nearer = branch.own.get(step, Table()), set()
    for at, taker, feed in stops(branch, step):
        here = {table.batch for table in at.waits_for(taker) + current(at, feed)}
        yield (at, taker, feed), {batch for batch in here - nearer if not held.holds(batch)}
        nearer |= here


def untaken_in(home, name):
    """The batches of a dataset that a step in production has yet to take."""
    return {
        batch
        for branch, step in readers(home.world)
        for (at, _, feed), untaken in untaken_by(branch, step)
        for batch in untaken
        if branch.deployed and at.home_of(feed) == (home, name)
    }


def keep_replaced(before, after, *, passed=(), dropping=None, drops=lambda batch: True):
    """Compare the world before a write with the world after it.

    `passed` has what replace steps held in the middle of a run, by branch and name.
    `dropping` is the branch and name of a dataset whose untaken batches are dropped if `drops` says so.
    """
    earlier = {(branch.address, name): branch for branch, name in readers(before)}
    additions = []
    for branch, name in readers(after):
        if not (was := earlier.get((branch.address, name))):
            continue
        held = branch.own.get(name, Table())
        first_run = held.recipe and not was.own.get(name, Table()).recipe
        nearer = set()
        for (old, _, old_feed), (at, taker, feed) in zip(stops(was, name), stops(branch, name), strict=False):
            if first_run or old_feed != feed:
                break
            homes = [(home.address, local) for home, local in (at.home_of(feed), old.home_of(feed))]
            gone = drops if dropping in homes else lambda batch: False
            nearer |= {table.batch for table in at.waits_for(taker) + current(at, feed)}
            replaced = []
            in_passing = [table for where, table in passed if where == homes[0] and "." in feed]
            if emptied := _emptied_by_a_rebuild(old, at, feed):
                gone = {emptied}.__contains__
            for table in current(old, feed) + in_passing:
                if table.batch not in nearer and not held.holds(table.batch):
                    nearer.add(table.batch)
                    replaced.append((feed, table))
            additions.append((at, taker, replaced, gone))
    for at, taker, replaced, gone in additions:
        kept = at.waiting.get(taker, ())
        known = {(feed, table.batch) for feed, table in kept}
        kept += tuple((feed, table) for feed, table in replaced if (feed, table.batch) not in known)
        at.waiting[taker] = tuple((feed, table) for feed, table in kept if not gone(table.batch))


def _emptied_by_a_rebuild(old, now, feed):
    """The batch of a source, if none of its rows is left for a reader."""
    was, rows = old.last_rows(feed), now.last_rows(feed)
    is_rebuilt = was and rows and was.rebuilds != rows.rebuilds and not now.definition_of(feed).code
    return is_rebuilt and not rows.rows and was.batch


def release(branch, name):
    """Forget what was kept for a step that has it now."""
    if name in branch.waiting:
        feed = way_to(branch.definitions, name)[0]
        branch.waiting[name] = tuple((feed, table) for table in branch.waits_for(name))
