"""Which rows must be kept when a replace dataset is written, so that no batch is lost on the way to its taker."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from .batches import Holds, KeptBatch

Pointer = tuple[int, str]
"""A branch's id and a name."""


@dataclass(frozen=True)
class Hop:
    """One step's reading of one replace dataset."""

    taker: Pointer
    feed: str
    home: Pointer
    """Whose rows that is."""
    holding: KeptBatch | None
    """The rows that it has now, if they are a batch."""
    kept: tuple[KeptBatch, ...]

    @property
    def waiting(self) -> tuple[KeptBatch, ...]:
        return (*self.kept, self.holding) if self.holding else self.kept


@dataclass(frozen=True)
class Route:
    """The way from an append step back to the origin of its batches.

    Within a dataflow it is one hop. Each dataset of the library that lies between adds one.
    """

    label: str
    origin: str
    hops: tuple[Hop, ...]
    holds: Holds
    has_run: bool
    in_production: bool

    @property
    def key(self) -> tuple[object, ...]:
        return self.origin, *((hop.taker, hop.feed) for hop in self.hops)

    def untaken_at(self, home: Pointer) -> set[str]:
        """The batches that the step can get only from one dataset, or from what is kept of it."""
        nearer: set[str] = set()
        for hop in self.hops:
            waiting = {each.batch for each in hop.waiting if not self.holds(each.batch, each.result)}
            if hop.home == home:
                return waiting - nearer
            nearer |= waiting
        return set()


def cut_short(route: Route, moved: Collection[Pointer], others: Collection[Route]) -> Route | None:
    """What is left of a route once a dataset on it, among `moved`, is no longer made from its origin that way.

    It holds a batch of that origin only if one of `others`, the routes that there are now, leads through it.
    """
    for number, hop in enumerate(route.hops):
        if hop.home in moved:
            left = replace(route, hops=(*route.hops[:number], replace(hop, holding=None)))
            now = (replace(other, hops=other.hops[: number + 1]) for other in others)
            elsewhere = hop.taker[0] != hop.home[0]
            return next((each for each in now if each.key == left.key), left) if elsewhere else None
    return None


def to_keep(
    before: Route, after: Route, passed: Mapping[Pointer, Sequence[KeptBatch]]
) -> Iterator[tuple[Hop, KeptBatch]]:
    """The rows that have just been written over, with the hop that must keep them. Oldest first.

    `passed` has the rows that datasets held only in the middle of the run.
    """
    nearer: set[str] = set()
    for was, hop in zip(before.hops, after.hops, strict=False):
        nearer |= {each.batch for each in hop.waiting}
        for each in (*filter(None, [was.holding]), *passed.get(hop.home, ())):
            if (
                each.origin == after.origin
                and each.batch not in nearer
                and not after.holds(each.batch, each.result)
            ):
                nearer.add(each.batch)
                yield hop, KeptBatch(0, hop.feed, each.origin, each.batch, each.result)
