"""The steps that take batches: where each gets them, and the earlier ones that are kept for it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from ..model.batches import KeptBatch
from ..model.names import MAIN
from ..model.results import Result
from . import results
from .branches import Branch
from .database import Tx
from .tables import branches, feeds, kept_batches, pointers
from .tables import results as results_table


@dataclass(frozen=True)
class Taker:
    branch_id: int
    name: str
    feed: str


_TAKERS = sa.select(*feeds.c["branch_id", "name", "feed"]).join_from(feeds, branches)
_AT_WORK = (branches.c.name == MAIN) | sa.exists().where(
    pointers.c.branch_id == feeds.c.branch_id, pointers.c.name == feeds.c.name, pointers.c.has_rows
)
_NEAR = _TAKERS.where(
    branches.c.dataflow_id == sa.bindparam("dataflow"),
    (branches.c.id == sa.bindparam("id")) | (feeds.c.feed.contains("@") & _AT_WORK),
)
_own_feed = pointers.alias()
_FOLLOWERS = _TAKERS.where(
    branches.c.dataflow_id == sa.bindparam("dataflow"),
    branches.c.name != MAIN,
    sa.func.coalesce(feeds.c.feed_id, feeds.c.feed) == sa.bindparam("feed"),
    _AT_WORK,
    ~sa.exists().where(
        _own_feed.c.branch_id == feeds.c.branch_id, _own_feed.c.name == feeds.c.feed, _own_feed.c.has_rows
    ),
)
_IN_THE_LIBRARY = _TAKERS.where(~feeds.c.feed.contains("@"), feeds.c.feed.contains("."), _AT_WORK)
_KEPT = (
    sa.select(kept_batches).where(kept_batches.c.branch_id == sa.bindparam("id")).order_by(kept_batches.c.id)
)
_GIVE_UP = kept_batches.delete().where(
    kept_batches.c.branch_id == sa.bindparam("id"), kept_batches.c.name == sa.bindparam("step")
)
_KEEP = kept_batches.insert()
_FEEDS = sa.select(feeds.c.name, feeds.c.feed).where(feeds.c.branch_id == sa.bindparam("id"))


def in_dataflow(tx: Tx, branch: Branch) -> list[Taker]:
    """Those of a branch, and those of its dataflow whose feed is on a branch that they name."""
    return [Taker(*row) for row in tx.execute(_NEAR, {"dataflow": branch.dataflow_id, "id": branch.id})]


def followers(tx: Tx, dataflow_id: int, feed: str) -> list[Taker]:
    """The branches' own copies of steps that read from production the feed with this id."""
    return [Taker(*row) for row in tx.execute(_FOLLOWERS, {"dataflow": dataflow_id, "feed": feed})]


def of_the_library(tx: Tx) -> list[Taker]:
    """Those, in any dataflow, whose feed is a dataset of the library."""
    return [Taker(*row) for row in tx.execute(_IN_THE_LIBRARY)]


def set_feeds(tx: Tx, branch: Branch, wanted: Mapping[str, str], id_of: Callable[[str], str]) -> None:
    """Record each step's feed, so that a write finds its takers without loading every branch of the project."""
    held = dict(tx.execute(_FEEDS, {"id": branch.id}).all())
    if moved := [name for name, feed in held.items() if wanted.get(name) != feed]:
        tx.execute(feeds.delete().where(feeds.c.branch_id == branch.id, feeds.c.name.in_(moved)))
        give_up(tx, branch, moved)
    if new := [(name, feed) for name, feed in wanted.items() if held.get(name) != feed]:
        tx.execute(
            feeds.insert(),
            [
                {"branch_id": branch.id, "name": name, "feed": feed, "feed_id": id_of(feed)}
                for name, feed in new
            ],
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


def keep(tx: Tx, kept: KeptBatch, steps: Collection[tuple[int, str]]) -> None:
    """Keep a batch for some steps, each given as its branch's id and its name."""
    values = {"feed": kept.feed, "origin": kept.origin, "batch": kept.batch, "result_id": kept.result.id}
    if steps:
        tx.execute(_KEEP, [{"branch_id": branch_id, "name": name, **values} for branch_id, name in steps])


def batches_kept_for(tx: Tx, taker: Taker) -> dict[int, str]:
    """By id, without loading their rows."""
    rows = tx.execute(_KEPT, {"id": taker.branch_id})
    return {row.id: row.batch for row in rows if row.name == taker.name}


def kept_from(tx: Tx, dataset_id: int) -> list[tuple[int, KeptBatch]]:
    """Whatever is kept of one dataset's rows, each after the id of the branch that it is kept on."""
    rows = tx.execute(
        sa.select(kept_batches).join(results_table).where(results_table.c.dataset_id == dataset_id)
    ).all()
    loaded = results.load(tx, [row.result_id for row in rows])
    return [
        (row.branch_id, KeptBatch(row.id, row.feed, row.origin, row.batch, loaded[row.result_id]))
        for row in rows
    ]


def replace_rows(tx: Tx, rebuilt: Mapping[int, Result]) -> None:
    for kept_id, result in rebuilt.items():
        tx.change(kept_batches, kept_id, result_id=result.id)


def release(tx: Tx, ids: Collection[int]) -> None:
    if ids:
        tx.execute(kept_batches.delete().where(kept_batches.c.id.in_(list(ids))))


def give_up(tx: Tx, branch: Branch, names: Collection[str]) -> None:
    """Release all that is kept for some steps."""
    if names:
        tx.execute(_GIVE_UP, [{"id": branch.id, "step": name} for name in names])
