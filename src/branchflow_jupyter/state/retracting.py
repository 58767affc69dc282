"""Takes out of recorded runs the texts that could quote values which may no longer be saved."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..model.access import joined
from ..model.codec import decode, encode
from ..model.definitions import Sensitivity
from ..model.errors import Problem
from ..model.results import Trail
from ..model.status import RunKind
from ..model.withholding import in_the_log, withhold_notes, withhold_problem
from . import details, trails
from .branches import Branch
from .database import Tx
from .records import InputRecord, StepRecord
from .renames import aliases
from .tables import definitions, edits, runs, steps, versions


def inputs_of_recorded_steps(tx: Tx, dataflow_id: int) -> set[tuple[str, str]]:
    """Each step that has run, with each dataset that it read, whatever has become of its code since.

    The names that one dataset has had count as reading each other.
    """
    inputs = sa.func.json_extract(sa.cast(steps.c.body, sa.Text), "$.inputs")
    query = sa.select(steps.c.name, inputs).distinct().join(runs).where(runs.c.dataflow_id == dataflow_id)
    return aliases(tx, dataflow_id) | {
        (name, each.dataset)
        for name, read in tx.execute(query).all()
        for each in decode(tuple[InputRecord, ...], read or "[]")
    }


def steps_that_failed_checks(tx: Tx, dataflow_id: int) -> set[str]:
    """Nothing tells a check's error from the step's own, so any error counts of a dataset that a check has read."""
    offending, problem = (
        sa.func.json_extract(sa.cast(steps.c.body, sa.Text), path) for path in ("$.offending", "$.problem")
    )
    names = set(tx.execute(_saved("check", "$.on").where(versions.c.dataflow_id == dataflow_id)).scalars())
    names |= inputs_of_checks(tx, dataflow_id)
    failed = offending.is_not(None) | (problem.is_not(None) & steps.c.name.in_(list(names)))
    query = sa.select(steps.c.name).join(runs).where(runs.c.dataflow_id == dataflow_id, failed)
    return set(tx.execute(query).scalars())


def inputs_of_checks(tx: Tx, dataflow_id: int) -> set[str]:
    """All that any check has ever named, or could have read through a macro."""
    queries = (_saved(kind, "$.analysis.inputs") for kind in ("check", "macro"))
    found = tx.execute(sa.union(*(each.where(versions.c.dataflow_id == dataflow_id) for each in queries)))
    return {name for each in found.scalars() for name in decode(tuple[str, ...], each or "[]")}


class Mark(NamedTuple):
    level: Sensitivity
    at: datetime


def marked_late(tx: Tx) -> dict[tuple[int, str], Mark]:
    """By dataflow and name, the datasets that became confidential or restricted after they were made."""
    query = _saved("dataset", "$.stored_as", "$.sensitivity").order_by(versions.c.number)
    query = query.add_columns(*versions.c["dataflow_id", "created"], edits.c.name)
    was_open, found = set[tuple[int, str]](), dict[tuple[int, str], Mark]()
    for stored_as, chosen, flow, at, name in tx.execute(query):
        if (level := Sensitivity(chosen or Sensitivity.INTERNAL)).storable:
            was_open.add((flow, stored_as or name))
        elif (flow, stored_as or name) in was_open:
            earlier = found.get((flow, name), Mark(level, at))
            found[flow, name] = Mark(Sensitivity.highest([level, earlier.level]), at)
    return found


def was_deleted(tx: Tx, branch: Branch, name: str) -> bool:
    """Whether the branch has lost a dataset of that name, other than by renaming it."""
    of_datasets = sa.select(edits.c.version_id).join_from(edits, versions)
    of_datasets = of_datasets.where(versions.c.branch_id == branch.id, edits.c.kind == "dataset")
    if not (
        lost := {*tx.execute(of_datasets.where(edits.c.name == name, edits.c.digest.is_(None))).scalars()}
    ):
        return False
    others = [other for one, other in aliases(tx, branch.dataflow_id) if one == name]
    saved = of_datasets.where(edits.c.name.in_(others), edits.c.digest.is_not(None))
    return bool(lost.difference(tx.execute(saved).scalars()))


def _saved(kind: str, *paths: str) -> "sa.Select[*tuple[Any, ...]]":
    """Some fields of each definition of a kind that any version saved."""
    columns = (sa.func.json_extract(definitions.c.body, path) for path in paths)
    saved = edits.join(versions).join(definitions, definitions.c.digest == edits.c.digest)
    return sa.select(*columns).select_from(saved).where(edits.c.kind == kind)


def retract(tx: Tx, dataflow_id: int, names: Collection[str], what: str) -> None:
    """Leave the errors, logs and import notes of the steps called `names` to live screens, from now on."""
    names = {*names, *(other for name, other in aliases(tx, dataflow_id) if name in names)}
    query = (
        sa.select(steps.c.run_id, steps.c.body, runs.c.kind)
        .join(runs)
        .where(runs.c.dataflow_id == dataflow_id, steps.c.name.in_(list(names)))
    )
    for run_id, body, kind in tx.execute(query).all():
        step = decode(StepRecord, body)
        quoting, problem = step.notes if kind == RunKind.IMPORT or step.read_files else (), step.problem
        if step.live_only or not (problem or quoting or step.has_log):
            continue
        notes, passages = withhold_notes(step.notes, quoting, what)
        step = replace(step, notes=notes, live_only=True)
        if passages:
            step = replace(step, detail=details.keep(tx.database, passages, step.trail))
        if problem:
            step = replace(step, problem=_retract_problem(tx, run_id, step, problem, what))
        _rewrite(tx, run_id, step)
        tx.leaves_no_trace |= bool(problem or quoting)


def close_attempts(tx: Tx, branch: Branch, user: str, name: str, trail: Callable[[], Trail]) -> None:
    """Failed attempts to bring a source its rows, on the branch or by the user, now take the right to the `trail`."""
    theirs = (runs.c.branch_id == branch.id) | (runs.c.user == user)
    named = (runs.c.dataflow_id == branch.dataflow_id) & (steps.c.name == name)
    _close(tx, named & theirs, lambda step: bool(step.problem and not step.inputs), trail)


def close_untraced(
    tx: Tx, dataflow_id: int, production: Branch | None, names: Collection[str], trail: Callable[[], Trail]
) -> None:
    """The same for what was retracted of steps from before a team, since nothing recorded whose rows they had.

    Production's own runs had none that can still be marked.
    """
    old = (runs.c.dataflow_id == dataflow_id) & (runs.c.id <= trails.last_run_without(tx))
    if production:
        reviews = runs.c.kind.in_([RunKind.APPROVAL.value, RunKind.REHEARSAL.value]) & ~runs.c.published
        old &= (runs.c.branch_id != production.id) | reviews
    _close(tx, old & steps.c.name.in_(list(names)), lambda step: step.live_only, trail)


def _close(
    tx: Tx, among: sa.ColumnElement[bool], wanted: Callable[[StepRecord], bool], trail: Callable[[], Trail]
) -> None:
    query = sa.select(steps.c.run_id, steps.c.body, runs.c.problem).join(runs).where(among)
    for run_id, body, of_run in tx.execute(query).all():
        if wanted(step := decode(StepRecord, body)):
            _rewrite(tx, run_id, replace(step, trail=joined(step.trail, more := trail())))
            problems = step.problem, of_run and decode(Problem, of_run)
            for detail in (step.detail, *(each.detail for each in problems if each)):
                details.extend_trail(tx.database, detail, more)


def _rewrite(tx: Tx, run_id: int, step: StepRecord) -> None:
    this = (steps.c.run_id == run_id) & (steps.c.name == step.name)
    tx.execute(steps.update().where(this), {"body": encode(step).decode()})


def _retract_problem(tx: Tx, run_id: int, step: StepRecord, problem: Problem, what: str) -> Problem:
    """A run's own problem repeats that of its first failed step."""
    saved, passages = withhold_problem(replace(problem, discreet=""), what, in_the_log(run_id, step.name))
    saved = replace(saved, detail=details.keep(tx.database, passages, step.trail))
    body = tx.execute(sa.select(runs.c.problem).where(runs.c.id == run_id)).scalar()
    if body and problem.message in (own := decode(Problem, body)).message:
        told = replace(saved, kind=own.kind, message=own.message.replace(problem.message, saved.message))
        tx.change(runs, run_id, problem=encode(told).decode())
    return saved
