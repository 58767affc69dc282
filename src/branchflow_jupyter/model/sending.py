"""Which rows a writer appends to a table, so that none goes twice.

Each *load* has an id, which the database records in the transaction that takes its rows. Only the database can know
whether that was committed.
"""

from collections.abc import Collection
from dataclasses import dataclass

from . import feeds
from .codec import digest
from .connections import connection_in
from .definitions import NO_FEED, Transformation
from .errors import Refused
from .filesets import DataFile
from .leading import leading
from .leads import Leads
from .ledgers import Entry
from .reading import Readings


@dataclass(frozen=True)
class Loads:
    """All that a writer would append to a new table."""

    writer: str
    """As `dataflow.name`."""
    feed: str | None
    """The input that it sends batch by batch. Without one, its query's rows are a single load."""
    entries: tuple[Entry, ...]

    def lacking(self, loaded: Collection[str]) -> tuple[tuple[str, ...], dict[str, list[DataFile]]]:
        """The ids of those that are not among `loaded`, and the files to read of the feed for them."""
        ids, files = list[str](), list[DataFile]()
        for entry in self.entries:
            own = [digest(self.writer, batch) for batch in entry.batches]
            if not any(each in loaded for each in own):
                ids, files = [*ids, *own], [*files, *entry.files]
            elif not all(each in loaded for each in own):
                raise Refused(
                    f"{self.feed!r} took several batches in one go, and the table has only some of them.",
                    "Drop the table, so that the next run sends all of them, or use `--mode replace`.",
                )
        return tuple(ids), {self.feed: files} if self.feed else {}


def loads_of(readings: Readings, step: Transformation) -> Loads:
    writer = f"{readings.own.dataflow}.{step.name}"
    if feed := feed_of(readings, step):
        entries = readings.ledgers(readings.rows(feed).ledger).entries()
        return Loads(writer, feed, tuple(each for each in entries if each.files))
    recipe, last = readings.recipe(step), readings[step.name].result
    # A new password is no reason to send anything again. A clock is, but only once the last load is known to be done.
    variables = [pair for pair in recipe.variables if connection_in(pair[0]) is None]
    load = digest(recipe.code, variables, recipe.inputs, None if step.pure else last and last.id)
    return Loads(writer, None, (Entry("", (load,)),))


def feed_of(readings: Readings, step: Transformation) -> str | None:
    """The dataset of many batches whose rows it passes on. Refuses a query that would send old ones again."""
    if step.feed == NO_FEED:
        return None
    definitions, leads = readings.definitions, dict[str, Leads]()
    for name in feeds.reached(definitions, step):
        between = definitions.transformations[name] if feeds.passes_on(definitions, name) else None
        leads[name] = leading(definitions, between, leads.__getitem__) if between else {name: False}

    def grows(name: str) -> bool:
        return readings[name].refresh.accumulates or any(each.accumulates for each in readings[name].carried)

    passed = leading(definitions, step, leads.__getitem__)
    if (feed := next(filter(grows, passed), None)) is None:
        return None
    rest = leading(definitions, step, lambda name: {} if name == feed else leads[name])
    repeated = [name for name, stacked in rest.items() if stacked or grows(name)]
    if repeated or not readings[feed].refresh.accumulates:
        raise Refused(
            f"{step.name!r} passes on all the rows of {(repeated or [feed])[0]!r}, so it would append old ones again.",
            "Start the query from one append dataset and only join the others to it, or use `--mode replace` or "
            "`--mode upsert`. To append all that it gives whenever that changes, use `--feed none`.",
        )
    return feed
