"""Finds and rewrites the results and steps that were recorded without trails."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from ..model.access import joined
from ..model.codec import decode, encode
from ..model.errors import Problem
from ..model.results import Result, Trail
from ..model.status import Outcome, RunKind, RunStatus
from . import details
from .database import Tx
from .records import StepRecord
from .tables import edits, history, kept_batches, pointers, results, runs, steps, versions

_WRITING = RunKind.IMPORT, RunKind.RUN, RunKind.SCHEDULE, RunKind.DEPLOY, RunKind.APPROVAL


class Held(NamedTuple):
    dataset: int
    result: Result
    holders: set[int]
    """The branches that have it or had it."""
    current: set[int]
    """Those that have it now."""
    created: datetime


def results_with_holders(tx: Tx) -> list[Held]:
    holders: dict[str, set[int]] = defaultdict(set)
    now = sa.select(*pointers.c["result_id", "branch_id"]).where(pointers.c.has_rows)
    earlier = (sa.select(*each.c["result_id", "branch_id"]) for each in (history, kept_batches))
    for result_id, branch_id in tx.execute(sa.union(now, *earlier)):
        holders[result_id].add(branch_id)
    current: dict[str, set[int]] = defaultdict(set)
    for result_id, branch_id in tx.execute(now):
        current[result_id].add(branch_id)
    return [
        Held(row.dataset_id, decode(Result, row.body), holders[row.id], current[row.id], row.created)
        for row in tx.execute(sa.select(*results.c["id", "dataset_id", "body", "created"])).all()
    ]


class Removal(NamedTuple):
    """A version from which the names of some datasets went."""

    dataflow: int
    branch: int
    created: datetime
    gone: set[str]
    saved: set[str]
    """Among them, the new names of those that it only renamed."""


def removals(tx: Tx) -> list[Removal]:
    losing = sa.select(edits.c.version_id).where(edits.c.kind == "dataset", edits.c.digest.is_(None))
    query = sa.select(*versions.c["id", "dataflow_id", "branch_id", "created"], *edits.c["name", "digest"])
    query = query.join_from(edits, versions).where(edits.c.kind == "dataset", versions.c.id.in_(losing))
    found: dict[str, Removal] = {}
    for version, flow, branch, when, name, saved in tx.execute(query):
        removal = found.setdefault(version, Removal(flow, branch, when, set(), set()))
        (removal.saved if saved else removal.gone).add(name)
    return list(found.values())


def deletions(tx: Tx) -> list[tuple[int, int, str, datetime]]:
    """Of datasets' rows: the dataflow, the branch, the name and the time."""
    query = sa.select(*runs.c["dataflow_id", "branch_id"], steps.c.name, runs.c.created).join_from(
        steps, runs
    )
    done = query.where(runs.c.kind == RunKind.DELETE.value, runs.c.status == RunStatus.SUCCEEDED.value)
    return list(map(tuple, tx.execute(done)))


def entries(tx: Tx) -> list[tuple[int, str]]:
    """The dataflow and the name of each import, and of each step that has given rows without an input."""
    body = sa.cast(steps.c.body, sa.Text)
    bare = sa.func.coalesce(sa.func.json_array_length(body, "$.inputs"), 0) == 0
    gave = sa.func.json_extract(body, "$.outcome").in_([Outcome.COMPUTED.value, Outcome.REUSED.value])
    writes = runs.c.kind.in_([each.value for each in _WRITING])
    query = sa.select(runs.c.dataflow_id, steps.c.name).distinct().join_from(steps, runs)
    return list(map(tuple, tx.execute(query.where(runs.c.published, writes, gave, bare))))


def beginnings(tx: Tx) -> dict[int, datetime]:
    """When each dataflow was made."""
    query = sa.select(versions.c.dataflow_id, sa.func.min(versions.c.created)).group_by(
        versions.c.dataflow_id
    )
    return dict(tx.execute(query).all())


def rewrite_result(tx: Tx, result: Result) -> None:
    tx.execute(results.update().where(results.c.id == result.id), {"body": encode(result).decode()})
    tx.caches.results.put(result.id, result)


def rewrite_steps(
    tx: Tx, trail_of: Callable[[int, StepRecord], Trail], of_an_error: Callable[[int], Trail]
) -> None:
    """Both are given a dataflow, and the second is for a run's own error. What was withheld gets the trail too."""
    of_run = defaultdict[int, Trail](tuple)
    query = sa.select(runs.c.dataflow_id, *steps.c["run_id", "body"]).join(runs)
    for dataflow_id, run_id, body in tx.execute(query).all():
        step = decode(StepRecord, body)
        if step.has_log or step.detail or step.problem:
            trail = trail_of(dataflow_id, step)
            this = (steps.c.run_id == run_id) & (steps.c.name == step.name)
            tx.execute(steps.update().where(this), {"body": encode(replace(step, trail=trail)).decode()})
            for detail in (step.detail, step.problem.detail if step.problem else None):
                details.extend_trail(tx.database, detail, trail)
            of_run[run_id] = joined(of_run[run_id], trail)
    failed = sa.select(*runs.c["id", "dataflow_id", "problem"]).where(runs.c.problem.is_not(None))
    for run_id, dataflow_id, body in tx.execute(failed).all():
        if detail := decode(Problem, body).detail:
            details.extend_trail(tx.database, detail, joined(of_run[run_id], of_an_error(dataflow_id)))
