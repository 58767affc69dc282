"""Requests, who has seen them, their comments, and what a branch keeps for its review."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ..model.definitions import Key
from ..model.errors import NotFound
from ..model.merge import Resolution
from ..model.names import is_among
from ..model.status import RequestStatus
from .branches import Branch
from .database import Tx, now
from .tables import comments, deleted_columns, looks, merged_texts, resolutions
from .tables import requests as table

_OWED = "owed"
"""In place of what a user last saw of a request: they have yet to see how it ended."""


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
    """The identity of the proposal as first submitted. From format 0001, as last shown to the approver."""
    run_id: int | None
    record: str | None
    """What it proposed when it ended, as JSON."""
    rehearsal: str | None
    """What its latest rehearsal found, as JSON."""
    merge: str | None
    """The version that approving it made and the variables that it replaced, as JSON."""
    reverts: int | None
    unread: bool
    """Whether someone else has ended or reverted it since its author last looked."""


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
    raise NotFound(
        f"There is no request {request_id}.",
        "Choose one of the dataflow's requests. In a cell: `%merge list`.",
    )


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


def approved_into(tx: Tx, target: Branch) -> list[Request]:
    return _where(tx, table.c.target_id == target.id, table.c.merge.is_not(None))


def merged_into(tx: Tx, target: Branch, names: Collection[str]) -> set[int]:
    """The ids of the branches from which some datasets were, directly or by way of others, even if they are gone."""
    approved = (table.c.dataflow_id == target.dataflow_id) & table.c.merge.is_not(None)
    changes = sa.func.json_each(sa.cast(table.c.record, sa.Text), "$.changes").table_valued("value")
    named = sa.exists().where(sa.func.json_extract(changes.c.value, "$.name").in_(list(names)))
    merges = tx.execute(sa.select(*table.c["source_id", "target_id"]).where(approved, named)).all()
    found = {target.id}
    while more := {source for source, into in merges if into in found} - found:
        found |= more
    return found - {target.id}


def undone_by(tx: Tx, request: Request) -> Request | None:
    """The approved revert of a request, unless that was reverted in turn."""
    reverts = _where(tx, table.c.reverts == request.id, table.c.merge.is_not(None)) if request.merge else []
    return next((each for each in reverts if not undone_by(tx, each)), None)


def has_reverts(tx: Tx, target: Branch) -> bool:
    query = sa.select(table.c.id).where(table.c.target_id == target.id, table.c.reverts.is_not(None))
    return tx.execute(query.limit(1)).first() is not None


def unread_by(tx: Tx, author: str) -> list[Request]:
    return [each for each in _where(tx, table.c.unread) if is_among(author, each.author)]


def note_look(tx: Tx, request: Request, user: str, identity: str) -> None:
    tx.put(looks, request_id=request.id, user=user.lower(), identity=identity)


def tell(tx: Tx, request: Request, user: str) -> None:
    """Put a request that has ended in a user's inbox, until their next look at it."""
    note_look(tx, request, user, _OWED)


def told_to(tx: Tx, user: str) -> list[Request]:
    owed = sa.select(looks.c.request_id).where(looks.c.user == user.lower(), looks.c.identity == _OWED)
    return _where(tx, table.c.id.in_(owed))


def last_seen(tx: Tx, request: Request, user: str) -> str:
    """The identity that a user was last shown or, if they never looked, the one that was first submitted."""
    query = sa.select(looks.c.identity).where(looks.c.request_id == request.id, looks.c.user == user.lower())
    return tx.execute(query).scalar() or request.seen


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


def keep_text(tx: Tx, branch: Branch, key: Key, text: str) -> None:
    """A text merged by hand outlasts its resolution, which may lapse or be replaced."""
    tx.put(merged_texts, branch_id=branch.id, kind=key[0], name=key[1], text=text)


def kept_texts(tx: Tx, branch: Branch) -> dict[Key, str]:
    query = sa.select(merged_texts).where(merged_texts.c.branch_id == branch.id)
    return {(row.kind, row.name): row.text for row in tx.execute(query)}


def forget_text(tx: Tx, branch: Branch, key: Key) -> None:
    columns = merged_texts.c
    tx.execute(
        merged_texts.delete().where(
            columns.branch_id == branch.id, columns.kind == key[0], columns.name == key[1]
        )
    )


def note_deleted_column(tx: Tx, branch: Branch, dataset: str, name: str, run_identity: str) -> None:
    tx.put(deleted_columns, branch_id=branch.id, dataset=dataset, name=name, run_identity=run_identity)


def columns_deleted_on(tx: Tx, branch: Branch) -> dict[tuple[str, str], str]:
    query = sa.select(deleted_columns).where(deleted_columns.c.branch_id == branch.id)
    return {(row.dataset, row.name): row.run_identity for row in tx.execute(query)}
