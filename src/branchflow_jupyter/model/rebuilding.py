"""What a rebuild needs of a dataset's inputs and readers, and the result that it starts from or leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from . import feeds, graph
from .batches import batches_of
from .compaction import can_stay_apart
from .definitions import Dataset, Sensitivity
from .errors import Refused, counted, listed
from .filesets import DataFile, FileSet
from .ledgers import NO_BATCHES, Entry, Ledger
from .modes import Update, refresh_of
from .names import is_local
from .reading import Readings
from .results import Rebuilt, Result
from .types import Schema, by_name, field_ids

BEING_REBUILT = "it is being rebuilt"


def last_rows(readings: Readings, name: str) -> Result | None:
    """The rows that a dataset has here or, until it has run here, in production."""
    reading, production = readings[name], readings.production
    return reading.result or reading.earlier or (production.results.get(name) if production else None)


def batches_at_hand(readings: Readings, name: str, held: Result | None) -> set[str]:
    """Those of `held` that a step would get if it started from nothing, as far as they may be compared."""
    definitions = readings.definitions
    if held is None or (step := definitions.transformations.get(name)) is None:
        return set()
    feed, kept = feeds.feed_of(definitions, step), readings.own.kept.get(name, ())
    holdings = readings.batches.holdings(step, held, feed or "", None)
    found = {own for each in kept for own in holdings.taken_as(each.batch, each.result)}
    whole = [] if feeds.takes_batches(definitions, name) else feeds.candidates(definitions, step)
    closing = name in definitions.datasets and definitions.datasets[name].close_missing
    for other in [feed] if feed else whole:
        reading, rows, offered = readings[other], last_rows(readings, other), list[str | None]()
        if reading.refresh.accumulates:
            entries = readings.ledgers(rows.ledger if rows else None).entries()
            # One that a rebuild has emptied is passed over, and so would end no key.
            whole_ones = (each for each in entries if not each.condensed and (each.files or not closing))
            offered += (batch for entry in whole_ones for batch in entry.batches)
            found |= batches_at_hand(readings, other, held) if is_local(other) and reading.stale else set()
        elif rows and not (is_local(other) and not reading.source and reading.stale):
            offered += (
                *(each.batch for each in readings.batches.carried(other)),
                rows.batch if rows.row_count else None,
            )
        found |= {own for batch in offered if batch and rows for own in holdings.taken_as(batch, rows)}
    return found


def check_inputs_hold_all(readings: Readings, name: str, held: Result | None) -> None:
    """Refuse to compute a dataset anew if that would lose rows."""
    instead = f"Rebuild it by a query over its own rows, as in `%%dataset rebuild {name}`."
    if name not in readings.definitions.transformations:
        raise Refused(f"No transformation writes {name!r}, so it cannot be computed anew.", instead)
    if held is None or not refresh_of(held.mode).accumulates:
        return
    step = readings.definitions.transformations[name]
    readings.batches.check_comparable(step, held, readings.batches.due(step, held))
    taken = {batch for entry in readings.ledgers(held.ledger).entries() for batch in entry.batches}
    if lost := taken - batches_at_hand(readings, name, held):
        raise Refused(
            f"The inputs of {name!r} no longer hold {len(lost):,} of the {counted(len(taken), 'batch')} "
            "that it took in, so computing it anew would lose rows.",
            instead,
        )


def follows_from_inputs(result: Result) -> bool:
    return bool(result.recipe and result.recipe.inputs) and not refresh_of(result.mode).accumulates


def is_as_rebuilt(held: Result, ledger: Ledger) -> bool:
    """Whether a replace dataset's rows are those that a query gave it, and not a batch that came afterwards."""
    same_batch = held.batch and held.rebuilt and held.rebuilt.batch == held.batch
    return bool(same_batch) and not ledger.has_rows_of(held.data_id)


def changed_batches(held: Result, ledger: Ledger) -> set[str]:
    """Those whose rows a query changed."""
    if not (last := held.rebuilt and held.rebuilt.batch):
        return set()
    taken = [batch for entry in ledger.entries() for batch in entry.batches]
    earlier = taken[: taken.index(last)] if last in taken and refresh_of(held.mode).accumulates else ()
    return {*earlier, last}


def check_may_be_queried(readings: Readings, name: str, held: Result) -> None:
    step = readings.definitions.transformations.get(name)
    if step and (follows_from_inputs(held) or feeds.passes_on(readings.definitions, name)):
        raise Refused(
            f"The rows of {name!r} follow from its code, so its next run would undo a query over them.",
            f"Change the code, and compute it anew with `%dataset rebuild {name}`.",
        )


def readers_of(readings: Readings, name: str, elsewhere: Mapping[str, Result]) -> dict[str, Ledger]:
    """The steps here and `elsewhere` that go on taking a dataset's batches, with those that they have."""
    below = graph.downstream(readings.definitions, [name]) - {name}
    takers = sorted(below & feeds.feeds_in(readings.definitions).keys())
    here = {each: held for each in takers if (held := readings.own_result(each))}
    rows = last_rows(readings, name)
    theirs = batches_of(rows, rows.batch, readings.ledgers) if rows else NO_BATCHES
    return {
        each: readings.batches.open_ledger(held, rows, theirs) or NO_BATCHES
        for each, held in {**here, **elsewhere}.items()
    }


def check_drained(
    name: str, ledger: Ledger, readers: Mapping[str, Ledger], why: str, *, partly: bool
) -> None:
    """Refuse to do away with batches that a reader lacks. With `partly`, one that has none of them can take all."""
    batches = [batch for entry in ledger.entries() if entry.files for batch in entry.batches]
    held = {reader: set(map(has.holds, batches)) for reader, has in readers.items()}
    if behind := [reader for reader, has in held.items() if False in has and (True in has or not partly)]:
        raise undrained(name, behind, why)


def undrained(name: str, readers: Sequence[str], why: str) -> Refused:
    return Refused(
        f"{listed(readers)} has yet to take a batch of {name!r}, and {why}.",
        f"Use `%run_transform {readers[0].rpartition('.')[2]}` there first.",
    )


def blank(result_id: str, dataset: Dataset, held: Result, like: Result | None = None) -> Result:
    """What a step starts from when it computes its dataset anew. With `like`, under that one's contract."""
    empty = Result(
        result_id,
        result_id,
        like.schema if like else (),
        like.visible if like else (),
        mode=dataset.mode,
        voided=BEING_REBUILT,
        produced=(),
        generation=dataset.generation,
        rebuilt=Rebuilt(held.row_count),
    )
    # An extractor's rows are no new batch for being fetched again.
    return refresh_of(dataset.mode).emptied(empty, held) if held.mode is dataset.mode else empty


def pieces(held: Sequence[DataFile], ledger: Ledger, *, keyed: bool) -> list[tuple[DataFile, ...]]:
    """A dataset's files, in order, with those of each batch that still has its own among them set apart.

    The batches' files are rebuilt in any case. So where they hold just the same rows, merged copies are left out.
    """
    batches = [entry.files for entry in ledger.entries() if entry.files]
    theirs = [file for files in batches for file in files]
    whole = sum(file.rows for file in theirs) == sum(file.rows for file in held)
    if whole and not keyed and can_stay_apart(theirs):
        return batches
    paths = {file.path for file in held}
    own = (entry.files for entry in ledger.entries() if paths.issuperset(file.path for file in entry.files))
    of_file = {file.path: files for files in own for file in files}
    rest = tuple(file for file in held if file.path not in of_file)
    in_order = (of_file.get(file.path, rest) for file in held)
    return list({id(files): files for files in in_order}.values())


def entries_after(
    held: Result,
    dataset: Dataset,
    ledger: Ledger,
    files: tuple[DataFile, ...],
    apart: Mapping[tuple[DataFile, ...], tuple[DataFile, ...]] | None,
) -> list[Entry]:
    """The same batches, with the rebuilt rows. `apart` has what became of each one's files, if they stayed apart."""
    before, entries = refresh_of(held.mode), ledger.entries()
    if apart is not None:
        return [replace(entry, files=apart.get(entry.files, ())) for entry in entries]
    bare = [
        replace(entry, files=(), condensed=entry.condensed or not before.accumulates) for entry in entries
    ]
    if not refresh_of(dataset.mode).accumulates:
        return [replace(entry, files=(), condensed=True) for entry in entries]
    if not before.accumulates:
        return bare + [Entry("", (held.batch or held.data_id,), files, born=held.born)] * bool(held.row_count)
    batches = tuple(batch for entry in entries if entry.files for batch in entry.batches)
    bare = [replace(entry, condensed=entry.condensed or before.keyed) for entry in bare]
    return bare + [Entry("", batches, files, born=held.born, condensed=before.keyed)] * bool(batches)


def requeried(
    result_id: str,
    held: Result,
    dataset: Dataset,
    schema: Schema,
    files: tuple[DataFile, ...],
    marks: tuple[DataFile, ...],
    entries: Sequence[Entry],
    level: Sensitivity,
) -> Update:
    """`held` with other rows and columns, and with the state and the batches that it had."""
    retired = by_name(held.schema).keys() - by_name(held.visible).keys()
    sets = (FileSet(result_id, added=files), FileSet(f"{result_id}-marks", added=marks))
    numbered = tuple(replace(entry, id=f"{result_id}-{number}") for number, entry in enumerate(entries))
    result = replace(
        held,
        id=result_id,
        data_id=result_id,
        schema=schema,
        visible=tuple(field for field in schema if field.name.lower() not in retired) or schema,
        produced=tuple(sorted(field_ids(schema))),
        files=sets[0].id if files else None,
        marks=sets[1].id if marks else None,
        row_count=sum(file.rows for file in files),
        mode=dataset.mode,
        taken_over=Sensitivity.highest([held.taken_over, level]),
        batch=held.batch or (held.data_id if held.row_count else None),
        ledger=numbered[-1].id if numbered else None,
        checked="",
        sketch=(),
        derivation=(),
        generation=dataset.generation,
    )
    return Update(result, tuple(each for each in sets if each.added), numbered)
