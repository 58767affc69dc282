"""The record of exports and applies."""

from collections.abc import Sequence

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.folders.syncs import Contents, Sync
from .branches import Branch
from .database import Tx
from .tables import syncs as table

_MOST_LOADED = 50


def of_dataflow(tx: Tx, dataflow_id: int) -> list[Sync]:
    """Oldest first."""
    query = sa.select(*table.c["id", "branch_id", "version_id", "mark", "found"])
    rows = tx.execute(query.where(table.c.dataflow_id == dataflow_id).order_by(table.c.id))
    return [Sync(row.id, row.branch_id, row.version_id, row.mark, tuple(row.found.split())) for row in rows]


def contents_of(tx: Tx, syncs: Sequence[Sync]) -> list[Contents]:
    """Of the exports among them, and of the latest others."""
    ids = {each.id for each in syncs if each.mark} | {each.id for each in syncs[-_MOST_LOADED:]}
    bodies = tx.execute(sa.select(table.c.contents).where(table.c.id.in_(ids))).scalars()
    return [decode(Contents, each) for each in bodies]


def record(
    tx: Tx, branch: Branch, version_id: str, mark: str, found: Sequence[str], contents: Contents
) -> None:
    """In place of the branch's last one of the same marks."""
    same = {"dataflow_id": branch.dataflow_id, "branch_id": branch.id, "mark": mark, "found": " ".join(found)}
    tx.execute(table.delete().filter_by(**same))
    tx.insert(table, **same, version_id=version_id, contents=encode(contents).decode())
