"""Which batches a step in append, upsert or history mode has yet to take.

A batch is born where rows enter from outside: in a source, in an extractor, or in a step with `--feed none`. That
dataset is its *origin*. Its identity stays the same wherever its rows go.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from . import births
from .definitions import Transformation
from .errors import Refused, listed
from .ledgers import Entry, Ledger, Ledgers, ledger_of
from .modes import refresh_of
from .results import Result

Holds = Callable[[str, Result], bool]
"""Tells whether a step has taken a batch of some rows."""
MayCompare = Callable[[Result, Result, Sequence[Ledger]], bool]
"""Tells whether the batches that a step holds may be found equal to those of some rows. The ledgers have both.

A batch is known by its rows, so that would confirm a guess. Where they may not, the step may not run either.
"""


@dataclass(frozen=True)
class Carried:
    """The batch of one origin from which a dataset's rows were made."""

    origin: str
    """As `dataflow.dataset`, by the dataset's id."""
    batch: str | None
    """None if the origin has no rows, or holds many batches."""
    accumulates: bool = False
    via: str | None = None
    """The nearest possible feed through which it comes, or None at the origin itself."""
    renamed: str | None = None
    """The origin's address, if that is another now."""

    @property
    def called(self) -> str:
        return self.renamed or self.origin


def pairs(carried: Iterable[Carried]) -> tuple[tuple[str, str], ...]:
    """Origins with their batches, as a result records them."""
    return tuple((each.origin, each.batch) for each in carried if each.batch)


@dataclass(frozen=True)
class KeptBatch:
    """Rows that a replace dataset had, kept for one step that had not taken them when they were written over."""

    id: int
    feed: str
    """The address by which the step's dataflow reads that dataset."""
    origin: str
    batch: str
    result: Result


@dataclass(frozen=True)
class Due:
    """What a feed has now and its step lacks."""

    entries: tuple[Entry, ...] = ()
    """From a replace feed, at most one, which has no files and stands for all of its rows."""
    origin: str | None = None
    presumed: bool = False
    """Whether nobody has said that `origin` is the one, and it is only where the feed's query starts."""
    obstacle: Refused | None = None
    """Why it cannot be taken exactly."""
    in_part: bool = False
    """Whether that is because the step has only some of the batches that its feed took in one go, or may have one."""

    def __bool__(self) -> bool:
        return bool(self.entries or self.obstacle)


def read_before(held: Result | None, feed: str | None, ledgers: Ledgers) -> tuple[str, ...]:
    """The batches that count as taken because a step read them whole before it got this feed.

    A change of code never makes a step append the same rows again.
    """
    if held is None or feed is None or held.intake.feed == feed:
        return ()
    entries = (entry for ledger in held.intake.read_ledgers for entry in ledgers(ledger).entries())
    return (*held.intake.read_batches, *(batch for entry in entries for batch in entry.batches))


def batches_of(rows: Result, batch: str | None, ledgers: Ledgers) -> Ledger:
    """Those that a feed offers. Where its rows do not accumulate, that is `batch`."""
    return ledgers(rows.ledger) if refresh_of(rows.mode).accumulates else ledger_of(batch)


class Holdings:
    """The batches of a step with the result `held`, for those that come from `origin` if that is known.

    Two that may not be compared count as different.
    """

    def __init__(
        self, held: Result | None, feed: str, origin: str | None, ledgers: Ledgers, may_compare: MayCompare
    ) -> None:
        followed = (batch for each, batch in (held.intake.origins if held else ()) if each == origin)
        self._held, self._may_compare = held, may_compare
        self._taken = ledgers(held.ledger if held else None)
        self._read = ledger_of(*read_before(held, feed, ledgers), *followed)
        self._allowed: dict[object, bool] = {}

    def comparable(self, found: Iterable[str], batch: str, rows: Result) -> list[str]:
        """Those of `found` that may be compared with `batch`, where one is the step's and one that of `rows`."""

        def is_allowed(other: str) -> bool:
            one, two = births.place_of(batch), births.place_of(other)
            key = (rows.id,) if one == two else (rows.id, one, two)
            if key not in self._allowed:
                self._allowed[key] = not self._held or self._may_compare(
                    self._held, rows, [ledger_of(batch, other)]
                )
            return self._allowed[key]

        return list(filter(is_allowed, found))

    def taken_as(self, batch: str, rows: Result) -> list[str]:
        return self.comparable(self._taken.equals_of(batch), batch, rows)

    def has_read(self, batch: str, rows: Result) -> bool:
        return bool(self.comparable(self._read.equals_of(batch), batch, rows))

    def holds(self, batch: str, rows: Result) -> bool:
        return bool(self.taken_as(batch, rows)) or self.has_read(batch, rows)

    def may_hold(self, batch: str, rows: Result) -> bool:
        return bool(self.comparable(self._taken.likes_of(batch), batch, rows))


def from_elsewhere(taken: Ledger, offered: Ledger, dataset_id: int | None) -> list[str]:
    """Stand-ins for the batches of a step that could be its feed's under another mark, so that it has to know.

    That leaves out those from where the feed has some, and those that its own code gave birth to.
    """
    places = taken.birthplaces - offered.birthplaces
    own = {place for place in places if place[0] == dataset_id}
    if own and not any(entry.content for entry in taken.entries()):
        places -= own
    return [births.marked("", place) for place in places]


def due_from_ledger(
    name: str, held: Result | None, feed: str, rows: Result, ledgers: Ledgers, may_compare: MayCompare
) -> Due:
    """For a feed that accumulates."""
    caught_up = held.intake.caught_up if held else None
    if caught_up == rows.ledger:
        return Due()
    holdings, lacking = Holdings(held, feed, None, ledgers, may_compare), []
    for entry in ledgers(rows.ledger).entries(after=caught_up):
        taken = {holdings.holds(batch, rows) for batch in entry.batches}
        if entry.files and len(taken) > 1:
            return Due(obstacle=_mixed(name, feed), in_part=True)
        if entry.files and taken == {False}:
            if any(holdings.may_hold(batch, rows) for batch in entry.batches):
                return Due(obstacle=_hashed_otherwise(name, feed), in_part=True)
            lacking.append(entry)
    return Due(tuple(lacking))


def _hashed_otherwise(name: str, feed: str) -> Refused:
    return Refused(
        f"{feed!r} has a batch that looks like one which {name!r} has taken, and since DuckDB was upgraded "
        "the two cannot be compared.",
        f"Restore {name!r} to a version from before that batch, reset it on a branch, or take them in a new step.",
    )


def _mixed(name: str, feed: str) -> Refused:
    return Refused(
        f"{feed!r} took several batches in one go, and {name!r} has only some of them. "
        "Taking those rows would repeat some, and leaving them would lose the others.",
        f"Restore {feed!r} to a version from before them, or reset it, and run again: it then takes them apart. "
        f"Or do the same to {name!r}.",
    )


def followed(
    name: str,
    named: str | None,
    held: Result | None,
    feed: str,
    carried: Sequence[Carried],
    main_origin: Callable[[], str | None],
    verb: str,
) -> tuple[Carried, bool]:
    """The origin whose batches a step takes through a replace feed, and whether that is only presumed.

    `verb` is that of the step's mode.
    """
    by_origin = {each.origin: each for each in carried}
    named = next((each.origin for each in carried if each.called == named), named)
    if named not in (None, feed, *by_origin):
        raise Refused(
            f"{named!r} cannot be the feed of {name!r}.",
            f"Use `--feed` with one of {listed(each.called for each in carried)}.",
        )
    choices = (named, held.intake.origin if held else None, carried[0].origin if len(carried) == 1 else None)
    known = next((by_origin[each] for each in choices if each in by_origin), None)
    if (found := known or by_origin.get(main_origin() or "")) is None:
        raise _unclear(name, feed, carried, verb)
    if found.accumulates:
        raise Refused(
            f"{name!r} is fed by {feed!r}, which is made from all the batches of {found.called!r}, "
            f"so it would {verb} old rows again.",
            f"Read {found.called!r} directly, or use `--feed none` to {verb} a whole copy whenever it is named.",
        )
    return found, known is None


def _unclear(name: str, feed: str, carried: Sequence[Carried], verb: str) -> Refused:
    return Refused(
        f"{name!r} is fed by {feed!r}, which is made from {listed(each.called for each in carried)}, "
        "so it must say whose batches it takes.",
        f"Use `--feed` with one of those, or `--feed none` to {verb} its rows whenever it is named.",
    )


def due_from_rows(
    step: Transformation,
    held: Result | None,
    feed: str,
    rows: Result,
    carried: Sequence[Carried],
    main_origin: Callable[[], str | None],
    ledgers: Ledgers,
    may_compare: MayCompare,
    verb: str,
) -> Due:
    """For a feed that replaces its rows."""

    def changed() -> bool:
        return not (held and held.intake.caught_up == rows.data_id and may_compare(held, rows, ()))

    try:
        each, presumed = followed(step.name, step.feed, held, feed, carried, main_origin, verb)
    except Refused as obstacle:
        return Due(obstacle=obstacle if changed() else None)
    if each.batch and not Holdings(held, feed, each.origin, ledgers, may_compare).holds(each.batch, rows):
        return Due((Entry("", (each.batch,)),), each.origin, presumed)
    # Another origin has a new batch. If that is the one that was meant, leaving it would lose rows.
    then = dict(held.intake.origins if held else ())
    others = (other for other in carried if other is not each and other.batch)
    doubt = (
        presumed and changed() and any(then.get(other.origin, other.batch) != other.batch for other in others)
    )
    return Due((), each.origin, presumed, _unclear(step.name, feed, carried, verb) if doubt else None)


def in_groups(entries: Iterable[Entry], readers: Sequence[Ledger]) -> list[list[Entry]]:
    """The goes in which a step takes `entries`: one, unless a reader downstream has some of them already."""

    def holders(entry: Entry) -> list[bool]:
        return [reader.holds(entry.batches[0]) for reader in readers]

    return [list(group) for _, group in groupby(entries, holders)]
