"""Which rows a writer appends to a table, so that none goes twice.

Each *load* has an id, which the database records in the transaction that takes its rows. Only the database can know
whether that was committed.
"""

import json
from collections.abc import Collection, Set
from dataclasses import dataclass

from . import feeds
from .births import from_other_places, marked
from .codec import digest
from .connections import connection_in
from .database_steps import parse_table
from .definitions import NO_FEED, Transformation
from .errors import Refused, listed
from .filesets import DataFile
from .leading import leading
from .leads import Leads
from .ledgers import Entry
from .load_ids import Name, Naming, birthplace_in, is_whole, names_in, of_whole_loads, place_of
from .reading import Readings
from .renaming import stem_of
from .results import Recipe


@dataclass(frozen=True)
class Loads:
    """All that a writer would append to a new table."""

    writer: str
    """As `dataflow.name`."""
    feed: str | None
    """The input that it sends batch by batch. Without one, its query's rows are a single load."""
    entries: tuple[Entry, ...]
    after_whole: bool = False
    """Whether it has a feed, and last sent that table its rows whole."""
    refetches: bool = False
    """Whether the feed's rows come by a cursor. Those of a batch that it has lost then come again in another."""
    repeats: bool = False
    """Whether its single load is the one that it last sent."""
    pure: bool = False
    """Whether its single load is one of a state, which another writer of its name may have found too."""
    last: str | None = None
    """The single load that it last sent or found there."""

    @property
    def state(self) -> str:
        """For the writer's result to keep."""
        return json.dumps({} if self.feed else {"load": self._single})

    @property
    def _single(self) -> str:
        return self.entries[0].batches[0]

    def starts_afresh(self, loaded: Collection[str]) -> bool:
        """Whether the table has had rows whole, so that nothing says which batches are there."""
        return self.after_whole or bool(self.feed and any(map(is_whole, loaded)))

    def lacking(
        self, loaded: Collection[str], naming: Naming
    ) -> tuple[tuple[str, ...], dict[str, list[DataFile]]]:
        """The ids of those that are not among `loaded`, and the files to read of the feed for them."""
        new, files, gone = list[str](), list[DataFile](), set(loaded)
        known = {(birthplace_in(each, naming.salt), name): each for each in loaded for name in names_in(each)}
        for entry in self.entries:
            found = [
                {known[name] for name in naming.names(batch) if name in known} for batch in entry.batches
            ]
            gone.difference_update(*found)
            if not entry.files and self.feed:
                continue
            if not any(found):
                new += entry.batches
                files += entry.files
            elif not all(found):
                raise Refused(
                    f"{self.feed!r} took several batches in one go, and the table has only some of them.",
                    "Drop the table, so that the next run sends all of them, or use `--mode replace`.",
                )
        if self.feed and new and gone:
            self._check_they_differ(new, gone, naming)
        if self.pure and new:
            self._check_it_is_another_state(loaded, known.keys(), naming)
        return tuple(map(naming.load, new)), {self.feed: files} if self.feed else {}

    def _check_it_is_another_state(self, loaded: Collection[str], known: Set[Name], naming: Naming) -> None:
        """Two writers can know one state by two ids. So one follows another only from a state that both know."""
        own, whole = place_of(self._single), list(filter(is_whole, loaded))
        places, meeting = {birthplace_in(each, naming.salt) for each in whole}, naming.meeting[own]
        follows = own in places or (self.last and not known.isdisjoint(naming.names(marked(self.last, own))))
        if (whole and not follows) or places.difference(meeting) or any(map(naming.is_only_anothers, whole)):
            raise Refused(
                f"The table was loaded by another writer named {self.writer!r}, of a deleted dataflow or in another "
                "project, and these rows may be the same again. Nothing was appended.",
                "Once the query gives rows that the table lacks, save it under another name and delete this writer. "
                "Or name another table.",
            )
        if self.repeats and any(birthplace_in(each, naming.salt) not in meeting for each in loaded):
            raise Refused(
                "These rows were sent before. Only those who may read each source can tell if the table has them.",
                "Ask for a grant on the source itself, or run it when its inputs have changed.",
            )

    def _check_they_differ(self, new: Collection[str], gone: Collection[str], naming: Naming) -> None:
        """The batches that only the feed has, and the loads that only the table has."""
        anew, others = (
            "Drop the table, so that the next run sends all of them once",
            {birthplace_in(each, naming.salt) for each in gone},
        )
        if any(map(naming.is_only_anothers, gone)):
            raise Refused(
                "Another project has sent the table confidential or restricted rows, and only it can tell which.",
                f"{anew}, or name another.",
            )
        if any(others.difference(naming.meeting[place_of(each)]) for each in new):
            raise from_other_places(
                f"The batches of the table and of {self.feed!r}", "Or name another table."
            )
        if any(naming.looks_like(each, gone) for each in new):
            raise Refused(
                f"{self.feed!r} has a batch that looks like one which the table has, and since DuckDB was upgraded "
                "the two cannot be compared.",
                f"{anew}.",
            )
        if self.refetches:
            raise Refused(
                f"The table has batches that {self.feed!r} does not have, so it may have fetched their rows again.",
                f"{anew}, or use `--mode upsert`.",
            )


def mark_of_whole_loads(step: Transformation) -> str:
    """The `content` of a writer's result, unless it sent batch by batch."""
    return digest(parse_table(step.table or "")[-1])


def loads_of(readings: Readings, step: Transformation, writer_id: int, where: object) -> Loads:
    """`where` differs for each branch of each project, and after each time that the writer lost its result."""
    writer, last = f"{readings.own.dataflow}.{step.name}", readings[step.name].result
    if feed := feed_of(readings, step):
        entries = readings.ledgers(readings.rows(feed).ledger).entries()
        after_whole = last is not None and last.content == mark_of_whole_loads(step)
        return Loads(writer, feed, tuple(entries), after_whole, feeds.comes_by_a_cursor(readings, feed))
    recipe, state = readings.recipe(step), json.loads(last.state) if last else {}
    load = stem_of(
        readings.definitions, step.name, recipe, {name: readings.rows(name) for name in step.inputs}
    )
    repeats = bool(step.pure and last and last.recipe and _made_of(last.recipe) == _made_of(recipe))
    if repeats:
        load = state.get("load", load)  # A rename may have given it this code, or an edit.
    elif not step.pure:
        # A clock is a reason to send again, but only once the last load is known to be done.
        load = digest(load, where, writer_id, last and last.id)
    entry = Entry("", (marked(load, of_whole_loads(writer_id)),))
    return Loads(writer, None, (entry,), repeats=repeats, pure=step.pure, last=state.get("load"))


def _made_of(recipe: Recipe) -> object:
    """A new password is no reason to send anything again."""
    return recipe.code, [pair for pair in recipe.variables if connection_in(pair[0]) is None], recipe.inputs


def feed_of(readings: Readings, step: Transformation) -> str | None:
    """The one dataset whose batches it passes on. Refuses a query that would lose or repeat rows."""
    if step.feed == NO_FEED or not (step.feed or step.inputs):
        return None
    definitions, leads = readings.definitions, dict[str, Leads]()
    for name in feeds.reached(definitions, step):
        between = definitions.transformations[name] if feeds.passes_on(definitions, name) else None
        leads[name] = leading(definitions, between, leads.__getitem__) if between else {name: False}

    def grows(name: str) -> bool:
        return readings[name].refresh.accumulates or any(each.accumulates for each in readings[name].carried)

    passed = leading(definitions, step, leads.__getitem__)
    if not any(map(grows, passed)) or (step.feed in passed and not grows(step.feed)):
        raise Refused(
            f"{step.name!r} appends to a table, but does not pass on the rows of an append dataset. "
            "What its inputs held between two of its runs would never be sent.",
            "Save the query as a step with `--mode append`, and send that dataset. "
            "To append only what the query gives at each run, use `--feed none`.",
        )
    if step.feed not in passed and (step.feed or (len(passed) > 1 and not any(passed.values()))):
        raise Refused(
            f"{step.name!r} appends to a table, so it must say whose rows it passes on.",
            f"Use `--feed` with one of {listed([*filter(grows, passed), NO_FEED])}.",
        )
    feed = step.feed or next(filter(grows, passed))
    rest = leading(definitions, step, lambda name: {} if name == feed else leads[name])
    repeated = [name for name, stacked in rest.items() if grows(name) or stacked]
    if repeated or not readings[feed].refresh.accumulates:
        raise Refused(
            f"{step.name!r} passes on all the rows of {(repeated or [feed])[0]!r}, so it would append old ones again.",
            "Start the query from one append dataset and only join the others to it, or use `--mode replace` or "
            "`--mode upsert`. To append all that it gives whenever that changes, use `--feed none`.",
        )
    return feed
