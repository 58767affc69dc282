"""The log of who did what, and when."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from .database import Tx, now
from .tables import events


@dataclass(frozen=True)
class Event:
    id: int
    at: datetime
    user: str
    action: str
    dataflow: str | None
    branch: str | None
    subject: str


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
        column.collate("nocase") == value
        for column, value in ((events.c.dataflow, dataflow), (events.c.user, user))
        if value
    ]
    return [
        Event(*row)
        for row in tx.execute(sa.select(events).where(*wanted).order_by(events.c.id.desc()).limit(limit))
    ]


def forget_schedule_runs(tx: Tx, run_ids: Collection[int], since: datetime) -> None:
    """Delete the events of some scheduled runs, none of which was queued before `since`."""
    earlier = sa.select(events.c.id).where(events.c.at < since).order_by(events.c.id.desc()).limit(1)
    theirs = events.c.action.startswith("schedule.") & events.c.subject.in_([str(each) for each in run_ids])
    tx.execute(events.delete().where(events.c.id > (tx.execute(earlier).scalar() or 0), theirs))


def subjects_of(tx: Tx, dataflow: str, action: str, after: int = 0) -> set[str]:
    query = sa.select(events.c.subject).where(events.c.dataflow == dataflow, events.c.action == action)
    return set(tx.execute(query.where(events.c.id > after)).scalars())
