"""A dataset's line of rebuilds. Rows remember the part of it that they have been through."""

from dataclasses import dataclass, replace

from .outcomes import skip_if
from .tables import Value


@dataclass(frozen=True, eq=False)
class Rebuild(Value):
    """By a query that adds `add` to `v` and leaves out the keys that `drop` divides, or else from the inputs."""

    add: int | None = None
    drop: int | None = None
    partition_by: str | None = None
    """What undoing it on its branch goes back to."""

    def corrected(self, rows):
        return tuple(row._replace(v=row.v and row.v + self.add) for row in rows if self.spares(row.k))

    def spares(self, k):
        return not self.drop or k % self.drop != 0


@dataclass(frozen=True, eq=False)
class Undo(Value):
    """Takes back what follows `to`, up to `last`. With no `to`, that is from the start."""

    to: "Rebuild | Undo | None"
    last: "Rebuild | Undo"


def is_query(each):
    return isinstance(each, Rebuild) and each.add is not None


def is_from_inputs(each):
    return isinstance(each, Rebuild) and each.add is None


def starts_with(line, start):
    return line[: len(start)] == start


def up_to(line, last):
    return line[: line.index(last) + 1] if last else ()


def since(line, start=()):
    """What follows `start`, less all that is done and undone again."""
    if len(line) == len(start):
        return ()
    *earlier, last = line
    if isinstance(last, Undo) and last.to in (start[-1] if start else None, *earlier[len(start) :]):
        return since(up_to(line, last.to), start)
    return (*since(tuple(earlier), start), last)


def pending(line, done):
    """What rows that have been through `done` have yet to go through, or None if they await nothing."""
    return since(line, done) if line != done and starts_with(line, done) else None


def less(line, gone):
    """Without those that are `gone`, and without what undoes or redoes them."""
    kept = ()
    for each in line:
        if each not in gone and (isinstance(each, Rebuild) or each.last in kept):
            kept += (each,)
    return kept


def undone_to(line, earlier):
    to = earlier[-1] if earlier else None
    if (to and to not in line) or since(line) == since(up_to(line, to)):
        return line
    return (*line, Undo(to, line[-1]))


def joined(base, mine, theirs):
    """The target's, and then what the source has added. One that the target has undone comes again."""
    merged = next((each for each in reversed(mine) if each in base), None)
    for each in since(mine, up_to(mine, merged)):
        if each not in theirs:
            # The model does not know what an undoing does where other rebuilds lie among those that it takes back.
            skip_if(isinstance(each, Undo) and up_to(mine, each.last) != theirs[: mine.index(each.last) + 1])
            theirs += (each,) * (since((*theirs, each)) != since(theirs))
        elif isinstance(each, Rebuild) and each not in since(theirs):
            theirs += (replace(each),)
    return theirs


def kept_by_an_update(mine, theirs, merged):
    """What the branch has done and undone stays, unless production has something to add."""
    return mine if starts_with(mine, theirs) and since(mine) == since(merged) else merged
