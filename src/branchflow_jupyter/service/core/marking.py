"""What follows when a dataset becomes sensitive after its rows have been used."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from ...model import graph
from ...model.definitions import Dataset, Definitions, Sensitivity
from ...model.errors import Refused
from ...model.modes import refresh_of
from ...model.names import without_branch
from ...model.results import Result
from ...model.status import RunKind
from ...model.unit_tests.selection import notes_on_copied_rows
from ...model.withholding import rows_at
from ...state import dataflows, events, pointers, results, runs, trails
from ...state.database import Tx, new_id
from ...state.retracting import (
    close_attempts,
    close_untraced,
    inputs_of_checks,
    inputs_of_recorded_steps,
    retract,
    steps_that_failed_checks,
    was_deleted,
)
from .branch_views import BranchView, view_of
from .trails import entering, of_old_logs, raise_forerunners

_MARKED = "dataset.mark"


def marking_notes(before: Definitions, now: Dataset) -> tuple[str, ...]:
    """What to tell whoever makes an existing dataset sensitive."""
    earlier = before.datasets.get(now.name)
    was, level = earlier and earlier.sensitivity, now.sensitivity
    if not earlier or not level or level.storable or (was and not was.storable):
        return ()
    return (
        f"Notebooks that showed rows of {now.name} keep them until a Jupyter Server saves them again. "
        "Clear those that are closed or are saved by other tools, and whatever your own code printed or raised. "
        "Checkpoints and earlier backups keep them too.",
        *notes_on_copied_rows(before, now.name),
    )


def pass_on_sensitivity(view: BranchView, name: str) -> None:
    """Rows that were made from a dataset stay at its level, even once their code no longer reads it."""
    held, raised = view.state.results, {}
    read = [(other, each) for other, rows in held.items() if rows.recipe for each, _ in rows.recipe.inputs]
    ever = graph.downstream(view.definitions, [name], inputs_of_recorded_steps(view.tx, view.dataflow.id))
    older = [other for other in ever & held.keys() if _has_earlier_rows(held[other], ever, held)]
    for other in graph.downstream(view.definitions, [name, *older], read) & held.keys():
        level = Sensitivity.highest(
            [view.readings[name].sensitivity, view.readings[other].sensitivity, held[other].sensitivity]
        )
        if level != held[other].sensitivity:
            raised[other] = replace(held[other], id=new_id(), sensitivity=level)
    stored = view.stored(raised)
    for other, result in raised.items():
        results.store(view.tx, stored[other].id, result)
    pointers.point(view.tx, view.branch, raised, stored)


def _has_earlier_rows(rows: Result, of: Collection[str], held: Mapping[str, Result]) -> bool:
    """Whether they may come from what some datasets had before, which these may have made from other inputs."""
    inputs = rows.recipe.inputs if rows.recipe else ()
    changed = (each for each, identity in inputs if each not in held or held[each].identity != identity)
    return refresh_of(rows.mode).accumulates or any(each in of for each in changed)


def retract_what_was_said(
    view: BranchView, after: Definitions, name: str, user: str, *, by_a_run: bool
) -> None:
    """Earlier runs may have quoted the rows of a dataset, if it has now become sensitive."""
    tx, dataflow = view.tx, view.dataflow
    earlier, level = view.definitions.datasets.get(name), after.datasets[name].sensitivity
    if not level or level.storable or level == (earlier and earlier.sensitivity):
        return
    made = _ever_made_from(tx, dataflow.id, after, [name])
    if earlier or (view.role != "production" and was_deleted(tx, view.branch, name)):
        if not by_a_run:
            _check_nothing_runs(view, name, level)
        events.record(tx, user, _MARKED, dataflow.name, view.branch.name, name)
        made = _with_checked(tx, dataflow.id, made)
    retract(tx, dataflow.id, made, rows_at(level))
    if trails.are_kept(tx):
        now = view_of(tx, view.branch.id)
        close_attempts(
            tx, view.branch, user, name, lambda: entering(now, now.ensure_stored([name])[name], level)
        )
        # What arrives there was marked on its branch, and an earlier dataset of its name had a level of its own.
        if view.role != "production":
            raise_forerunners(now, name)
            production = now.main.branch if dataflow.deployed else None
            close_untraced(tx, dataflow.id, production, made, lambda: of_old_logs(now.main))


def retract_for_marks_after(tx: Tx, dataflow_id: int, event_id: int) -> set[str]:
    """For a run that was under way on another branch, and goes on to report at the old level. Gives the steps."""
    if not (marked := events.subjects_of(tx, dataflows.by_id(tx, dataflow_id).name, _MARKED, after=event_id)):
        return set()
    made = _with_checked(tx, dataflow_id, _ever_made_from(tx, dataflow_id, Definitions(), marked))
    retract(tx, dataflow_id, made, rows_at(None))
    return made


def _ever_made_from(tx: Tx, dataflow_id: int, definitions: Definitions, names: Collection[str]) -> set[str]:
    """By name, on any branch. That decides what is only shown live, while a step's own trail says who may read it.

    Other dataflows are not reached: they read only production, which fixes a dataset's level.
    """
    reads = ((reader, without_branch(read)) for reader, read in inputs_of_recorded_steps(tx, dataflow_id))
    return graph.downstream(definitions, names, reads)


def _with_checked(tx: Tx, dataflow_id: int, made: set[str]) -> set[str]:
    if made.isdisjoint(map(without_branch, inputs_of_checks(tx, dataflow_id))):
        return made
    return made | steps_that_failed_checks(tx, dataflow_id)


def _check_nothing_runs(view: BranchView, name: str, level: Sensitivity) -> None:
    """A run that has begun would go on to report and to store the rows at their old level."""
    for run in runs.active_in(view.tx, view.dataflow.id):
        reviews = run.kind in (RunKind.APPROVAL, RunKind.REHEARSAL)
        if run.started and (reviews or run.branch_id == view.branch.id):
            raise Refused(
                f"{name!r} cannot become {level} during run {run.id}, which could still quote its rows.",
                f"Wait for that run or cancel it, and try again. In a cell: `%runs cancel {run.id}`.",
            )


def shown_before_marking(view: BranchView) -> set[str]:
    """The datasets that were marked late, with all that was ever made from them, even if it is gone or remade."""
    marked = [
        name
        for name in events.subjects_of(view.tx, view.dataflow.name, _MARKED)
        if not view.definitions.defines(name) or not view.readings[name].sensitivity.storable
    ]
    return _ever_made_from(view.tx, view.dataflow.id, view.definitions, marked) if marked else set()
