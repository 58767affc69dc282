"""Finds and deletes the results and data files that nothing uses."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.filesets import DataFile, FileSet
from ..model.ledgers import Entry
from ..model.modes import refresh_of
from ..model.names import MAIN
from ..model.results import Result
from ..model.status import RunStatus
from ..model.types import Schema
from . import filesets, ledgers
from .database import Tx
from .tables import (
    branches,
    dataflows,
    file_sets,
    given_batches,
    history,
    kept_batches,
    ledger_entries,
    pointers,
    results,
    runs,
)


def oldest_active_run(tx: Tx) -> datetime | None:
    active = runs.c.status.in_([RunStatus.QUEUED.value, RunStatus.RUNNING.value])
    return tx.execute(sa.select(runs.c.created).where(active).order_by(runs.c.created).limit(1)).scalar()


def expire_history(tx: Tx, before: datetime) -> int:
    """Delete the versions of datasets that were replaced before a moment."""
    later = history.alias()
    replaced = sa.exists().where(
        later.c.branch_id == history.c.branch_id,
        later.c.name == history.c.name,
        later.c.number > history.c.number,
        runs.c.id == later.c.run_id,
        runs.c.ended < before,
    )
    return tx.execute(history.delete().where(replaced, ~_is_last_fetched())).rowcount


def _is_last_fetched() -> sa.Exists:
    """Of an extractor that has no rows now, the last that it gave. They tell whether its next are a new batch."""
    then, now = results.alias(), results.alias()

    def field(result: sa.FromClause, name: str) -> sa.Function[Any]:
        return sa.func.json_extract(result.c.body, f"$.{name}")

    return sa.exists().where(
        pointers.c.branch_id == history.c.branch_id,
        pointers.c.name == history.c.name,
        now.c.id == pointers.c.result_id,
        then.c.id == history.c.result_id,
        field(now, "row_count") == 0,
        field(then, "row_count") > 0,
        field(then, "content").is_not(None),
        field(then, "batch") == field(now, "batch"),
    )


def expire_trials(tx: Tx, keep: int) -> int:
    """Outside production, delete all but the last versions of each dataset whose rows follow from its inputs."""
    rank = sa.func.row_number().over(
        partition_by=history.c["branch_id", "name"], order_by=history.c.number.desc()
    )
    ranked = (
        sa.select(*history.c["branch_id", "name", "number", "result_id"], rank.label("rank"))
        .select_from(history.join(branches).join(dataflows))
        .where((branches.c.name != MAIN) | ~dataflows.c.deployed)
        .subquery()
    )
    older = sa.select(ranked, results.c.body).join(results, results.c.id == ranked.c.result_id)
    doomed = [
        {"branch": row.branch_id, "dataset": row.name, "version": row.number}
        for row in tx.execute(older.where(ranked.c.rank > keep))
        if (result := decode(Result, row.body)).recipe
        and result.recipe.inputs
        and not refresh_of(result.mode).accumulates
    ]
    if doomed:
        key = sa.tuple_(*history.c["branch_id", "name", "number"])
        named = sa.tuple_(*map(sa.bindparam, ("branch", "dataset", "version")))
        tx.execute(history.delete().where(key == named), doomed)
    return len(doomed)


def sweep_results(tx: Tx, also_used: Collection[str], moment: datetime, horizon: datetime) -> None:
    """Mark the results that nothing uses, and delete those that were marked by `horizon`.

    A marked result is never reused, so only a run that began before the mark can still have it in hand.
    """
    used = results.c.id.in_(
        sa.union(
            sa.select(pointers.c.result_id),
            sa.select(history.c.result_id),
            sa.select(kept_batches.c.result_id),
            sa.select(given_batches.c.result_id),
        )
    ) | results.c.id.in_(list(also_used))
    tx.execute(results.update().where(used, results.c.unused_since.is_not(None)), {"unused_since": None})
    tx.execute(results.update().where(~used, results.c.unused_since.is_(None)), {"unused_since": moment})
    tx.execute(results.delete().where(results.c.unused_since <= horizon))


def files_in_use(tx: Tx) -> list[DataFile]:
    return files_needed_by(tx, every_result(tx), filesets.every(tx))


def files_needed_by(tx: Tx, some: Collection[Result], sets: dict[str, FileSet]) -> list[DataFile]:
    """The data files of some results, of their marks and of their batches."""
    ids = {each for result in some for each in (result.files, result.marks) if each}
    batches = ledgers.files_in_any(tx, {result.ledger for result in some if result.ledger})
    return list({file.path: file for file in (*batches, *filesets.files_in_any(sets, ids))}.values())


def sweep_records(tx: Tx) -> None:
    """Delete the sets of files and the ledgers' entries that no result leads to."""
    kept = every_result(tx)
    sets = [each for result in kept for each in (result.files, result.marks)]
    heads = [each for result in kept for each in (result.ledger, result.taken, *result.intake.read_ledgers)]
    for table, roots in ((file_sets, sets), (ledger_entries, heads)):
        unreached = dict(tx.execute(sa.select(table.c.id, table.c.base)).all())
        for root in roots:
            while root in unreached:
                root = unreached.pop(root)
        if unreached:
            gone = [{"gone": each} for each in unreached]
            tx.execute(table.delete().where(table.c.id == sa.bindparam("gone")), gone)


def stop_reusing(tx: Tx, dataset_id: int) -> None:
    tx.execute(results.update().where(results.c.dataset_id == dataset_id), {"reuse_key": None})


def stop_reusing_files(tx: Tx, set_id: str) -> None:
    with_them = sa.func.json_extract(results.c.body, "$.files") == set_id
    tx.execute(results.update().where(results.c.reuse_key.is_not(None), with_them), {"reuse_key": None})


def held_results(tx: Tx) -> list[tuple[Result, Schema]]:
    """Each result whose rows a branch has, had or keeps, with the last columns of its generation there."""
    every = {result.id: result for result in every_result(tx)}
    versions = sa.select(*history.c["branch_id", "result_id"], results.c.dataset_id).join_from(
        history, results, results.c.id == history.c.result_id
    )
    now = {
        (row.branch_id, row.dataset_id, every[row.result_id].generation): every[row.result_id].schema
        for query in (versions.order_by(history.c.number), sa.select(pointers))
        for row in tx.execute(query)
    }
    holds = sa.union(
        sa.select(*pointers.c["branch_id", "result_id"]).where(pointers.c.has_rows),
        *(sa.select(*table.c["branch_id", "result_id"]) for table in (history, kept_batches, given_batches)),
    ).subquery()
    held = sa.select(holds, results.c.dataset_id).join(results, results.c.id == holds.c.result_id)
    return [
        (
            every[result_id],
            now.get((branch_id, dataset_id, every[result_id].generation)) or every[result_id].schema,
        )
        for branch_id, result_id, dataset_id in tx.execute(held)
    ]


def keep_only_held(tx: Tx) -> None:
    """In a backup, where nothing is under way: drop all other results. One that only lends columns loses its rows."""
    held = {result.id for result, _ in held_results(tx)}
    lending = set(tx.execute(sa.select(pointers.c.result_id)).scalars()) - held
    for result in every_result(tx):
        this = results.c.id == result.id
        if result.id in lending:
            shell = Result(
                result.id,
                result.id,
                result.schema,
                result.visible,
                mode=result.mode,
                generation=result.generation,
                taken=None if result.ledger else result.taken,
            )
            tx.execute(results.update().where(this), {"body": encode(shell).decode(), "reuse_key": None})
        elif result.id not in held:
            tx.execute(results.delete().where(this))
    sweep_records(tx)


def record_files(tx: Tx, as_copied: Callable[[DataFile], DataFile]) -> None:
    """In a backup: describe files, wherever they are listed, as their copies are."""
    for each in filesets.every(tx).values():
        if (added := tuple(map(as_copied, each.added))) != each.added:
            body = encode(replace(each, added=added)).decode()
            tx.execute(file_sets.update().where(file_sets.c.id == each.id), {"body": body})
    for text in tx.execute(sa.select(ledger_entries.c.body)).scalars().all():
        entry = decode(Entry, text)
        if (given := tuple(map(as_copied, entry.files))) != entry.files:
            body = encode(replace(entry, files=given)).decode()
            tx.execute(ledger_entries.update().where(ledger_entries.c.id == entry.id), {"body": body})


def forget_partitioning(tx: Tx, result: Result) -> None:
    """In a backup, where the values of its partitions go with their deleted column."""
    body = encode(replace(result, partitioning=())).decode()
    tx.execute(results.update().where(results.c.id == result.id), {"body": body})


def forget_result(tx: Tx, result_id: str) -> None:
    """Delete a result that no branch points at, and take it out of every history."""
    if tx.execute(sa.select(pointers.c.name).where(pointers.c.result_id == result_id)).first() is None:
        tx.execute(history.delete().where(history.c.result_id == result_id))
        tx.execute(results.delete().where(results.c.id == result_id))


def every_result(tx: Tx) -> list[Result]:
    return [decode(Result, body) for body in tx.execute(sa.select(results.c.body)).scalars()]
