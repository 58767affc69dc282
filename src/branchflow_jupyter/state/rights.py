"""Grants, the approvers of dataflows, and the people whom the Hub has vouched for."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime

import sqlalchemy as sa

from ..model.access import Grant, Place
from ..model.parties import GROUPS_LAST, Party, Person
from . import settings
from .database import Tx, now
from .tables import approvers, grants, people


def meet(tx: Tx, person: Person, moment: datetime) -> None:
    """Remember a caller's groups. A right that was given to a bare name of theirs stays with that user or group."""
    tx.put(people, name=person.name.lower(), groups=list(person.groups), seen=moment)
    for table in (grants, approvers):
        for row in tx.execute(sa.select(*table.c["id", "name"]).where(table.c.kind == "")).all():
            if kind := person.kind_of(row.name):
                tx.change(table, row.id, kind=kind)


def last_met(tx: Tx, user: str) -> tuple[Person, datetime] | None:
    row = tx.execute(sa.select(people).where(people.c.name == user.lower())).first()
    return (Person(user, tuple(row.groups)), row.seen) if row else None


def person(tx: Tx, user: str) -> Person:
    met = last_met(tx, user)
    return met[0] if met and now() - met[1] < GROUPS_LAST else Person(user)


def everyone(tx: Tx) -> list[Person]:
    return [Person(row.name, tuple(row.groups)) for row in tx.execute(sa.select(people))]


def grants_from(tx: Tx, dataset_ids: Collection[int]) -> list[Grant]:
    """Those that open rows of some sources."""
    return list(_grants(tx, grants.c.source_id.in_(list(dataset_ids))).values())


def grants_on(tx: Tx, place: Place) -> dict[int, Grant]:
    return _grants(tx, (grants.c.dataset_id == place[0]) & (grants.c.branch_id == place[1]))


def _grants(tx: Tx, condition: sa.ColumnElement[bool]) -> dict[int, Grant]:
    return {
        row.id: Grant(
            (row.dataset_id, row.branch_id), (row.source_id, row.source_branch_id), Party(row.name, row.kind)
        )
        for row in tx.execute(sa.select(grants).where(condition).order_by(grants.c.id))
    }


def add(tx: Tx, grant: Grant) -> None:
    places = zip(
        ("dataset_id", "branch_id", "source_id", "source_branch_id"), grant.on + grant.source, strict=True
    )
    tx.insert(grants, **dict(places), name=grant.to.name, kind=grant.to.kind)


def remove(tx: Tx, ids: Collection[int]) -> None:
    tx.execute(grants.delete().where(grants.c.id.in_(list(ids))))


def approvers_of(tx: Tx, dataflow_id: int) -> tuple[Party, ...]:
    query = sa.select(approvers).where(approvers.c.dataflow_id == dataflow_id).order_by(approvers.c.id)
    return tuple(Party(row.name, row.kind) for row in tx.execute(query))


def givers_of(tx: Tx, dataflow_id: int) -> tuple[str, ...]:
    return tuple(_givers(tx).get(str(dataflow_id), ()))


def set_givers(tx: Tx, dataflow_id: int, users: Iterable[str]) -> None:
    held = _givers(tx)
    wanted = {key: each for key, each in {**held, str(dataflow_id): sorted({*users})}.items() if each}
    if wanted != held:
        settings.put(tx, "givers", json.dumps(wanted))


def _givers(tx: Tx) -> dict[str, list[str]]:
    return dict(json.loads(settings.get(tx, "givers") or "{}"))


def set_approvers(tx: Tx, dataflow_id: int, parties: Iterable[Party]) -> None:
    tx.execute(approvers.delete().where(approvers.c.dataflow_id == dataflow_id))
    for each in parties:
        tx.insert(approvers, dataflow_id=dataflow_id, name=each.name, kind=each.kind)
