"""The steps that take batches: where each gets them, and the earlier ones that are kept for it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from ..model.batches import KeptBatch
from ..model.names import MAIN
from . import results
from .branches import Branch
from .database import Tx
from .tables import branches, feeds, kept_batches, pointers


@dataclass(frozen=True)
class Taker:
    branch_id: int
    name: str
    feed: str


_TAKERS = sa.select(feeds).join_from(feeds, branches)
_AT_WORK = (branches.c.name == MAIN) | sa.exists().where(
    pointers.c.branch_id == feeds.c.branch_id, pointers.c.name == feeds.c.name, pointers.c.has_rows
)
_NEAR = _TAKERS.where(
    branches.c.dataflow_id == sa.bindparam("dataflow"), _AT_WORK | (branches.c.id == sa.bindparam("id"))
)
_IN_THE_LIBRARY = _TAKERS.where(~feeds.c.feed.contains("@"), feeds.c.feed.contains("."), _AT_WORK)
_KEPT = (
    sa.select(kept_batches).where(kept_batches.c.branch_id == sa.bindparam("id")).order_by(kept_batches.c.id)
)
_GIVE_UP = kept_batches.delete().where(
    kept_batches.c.branch_id == sa.bindparam("id"), kept_batches.c.name == sa.bindparam("step")
)
_FEEDS = sa.select(feeds.c.name, feeds.c.feed).where(feeds.c.branch_id == sa.bindparam("id"))


def in_dataflow(tx: Tx, branch: Branch) -> list[Taker]:
    """Those of a branch and of its `main`, and those that its other branches have run."""
    return [Taker(*row) for row in tx.execute(_NEAR, {"dataflow": branch.dataflow_id, "id": branch.id})]


def of_the_library(tx: Tx) -> list[Taker]:
    """Those, in any dataflow, whose feed is a dataset of the library."""
    return [Taker(*row) for row in tx.execute(_IN_THE_LIBRARY)]


def set_feeds(tx: Tx, branch: Branch, wanted: Mapping[str, str]) -> None:
    """Record each step's feed, so that a write finds its takers without loading every branch of the project."""
    held = dict(tx.execute(_FEEDS, {"id": branch.id}).all())
    if moved := [name for name, feed in held.items() if wanted.get(name) != feed]:
        tx.execute(feeds.delete().where(feeds.c.branch_id == branch.id, feeds.c.name.in_(moved)))
        give_up(tx, branch, moved)
    if new := [(name, feed) for name, feed in wanted.items() if held.get(name) != feed]:
        tx.execute(
            feeds.insert(), [{"branch_id": branch.id, "name": name, "feed": feed} for name, feed in new]
        )


def kept_on(tx: Tx, branch: Branch) -> dict[str, tuple[KeptBatch, ...]]:
    rows = tx.execute(_KEPT, {"id": branch.id}).all()
    loaded, kept = results.load(tx, [row.result_id for row in rows]), dict[str, list[KeptBatch]]()
    for row in rows:
        kept.setdefault(row.name, []).append(
            KeptBatch(row.id, row.feed, row.origin, row.batch, loaded[row.result_id])
        )
    return {name: tuple(each) for name, each in kept.items()}


def any_kept(tx: Tx, branch: Branch) -> bool:
    return tx.execute(_KEPT, {"id": branch.id}).first() is not None


def keep(tx: Tx, branch_id: int, name: str, kept: KeptBatch) -> None:
    values = {"feed": kept.feed, "origin": kept.origin, "batch": kept.batch, "result_id": kept.result.id}
    tx.insert(kept_batches, branch_id=branch_id, name=name, **values)


def release(tx: Tx, ids: Collection[int]) -> None:
    if ids:
        tx.execute(kept_batches.delete().where(kept_batches.c.id.in_(list(ids))))


def give_up(tx: Tx, branch: Branch, names: Collection[str]) -> None:
    """Release all that is kept for some steps."""
    if names:
        tx.execute(_GIVE_UP, [{"id": branch.id, "step": name} for name in names])
