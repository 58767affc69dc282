"""Branches, with the variables and safe marks that belong to each."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.names import MAIN
from ..model.variables import Value
from .database import Tx, new_id, now
from .tables import branches as table
from .tables import safe_marks, variables


@dataclass(frozen=True)
class Branch:
    id: int
    dataflow_id: int
    uid: str
    name: str
    folded: str
    owner: str
    version_id: str
    created: datetime

    @property
    def is_main(self) -> bool:
        return self.name == MAIN


_BY_NAME = sa.select(table).where(
    table.c.dataflow_id == sa.bindparam("dataflow"), table.c.folded == sa.bindparam("folded")
)
_BY_ID = sa.select(table).where(table.c.id == sa.bindparam("id"))
_VARIABLES = sa.select(*variables.c["name", "local", "value"]).where(
    variables.c.branch_id == sa.bindparam("id")
)
_MARKS = sa.select(*safe_marks.c["name", "identity"]).where(safe_marks.c.branch_id == sa.bindparam("id"))


def of_dataflow(tx: Tx, dataflow_id: int) -> list[Branch]:
    """`main` first, then by age."""
    return [
        Branch(*row)
        for row in tx.execute(sa.select(table).where(table.c.dataflow_id == dataflow_id).order_by(table.c.id))
    ]


def find(tx: Tx, dataflow_id: int, name: str) -> Branch | None:
    row = tx.execute(_BY_NAME, {"dataflow": dataflow_id, "folded": name.lower()}).first()
    return Branch(*row) if row else None


def main(tx: Tx, dataflow_id: int) -> Branch:
    return Branch(*tx.execute(_BY_NAME, {"dataflow": dataflow_id, "folded": MAIN}).one())


def by_id(tx: Tx, branch_id: int) -> Branch | None:
    row = tx.execute(_BY_ID, {"id": branch_id}).first()
    return Branch(*row) if row else None


def create(tx: Tx, dataflow_id: int, name: str, owner: str, version_id: str) -> Branch:
    values = (dataflow_id, new_id(), name, name.lower(), owner, version_id, now())
    return Branch(tx.insert(table, **dict(zip(table.c.keys()[1:], values, strict=True))), *values)


def change(tx: Tx, branch: Branch, **values: object) -> None:
    tx.change(table, branch.id, **values)


def delete(tx: Tx, branch: Branch) -> None:
    tx.execute(table.delete().where(table.c.id == branch.id))


@dataclass(frozen=True)
class Variables:
    globals: Mapping[str, Value]
    locals: Mapping[str, Value]

    @property
    def effective(self) -> dict[str, Value]:
        return {**self.globals, **self.locals}


def variables_of(tx: Tx, branch: Branch) -> Variables:
    rows = tx.execute(_VARIABLES, {"id": branch.id}).all()
    return Variables(
        *(
            {name: decode(Value, value) for name, local, value in rows if local is wanted}
            for wanted in (False, True)
        )
    )


def set_variable(tx: Tx, branch: Branch, name: str, value: Value, *, local: bool) -> None:
    tx.put(variables, branch_id=branch.id, name=name, local=local, value=encode(value).decode())


def unset_variable(tx: Tx, branch: Branch, name: str, *, local: bool) -> None:
    tx.execute(
        variables.delete().where(
            variables.c.branch_id == branch.id, variables.c.name == name, variables.c.local == local
        )
    )


def copy_variables(tx: Tx, values: Mapping[str, Value], branch: Branch, *, local: bool) -> None:
    """Make `values`, less any secrets, the branch's globals or its locals."""
    tx.execute(variables.delete().where(variables.c.branch_id == branch.id, variables.c.local == local))
    rows = [
        {"branch_id": branch.id, "name": name, "local": local, "value": encode(value).decode()}
        for name, value in values.items()
        if not value.secret
    ]
    if rows:
        tx.execute(variables.insert(), rows)


def secrets_in_use(tx: Tx) -> set[str]:
    values = (decode(Value, text) for text in tx.execute(sa.select(variables.c.value).distinct()).scalars())
    return {value.text for value in values if value.secret}


def safe_marks_of(tx: Tx, branch: Branch) -> dict[str, str]:
    return dict(tx.execute(_MARKS, {"id": branch.id}).all())


def mark_safe(tx: Tx, branch: Branch, name: str, identity: str) -> None:
    tx.put(safe_marks, branch_id=branch.id, name=name, identity=identity)


def unmark_safe(tx: Tx, branch: Branch, name: str) -> None:
    tx.execute(safe_marks.delete().where(safe_marks.c.branch_id == branch.id, safe_marks.c.name == name))


def owners(tx: Tx, branch_ids: Collection[int]) -> list[str]:
    return list(tx.execute(sa.select(table.c.owner).where(table.c.id.in_(list(branch_ids)))).scalars())
