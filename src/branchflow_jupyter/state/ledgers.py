"""Ledgers. Each entry is a row that names the one before it, and its id is that of the ledger that ends with it."""

from collections.abc import Collection, Iterator, Sequence

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.errors import Unavailable
from ..model.filesets import DataFile
from ..model.ledgers import NO_BATCHES, Entry, Ledger, Ledgers
from .database import Cache, Tx
from .tables import ledger_entries as table

_LOADED: Cache[Ledger] = Cache(5000)
"""Ids are random and ledgers never change, so all the projects of a process can share this."""


def _line() -> sa.Select[str]:
    start = (
        sa.select(table, sa.literal(0).label("age"))
        .where(table.c.id == sa.bindparam("id"))
        .cte(recursive=True)
    )
    line = start.union_all(sa.select(table, start.c.age + 1).join(start, table.c.id == start.c.base))
    return sa.select(line.c.body).order_by(line.c.age.desc())


_LINE = _line()
_ENTRY = sa.select(table.c.base, table.c.body).where(table.c.id == sa.bindparam("id"))


def load(tx: Tx, ledger_id: str | None) -> Ledger:
    if ledger_id is None:
        return NO_BATCHES
    if (found := _LOADED.get(ledger_id)) is not None:
        return found
    if (last := tx.execute(_ENTRY, {"id": ledger_id}).first()) is None:
        raise Unavailable(
            "A dataset's record of its batches is missing.", "Restore the project from a backup."
        )
    if (base := _LOADED.get(last.base or "")) is not None:
        return _LOADED.put(ledger_id, base.extended(decode(Entry, last.body)))
    bodies = tx.execute(_LINE, {"id": ledger_id}).scalars()
    return _LOADED.put(ledger_id, Ledger(decode(list[Entry], f"[{','.join(bodies)}]")))


def loader(tx: Tx) -> Ledgers:
    """It goes on working after the transaction has ended, since ledgers never change."""
    database = tx.database

    def at_any_time(ledger_id: str | None) -> Ledger:
        if (found := NO_BATCHES if ledger_id is None else _LOADED.get(ledger_id)) is not None:
            return found
        with database.read() as later:
            return load(later, ledger_id)

    return at_any_time


def store(tx: Tx, dataset_id: int, base: str | None, entries: Sequence[Entry]) -> None:
    ledger = load(tx, base) if entries else NO_BATCHES
    for entry in entries:
        tx.insert(table, id=entry.id, dataset_id=dataset_id, base=base, body=encode(entry).decode())
        ledger, base = _LOADED.put(entry.id, ledger.extended(entry)), entry.id


def files_in_any(tx: Tx, ids: Collection[str]) -> Iterator[DataFile]:
    """The files of the entries of some ledgers."""
    unread = {row.id: row for row in tx.execute(sa.select(*table.c["id", "base", "body"]))} if ids else {}
    for ledger_id in ids:
        while row := unread.pop(ledger_id, None):
            yield from decode(Entry, row.body).files
            ledger_id = row.base
