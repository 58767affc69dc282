"""The append-only log of who did what, and when."""

from .database import Tx, now
from .tables import events


def record(
    tx: Tx, user: str, action: str, dataflow: str | None, branch: str | None, subject: object = ""
) -> None:
    tx.insert(
        events, at=now(), user=user, action=action, dataflow=dataflow, branch=branch, subject=str(subject)
    )
