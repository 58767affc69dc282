"""What a dataset is across all branches: its folder, its field ids and its catalog entries."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from ..model.codec import adapter
from ..model.contract import Registry
from ..model.types import Schema, field_ids
from . import results
from .database import Tx, new_id
from .dataflows import Dataflow
from .tables import branches, pointers, proposed_references, reservations, runs
from .tables import datasets as table


@dataclass(frozen=True)
class StoredDataset:
    id: int
    dataflow_id: int
    name: str
    folder: str
    """Relative to the warehouse."""
    next_field_id: int
    referenced: bool
    descriptions: dict[str, str]
    metadata_location: str | None
    """Production's Iceberg metadata file, as Branchflow last wrote it."""


_NAMED = sa.select(table).where(
    table.c.dataflow_id == sa.bindparam("dataflow"), table.c.name.in_(sa.bindparam("names", expanding=True))
)
_NEXT_ID = sa.select(table.c.next_field_id).where(table.c.id == sa.bindparam("id"))
_HELD = (
    sa.select(branches.c.name, pointers.c.result_id)
    .join_from(pointers, branches)
    .where(pointers.c.dataset_id == sa.bindparam("id"))
    .order_by(branches.c.id)
)
_RESERVED = (
    sa.select(runs.c.branch, reservations.c["columns"])
    .join_from(reservations, runs)
    .where(reservations.c.dataset_id == sa.bindparam("id"))
)


def find(tx: Tx, dataflow: Dataflow, names: Collection[str]) -> dict[str, StoredDataset]:
    rows = tx.execute(_NAMED, {"dataflow": dataflow.id, "names": list(names)})
    return {row.name: StoredDataset(*row) for row in rows}


def ensure(tx: Tx, dataflow: Dataflow, names: Collection[str]) -> dict[str, StoredDataset]:
    found = find(tx, dataflow, names)
    blank = {"dataflow_id": dataflow.id, "next_field_id": 1, "referenced": False, "descriptions": {}}
    if new := [
        {**blank, "name": name, "folder": f"{dataflow.folder}/{new_id()}"}
        for name in names
        if name not in found
    ]:
        tx.execute(table.insert(), new)
        return find(tx, dataflow, names)
    return found


def published(tx: Tx, dataflow: Dataflow) -> list[StoredDataset]:
    """Those that are tables in production."""
    query = sa.select(table).where(table.c.dataflow_id == dataflow.id, table.c.metadata_location.is_not(None))
    return [StoredDataset(*row) for row in tx.execute(query)]


def referenced(tx: Tx, dataflow: Dataflow) -> set[str]:
    return set(
        tx.execute(
            sa.select(table.c.name).where(table.c.dataflow_id == dataflow.id, table.c.referenced)
        ).scalars()
    )


def propose_reference(tx: Tx, branch_id: int, name: str) -> None:
    """A dataset that production lacks is listed only if this branch's own request brings it there."""
    tx.put(proposed_references, branch_id=branch_id, name=name)


def proposed_references_of(tx: Tx, branch_id: int) -> set[str]:
    query = sa.select(proposed_references.c.name).where(proposed_references.c.branch_id == branch_id)
    return set(tx.execute(query).scalars())


def change(tx: Tx, dataset: StoredDataset, **values: object) -> None:
    tx.change(table, dataset.id, **values)


def registry(tx: Tx, dataset: StoredDataset) -> Registry:
    """The registry is whatever branches and active runs hold, so it can never fall out of step with them."""
    held = tx.execute(_HELD, {"id": dataset.id}).all()
    loaded = results.load(tx, [result_id for _, result_id in held])
    reserved = [
        (branch, adapter(Schema).validate_json(text))
        for branch, text in tx.execute(_RESERVED, {"id": dataset.id})
    ]
    return Registry.of(
        dataset.name, [*((branch, loaded[result_id].schema) for branch, result_id in held), *reserved]
    )


def next_field_id(tx: Tx, dataset: StoredDataset) -> int:
    number: int = tx.execute(_NEXT_ID, {"id": dataset.id}).scalar_one()
    return number


def reserve(tx: Tx, dataset: StoredDataset, run_id: int, schema: Schema) -> None:
    """Hold columns for a run until it ends. Their ids are never given out again, even if it fails."""
    tx.insert(
        reservations, dataset_id=dataset.id, run_id=run_id, columns=adapter(Schema).dump_json(schema).decode()
    )
    change(tx, dataset, next_field_id=max(next_field_id(tx, dataset), max(field_ids(schema), default=0) + 1))


def forget_all_but(tx: Tx, dataflow: Dataflow, names: Collection[str]) -> None:
    """Clear the catalog entries of datasets that no branch has, so that a new one of the name starts unlisted."""
    entered = sa.select(table).where(table.c.dataflow_id == dataflow.id)
    for row in tx.execute(entered).all():
        if row.name not in names and (row.referenced or row.descriptions):
            tx.change(table, row.id, referenced=False, descriptions={})
