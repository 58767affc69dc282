"""What a dataset becomes when rows are written to it."""

from dataclasses import dataclass, replace

from . import contract
from .definitions import Mode, Sensitivity
from .errors import listed
from .reading import Reading
from .results import Result
from .types import Schema


@dataclass(frozen=True)
class NewRows:
    schema: Schema
    """Empty when the step had no frame to give."""
    last_file: str | None
    count: int
    content: str | None = None
    """A hash of the rows, where one was taken."""
    repeated: bool = False
    """Whether they are known to be the rows that the dataset had."""


def written(
    result_id: str, before: Reading, rows: NewRows, level: Sensitivity, run_id: int, *, retires: bool
) -> Result:
    """The result of writing `rows` over, or after, what `before` holds.

    With `retires`, steps no longer see the columns that the rows lack.
    """
    schema = contract.merged(before.schema, rows.schema)
    if before.mode is Mode.APPEND:
        # A branch's first append starts from nothing, whatever it inherited.
        own = before.result if before.result and not before.inherited else Result(result_id, result_id)
        base = replace(own, id=result_id, schema=schema, visible=schema, mode=Mode.APPEND, voided=None)
        if not rows.count:
            return base
        return replace(
            base,
            data_id=result_id,
            last_file=rows.last_file,
            row_count=own.row_count + rows.count,
            sensitivity=Sensitivity.highest([own.sensitivity, level]),
            batch=run_id,
            batches=own.batches + 1,
        )
    held = before.result
    is_batch = bool(rows.count) and not (rows.repeated or (held and held.data_id == rows.content))
    return Result(
        id=result_id,
        data_id=rows.content or result_id,
        schema=schema,
        visible=rows.schema
        if retires and rows.schema
        else contract.merged(held.visible if held else (), rows.schema) or schema,
        last_file=rows.last_file,
        row_count=rows.count,
        sensitivity=level,
        batch=run_id if is_batch else held.batch if held else 0,
        batches=(held.batches if held else 0) + is_batch,
    )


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


def arrived(result_id: str, rows: Result, before: Schema, run_id: int) -> Result:
    """A source's rows from a branch, as its target takes them: as a new batch, and losing no column."""
    schema = contract.merged(before, rows.schema)
    return replace(
        rows,
        id=result_id,
        schema=schema,
        visible=schema,
        batch=rows.batch if rows.mode is Mode.APPEND else run_id,
    )
