"""An append step's feed, and the way by which its batches reach the step."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import graph
from .batches import Due, pairs, read_before
from .definitions import NO_FEED, Definitions, Mode, Transformation
from .filesets import DataFile
from .modes import refresh_of
from .names import Address, is_local
from .results import Intake, Result

if TYPE_CHECKING:
    from .reading import Readings


def takes_batches(definitions: Definitions, name: str) -> bool:
    return refresh_of(definitions.mode(name)).takes_batches


def passes_on(definitions: Definitions, name: str) -> tuple[str, ...]:
    """The inputs of a step whose rows follow from them, and through which batches therefore pass."""
    step = definitions.transformations.get(name)
    return step.inputs if step and not takes_batches(definitions, name) else ()


def reached(definitions: Definitions, step: Transformation) -> list[str]:
    """All that lies upstream of `step` as far back as its possible feeds, in running order."""
    return graph.in_order(step.inputs, lambda name: passes_on(definitions, name))


def candidates(definitions: Definitions, step: Transformation) -> list[str]:
    """The nearest sources, extractors, append datasets and outside datasets upstream of `step`."""
    return sorted(name for name in reached(definitions, step) if not passes_on(definitions, name))


def feed_of(definitions: Definitions, step: Transformation) -> str | None:
    """The dataset whose batches an append step takes. Other steps have none."""
    if not takes_batches(definitions, step.name) or not step.inputs or step.feed == NO_FEED:
        return None
    if step.feed and is_local(step.feed):
        return step.feed
    found = candidates(definitions, step)
    if step.feed is None or step.feed in found:
        return step.feed or found[0]
    # It names an origin behind a dataset of the library.
    outside, dataflow = [name for name in found if not is_local(name)], Address.parse(step.feed).dataflow
    return min(outside, key=lambda name: Address.parse(name).dataflow != dataflow, default=step.feed)


def wants_batches_apart(definitions: Definitions, name: str) -> bool:
    """Whether the steps upstream must take each batch by itself. Which of them a table has, only its database knows."""
    step = definitions.transformations.get(name)
    sends = step is not None and step.table_mode is Mode.APPEND and step.feed != NO_FEED
    return sends or refresh_of(definitions.mode(name)).keyed


def line_of_feeds(definitions: Definitions, name: str) -> list[str]:
    """`name`, its feed, that one's feed, and so on. The last may be outside."""
    line = [name]
    while (step := definitions.transformations.get(line[-1])) and (feed := feed_of(definitions, step)):
        if feed in line:
            break
        line.append(feed)
    return line


def comes_by_a_cursor(readings: "Readings", name: str) -> bool:
    """Whether the rows of a batch that it has lost would come again, in another."""
    origin = line_of_feeds(readings.definitions, name)[-1]
    if not is_local(origin):
        return readings.external(origin).by_a_cursor
    return bool((step := readings.definitions.transformations.get(origin)) and step.cursor)


def appending(definitions: Definitions) -> list[Transformation]:
    steps = definitions.transformations
    modes = (names for mode, names in definitions.by_mode.items() if refresh_of(mode).takes_batches)
    return [steps[name] for names in modes for name in names if name in steps]


def feeds_in(definitions: Definitions) -> dict[str, str]:
    """Each step that has a feed, with it."""
    return {step.name: feed for step in appending(definitions) if (feed := feed_of(definitions, step))}


def fed_by(definitions: Definitions, feeds: Iterable[str]) -> list[str]:
    names = set(feeds)
    return [name for name, feed in feeds_in(definitions).items() if feed in names]


def between(definitions: Definitions, feed: str, name: str) -> list[str]:
    """The steps through which the batches of `feed` reach the step `name`, in running order."""
    found = {feed: None}
    for other in reached(definitions, definitions.transformations[name]):
        if any(each in found for each in passes_on(definitions, other)):
            found[other] = None
    return list(found)[1:]


def carriers(readings: "Readings", step: Transformation, origin: str) -> list[str]:
    """The replace datasets through which the batches of `origin` come into a step's dataflow, or start there."""
    return [
        name
        for name in candidates(readings.definitions, step)
        if any(each.origin == origin for each in readings.batches.carried(name))
    ]


def intake_after(readings: "Readings", step: Transformation, due: Due) -> Intake:
    feed = feed_of(readings.definitions, step)
    others = [name for name in candidates(readings.definitions, step) if name != feed]
    caught_up = None
    if feed and (rows := readings[feed].result):
        caught_up = rows.ledger if readings[feed].refresh.accumulates else rows.data_id
    ledgers = (readings[name].result for name in others if readings[name].refresh.accumulates)
    return Intake(
        feed=feed,
        origin=None if due.presumed else due.origin,
        origins=pairs(readings.batches.carried(feed)) if feed else (),
        caught_up=caught_up,
        read_batches=tuple(
            each.batch for name in others for each in readings.batches.carried(name) if each.batch
        ),
        read_ledgers=tuple(each.ledger for each in ledgers if each and each.ledger),
        shape=readings.shape(step),
    )


def batches_read_before(readings: "Readings", step: Transformation, held: Result | None) -> tuple[str, ...]:
    """Those of its feed's batches that a step has had in another way, and that its ledger has yet to list."""
    feed = feed_of(readings.definitions, step)
    if feed is None or not read_before(held, feed, readings.ledgers):
        return ()
    rows, holdings = readings.rows(feed), readings.batches.holdings(step, held, feed, None)
    if readings[feed].refresh.accumulates:
        offered = [batch for entry in readings.ledgers(rows.ledger).entries() for batch in entry.batches]
    else:
        offered = [each.batch for each in readings.batches.carried(feed) if each.batch]
    return tuple(batch for batch in offered if holdings.has_read(batch, rows))


def last_batch(readings: "Readings", step: Transformation) -> dict[str, tuple[DataFile, ...]]:
    """A step's feed with the files of its last batch, if it accumulates. Any other input is read whole."""
    feed = feed_of(readings.definitions, step)
    if feed is None or not readings[feed].refresh.accumulates:
        return {}
    last = readings.ledgers(readings.rows(feed).ledger).last_with_rows
    return {feed: last.files if last else ()}
