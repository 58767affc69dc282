"""Alerts, what waits to be sent for them, and where a team lets them go."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ..model import limits
from ..model.alerts import News, Occasion, Trouble
from ..model.codec import decode, encode
from .branches import Branch
from .database import Tx, now
from .tables import alert_places, branches, outbox
from .tables import alerts as table

_ORPHANS_TRIES = 10


@dataclass(frozen=True)
class Alert:
    id: int
    dataflow_id: int
    branch_id: int
    """It outlives its branch until all is sent, since a merge may delete the branch that it should tell."""
    branch: str
    user: str
    secret: str
    """Names its URL in the vault."""
    destination: str
    recipients: list[str]
    """Each gets a message of its own, so that a wrong one holds up no other. Only email has more than ""."""
    occasions: tuple[Occasion, ...]
    link: str | None
    troubles: tuple[Trouble, ...]
    due: datetime | None
    """When to send what waits or, while that is being done, when to stop trusting the sender."""
    lease: str | None
    """Names the process that is sending."""
    failures: int
    problem: str | None
    sent: datetime | None


@dataclass(frozen=True)
class Message:
    id: int
    recipient: str
    news: News


_OF_BRANCH = sa.select(table).where(table.c.branch_id == sa.bindparam("id")).order_by(table.c.id)
_EVERY = sa.select(table).order_by(table.c.id)


def _alert(row: sa.RowMapping) -> Alert:
    occasions = tuple(map(Occasion, row["occasions"]))
    return Alert(**{**row, "occasions": occasions, "troubles": decode(tuple[Trouble, ...], row["troubles"])})


def of_branch(tx: Tx, branch_id: int) -> list[Alert]:
    return [_alert(row) for row in tx.execute(_OF_BRANCH, {"id": branch_id}).mappings()]


def every(tx: Tx) -> list[Alert]:
    return [_alert(row) for row in tx.execute(_EVERY).mappings()]


def find(tx: Tx, alert_id: int) -> Alert | None:
    row = tx.execute(sa.select(table).where(table.c.id == alert_id)).mappings().first()
    return _alert(row) if row else None


def create(tx: Tx, branch: Branch, **values: object) -> int:
    where = {"dataflow_id": branch.dataflow_id, "branch_id": branch.id, "branch": branch.name}
    return int(tx.insert(table, troubles="[]", failures=0, **where, **values))


def change(tx: Tx, alert_id: int, **values: object) -> None:
    tx.change(table, alert_id, **values)


def remember(tx: Tx, alert: Alert, troubles: tuple[Trouble, ...]) -> None:
    if troubles != alert.troubles:
        change(tx, alert.id, troubles=encode(troubles).decode())


def delete(tx: Tx, alert_id: int) -> None:
    tx.execute(table.delete().where(table.c.id == alert_id))


def post(tx: Tx, alert: Alert, news: News) -> None:
    """Put it in the outbox, and make all that waits there due."""
    for recipient in alert.recipients:
        tx.insert(outbox, alert_id=alert.id, recipient=recipient, news=encode(news).decode())
        theirs = (outbox.c.alert_id == alert.id) & (outbox.c.recipient == recipient)
        surplus = sa.select(outbox.c.id).where(theirs).order_by(outbox.c.id.desc())
        tx.execute(outbox.delete().where(outbox.c.id.in_(surplus.offset(limits.UNSENT_MESSAGES))))
    hurry(tx, alert.id)


def hurry(tx: Tx, alert_id: int) -> None:
    tx.execute(table.update().where(table.c.id == alert_id, table.c.lease.is_(None)).values(due=now()))


def waiting(tx: Tx, alert_id: int) -> list[Message]:
    """Oldest first."""
    rows = tx.execute(sa.select(outbox).where(outbox.c.alert_id == alert_id).order_by(outbox.c.id))
    return [Message(row.id, row.recipient, decode(News, row.news)) for row in rows]


def mark_sent(tx: Tx, alert_id: int, message: Message) -> None:
    tx.execute(outbox.delete().where(outbox.c.id == message.id))
    change(tx, alert_id, sent=now())


def empty_outbox(tx: Tx) -> None:
    tx.execute(outbox.delete())
    tx.execute(table.update().values(due=None, lease=None, failures=0, problem=None))


def forget_orphans(tx: Tx) -> None:
    """Delete the alerts of deleted branches, once they have sent all or nobody can be told that they have not."""
    done = table.c.id.not_in(sa.select(outbox.c.alert_id)) | (table.c.failures >= _ORPHANS_TRIES)
    tx.execute(table.delete().where(table.c.branch_id.not_in(sa.select(branches.c.id)), done))


def secrets_in_use(tx: Tx) -> set[str]:
    return set(tx.execute(sa.select(table.c.secret)).scalars())


def allowed_places(tx: Tx) -> tuple[str, ...]:
    return tuple(tx.execute(sa.select(alert_places.c.place).order_by(alert_places.c.place)).scalars())


def set_allowed_places(tx: Tx, places: Iterable[str]) -> None:
    tx.execute(alert_places.delete())
    for place in places:
        tx.insert(alert_places, place=place)
