"""What a dataset is across all branches: its folder, its field ids and its catalog entries."""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from ..model.codec import adapter
from ..model.contract import Registry
from ..model.definitions import Definitions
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
    called: str | None
    """Its name in production, once any branch has renamed it."""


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
    sa.select(runs.c.branch, *reservations.c["columns", "generation"])
    .join_from(reservations, runs)
    .where(reservations.c.dataset_id == sa.bindparam("id"))
)


def _stored(row: Any, name: str | None = None) -> StoredDataset:
    return replace(StoredDataset(*row), name=name or row.called or row.name)


def with_ids(tx: Tx, dataflow: Dataflow, ids: Collection[str]) -> dict[str, StoredDataset]:
    """By the ids that definitions give them. They have the names that production does."""
    return {
        row.name: _stored(row) for row in tx.execute(_NAMED, {"dataflow": dataflow.id, "names": list(ids)})
    }


def find(
    tx: Tx, dataflow: Dataflow, definitions: Definitions, names: Collection[str]
) -> dict[str, StoredDataset]:
    """Those that `definitions` call `names`."""
    rows = tx.execute(_NAMED, {"dataflow": dataflow.id, "names": list(map(definitions.id_of, names))})
    by_id = {row.name: row for row in rows}
    return {name: _stored(row, name) for name in names if (row := by_id.get(definitions.id_of(name)))}


def ensure(
    tx: Tx, dataflow: Dataflow, definitions: Definitions, names: Collection[str]
) -> dict[str, StoredDataset]:
    found = find(tx, dataflow, definitions, names)
    blank = {"dataflow_id": dataflow.id, "next_field_id": 1, "referenced": False, "descriptions": {}}
    if new := [
        {**blank, "name": each, "folder": f"{dataflow.folder}/{new_id()}"}
        for each in dict.fromkeys(definitions.id_of(name) for name in names if name not in found)
    ]:
        tx.execute(table.insert(), new)
        return find(tx, dataflow, definitions, names)
    return found


def again(tx: Tx, dataset: StoredDataset) -> StoredDataset | None:
    """As it is now, under production's name."""
    row = tx.execute(sa.select(table).where(table.c.id == dataset.id)).first()
    return _stored(row) if row else None


def claimed_ids(tx: Tx, dataflow: Dataflow) -> set[str]:
    """Those of the datasets that have been renamed."""
    query = sa.select(table.c.name).where(table.c.dataflow_id == dataflow.id, table.c.called.is_not(None))
    return set(tx.execute(query).scalars())


def unclaimed_id(tx: Tx, dataflow: Dataflow, name: str) -> str:
    """For a new dataset. It is its name, unless that is the id of one which has been renamed."""
    ids = (f"{name} {number}" if number > 1 else name for number in itertools.count(1))
    return next(
        each for each in ids if not any(row.called for row in with_ids(tx, dataflow, [each]).values())
    )


def published(tx: Tx, dataflow: Dataflow) -> list[StoredDataset]:
    """Those that are tables in production."""
    query = sa.select(table).where(table.c.dataflow_id == dataflow.id, table.c.metadata_location.is_not(None))
    return list(map(_stored, tx.execute(query)))


def referenced(tx: Tx, dataflow: Dataflow, definitions: Definitions) -> set[str]:
    """By their names in `definitions`."""
    query = sa.select(table.c.name).where(table.c.dataflow_id == dataflow.id, table.c.referenced)
    ids = set(tx.execute(query).scalars())
    return {name for name, each in definitions.datasets.items() if each.id in ids} if ids else set()


def propose_reference(tx: Tx, branch_id: int, name: str) -> None:
    """A dataset that production lacks is listed only if this branch's own request brings it there."""
    tx.put(proposed_references, branch_id=branch_id, name=name)


def proposed_references_of(tx: Tx, branch_id: int) -> set[str]:
    query = sa.select(proposed_references.c.name).where(proposed_references.c.branch_id == branch_id)
    return set(tx.execute(query).scalars())


def change(tx: Tx, dataset: StoredDataset, **values: object) -> None:
    tx.change(table, dataset.id, **values)


def pass_on_descriptions(tx: Tx, dataset: StoredDataset, renamed: Mapping[str, str]) -> None:
    """`renamed` has the earlier name of each column that has a new one."""
    held = dataset.descriptions
    change(tx, dataset, descriptions=held | {new: held[old] for new, old in renamed.items() if old in held})


def registry(
    tx: Tx, dataset: StoredDataset, generation: str, *, without: str = "", with_runs: bool = True
) -> Registry:
    """The registry is whatever branches and active runs hold, so it can never fall out of step with them.

    `without` names a branch that is about to let go of its columns.
    """
    held = [row for row in tx.execute(_HELD, {"id": dataset.id}) if row.name != without]
    loaded = results.load(tx, [result_id for _, result_id in held])
    reserved = [
        (branch, adapter(Schema).validate_json(text))
        for branch, text, of in tx.execute(_RESERVED, {"id": dataset.id})
        if with_runs and (of or "") == generation
    ]
    pointed = (
        (branch, loaded[each].schema) for branch, each in held if loaded[each].generation == generation
    )
    return Registry.of(dataset.name, [*pointed, *reserved])


def next_field_id(tx: Tx, dataset: StoredDataset) -> int:
    number: int = tx.execute(_NEXT_ID, {"id": dataset.id}).scalar_one()
    return number


def reserve(tx: Tx, dataset: StoredDataset, run_id: int, schema: Schema, generation: str) -> None:
    """Hold columns for a run until it ends. Their ids are never given out again, even if it fails."""
    columns = adapter(Schema).dump_json(schema).decode()
    tx.insert(reservations, dataset_id=dataset.id, run_id=run_id, columns=columns, generation=generation)
    use_up_ids(tx, dataset, schema)


def use_up_ids(tx: Tx, dataset: StoredDataset, schema: Schema) -> None:
    change(tx, dataset, next_field_id=max(next_field_id(tx, dataset), max(field_ids(schema), default=0) + 1))


def forget_all_but(tx: Tx, dataflow: Dataflow, ids: Collection[str]) -> None:
    """Clear the catalog entries of datasets that no branch has, so that a new one of the name starts unlisted."""
    entered = sa.select(table).where(table.c.dataflow_id == dataflow.id)
    for row in tx.execute(entered).all():
        if row.name not in ids and (row.referenced or row.descriptions):
            tx.change(table, row.id, referenced=False, descriptions={})
