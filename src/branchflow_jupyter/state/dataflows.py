"""Dataflows."""

from dataclasses import dataclass

import sqlalchemy as sa

from ..model.errors import NotFound
from .database import Tx, new_id
from .tables import dataflows as table


@dataclass(frozen=True)
class Dataflow:
    id: int
    name: str
    folded: str
    owner: str
    deployed: bool
    sandbox: bool
    folder: str


_BY_ID = sa.select(table).where(table.c.id == sa.bindparam("id"))
_BY_NAME = sa.select(table).where(table.c.folded == sa.bindparam("folded"))


def every(tx: Tx) -> list[Dataflow]:
    return [Dataflow(*row) for row in tx.execute(sa.select(table).order_by(table.c.folded))]


def find(tx: Tx, name: str) -> Dataflow | None:
    row = tx.execute(_BY_NAME, {"folded": name.lower()}).first()
    return Dataflow(*row) if row else None


def get(tx: Tx, name: str) -> Dataflow:
    if dataflow := find(tx, name):
        return dataflow
    names = (dataflow.name for dataflow in every(tx))
    raise NotFound.among("dataflow", name, names, otherwise="Start one with `%dataflow create NAME`.")


def by_id(tx: Tx, dataflow_id: int) -> Dataflow:
    return Dataflow(*tx.execute(_BY_ID, {"id": dataflow_id}).one())


def create(tx: Tx, name: str, owner: str, *, sandbox: bool) -> Dataflow:
    values = {"name": name, "folded": name.lower(), "owner": owner, "sandbox": sandbox, "folder": new_id()}
    return by_id(tx, tx.insert(table, deployed=False, **values))


def change(tx: Tx, dataflow: Dataflow, **values: object) -> None:
    tx.change(table, dataflow.id, **values)


def delete(tx: Tx, dataflow: Dataflow) -> None:
    tx.execute(table.delete().where(table.c.id == dataflow.id))
