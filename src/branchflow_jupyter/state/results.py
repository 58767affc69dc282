"""Results."""

from collections.abc import Collection

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.errors import NotFound
from ..model.filesets import DataFile
from ..model.modes import Update
from ..model.partitions import sort_key
from ..model.results import Result
from . import filesets, ledgers
from .database import Database, Tx, now
from .tables import results as table

_BODIES = sa.select(table.c.body).where(table.c.id.in_(sa.bindparam("ids", expanding=True)))
_KEPT = sa.select(table.c.id).where(table.c.id == sa.bindparam("id"))
_REUSABLE = (
    sa.select(table.c.id)
    .where(
        table.c.reuse_key == sa.bindparam("key"),
        table.c.dataset_id + 0 == sa.bindparam("dataset"),
        table.c.unused_since.is_(None),
    )
    .order_by(table.c.created.desc())
    .limit(5)
)


def load(tx: Tx, ids: Collection[str]) -> dict[str, Result]:
    cached = tx.caches.results.get
    found = {each: result for each in ids if (result := cached(each))}
    lacking = [each for each in ids if each not in found]
    for start in range(0, len(lacking), 5000):
        for body in tx.execute(_BODIES, {"ids": lacking[start : start + 5000]}).scalars():
            result = decode(Result, body)
            found[result.id] = tx.caches.results.put(result.id, result)
    return found


def recall(database: Database, ids: Collection[str]) -> dict[str, Result]:
    """The same, with a transaction only if it takes one."""
    found = {each: result for each in ids if (result := database.caches.results.get(each))}
    if len(found) == len(ids):
        return found
    with database.read() as tx:
        return load(tx, ids)


def store(tx: Tx, dataset_id: int, result: Result, reuse_key: str | None = None) -> None:
    body = encode(result).decode()
    tx.insert(table, id=result.id, dataset_id=dataset_id, reuse_key=reuse_key, created=now(), body=body)
    tx.caches.results.put(result.id, result)


def reusable(tx: Tx, dataset_id: int, reuse_key: str) -> list[Result]:
    ids = tx.execute(_REUSABLE, {"key": reuse_key, "dataset": dataset_id}).scalars().all()
    loaded = load(tx, ids)
    return [loaded[each] for each in ids]


def store_update(tx: Tx, dataset_id: int, update: Update, reuse_key: str | None = None) -> Result:
    for file_set in update.file_sets:
        filesets.store(tx, dataset_id, file_set)
    ledgers.store(tx, dataset_id, update.extends, update.entries)
    if update.noted:
        ledgers.store(tx, dataset_id, update.noted[0], update.noted[1:])
    store(tx, dataset_id, update.result, reuse_key)
    return update.result


def is_kept(tx: Tx, result_id: str) -> bool:
    """`load` may still find one that has been cleaned away."""
    return tx.execute(_KEPT, {"id": result_id}).first() is not None


def no_longer_kept() -> NotFound:
    return NotFound("These rows are no longer kept.", "Open it, or run its cell, again.")


def files_of(tx: Tx, result: Result) -> list[DataFile]:
    """In the order of their partitions, and then as written."""
    if (files := filesets.files_of(tx, result.files)) is None:
        raise no_longer_kept()
    return sorted(files, key=lambda file: sort_key(file.partition)) if result.partitioning else files


def other_files_of(tx: Tx, result: Result) -> list[DataFile]:
    """Those of its marks and of its batches. Some of the latter may be its own too."""
    entries = ledgers.load(tx, result.ledger).entries()
    return [
        *(filesets.files_of(tx, result.marks) or ()),
        *(file for entry in entries for file in entry.files),
    ]
