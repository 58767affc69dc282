"""How a run makes up for the batches that were written over before their steps had taken them."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from math import inf

from . import feeds, graph
from .batches import KeptBatch
from .definitions import Definitions
from .reading import Readings


@dataclass(frozen=True)
class Round:
    """The run that was not made while some feeds held an earlier batch. It is made up for before the run proper."""

    kept: tuple[KeptBatch, ...]
    takers: tuple[str, ...]


def taken_along(readings: Readings, executing: set[str]) -> tuple[set[str], dict[str, KeptBatch]]:
    """The steps that must run with those that execute, and the batches of theirs that an extractor will write over.

    An extractor's batch is taken in the run that fetches it. An impure step sees batches in the order that they came.
    """
    definitions, at_risk = readings.definitions, {}
    steps = definitions.transformations
    extractors = {name for name in executing if not steps[name].inputs}
    along = set(feeds.fed_by(definitions, extractors) if extractors else ())
    for name in along:
        held, feed = readings.own_result(name), readings[feeds.feed_of(definitions, steps[name]) or ""]
        if held and held.recipe and feed.result and not feed.refresh.accumulates:
            due = readings.batches.due(steps[name], held)
            for entry in due.entries:
                at_risk[name] = KeptBatch(0, feed.name, due.origin or "", entry.batches[0], feed.result)
    for name in readings.own.kept:
        for feed_name in {each.feed for each in readings.batches.kept_for(name)}:
            on_the_way = [*feeds.between(definitions, feed_name, name), name]
            if any(other in executing and not steps[other].pure for other in on_the_way):
                along.add(name)
    return along, at_risk


def rounds_for(kept: Mapping[str, tuple[KeptBatch, ...]]) -> tuple[Round, ...]:
    """Steps for which the same batch is kept take it in one round, so that what lies on the way executes once."""
    rounds: dict[frozenset[tuple[str, str, str]], Round] = {}
    for name, all_kept in kept.items():
        for batch in dict.fromkeys(each.batch for each in all_kept):
            rows = tuple(each for each in all_kept if each.batch == batch)
            same = frozenset((each.feed, batch, each.result.id) for each in rows)
            earlier = rounds.get(same, Round((), ()))
            rounds[same] = Round((*earlier.kept, *rows), (*earlier.takers, name))
    return tuple(sorted(rounds.values(), key=lambda each: min(kept.id or inf for kept in each.kept)))


def replayed(definitions: Definitions, taker: str, rewound: Set[str]) -> set[str]:
    """The steps that follow from some feeds, and that a taker or its checks need."""
    below = graph.downstream(definitions, rewound) - rewound if rewound else set()
    return {
        name
        for name in graph.upstream(definitions, [taker])
        if name in below and feeds.passes_on(definitions, name)
    }


def steps_of_round(readings: Readings, rounds: Sequence[Round], number: int, unsettled: set[str]) -> set[str]:
    """A round's takers, and all that they and their checks need of the steps that are not settled before the rounds.

    Another append step is left alone if its own earlier batches are yet to come, or if this one was not kept for it.
    """
    definitions, each = readings.definitions, rounds[number]
    rewound = {kept.feed for kept in each.kept}
    aside = {
        name
        for later in rounds[number + 1 :]
        for name in later.takers
        if feeds.takes_batches(definitions, name)
    }
    aside |= {name for name in feeds.fed_by(definitions, rewound) if readings[name].result}
    return (
        (set(graph.upstream(definitions, each.takers)) & unsettled) - rewound - aside.difference(each.takers)
    )


def unsettled(
    definitions: Definitions, rounds: Sequence[Round], waits: Mapping[str, Collection[str]]
) -> set[str]:
    """The steps that take part in a round, and all that waits for those. `waits` is in running order."""
    taking = {(taker, frozenset(kept.feed for kept in each.kept)) for each in rounds for taker in each.takers}
    names = {name for taker, rewound in taking for name in (taker, *replayed(definitions, taker, rewound))}
    for name, after in waits.items() if names else ():
        if not names.isdisjoint(after):
            names.add(name)
    return names
