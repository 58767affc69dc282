"""Runs and their steps. A branch's active runs, oldest first, are its queue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ..model.codec import decode, encode
from ..model.errors import NotFound, Problem
from ..model.left_out import LeftOut
from ..model.results import Trail
from ..model.status import Outcome, RunKind, RunStatus
from .branches import Branch
from .database import Tx, now
from .records import StepRecord
from .tables import reservations, steps
from .tables import runs as table


@dataclass(frozen=True)
class Run:
    id: int
    dataflow_id: int
    branch_id: int
    branch: str
    kind: RunKind
    user: str
    status: RunStatus
    lease: str
    """Names the process that executes it."""
    created: datetime
    started: datetime | None
    ended: datetime | None
    revision: int
    cancelling: bool
    published: bool
    problem: Problem | None
    idle: bool
    """Whether it is a scheduled run that found nothing to do."""
    left_out: tuple[LeftOut, ...]


_ACTIVE = table.c.status.in_([RunStatus.QUEUED.value, RunStatus.RUNNING.value])
_BY_ID = sa.select(table).where(table.c.id == sa.bindparam("id"))
_QUEUE = sa.select(table).where(table.c.branch_id == sa.bindparam("id"), _ACTIVE).order_by(table.c.id)
_RESERVING = sa.select(table).where(
    table.c.id.in_(sa.select(reservations.c.run_id)), table.c.dataflow_id + 0 == sa.bindparam("id")
)
_TOUCH = table.update().where(table.c.id == sa.bindparam("run")).values(revision=table.c.revision + 1)
_SET_STEP = steps.update().where(steps.c.run_id == sa.bindparam("run"), steps.c.name == sa.bindparam("step"))
_STEPS = sa.select(steps.c.body).where(steps.c.run_id == sa.bindparam("id")).order_by(steps.c.position)


def _run(row: sa.RowMapping) -> Run:
    problem = decode(Problem, row["problem"]) if row["problem"] else None
    left = decode(tuple[LeftOut, ...], row["left_out"]) if row["left_out"] else ()
    kind, status = RunKind(row["kind"]), RunStatus(row["status"])
    return Run(**{**row, "kind": kind, "status": status, "problem": problem, "left_out": left})


def enqueue(tx: Tx, branch: Branch, kind: RunKind, user: str, lease: str) -> Run:
    where = {"dataflow_id": branch.dataflow_id, "branch_id": branch.id, "branch": branch.name}
    fresh = {
        "status": RunStatus.QUEUED,
        "revision": 0,
        "cancelling": False,
        "published": False,
        "created": now(),
    }
    return get(tx, tx.insert(table, kind=kind, user=user, lease=lease, **where, **fresh))


def find(tx: Tx, run_id: int) -> Run | None:
    row = tx.execute(_BY_ID, {"id": run_id}).mappings().first() if 0 < run_id < 2**63 else None
    return _run(row) if row else None


def get(tx: Tx, run_id: int) -> Run:
    if run := find(tx, run_id):
        return run
    raise NotFound(f"There is no run {run_id}.", "`%runs` lists this branch's runs.")


def queue_of(tx: Tx, branch_id: int) -> list[Run]:
    return [_run(row) for row in tx.execute(_QUEUE, {"id": branch_id}).mappings()]


def active_in(tx: Tx, dataflow_id: int) -> list[Run]:
    return [
        _run(row)
        for row in tx.execute(sa.select(table).where(table.c.dataflow_id == dataflow_id, _ACTIVE)).mappings()
    ]


def reserving_in(tx: Tx, dataflow_id: int) -> list[Run]:
    return [_run(row) for row in tx.execute(_RESERVING, {"id": dataflow_id}).mappings()]


def latest(tx: Tx, branch: Branch, limit: int) -> list[Run]:
    query = sa.select(table).where(table.c.branch_id == branch.id).order_by(table.c.id.desc()).limit(limit)
    return [_run(row) for row in tx.execute(query).mappings()]


def change(tx: Tx, run_id: int, **values: object) -> None:
    tx.execute(_TOUCH, {"run": run_id, **values})


def record_left_out(tx: Tx, run_id: int, left: tuple[LeftOut, ...]) -> None:
    change(tx, run_id, left_out=encode(left, tuple[LeftOut, ...]).decode())


def end(tx: Tx, run_id: int, status: RunStatus, problem: Problem | None = None) -> None:
    """End a run, which frees its branch and the columns that it reserved."""
    change(tx, run_id, status=status, ended=now(), problem=problem and encode(problem).decode())
    tx.execute(reservations.delete().where(reservations.c.run_id == run_id))


def add_steps(tx: Tx, run_id: int, records: Sequence[StepRecord], *, after: int = 0) -> None:
    rows = [
        {"run_id": run_id, "name": s.name, "position": n, "body": encode(s).decode()}
        for n, s in enumerate(records, after)
    ]
    if rows:
        tx.execute(steps.insert(), rows)
    change(tx, run_id)


def update_steps(tx: Tx, run_id: int, records: Sequence[StepRecord]) -> None:
    if records:
        tx.execute(
            _SET_STEP, [{"run": run_id, "step": step.name, "body": encode(step).decode()} for step in records]
        )
        change(tx, run_id)


def set_trail(tx: Tx, run_id: int, step: str, trail: Trail) -> None:
    body = sa.func.json_set(steps.c.body, "$.trail", sa.func.json(encode(trail, Trail).decode()))
    tx.execute(steps.update().where(steps.c.run_id == run_id, steps.c.name == step).values(body=body))


def steps_of(tx: Tx, run_id: int) -> tuple[StepRecord, ...]:
    bodies = tx.execute(_STEPS, {"id": run_id}).scalars()
    return decode(tuple[StepRecord, ...], f"[{','.join(bodies)}]")


def last_steps(tx: Tx, branch: Branch, runs_back: int) -> dict[str, tuple[int, StepRecord]]:
    """For each step, the last of the branch's own recent runs that had it, and how it fared there."""
    own = table.c.kind.not_in([RunKind.APPROVAL.value, RunKind.REHEARSAL.value])
    recent = (
        sa.select(table.c.id)
        .where(table.c.branch_id == branch.id, own)
        .order_by(table.c.id.desc())
        .limit(runs_back)
    )
    query = (
        sa.select(*steps.c["run_id", "name", "body"])
        .where(steps.c.run_id.in_(recent))
        .order_by(steps.c.run_id)
    )
    last = {row.name: row for row in tx.execute(query)}
    return {name: (row.run_id, decode(StepRecord, row.body)) for name, row in last.items()}


def steps_named(tx: Tx, branch_id: int, name: str) -> Iterator[tuple[RunKind, StepRecord]]:
    """How a step fared in each of a branch's runs that had it, newest first."""
    query = (
        sa.select(table.c.kind, steps.c.body)
        .join_from(table, steps)
        .where(table.c.branch_id == branch_id, steps.c.name == name)
        .order_by(table.c.id.desc())
    )
    with tx.execute(query) as rows:
        yield from ((RunKind(row.kind), decode(StepRecord, row.body)) for row in rows)


def last_to_compute(tx: Tx, branch_id: int, name: str) -> int | None:
    """The last of a branch's runs that computed a step."""
    outcome = sa.func.json_extract(sa.cast(steps.c.body, sa.Text), "$.outcome")
    query = sa.select(sa.func.max(table.c.id)).join_from(table, steps).where(table.c.branch_id == branch_id)
    done = query.where(steps.c.name == name, outcome == Outcome.COMPUTED.value)
    return tx.execute(done).scalar()


def last_ended(tx: Tx, branch: Branch, kind: RunKind) -> Run | None:
    query = sa.select(table).where(table.c.branch_id == branch.id, table.c.kind == kind.value, ~_ACTIVE)
    row = tx.execute(query.order_by(table.c.id.desc()).limit(1)).mappings().first()
    return _run(row) if row else None


def forget_idle(tx: Tx, branch_id: int, keep: int) -> list[Run]:
    """Delete all but a branch's latest idle runs, and return them, newest first."""
    idle = (table.c.branch_id == branch_id) & (table.c.status == RunStatus.SUCCEEDED.value) & table.c.idle
    older = sa.select(table).where(idle).order_by(table.c.id.desc()).offset(keep)
    doomed = [_run(row) for row in tx.execute(older).mappings()]
    if doomed:
        tx.execute(table.delete().where(idle, table.c.id <= doomed[0].id))
    return doomed


def steps_with_savable_logs(tx: Tx) -> list[tuple[int, str]]:
    """Each one's run and name."""
    logged, live_only = (sa.func.json_extract(steps.c.body, f"$.{flag}") for flag in ("has_log", "live_only"))
    query = sa.select(*steps.c["run_id", "name"]).where(logged == 1, live_only.is_distinct_from(1))
    return [(run_id, name) for run_id, name in tx.execute(query)]
