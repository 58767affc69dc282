"""Finds and deletes the results and data files that nothing uses."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from ..model.codec import decode
from ..model.results import DataFile, Result
from ..model.status import RunStatus
from .database import Tx
from .tables import files, history, pointers, results, runs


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
    return tx.execute(history.delete().where(replaced)).rowcount


def sweep_results(tx: Tx, also_used: Collection[str], moment: datetime, horizon: datetime) -> None:
    """Mark the results that nothing uses, and delete those that were marked by `horizon`.

    A marked result is never reused, so only a run that began before the mark can still have it in hand.
    """
    used = results.c.id.in_(
        sa.union(sa.select(pointers.c.result_id), sa.select(history.c.result_id))
    ) | results.c.id.in_(list(also_used))
    tx.execute(results.update().where(used, results.c.unused_since.is_not(None)), {"unused_since": None})
    tx.execute(results.update().where(~used, results.c.unused_since.is_(None)), {"unused_since": moment})
    tx.execute(results.delete().where(results.c.unused_since <= horizon))


def files_in_use(tx: Tx) -> tuple[set[str], set[str]]:
    """The recorded data files that some result has, and those that none has."""
    previous = {row.path: row.previous for row in tx.execute(sa.select(files.c.path, files.c.previous))}
    used: set[str] = set()
    for result in every_result(tx):
        path = result.last_file
        while path and path not in used:
            used.add(path)
            path = previous.get(path)
    return used, previous.keys() - used


def records_of(tx: Tx, paths: Collection[str]) -> list[DataFile]:
    rows = tx.execute(sa.select(*files.c["path", "rows", "size", "batch", "checksum"]))
    return [DataFile(*row) for row in rows if row.path in paths]


def forget_files(tx: Tx, paths: Collection[str]) -> None:
    if paths:
        tx.execute(
            files.delete().where(files.c.path == sa.bindparam("gone")), [{"gone": path} for path in paths]
        )


def stop_reusing(tx: Tx, dataset_id: int) -> None:
    tx.execute(results.update().where(results.c.dataset_id == dataset_id), {"reuse_key": None})


def forget_result(tx: Tx, result_id: str) -> None:
    """Delete a result that no branch points at, and take it out of every history."""
    if tx.execute(sa.select(pointers.c.name).where(pointers.c.result_id == result_id)).first() is None:
        tx.execute(history.delete().where(history.c.result_id == result_id))
        tx.execute(results.delete().where(results.c.id == result_id))


def every_result(tx: Tx) -> list[Result]:
    return [decode(Result, body) for body in tx.execute(sa.select(results.c.body)).scalars()]
