"""Results, and the data files that they are made of."""

from collections.abc import Collection

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.results import DataFile, Result
from .database import Tx, now
from .tables import files
from .tables import results as table

_BODIES = sa.select(table.c.body).where(table.c.id.in_(sa.bindparam("ids", expanding=True)))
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


def _chain() -> sa.CTE:
    last = sa.select(files, sa.literal(0).label("age")).where(files.c.path == sa.bindparam("last"))
    start = last.where(files.c.batch > sa.bindparam("after")).cte(recursive=True)
    earlier = sa.select(files, start.c.age + 1).join(start, files.c.path == start.c.previous)
    return start.union_all(earlier.where(files.c.batch > sa.bindparam("after")))


_CHAIN = _chain()
_FILES = sa.select(*_CHAIN.c["path", "rows", "size", "batch", "checksum"]).order_by(_CHAIN.c.age.desc())
_CONTENTS = sa.select(*_CHAIN.c["path", "content"])


def load(tx: Tx, ids: Collection[str]) -> dict[str, Result]:
    cached = tx.caches.results.get
    found = {each: result for each in ids if (result := cached(each))}
    lacking = [each for each in ids if each not in found]
    for start in range(0, len(lacking), 5000):
        for body in tx.execute(_BODIES, {"ids": lacking[start : start + 5000]}).scalars():
            result = decode(Result, body)
            found[result.id] = tx.caches.results.put(result.id, result)
    return found


def store(tx: Tx, dataset_id: int, result: Result, reuse_key: str | None = None) -> None:
    body = encode(result).decode()
    tx.insert(table, id=result.id, dataset_id=dataset_id, reuse_key=reuse_key, created=now(), body=body)
    tx.caches.results.put(result.id, result)


def reusable(tx: Tx, dataset_id: int, reuse_key: str) -> list[Result]:
    ids = tx.execute(_REUSABLE, {"key": reuse_key, "dataset": dataset_id}).scalars().all()
    loaded = load(tx, ids)
    return [loaded[each] for each in ids]


def add_file(
    tx: Tx, dataset_id: int, file: DataFile, previous: str | None, content: str | None = None
) -> None:
    """`content` is the hash of an imported file's rows."""
    tx.insert(files, dataset_id=dataset_id, previous=previous, content=content, **vars(file))


def files_of(tx: Tx, result: Result, *, after_batch: int = -1) -> list[DataFile]:
    """A result's files in the order written, or only those of later batches."""
    return [DataFile(*row) for row in tx.execute(_FILES, {"last": result.last_file, "after": after_batch})]


def contents_of(tx: Tx, result: Result) -> dict[str, str | None]:
    """For each of a result's files, the hash of the rows that were imported into it."""
    return dict(tx.execute(_CONTENTS, {"last": result.last_file, "after": -1}).all())
