"""A dataset's line of rebuilds: which its rows have yet to go through, how two lines merge, and how one goes back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from .codec import digest
from .definitions import Changes, Dataset, Definitions, Key, Rebuild
from .edits import METADATA_OPTIONS
from .errors import Refused

Line = tuple[Rebuild, ...]

SETTINGS = tuple(each.stored_as for each in METADATA_OPTIONS if not each.descriptive)
"""The options that a rebuild may choose anew."""


def pending(dataset: Dataset, generation: str) -> Line | None:
    """What rows of an earlier generation have yet to go through. None for any other rows."""
    if generation == dataset.generation or generation not in dataset.generations:
        return None
    done = dataset.generations.index(generation)
    return _without_undone(dataset.rebuilds[done:], _last(dataset.rebuilds[:done]))


def _last(line: Sequence[Rebuild]) -> str:
    return line[-1].id if line else ""


def _without_undone(line: Sequence[Rebuild], after: str) -> Line:
    """`line`, which follows the rebuild `after`, less those that a later one of it takes back."""
    at: dict[str | None, Line] = {after: ()}
    kept: Line = ()
    for each in line:
        kept = at[each.id] = at.get(each.back_to, (*kept, each))
    return kept


def in_force(line: Line, until: str | None = None) -> Line:
    """The rebuilds that have not been undone, as of the one with the id `until`."""
    ids = ["", *(each.id for each in line)]
    return _without_undone(line[: ids.index(until) if until in ids else None], "")


def to_execute(line: Line) -> Line:
    """A rebuild from the inputs makes those before it pointless."""
    return line[max((place for place, each in enumerate(line) if each.from_inputs), default=0) :]


def can_be_executed(line: Line) -> bool:
    """A query cannot wait for a step in the same run."""
    return not any(each.from_inputs for each in to_execute(line)[:-1])


def generations_like(dataset: Dataset, rebuild_id: str) -> set[str]:
    """Those in which a dataset was as that rebuild left it."""
    wanted, ids = in_force(dataset.rebuilds, rebuild_id), ("", *(each.id for each in dataset.rebuilds))
    pairs = zip(ids, dataset.generations, strict=True)
    return {generation for each, generation in pairs if in_force(dataset.rebuilds, each) == wanted}


def check_undoes_the_latest(dataset: Dataset, undoing: Rebuild) -> None:
    before = dataset.rebuilds[: dataset.rebuilds.index(undoing)]
    if in_force(before) != in_force(before, undoing.undoes):
        raise Refused(
            f"{dataset.name!r} has been rebuilt again since the rebuild that this undoes.",
            "Revert the later request first, or correct the rows with another rebuild.",
        )


def going_back(line: Line, to: Line, new_id: str) -> Line:
    """`line`, with whatever brings its dataset back to what it was after `to`."""
    back_to, ids = _last(to), ["", *(each.id for each in line)]
    if back_to not in ids or in_force(line) == in_force(line, back_to):
        return line
    return (*line, Rebuild(new_id, back_to=back_to, undoes=_last(line)))


def with_lines_kept(now: Definitions, earlier: Definitions, new_id: str) -> Definitions:
    """`earlier`, to take the place of `now`. A line of rebuilds only ever grows, so it undoes those made since."""
    changes: dict[Key, Dataset] = {}
    ids = {each.id: each for each in now.datasets.values() if each.rebuilds}
    for dataset in earlier.datasets.values() if ids else ():
        if held := ids.get(dataset.id):
            line = going_back(held.rebuilds, dataset.rebuilds, new_id)
            changes["dataset", dataset.name] = replace(dataset, rebuilds=line)
    return earlier.changed(changes)


def merged_line(base: Line, mine: Line, theirs: Line) -> Line:
    """The target's, and then those that it lacks. So two rebuilds never conflict, and none is done twice."""
    known = {each.id for each in base}
    start = max((place + 1 for place, each in enumerate(mine) if each.id in known), default=0)
    line, had = theirs, {each.id for each in theirs}
    for each in _without_undone(mine[start:], _last(mine[:start])):
        # One that the target had, and has undone since, comes again as another.
        while each.id in had and each.back_to is None and each not in in_force(line):
            each = replace(each, id=digest(each.id)[:24])
        if each.id not in had:
            longer = (*line, each if each.back_to is None else _undoing_only_its_own(each, mine, line))
            # Both sides may have undone the same.
            line = line if in_force(longer) == in_force(line) else longer
    return line


def _undoing_only_its_own(undoing: Rebuild, mine: Line, line: Line) -> Rebuild:
    """For the end of `line`, which may have other branches' rebuilds among those that it takes back.

    Those before them stay. One that follows any of them is a later rebuild, for which it is refused.
    """
    own = [each.id for each in in_force(mine, undoing.undoes)]
    if all(each.id != undoing.undoes for each in line):
        undoing = replace(undoing, undoes=own[-1] if own else "")
    staying = in_force(line, undoing.back_to)
    going = [each for each in in_force(line, undoing.undoes) if each not in staying]
    before = list(takewhile(lambda each: each.id not in own, going))
    first = list(takewhile(lambda each: each.id in own, going[len(before) :]))
    if not first or first == going:
        return undoing
    return replace(undoing, back_to=_last(before) or undoing.back_to, undoes=_last(first))


def with_merged_lines(merged: Definitions, *sides: Definitions) -> Definitions:
    """`sides` are the base, mine and theirs."""
    changes: Changes = {
        ("dataset", name): replace(
            merged.datasets[name],
            rebuilds=merged_line(
                *(each.datasets[name].rebuilds if name in each.datasets else () for each in sides)
            ),
        )
        for name in frozenset().union(*(each.rebuilt for each in sides))
        if name in merged.datasets and name in sides[2].datasets
    }
    return merged.changed(changes) if changes else merged


def with_own_lines(merged: Definitions, mine: Definitions, theirs: Definitions) -> Definitions:
    """For an update. A merge leaves out rebuilds that were undone, and the branch's rows have been through those.

    So a line stays as it is wherever production adds nothing to it.
    """
    changes: Changes = {
        ("dataset", name): replace(merged.datasets[name], rebuilds=own.rebuilds)
        for name in mine.rebuilt & merged.datasets.keys() & theirs.datasets.keys()
        if theirs.datasets[name].generation in (own := mine.datasets[name]).generations
        and in_force(own.rebuilds) == in_force(merged.datasets[name].rebuilds)
    }
    return merged.changed(changes) if changes else merged


def brought_by(before: Definitions, after: Definitions) -> dict[str, Line]:
    """The rebuilds that a change of definitions brings, by dataset."""
    found = {}
    for name in sorted(after.rebuilt):
        earlier = before.datasets[name].generation if name in before.datasets else ""
        if line := pending(after.datasets[name], earlier):
            found[name] = line
    return found


def is_behind(dataset: Dataset | None, deployed: Dataset | None) -> bool:
    """Whether production has rebuilt a dataset in a way that a branch does not know of."""
    return bool(dataset and deployed and deployed.rebuilds and deployed.generation not in dataset.generations)


BEHIND = "production has rebuilt it since, and `%branch update` brings that in"
PENDING = "it has yet to be rebuilt"


def must_update(name: str) -> Refused:
    return Refused(
        f"Production has rebuilt {name!r} since this branch began, so it cannot be written here as it was.",
        "Bring that in with `%branch update`.",
    )


def must_run(name: str) -> Refused:
    return Refused(
        f"{name!r} has yet to be rebuilt on this branch.",
        f"Do that with `%run_transform {name}+`, or take it back with `%dataset rebuild {name} --undo`.",
    )


def query_after_computing(name: str) -> Refused:
    return Refused(
        f"{name!r} is to be computed anew, and a query over its rows cannot follow that in one request.",
        "Put the correction in its code, or merge the first rebuild first.",
    )
