"""Which result each branch holds for each dataset, and which it held before."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from ..model.results import Result
from ..model.status import RunKind
from ..model.types import Schema, field_ids
from . import results
from .branches import Branch
from .database import Tx, new_id
from .datasets import StoredDataset
from .tables import history, runs
from .tables import pointers as table


@dataclass(frozen=True)
class HistoryEntry:
    number: int
    result: Result
    run_id: int
    kind: str
    user: str
    at: datetime


_OF_BRANCH = sa.select(*table.c["name", "result_id", "has_rows"]).where(
    table.c.branch_id == sa.bindparam("id")
)
_ONE = sa.select(table.c.result_id).where(
    table.c.branch_id == sa.bindparam("id"), table.c.name == sa.bindparam("dataset"), table.c.has_rows
)
_DROP, _DROP_HISTORY = (
    each.delete().where(each.c.branch_id == sa.bindparam("id"), each.c.name == sa.bindparam("dataset"))
    for each in (table, history)
)
_LAST_NUMBER = sa.select(sa.func.max(history.c.number)).where(
    history.c.branch_id == sa.bindparam("id"), history.c.name == sa.bindparam("name")
)


def of_branch(tx: Tx, branch: Branch) -> tuple[dict[str, Result], dict[str, Schema]]:
    """The results that a branch holds, and the schemas that it holds without rows."""
    rows = tx.execute(_OF_BRANCH, {"id": branch.id}).all()
    loaded = results.load(tx, [row[1] for row in rows])
    held = {name: loaded[result_id] for name, result_id, has_rows in rows if has_rows}
    return held, {name: loaded[result_id].schema for name, result_id, has_rows in rows if not has_rows}


def result_for(tx: Tx, branch: Branch, name: str) -> Result | None:
    result_id = tx.execute(_ONE, {"id": branch.id, "dataset": name}).scalar()
    return results.load(tx, [result_id])[result_id] if result_id else None


def result_at(tx: Tx, dataset_id: int, branch_id: int) -> Result | None:
    held = (table.c.branch_id == branch_id, table.c.dataset_id == dataset_id, table.c.has_rows)
    result_id = tx.execute(sa.select(table.c.result_id).where(*held)).scalar()
    return results.load(tx, [result_id])[result_id] if result_id else None


def rowless(tx: Tx, branch: Branch, name: str) -> Result | None:
    """What a branch holds of a dataset that has never had rows. What was lent of another's rows is not that."""
    held = (table.c.branch_id == branch.id, table.c.name == name, ~table.c.has_rows)
    result_id = tx.execute(sa.select(table.c.result_id).where(*held)).scalar()
    result = results.load(tx, [result_id])[result_id] if result_id else None
    return None if result and result.ledger else result


def point(
    tx: Tx,
    branch: Branch,
    held: Mapping[str, Result],
    stored: Mapping[str, StoredDataset],
    *,
    has_rows: bool = True,
) -> None:
    if held:
        tx.execute(_DROP, [{"id": branch.id, "dataset": name} for name in held])
        rows = [
            {
                "branch_id": branch.id,
                "name": name,
                "dataset_id": stored[name].id,
                "result_id": result.id,
                "has_rows": has_rows,
            }
            for name, result in held.items()
        ]
        tx.execute(table.insert(), rows)


def drop(tx: Tx, branch: Branch, names: Collection[str]) -> None:
    """Let go of datasets, with their history."""
    for each in (_DROP, _DROP_HISTORY) if names else ():
        tx.execute(each, [{"id": branch.id, "dataset": name} for name in names])


def lend_schemas(tx: Tx, parent: Branch, child: Branch) -> None:
    lent = sa.select(sa.literal(child.id), table.c.name, table.c.dataset_id, table.c.result_id, sa.false())
    tx.execute(table.insert().from_select(table.c.keys(), lent.where(table.c.branch_id == parent.id)))


def add_history(tx: Tx, branch: Branch, held: Mapping[str, Result], run_id: int) -> None:
    rows = [
        {
            "branch_id": branch.id,
            "name": name,
            "number": (tx.execute(_LAST_NUMBER, {"id": branch.id, "name": name}).scalar() or 0) + 1,
            "result_id": result.id,
            "run_id": run_id,
        }
        for name, result in held.items()
    ]
    if rows:
        tx.execute(history.insert(), rows)


def amend_history(tx: Tx, branch: Branch, dataset: StoredDataset, moved: Result) -> None:
    """Give a dataset's last version the same rows in other files. Its batches and its state stay those of its day."""
    for last in history_of(tx, branch, dataset.name, limit=1):
        if (last.result.ledger, last.result.state) != (moved.ledger, moved.state):
            moved = replace(last.result, id=new_id(), files=moved.files, partitioning=moved.partitioning)
            results.store(tx, dataset.id, moved)
        _set_version(tx, branch, dataset.name, last.number, moved)


def close_history(tx: Tx, branch: Branch, name: str, held: Result) -> None:
    """Before a rebuild, give the last version the marks that have come since, so that going back to it loses none."""
    for last in history_of(tx, branch, name, limit=1):
        if last.result.generation == held.generation and last.result.marks != held.marks:
            _set_version(tx, branch, name, last.number, held)


def _set_version(tx: Tx, branch: Branch, name: str, number: int, result: Result) -> None:
    version = (history.c.branch_id == branch.id) & (history.c.name == name) & (history.c.number == number)
    tx.execute(history.update().where(version), {"result_id": result.id})


def history_of(
    tx: Tx, branch: Branch, name: str, *, number: int | None = None, limit: int = 100
) -> list[HistoryEntry]:
    """Newest first."""
    query = (
        sa.select(*history.c["number", "result_id", "run_id"], *runs.c["kind", "user", "created"])
        .join(runs, runs.c.id == history.c.run_id)
        .where(history.c.branch_id == branch.id, history.c.name == name)
        .order_by(history.c.number.desc())
    )
    rows = tx.execute(query.limit(limit) if number is None else query.where(history.c.number == number)).all()
    loaded = results.load(tx, [row.result_id for row in rows])
    return [HistoryEntry(number, loaded[result_id], *rest) for number, result_id, *rest in rows]


def left_behind(tx: Tx, branch: Branch, name: str) -> list[Result]:
    """The versions that a reset, a restore or a clone has taken the place of."""
    own = history.c.branch_id == branch.id, history.c.name == name
    turns = (
        sa.select(history.c.number - 1)
        .join(runs, runs.c.id == history.c.run_id)
        .where(*own, runs.c.kind.in_([RunKind.RESET, RunKind.RESTORE, RunKind.CLONE]))
        .correlate(None)
    )
    ids = tx.execute(sa.select(history.c.result_id).where(*own, history.c.number.in_(turns))).scalars().all()
    return list(results.load(tx, ids).values())


def forget_versions_beyond(tx: Tx, branch: Branch, name: str, schema: Schema) -> None:
    """Take out of a dataset's history the versions whose files have fields that `schema` lacks."""
    versions = history_of(tx, branch, name, limit=2**31)
    numbers = [each.number for each in versions if not field_ids(each.result.filled) <= field_ids(schema)]
    if numbers:
        gone = _DROP_HISTORY.where(history.c.number == sa.bindparam("version"))
        tx.execute(gone, [{"id": branch.id, "dataset": name, "version": number} for number in numbers])
