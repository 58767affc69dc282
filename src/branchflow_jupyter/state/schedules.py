"""Schedules."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from .database import Tx
from .tables import schedules as table


@dataclass(frozen=True)
class Schedule:
    branch_id: int
    cron: str
    timezone: str
    due: datetime
    run_id: int | None
    """The last run that it started."""


def find(tx: Tx, branch_id: int) -> Schedule | None:
    row = tx.execute(sa.select(table).where(table.c.branch_id == branch_id)).first()
    return Schedule(*row) if row else None


def every(tx: Tx) -> list[Schedule]:
    return [Schedule(*row) for row in tx.execute(sa.select(table))]


def put(tx: Tx, schedule: Schedule) -> None:
    tx.put(table, **vars(schedule))


def delete(tx: Tx, branch_id: int) -> None:
    tx.execute(table.delete().where(table.c.branch_id == branch_id))
