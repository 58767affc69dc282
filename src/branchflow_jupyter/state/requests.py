"""Requests, their comments, and the resolutions of conflicts."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ..model.errors import NotFound
from ..model.merge import Resolution
from ..model.status import RequestStatus
from .branches import Branch
from .database import Tx, now
from .tables import comments, resolutions
from .tables import requests as table


@dataclass(frozen=True)
class Request:
    id: int
    dataflow_id: int
    source_id: int
    source: str
    target_id: int
    target: str
    title: str
    description: str
    author: str
    approver: str
    status: RequestStatus
    """Never `conflict`: that follows from where the two branches stand at the moment of asking."""
    created: datetime
    delete_branch: bool
    promote: list[str]
    unset: list[str]
    seen: str
    """The identity of the proposal last shown to the approver, or else as submitted."""
    run_id: int | None
    record: str | None
    """What it proposed when it ended, as JSON."""
    rehearsal: str | None
    """What its latest rehearsal found, as JSON."""
    merge: str | None
    """The version that approving it made and the variables that it replaced, as JSON."""
    reverts: int | None


@dataclass(frozen=True)
class Comment:
    author: str
    created: datetime
    text: str


def _where(tx: Tx, *conditions: sa.ColumnElement[bool]) -> list[Request]:
    """Newest first."""
    rows = tx.execute(sa.select(table).where(*conditions).order_by(table.c.id.desc())).mappings()
    return [Request(**{**row, "status": RequestStatus(row["status"])}) for row in rows]


def get(tx: Tx, request_id: int) -> Request:
    if 0 < request_id < 2**63 and (found := _where(tx, table.c.id == request_id)):
        return found[0]
    raise NotFound(f"There is no request {request_id}.", "`%merge list` lists this dataflow's requests.")


def of_dataflow(tx: Tx, dataflow_id: int) -> list[Request]:
    return _where(tx, table.c.dataflow_id == dataflow_id)


def from_name(tx: Tx, dataflow_id: int, name: str) -> list[Request]:
    """The requests of every branch that has borne a name."""
    sources = tx.execute(
        sa.select(table.c.source).where(table.c.dataflow_id == dataflow_id).distinct()
    ).scalars()
    spellings = [source for source in sources if source.lower() == name.lower()]
    return _where(tx, table.c.dataflow_id == dataflow_id, table.c.source.in_(spellings)) if spellings else []


def pending(tx: Tx, branch: Branch | None = None) -> list[Request]:
    """The open requests of the project, or those from or into one branch."""
    touching = [sa.or_(table.c.source_id == branch.id, table.c.target_id == branch.id)] if branch else []
    return _where(tx, table.c.status == RequestStatus.OPEN.value, *touching)


def create(tx: Tx, source: Branch, target: Branch, author: str, **values: object) -> Request:
    ends = {"source_id": source.id, "source": source.name, "target_id": target.id, "target": target.name}
    fresh = {"status": RequestStatus.OPEN, "created": now(), "seen": "", "author": author, "unset": []}
    return get(tx, tx.insert(table, dataflow_id=source.dataflow_id, **ends, **(fresh | values)))


def change(tx: Tx, request: Request, **values: object) -> Request:
    tx.change(table, request.id, **values)
    return get(tx, request.id)


def delete(tx: Tx, request: Request) -> None:
    tx.execute(table.delete().where(table.c.id == request.id))


def add_comment(tx: Tx, request: Request, author: str, text: str) -> None:
    tx.insert(comments, request_id=request.id, author=author, created=now(), text=text)


def comments_on(tx: Tx, request: Request) -> tuple[Comment, ...]:
    query = sa.select(*comments.c["author", "created", "text"]).where(comments.c.request_id == request.id)
    return tuple(Comment(*row) for row in tx.execute(query.order_by(comments.c.id)))


def resolve(tx: Tx, branch: Branch, resolution: Resolution) -> None:
    """Resolutions belong to the source branch, so an update and a request share them."""
    tx.put(resolutions, branch_id=branch.id, **vars(resolution))


def resolutions_of(tx: Tx, branch: Branch) -> dict[str, Resolution]:
    query = sa.select(*resolutions.c["basis", "choice", "text"]).where(resolutions.c.branch_id == branch.id)
    return {row.basis: Resolution(*row) for row in tx.execute(query)}
