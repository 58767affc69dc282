"""The append-only log of who did what, and when."""

import sqlalchemy as sa

from ..api.graph import Event
from .database import Tx, now
from .tables import events


def record(
    tx: Tx, user: str, action: str, dataflow: str | None, branch: str | None, subject: object = ""
) -> None:
    tx.insert(
        events, at=now(), user=user, action=action, dataflow=dataflow, branch=branch, subject=str(subject)
    )


def latest_id(tx: Tx) -> int:
    return tx.execute(sa.select(sa.func.max(events.c.id))).scalar() or 0


def since(tx: Tx, after: int, limit: int) -> list[Event]:
    query = sa.select(events).where(events.c.id > after).order_by(events.c.id).limit(limit)
    return [Event(*row) for row in tx.execute(query)]


def search(tx: Tx, dataflow: str | None, user: str | None, limit: int) -> list[Event]:
    """Newest first."""
    wanted = [
        column == value for column, value in ((events.c.dataflow, dataflow), (events.c.user, user)) if value
    ]
    return [
        Event(*row)
        for row in tx.execute(sa.select(events).where(*wanted).order_by(events.c.id.desc()).limit(limit))
    ]
