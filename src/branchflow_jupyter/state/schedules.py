"""Schedules."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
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
    targets: tuple[str, ...] = ()
    """As a run takes them. With none, it names every transformation."""


def _schedule(row: sa.RowMapping) -> Schedule:
    return Schedule(**{**row, "targets": tuple(json.loads(row["targets"] or "[]"))})


def find(tx: Tx, branch_id: int) -> Schedule | None:
    row = tx.execute(sa.select(table).where(table.c.branch_id == branch_id)).mappings().first()
    return _schedule(row) if row else None


def every(tx: Tx) -> list[Schedule]:
    return [_schedule(row) for row in tx.execute(sa.select(table)).mappings()]


def put(tx: Tx, schedule: Schedule) -> None:
    tx.put(table, **{**vars(schedule), "targets": json.dumps(schedule.targets)})


def rename(tx: Tx, branch_id: int, names: Mapping[str, str]) -> None:
    if (schedule := find(tx, branch_id)) and schedule.targets:
        parts = (target.partition("+") for target in schedule.targets)
        put(tx, replace(schedule, targets=tuple(names.get(name, name) + plus for name, plus, _ in parts)))


def delete(tx: Tx, branch_id: int) -> None:
    tx.execute(table.delete().where(table.c.branch_id == branch_id))
