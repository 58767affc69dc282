"""Which rows a writer appends to a table, so that none goes twice.

Each *load* has an id, which the database records in the transaction that takes its rows. Only the database can know
whether that was committed.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace

from . import feeds
from .codec import digest
from .connections import connection_in
from .definitions import NO_FEED, Transformation
from .errors import Refused, listed
from .filesets import DataFile
from .leading import leading
from .leads import Leads
from .ledgers import Entry
from .reading import Readings
from .results import Recipe


@dataclass(frozen=True)
class Loads:
    """All that a writer would append to a new table."""

    writer: str
    """As `dataflow.name`."""
    feed: str | None
    """The input that it sends batch by batch. Without one, its query's rows are a single load."""
    entries: tuple[Entry, ...]

    @property
    def state(self) -> str:
        """For the writer's result to keep."""
        return json.dumps({} if self.feed else {"load": self.entries[0].batches[0]})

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
    feed = feed_of(readings, step)
    if feed and readings[feed].refresh.accumulates:
        entries = readings.ledgers(readings.rows(feed).ledger).entries()
        return Loads(writer, feed, tuple(each for each in entries if each.files))
    recipe, last, definitions = readings.recipe(step), readings[step.name].result, readings.definitions
    way = [definitions.transformations[name] for name in feeds.between(definitions, feed or "", step.name)]
    read = recipe
    if feed and all(each.pure for each in way):
        # A change to what is only looked up is no reason to send the feed's rows again.
        steps = ((each.name, readings.safety_identity(each)) for each in way)
        read = replace(recipe, inputs=(("", readings.rows(feed).data_id), *steps))
    # A clock is a reason to send again, but only once the last load is known to be done.
    load = digest(_made_of(read), None if step.pure else last and last.id)
    if step.pure and last and last.recipe and _made_of(last.recipe) == _made_of(recipe):
        load = json.loads(last.state).get("load", load)  # A rename may have rewritten both since.
    return Loads(writer, None, (Entry("", (load,)),))


def _made_of(recipe: Recipe) -> object:
    """A new password is no reason to send anything again."""
    return recipe.code, [pair for pair in recipe.variables if connection_in(pair[0]) is None], recipe.inputs


def feed_of(readings: Readings, step: Transformation) -> str | None:
    """The one dataset whose rows it passes on, if there is one. Refuses a query that would lose or repeat some."""
    if step.feed == NO_FEED:
        return None
    definitions, leads = readings.definitions, dict[str, Leads]()
    for name in feeds.reached(definitions, step):
        between = definitions.transformations[name] if feeds.passes_on(definitions, name) else None
        leads[name] = leading(definitions, between, leads.__getitem__) if between else {name: False}

    def grows(name: str) -> bool:
        return readings[name].refresh.accumulates or any(each.accumulates for each in readings[name].carried)

    passed = leading(definitions, step, leads.__getitem__)
    if not (step.feed or any(map(grows, passed))):
        return next(iter(passed)) if list(passed.values()) == [False] else None
    if step.feed not in passed and (step.feed or (len(passed) > 1 and not any(passed.values()))):
        raise Refused(
            f"{step.name!r} appends to a table, so it must say whose rows it passes on.",
            f"Use `--feed` with one of {listed(passed or ['none'])}.",
        )
    feed = step.feed or next(filter(grows, passed))
    given = {feed} if grows(feed) else {name for name in step.inputs if set(leads[name]) == {feed}}
    rest = leading(definitions, step, lambda name: {} if name in given else leads[name])
    repeated = [name for name, stacked in rest.items() if grows(name) or (stacked and grows(feed))]
    if repeated or (grows(feed) and not readings[feed].refresh.accumulates):
        raise Refused(
            f"{step.name!r} passes on all the rows of {(repeated or [feed])[0]!r}, so it would append old ones again.",
            "Start the query from one append dataset and only join the others to it, or use `--mode replace` or "
            "`--mode upsert`. To append all that it gives whenever that changes, use `--feed none`.",
        )
    return feed if grows(feed) or not any(rest.values()) else None
