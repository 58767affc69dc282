"""What a dataset's columns and batches become when rows are written to it. Its refresh mode decides the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from . import births, contract
from .access import Place
from .codec import digest
from .definitions import Sensitivity
from .errors import Refused, listed
from .filesets import DataFile, FileSet
from .ledgers import Ledger, Ledgers
from .modes import NewRows, Update
from .moves import Move
from .reading import Reading
from .results import Recipe, Result
from .types import Schema, field_ids


def written(
    result_id: str,
    before: Reading,
    rows: NewRows,
    level: Sensitivity,
    *,
    retires: bool,
    has_inputs: bool = False,
) -> Update:
    """The result of writing `rows` over, or after, what `before` holds.

    With `retires`, steps no longer see the columns that the rows lack.
    """
    schema = contract.merged(before.schema, rows.schema)
    seen = before.result.visible if before.result else before.declared
    visible = rows.schema if retires and rows.schema else contract.merged(seen, rows.schema) or schema
    update = before.refresh.write(result_id, before.base, rows, level).but(
        schema=schema,
        visible=visible,
        generation=before.generation,
        rebuilt=before.result.rebuilt if before.result else None,
    )
    if before.refresh.accumulates:
        # A batch that brings its columns in another order moves none of them.
        update = update.but(visible=contract.surviving(schema, visible))
        derived = before.base and before.base.recipe and before.base.recipe.inputs
        return _taking_over(update, before) if derived and not has_inputs else update
    return update if visible == rows.schema else update.but(produced=tuple(sorted(field_ids(rows.schema))))


def reshapes(held: Result | None, shape: str, recipe: Recipe, *, pure: bool) -> bool:
    """Whether an append step has stopped producing the columns that its new rows lack.

    While its code and its inputs' columns stay the same, it is only this batch that lacks them.
    """
    if held is None or held.recipe is None:
        return True
    return held.intake.shape != shape if held.intake.shape else pure or held.recipe.code != recipe.code


def arrived(result_id: str, before: Reading | None, rows: Reading, ledgers: Ledgers, move: Move) -> Update:
    """A source's rows from a branch, as its target takes them. The target loses no column, and no batch."""
    assert rows.result is not None
    schema = contract.merged(before.schema if before else (), rows.schema)
    base = before.base if before and before.mode is rows.mode else None
    update = rows.refresh.receive(result_id, base, move.result(rows.result), ledgers)
    update = move.update(update.but(schema=schema, visible=schema), ledgers)
    if base and rows.refresh.accumulates:
        known = {entry.id for entry in ledgers(base.taken).entries()}
        entries = (entry for entry in ledgers(rows.result.taken).entries() if entry.id not in known)
        update = update.noting(base.taken, [file for entry in entries for file in entry.taken])
    return (
        _taking_over(update, before, rows.result.taken_over)
        if before and base and rows.refresh.accumulates
        else update
    )


def _taking_over(update: Update, before: Reading, also: Sensitivity = Sensitivity.PUBLIC) -> Update:
    """Rows that stay keep the level that they had, whatever the dataset's new definition chooses."""
    has_rows = before.base and before.base.row_count
    return update.but(taken_over=Sensitivity.highest([before.sensitivity, also])) if has_rows else update


def imported_batch(
    ledger: Ledger, content: str, fresh: str, place: Place, *, again: bool
) -> tuple[str, bool]:
    """The batch that an import is, and whether its source has had that one before."""
    known = None if again else ledger.batch_of(content)
    return known or births.marked(fresh if again else content, place), known is not None


def next_batch(held: Result | None, ledgers: Ledgers, content: str, place: Place) -> str:
    """The batch that a step gives birth to after `held`'s last.

    A step that is reset or restored and then gives the same rows again gives the same batch, which its readers have.
    One that it took from a feed has no part in that, or the new batch would show which others it equals.
    """
    last = held.batch if held else None
    if held and last and not births.is_from(last, place[0]):
        newest_first = reversed([each for entry in ledgers(held.ledger).entries() for each in entry.batches])
        own = next((births.hash_of(each) for each in newest_first if births.is_from(each, place[0])), None)
        last = digest(place[0], own)
    return births.after(last, content, place)


def emptied(result_id: str, before: Reading, schema: Schema) -> Result:
    """A dataset with no rows and no state, and the columns `schema`."""
    blank = Result(result_id, result_id, schema, schema, mode=before.mode, voided="it was reset", produced=())
    blank = replace(blank, generation=before.generation)
    if (held := before.result) is None:
        return blank
    blank = replace(blank, visible=contract.surviving(held.visible, schema), remembered=held.remembered)
    return before.refresh.emptied(
        _partitioned_within(replace(blank, partitioning=held.partitioning), schema), held
    )


def restored(result_id: str, before: Reading, earlier: Result, *, is_source: bool) -> Result:
    """An earlier version's rows, with the columns that the dataset has now."""
    held = before.result
    assert held is not None
    if earlier.generation != held.generation:
        raise Refused(
            f"That version of {before.name!r} is from before a rebuild.",
            f"Take the rebuild back with `%dataset rebuild {before.name} --undo`, or revert its request.",
        )
    if is_source and earlier.recipe and not before.refresh.accumulates:
        raise Refused(
            f"That version of {before.name!r} was written by a transformation, and it is a source now.",
            "Restore a version that was imported.",
        )
    result = replace(before.refresh.restored(earlier, held), id=result_id, schema=before.schema)
    result = replace(result, produced=tuple(sorted(field_ids(earlier.filled) & field_ids(before.schema))))
    result = _partitioned_within(result, before.schema)
    # It may have been written while the name was another dataset's, or before its inputs' level was raised.
    result = replace(
        result,
        recipe=None if is_source else held.recipe if earlier.imported else earlier.recipe,
        sensitivity=Sensitivity.highest([earlier.sensitivity, before.sensitivity]),
        taken_over=Sensitivity.highest([earlier.taken_over, held.taken_over]),
    )
    return (
        result
        if field_ids(earlier.schema) <= field_ids(before.schema)
        else replace(result, data_id=result_id)
    )


def _partitioned_within(result: Result, schema: Schema) -> Result:
    gone = {each.column.id for each in result.partitioning} - field_ids(schema)
    return replace(result, partitioning=()) if gone else result


def without_column(result_id: str, before: Reading, remaining: Schema) -> Result:
    held = before.result
    assert held is not None
    visible = contract.surviving(held.visible, remaining) or remaining
    result = _partitioned_within(replace(held, id=result_id, schema=remaining, visible=visible), remaining)
    if visible != held.visible:
        result = replace(result, data_id=result_id, content=None)
    if before.source or before.refresh.takes_batches:
        return result
    return replace(result, voided="one of its columns was deleted")


def in_other_files(
    result: Result, held: Mapping[str, Sequence[DataFile]], copies: Mapping[str, DataFile], ledgers: Ledgers
) -> Update:
    """`result`, its marks and its batches, with a copy in place of each file. `held` has the files of its sets."""
    if not copies:
        return Update(result)

    def copied(files: Sequence[DataFile]) -> tuple[DataFile, ...]:
        return tuple(copies[file.path] for file in files)

    entries = tuple(
        replace(entry, id=f"{result.id}-{number}", files=copied(entry.files))
        for number, entry in enumerate(ledgers(result.ledger).entries())
    )
    ids = {result.marks: f"{result.id}-marks", result.files: result.id, None: None}
    moved = replace(
        result, files=ids[result.files], marks=ids[result.marks], ledger=entries[-1].id if entries else None
    )
    return Update(
        moved, tuple(FileSet(ids[old] or "", added=copied(files)) for old, files in held.items()), entries
    )


def without_retired(result_id: str, held: Result) -> Result:
    """A draft's result as it is deployed. A retired column goes, unless rows of earlier batches have values in it."""
    splitting = tuple(each.column for each in held.partitioning)
    wanted = contract.merged(contract.merged(held.visible, held.filled), splitting)
    schema = contract.surviving(held.schema, wanted) or held.schema
    return held if schema == held.schema else replace(held, id=result_id, schema=schema)


def describe_gaps(before: Reading, rows: NewRows, result: Result) -> list[str]:
    """What a run says about the columns that a write added or left null."""
    if not rows.schema:
        return []
    notes = []
    if before.schema and (added := list(contract.missing(rows.schema, before.schema))):
        notes.append(f"Added {listed(added)}.")
    retired = list(contract.missing(result.schema, result.visible))
    if empty := [path for path in contract.missing(result.schema, rows.schema) if path not in retired]:
        notes.append(f"The new rows lack {listed(empty)}: filled with nulls.")
    if retired:
        notes.append(f"No longer produced: {listed(retired)}. Retired, and filled with nulls.")
    return notes
