"""Refuses a step for which taking each batch once would be unclear, or would give the wrong rows."""

from collections.abc import Callable

from .batches import Due, followed
from .definitions import NO_FEED, Dataset, Definitions, Language, Mode, Transformation
from .errors import Refused, listed
from .feeds import (
    between,
    candidates,
    carriers,
    comes_by_a_cursor,
    feed_of,
    line_of_feeds,
    passes_on,
    reached,
    takes_batches,
)
from .leading import leading
from .leads import Leads
from .modes import Refresh, refresh_of
from .names import is_local
from .reading import Outside, Reading, Readings
from .results import Result

_FOLLOWED = " In Python, any use of its rows but a join, `isin`, `map` or a total counts as passing them on."


def check_feed(
    definitions: Definitions, step: Transformation, held: Callable[[str], Result | None], outside: Outside
) -> None:
    """As it is saved. `model.sending` has the rules for a writer that appends."""
    if step.table_mode is Mode.APPEND:
        return
    if not takes_batches(definitions, step.name) or not step.inputs:
        if step.feed not in (None, NO_FEED):
            raise Refused(
                f"{step.name!r} has a feed, which only an append, upsert or history step with inputs can have.",
                "Use `--mode append`, or `--no-feed`.",
            )
        return
    if (feed := feed_of(definitions, step)) is None:
        return
    found, rows = candidates(definitions, step), None if is_local(feed) else outside(feed)
    verb = refresh_of(definitions.mode(step.name)).verb
    choose = (
        f"Use `--feed` with one of {listed(found)}, or `--feed none` to {verb} its rows whenever it is named."
    )
    if feed not in found or (rows and rows.refresh.accumulates and step.feed not in (None, feed)):
        raise Refused(f"{step.feed!r} cannot be the feed of {step.name!r}.", choose)
    if step.feed is None and (len(found) > 1 or step.needs.reads_clock):
        cause = "reads the clock" if len(found) == 1 else "could be fed by several datasets"
        raise Refused(f"The step {step.name!r} {cause}, so it must say which is its feed.", choose)
    if rows and rows.carried and not rows.refresh.accumulates:
        followed(step.name, step.feed, held(step.name), feed, rows.carried, rows.main_origin, verb)
    _check_no_repeats(definitions, step, feed, outside)


def check_exact(readings: Readings, step: Transformation, feed: str, due: Due) -> None:
    """As it is about to take `due`. The library may have changed since it was saved."""
    _check_no_repeats(readings.definitions, step, feed, readings.external)
    _check_batches_are_apart(readings[step.name], feed, due)
    if comes_by_a_cursor(readings, feed):
        _check_nothing_was_fetched_again(readings, step, feed)
    for name in carriers(readings, step, due.origin) if due.origin else ():
        if not any(each.batch in due.entries[0].batches for each in readings.batches.carried(name)):
            raise Refused(
                f"{step.name!r} reads {feed!r} and {name!r}, which were made from different batches of {due.origin!r}.",
                "Their owner brings both up to date with `%run_transform`. Then run this again.",
            )


def _check_nothing_was_fetched_again(readings: Readings, step: Transformation, feed: str) -> None:
    """After a restore or a reset, a cursor brings the same rows in other batches."""
    reading, rows = readings[step.name], readings.rows(feed)
    if reading.refresh.keyed or not (held := reading.base) or held.intake.feed != feed:
        return
    last = [entry.batches[-1] for entry in readings.ledgers(held.ledger).entries()[-1:] if entry.batches]
    holdings, theirs = readings.batches.holdings(step, held, feed, None), readings.ledgers(rows.ledger)
    if not all(holdings.comparable(theirs.equals_of(batch), batch, rows) for batch in last):
        raise Refused(
            f"{reading.name!r} has batches that {feed!r} no longer has, so their rows may have been fetched again.",
            f"Restore {reading.name!r} to a version from before them, or reset it, and run again.",
        )


def _check_batches_are_apart(reading: Reading, feed: str, due: Due) -> None:
    """A key that one batch has and the next lacks would not be missed, and all rows would get the last one's time."""
    if not ((dataset := reading.dataset) and any(entry.batches[1:] for entry in due.entries)):
        return
    cause = f"{feed!r} took several batches in one go, so {dataset.name!r} cannot tell"
    apart = f"Read the dataset upstream of {feed!r} in which they are apart"
    if dataset.close_missing:
        raise Refused(f"{cause} which keys each of them lacks.", f"{apart}.")
    if refresh_of(dataset.mode).keeps_versions and not dataset.latest_by:
        # Its first write fixes how it is dated.
        dating = "start a history under another name that is dated" if reading.result else "date the rows"
        raise Refused(
            f"{cause} when each of their rows came.",
            f"{apart}, or {dating} by a column with `--latest-by COL`.",
        )


def _check_no_repeats(definitions: Definitions, step: Transformation, feed: str, outside: Outside) -> None:
    """Refuse a step that would take, with each batch, rows that are not of that batch."""

    def refresh(name: str) -> Refresh:
        return refresh_of(definitions.mode(name)) if is_local(name) else outside(name).refresh

    def origins(name: str) -> dict[str, bool]:
        return {} if is_local(name) else {each.origin: each.accumulates for each in outside(name).carried}

    _check_nothing_is_missed(definitions, step, outside)
    by_ledger, verb = refresh(feed).accumulates, refresh(step.name).verb
    if by_ledger and feed not in step.inputs:
        raise Refused(
            f"{step.name!r} is fed by the {refresh(feed).mode} dataset {feed!r} but does not read it directly, "
            f"so it would {verb} old rows again.",
            f"Read {feed!r} directly, or give the steps between them `--mode append`. "
            "To read all that they give whenever it is named, use `--feed none`.",
        )
    whole = between(definitions, feed, step.name) if by_ledger else []
    if not whole and candidates(definitions, step) == [feed]:
        return
    # Only the step itself gets an append feed's new rows alone. The steps on the way get all of them.
    leads: dict[str, Leads] = {}
    for name in reached(definitions, step):
        if passes_on(definitions, name):
            leads[name] = leading(definitions, definitions.transformations[name], leads.__getitem__)
        else:
            of_the_batch = name == feed or (origins(name) and origins(name) == origins(feed))
            leads[name] = {} if of_the_batch and not by_ledger else {name: False}
    repeated = leading(definitions, step, lambda name: {} if name == feed else leads[name])
    for name, stacked in repeated.items():
        if stacked or refresh(name).accumulates or any(origins(name).values()):
            raise _repeats(step, feed, name, whole, verb)


def _check_nothing_is_missed(definitions: Definitions, step: Transformation, outside: Outside) -> None:
    """A keyed dataset passes on the rows that each batch wrote: no unchanged ones, no deletions, and late ones too."""
    if (mine := definitions.datasets.get(step.name)) is None or not refresh_of(mine.mode).keyed:
        return
    for theirs in keyed_feeds(definitions, step.name, outside)[1:]:
        if mine.close_missing or theirs.close_missing or theirs.deleted_when:
            lacks = "the keys that did not change" if mine.close_missing else "its deletions"
            raise Refused(
                f"{step.name!r} is fed by {theirs.name!r}, which passes on only the rows that each batch wrote, "
                f"and not {lacks}.",
                f"Make {step.name!r} a replace step, or use `--feed none` to read it whole whenever it is named.",
            )
        if refresh_of(theirs.mode).keeps_versions and theirs.latest_by and not mine.latest_by:
            raise Refused(
                f"{step.name!r} is fed by the history {theirs.name!r}, whose late versions would replace newer ones.",
                "Say which row is the newer with `--latest-by COL`.",
            )


def keyed_feeds(definitions: Definitions, name: str, outside: Outside) -> tuple[Dataset, ...]:
    """The keyed datasets among `name`, its feed, that one's feed, and so on."""
    line = line_of_feeds(definitions, name)
    own = (definitions.datasets[each] for each in line if each in definitions.datasets)
    beyond = () if is_local(line[-1]) else outside(line[-1]).keyed_feeds
    return (*(each for each in own if refresh_of(each.mode).keyed), *beyond)


def _repeats(step: Transformation, feed: str, other: str, whole: list[str], verb: str) -> Refused:
    name = step.name
    followed = _FOLLOWED if step.language is Language.PYTHON else ""
    if other == feed:
        return Refused(
            f"{name!r} also reads all of its feed {feed!r} through {whole[-1]!r}, so it would {verb} old rows again.",
            f"Start from {feed!r} and only join {whole[-1]!r} to it, or make {name!r} a replace step.{followed}",
        )
    return Refused(
        f"{name!r} passes on the rows of {other!r}, so it would {verb} them again with each batch of {feed!r}.",
        f"Start from {feed!r} and only join {other!r} to it. To combine the two, use a replace step.{followed}",
    )
