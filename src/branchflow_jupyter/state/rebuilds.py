"""The queries of rebuilds, and the batches that undoing one would apply again."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ..model.codec import decode
from ..model.definitions import Definitions
from ..model.results import Result
from ..model.variables import Value
from . import results
from .database import Tx
from .tables import given_batches, history, rebuild_queries
from .tables import results as results_table


@dataclass(frozen=True)
class StoredQuery:
    id: str
    dataset_id: int
    branch_id: int
    """Where it was written."""
    digest: str
    """Equal for queries that differ only in layout and comments, and have the same values."""
    text: str
    inputs: dict[str, str]
    """For each name in the text, the id of that dataset or its address, which a rename leaves as they are."""
    lookups: dict[str, str]
    """By the same names, the identity of the rows that it read of each other dataset when it was written."""
    variables: str
    masked: bool = False
    """Whether an erasure has taken its values out."""

    @property
    def values(self) -> dict[str, Value]:
        """Those that its variables had when it was written, and keep wherever it runs."""
        return decode(dict[str, Value], self.variables)

    def read(self, definitions: Definitions) -> dict[str, str]:
        """What each name in the text is called in `definitions`."""
        names = {each.id: each.name for each in definitions.datasets.values()}
        return {written: names.get(each, each) for written, each in self.inputs.items()}


def keep_query(tx: Tx, query: StoredQuery) -> str:
    tx.insert(rebuild_queries, **vars(query))
    return query.id


def queries(tx: Tx, ids: Iterable[str | None]) -> dict[str, StoredQuery]:
    wanted = list(filter(None, ids))
    rows = tx.execute(sa.select(rebuild_queries).where(rebuild_queries.c.id.in_(wanted))) if wanted else ()
    return {row.id: StoredQuery(*row) for row in rows}


def queries_of(tx: Tx, dataset_ids: Collection[int]) -> list[StoredQuery]:
    rows = tx.execute(sa.select(rebuild_queries).where(rebuild_queries.c.dataset_id.in_(list(dataset_ids))))
    return [StoredQuery(*row) for row in rows]


def mask_query(tx: Tx, query_id: str, text: str) -> None:
    tx.execute(
        rebuild_queries.update().where(rebuild_queries.c.id == query_id),
        {"text": text, "variables": "{}", "masked": True},
    )


def oldest_generation(tx: Tx, branch_id: int, name: str) -> str | None:
    """That of the first version which a dataset's history still has."""
    of_it = sa.select(history.c.result_id).where(history.c.branch_id == branch_id, history.c.name == name)
    first = tx.execute(of_it.order_by(history.c.number).limit(1)).scalar()
    return results.load(tx, [first])[first].generation if first else None


def keep_given(tx: Tx, branch_id: int, dataset_id: int, batch: str, result_id: str) -> None:
    tx.put(given_batches, branch_id=branch_id, dataset_id=dataset_id, batch=batch, result_id=result_id)


def given(tx: Tx, branch_ids: Collection[int], dataset_id: int) -> dict[str, Result]:
    """A keyed dataset's batches as they came, by identity. The last of the branches that has one decides."""
    found: dict[str, str] = {}
    for branch_id in branch_ids:
        theirs = (given_batches.c.branch_id == branch_id) & (given_batches.c.dataset_id == dataset_id)
        found |= dict(tx.execute(sa.select(*given_batches.c["batch", "result_id"]).where(theirs)).all())
    loaded = results.load(tx, found.values())
    return {batch: loaded[result_id] for batch, result_id in found.items()}


def expire_given(tx: Tx, before: datetime) -> None:
    """The rows that they would be applied to were replaced earlier still, and so have left the history."""
    old = sa.select(results_table.c.id).where(results_table.c.created < before)
    tx.execute(given_batches.delete().where(given_batches.c.result_id.in_(old)))
