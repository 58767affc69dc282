"""Moves all that a branch keeps under datasets' names to their new names."""

from collections.abc import Mapping

import sqlalchemy as sa

from . import schedules
from .branches import Branch
from .database import Tx
from .tables import (
    datasets,
    definitions,
    deleted_columns,
    edits,
    feeds,
    history,
    kept_batches,
    merged_texts,
    pointers,
    proposed_references,
    safe_marks,
    versions,
)

_NAMING = (
    *(table.c.name for table in (pointers, history, kept_batches, feeds, safe_marks, proposed_references)),
    kept_batches.c.feed,
    feeds.c.feed,
    deleted_columns.c.dataset,
)


def rename(tx: Tx, branch: Branch, names: Mapping[str, str]) -> None:
    tx.execute(
        feeds.update()
        .where(feeds.c.branch_id == branch.id, feeds.c.feed_id.is_(None))
        .values(feed_id=feeds.c.feed)
    )
    for column in _NAMING:
        tx.rename(column, names, column.table.c.branch_id == branch.id)
    texts = (merged_texts.c.branch_id == branch.id) & (merged_texts.c.kind == "transformation")
    tx.rename(merged_texts.c.name, names, texts)
    schedules.rename(tx, branch.id, names)


def held_for_others(tx: Tx, branch: Branch, ids: Mapping[str, str]) -> set[str]:
    """The names under which a branch has the rows of another dataset than the one with the id given."""
    query = sa.select(pointers.c.name, datasets.c.name).join_from(pointers, datasets)
    rows = tx.execute(query.where(pointers.c.branch_id == branch.id))
    return {name for name, dataset_id in rows if ids.get(name, dataset_id) != dataset_id}


def ids_once_called(tx: Tx, dataflow_id: int) -> dict[str, set[str]]:
    """By name, the ids of all the datasets that any version called so."""
    stored_as = sa.func.json_extract(definitions.c.body, "$.stored_as")
    query = (
        sa.select(edits.c.name, stored_as)
        .distinct()
        .select_from(edits.join(versions).join(definitions, definitions.c.digest == edits.c.digest))
        .where(edits.c.kind == "dataset", versions.c.dataflow_id == dataflow_id)
    )
    found: dict[str, set[str]] = {}
    for name, dataset_id in tx.execute(query):
        found.setdefault(name, set()).add(dataset_id or name)
    return found


def aliases(tx: Tx, dataflow_id: int) -> set[tuple[str, str]]:
    """Each two names that one dataset has had, both ways round."""
    names: dict[str, set[str]] = {}
    for name, ids in ids_once_called(tx, dataflow_id).items():
        for each in ids:
            names.setdefault(each, set()).add(name)
    return {(one, other) for known in names.values() for one in known for other in known if one != other}
