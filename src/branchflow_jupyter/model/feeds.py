"""An append step's place in its feed."""

from . import graph
from .definitions import Definitions, Mode, Transformation
from .errors import Refused, counted
from .reading import Readings
from .results import Position, Result


def position_in_feed(readings: Readings, step: Transformation, held: Result | None) -> Position:
    """How much of its present feed a step that holds `held` has taken.

    A change of code never makes a step append. So where it gets another feed, and that feed's rows come
    from anything that it read before, they count as taken.
    """
    definitions = readings.definitions
    feed = graph.feed_of(definitions, step)
    if feed is None or held is None or held.recipe is None:
        return Position(feed)
    if held.taken.feed == feed:
        return held.taken
    old = held.taken.feed
    if old in definitions.datasets and (rows := readings[old].result) and rows.batch > held.taken.batch:
        raise Refused(
            f"Its feed changes from {old!r} to {feed!r} while {old!r} has a batch that it has yet to take.",
            "Run the step with its old feed first, and change the feed in a request that does not run that feed.",
        )
    read_before = _lineage(definitions, list(held.taken.candidates))
    return after_taking(readings, step) if read_before & _lineage(definitions, [feed]) else Position(feed)


def _lineage(definitions: Definitions, names: list[str]) -> set[str]:
    steps = definitions.transformations
    return set(graph.in_order(names, lambda name: steps[name].inputs if name in steps else ()))


def after_taking(readings: Readings, step: Transformation) -> Position:
    """Where a step stands once it has taken all that its feed holds now."""
    if readings.definitions.mode(step.name) is Mode.REPLACE:
        return Position()
    candidates = tuple(graph.feed_candidates(readings.definitions, step))
    if (feed := graph.feed_of(readings.definitions, step)) is None:
        return Position(candidates=candidates)
    return Position(feed, readings.rows(feed).batch, readings.rows(feed).batches, candidates)


def missed_batches(position: Position, rows: Result) -> tuple[str, ...]:
    """A replace feed holds only its last batch. Its own dataflow takes each in time, but a reader elsewhere may not."""
    missed = rows.batches - position.batches - 1
    if rows.mode is Mode.APPEND or not position.batch or missed <= 0:
        return ()
    return (
        f"{counted(missed, 'earlier write')} to {position.feed!r} had been replaced before this step could take them.",
    )


def check_feeds_stay(before: Definitions, after: Definitions, held: dict[str, Result]) -> None:
    """An edit must not move a step that has rows to another feed: only a merge can settle its place there and then."""
    for name, result in held.items():
        old, new = before.transformations.get(name), after.transformations.get(name)
        if (
            old
            and new
            and result.row_count
            and (feed := graph.feed_of(after, new)) not in (None, graph.feed_of(before, old))
        ):
            raise Refused(
                f"That would make {feed!r} the feed of {name!r}, which has rows here from before.",
                f"Empty it first with `%dataset reset {name}`.",
            )
