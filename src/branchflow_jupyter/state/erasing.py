"""The erasures that are not finished, and all that the database has to forget for one."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.erasure import Copy
from ..model.errors import Problem
from ..model.filesets import FileSet
from ..model.ledgers import Entry
from ..model.results import Result
from . import filesets, garbage, ledgers
from .database import Tx
from .records import InputRecord, Proposed, StepRecord
from .tables import (
    erasures,
    file_sets,
    given_batches,
    history,
    kept_batches,
    ledger_entries,
    pointers,
    requests,
    results,
    runs,
    steps,
)

_ERASED = "What it said was erased, since it could quote rows."


@dataclass(frozen=True)
class Erasure:
    copies: tuple[tuple[int, Copy], ...]
    """All that may hold the erased values, each after its dataflow's id. The branch may be gone."""
    home: int
    """The branch whose rows were rebuilt, and have none of them."""
    in_names: bool = False
    """Whether a PIVOT has made names of columns from them."""


def begin(tx: Tx, run_id: int, erasure: Erasure) -> None:
    tx.insert(erasures, run_id=run_id, body=encode(erasure).decode())


def unfinished(tx: Tx) -> dict[int, Erasure]:
    """By the run that began each."""
    return {row.run_id: decode(Erasure, row.body) for row in tx.execute(sa.select(erasures))}


def end(tx: Tx, run_id: int) -> None:
    tx.execute(erasures.delete().where(erasures.c.run_id == run_id))


def recorded_reads(tx: Tx) -> Iterator[tuple[int, int, bool, str, str, datetime]]:
    """Each step that has run: dataflow, branch, whether the run published, name, an input, and when first."""
    inputs = sa.func.json_extract(sa.cast(steps.c.body, sa.Text), "$.inputs")
    alike = (runs.c.dataflow_id, runs.c.branch_id, runs.c.published, steps.c.name, inputs)
    query = sa.select(*alike, sa.func.min(runs.c.created)).join_from(steps, runs).group_by(*alike)
    for dataflow_id, branch_id, published, name, read, first in tx.execute(query).all():
        for each in decode(tuple[InputRecord, ...], read or "[]"):
            yield dataflow_id, branch_id, published, name, each.dataset, first


def forget_copy(tx: Tx, branch_id: int, dataset_id: int, *, keep_current: bool) -> None:
    """Let go of a branch's rows of a dataset: all, or only the earlier ones."""
    of_it = sa.select(results.c.id).where(results.c.dataset_id == dataset_id)
    here = {
        each: (each.c.branch_id == branch_id) & each.c.result_id.in_(of_it)
        for each in (pointers, history, given_batches, kept_batches)
    }
    tx.execute(given_batches.delete().where(here[given_batches]))
    if keep_current:
        current = tx.execute(sa.select(pointers.c.result_id).where(here[pointers])).scalar()
        last = tx.execute(sa.select(sa.func.max(history.c.number)).where(here[history])).scalar() or 0
        tx.execute(history.delete().where(here[history], history.c.number < last + (current is None)))
        tx.execute(history.update().where(here[history]), {"result_id": current})
    else:
        for table in (pointers, history, kept_batches):
            tx.execute(table.delete().where(here[table]))


def forget_unheld(tx: Tx, dataset_ids: Collection[int], sparing: Collection[int]) -> None:
    """Delete the results of some datasets that nothing holds. Of kept batches, only those on `sparing` count."""
    theirs = results.c.dataset_id.in_(list(dataset_ids))
    of_them = sa.select(results.c.id).where(theirs)
    tx.execute(pointers.delete().where(pointers.c.result_id.in_(of_them), ~pointers.c.has_rows))
    tx.execute(
        kept_batches.delete().where(
            kept_batches.c.result_id.in_(of_them), kept_batches.c.branch_id.not_in(sparing)
        )
    )
    held = sa.union(
        *(sa.select(each.c.result_id) for each in (pointers, history, kept_batches, given_batches))
    )
    tx.execute(results.delete().where(theirs, results.c.id.not_in(held)))
    left = [decode(Result, body) for body in tx.execute(sa.select(results.c.body).where(theirs)).scalars()]
    # A set that builds on another lists that one's files, and their partitions are values.
    for set_id in {each for result in left for each in (result.files, result.marks) if each}:
        flat = FileSet(set_id, added=tuple(filesets.files_of(tx, set_id) or ()))
        tx.execute(
            file_sets.update().where(file_sets.c.id == set_id), {"base": None, "body": encode(flat).decode()}
        )
    garbage.sweep_records(tx)
    in_use = {
        entry.id for head in {each.ledger for each in left} for entry in ledgers.load(tx, head).entries()
    }
    for row in tx.execute(
        sa.select(ledger_entries).where(ledger_entries.c.dataset_id.in_(list(dataset_ids)))
    ).all():
        if row.id not in in_use:
            body = encode(replace(decode(Entry, row.body), files=())).decode()
            tx.execute(ledger_entries.update().where(ledger_entries.c.id == row.id), {"body": body})


def forget_what_was_said(
    tx: Tx, dataflow_id: int, names: Collection[str], sparing: int
) -> list[tuple[int, str]]:
    """Of every run of a dataflow but one: all errors, and the notes of some steps. Returns those steps."""
    others, found = (runs.c.dataflow_id == dataflow_id) & (runs.c.id != sparing), []
    for run_id, body in tx.execute(
        sa.select(runs.c.id, runs.c.problem).where(others, runs.c.problem.is_not(None))
    ).all():
        tx.change(runs, run_id, problem=encode(_erased(decode(Problem, body))).decode())
    for run_id, body in tx.execute(sa.select(*steps.c["run_id", "body"]).join(runs).where(others)).all():
        step = decode(StepRecord, body)
        if step.name in names or step.problem:
            found.append((run_id, step.name))
            problem = step.problem and _erased(step.problem)
            bare = replace(step, notes=(), problem=problem, has_log=False, offending=None, detail=None)
            this = (steps.c.run_id == run_id) & (steps.c.name == step.name)
            tx.execute(steps.update().where(this), {"body": encode(bare).decode()})
    return found


def forget_columns(tx: Tx, dataflow_id: int, names: Collection[str]) -> None:
    """What requests have recorded of the columns of some datasets."""
    for row in tx.execute(
        sa.select(*requests.c["id", "record"]).where(requests.c.dataflow_id == dataflow_id)
    ).all():
        if then := row.record and decode(Proposed, row.record):
            then = replace(
                then,
                schemas=tuple(each for each in then.schemas if each.dataset not in names),
                rebuilds=tuple(
                    replace(each, effects=()) if each.dataset in names else each for each in then.rebuilds
                ),
                reached=tuple(replace(each, problem=each.problem and _ERASED) for each in then.reached),
            )
        tx.change(requests, row.id, record=then and encode(then).decode(), rehearsal=None)


def _erased(problem: Problem) -> Problem:
    return Problem(problem.kind, f"It failed. {_ERASED}")
