"""Ledgers. Each entry is a row that names the one before it, and its id is that of the ledger that ends with it."""

from collections.abc import Sequence

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.errors import Unavailable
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


def _load(tx: Tx, ledger_id: str | None) -> Ledger:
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

    def load(ledger_id: str | None) -> Ledger:
        if (found := NO_BATCHES if ledger_id is None else _LOADED.get(ledger_id)) is not None:
            return found
        with database.read() as later:
            return _load(later, ledger_id)

    return load


def store(tx: Tx, dataset_id: int, base: str | None, entries: Sequence[Entry]) -> None:
    ledger = _load(tx, base) if entries else NO_BATCHES
    for entry in entries:
        tx.insert(table, id=entry.id, dataset_id=dataset_id, base=base, body=encode(entry).decode())
        ledger, base = _LOADED.put(entry.id, ledger.extended(entry)), entry.id
