"""Finishes an erasure, once the rebuilt rows are published. Whatever cuts it short, it can be taken up again."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...model.access import joined
from ...model.errors import RunFailed, Unavailable, listed
from ...model.plan import Wanted, plan
from ...model.status import RunKind, RunStatus
from ...state import (
    branches,
    erasing,
    runs,
)
from ...state.database import Tx
from ...state.erasing import Erasure
from ...state.runs import Run
from ..core.access import owner_of, why_refused
from ..core.branch_views import BranchView, view_of
from ..core.leftovers import clear_leftovers
from ..core.project import Call, Project
from .execution import Execution
from .extent import Extent
from .forgetting import clear_loose_files, forget
from .publish import Alongside, execute_and_publish
from .queue import Job, cancel, enqueue, launch, reap, wait_for_an_end

_PATIENCE_SECONDS = 600
"""For other runs. Two dataflows that read each other could otherwise wait for ever."""


def execute_and_erase(execution: Execution, extent: Extent | None, alongside: Alongside) -> None:
    """Publish everything or nothing. An erasure is recorded in the same transaction, and carried out after it."""
    if extent is None:
        execute_and_publish(execution, atomic=True, alongside=alongside)
        return
    job = execution.job

    def recording(view: BranchView) -> None:
        alongside(view)
        erasing.begin(view.tx, job.run.id, extent.erasure)

    try:
        execute_and_publish(execution, atomic=True, alongside=recording, final=False)
    finally:
        left = finish(job.project, job.run.id, lambda: job.stopped_for is None)
    if left:
        raise RunFailed(
            f"The rebuild is published, but {left}.",
            "`branchflow gc` finishes the erasure once that is mended, and so does the server's daily cleaning.",
        ).quoting_nothing()


def resume(project: Project, *, waiting: bool) -> None:
    """Take up the erasures whose runs have ended. Without `waiting`, it does only what needs no other run."""
    with project.db.read() as tx:
        abandoned = _abandoned(project, tx)
    for run_id in abandoned:
        finish(project, run_id, lambda: waiting)


def _abandoned(project: Project, tx: Tx) -> dict[int, Erasure]:
    return {
        run_id: erasure
        for run_id, erasure in erasing.unfinished(tx).items()
        if not ((run := runs.find(tx, run_id)) and run.status.active and project.lease.is_held(run.lease))
    }


def unfinished_erasures(project: Project, tx: Tx) -> list[str]:
    """A sentence for each, with the way to finish it."""
    found = []
    for run_id, erasure in _abandoned(project, tx).items():
        stale = _stale_addresses(tx, erasure)
        first = f"See that {listed(stale)} can run, or is deleted.{_rights_lacking(tx, erasure)} " * bool(
            stale
        )
        found.append(f"The erasure of run {run_id} is not finished. {first}`branchflow gc` finishes it.")
    return found


def finish(project: Project, run_id: int, may_wait: Callable[[], bool]) -> str | None:
    """Returns what is left to do, if anything is."""
    with project.db.read() as tx:
        if (erasure := erasing.unfinished(tx).get(run_id)) is None:
            return None
    try:
        return _finish(project, run_id, erasure, may_wait)
    except Unavailable as error:
        return f"the erased values are not all deleted yet. {error.message.rstrip('.')}"


def _finish(project: Project, run_id: int, erasure: Erasure, may_wait: Callable[[], bool]) -> str | None:
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def patient() -> bool:
        return may_wait() and time.monotonic() < deadline

    _refresh_other_dataflows(project, erasure, patient)
    with project.maintenance_lock():
        while True:
            with project.db.write() as tx:
                if not (busy := _make_way(project, tx, erasure, run_id)):
                    stale, why = _stale_addresses(tx, erasure), _rights_lacking(tx, erasure)
                    doomed, folders, logs = forget(project, tx, erasure, run_id)
                    uploads = [x for each in folders for x in project.warehouse.unfinished_uploads(each)]
                    break
            if not reap(project, busy):
                if not patient():
                    return f"run {busy[0].id} may still be reading the erased values, so they are not deleted yet"
                wait_for_an_end(project)
        project.warehouse.remove_files(doomed)
        project.warehouse.abort(uploads)
        project.warehouse.forget_traces(folders)
        clear_leftovers(project)
    clear_loose_files(project, logs)
    with project.db.write() as tx:
        tx.leaves_no_trace = True
        erasing.end(tx, run_id)
        if stale:
            others = tuple(
                each for each in erasure.copies if each[0] != view_of(tx, erasure.home).dataflow.id
            )
            erasing.begin(tx, run_id, replace(erasure, copies=others))
    left = f"{listed(stale)} could not be computed again, and still has the erased values.{why}"
    return left.removesuffix(".") if stale else None


def _stale(tx: Tx, erasure: Erasure) -> list[tuple[BranchView, list[str]]]:
    """In other dataflows' production, the steps that have yet to run on the rebuilt rows."""
    ids: dict[int, set[str]] = defaultdict(set)
    for _, copy in erasure.copies:
        ids[copy.branch_id].add(copy.dataset)
    found = []
    for branch_id in ids.keys() - {erasure.home}:
        if branches.by_id(tx, branch_id) and (view := view_of(tx, branch_id)).role == "production":
            names = (name for name, each in view.definitions.datasets.items() if each.id in ids[branch_id])
            if stale := sorted(name for name in names if _has_old_rows(view, name)):
                found.append((view, stale))
    return found


def _has_old_rows(view: BranchView, name: str) -> bool:
    """An orphan with rows would have stopped the erasure, so it has lost its step since."""
    reading = view.readings[name]
    return bool(
        reading.stale or (view.definitions.orphaned(name) and reading.result and reading.result.row_count)
    )


def _rights_lacking(tx: Tx, erasure: Erasure) -> str:
    """A sentence for each dataflow that cannot run because it may not read its inputs."""
    said = ""
    for view, names in _stale(tx, erasure):
        steps = (view.definitions.transformations.get(name) for name in names)
        read = (view.readings[each].result for step in steps if step for each in step.inputs)
        if closed := why_refused(tx, joined(*(each.trail for each in read if each)), owner_of(view)):
            said += (
                f" {closed.message} Grant them, or have {view.branch.owner} delete it, or have an administrator "
                f"hand {view.dataflow.name!r} to someone who will."
            )
    return said


def _stale_addresses(tx: Tx, erasure: Erasure) -> list[str]:
    return [f"{view.dataflow.name}.{name}" for view, names in _stale(tx, erasure) for name in names]


def _refresh_other_dataflows(project: Project, erasure: Erasure, patient: Callable[[], bool]) -> None:
    """Each runs as its owner, like a schedule. One may read another, so it goes round until none succeeds."""
    for _ in {dataflow_id for dataflow_id, _ in erasure.copies}:
        with project.db.write() as tx:
            due = _stale(tx, erasure) if patient() else []
            queued = [
                (enqueue(Call(project, view.branch.owner), view, RunKind.RUN), names) for view, names in due
            ]
        for run, names in queued:
            launch(project, run, partial(_run, names=frozenset(names)))
        while any(run.id in project.stoppers for run, _ in queued) and patient():
            wait_for_an_end(project)
        with project.db.read() as tx:
            if not any(
                (now := runs.find(tx, run.id)) and now.status is RunStatus.SUCCEEDED for run, _ in queued
            ):
                return


def _run(job: Job, names: frozenset[str]) -> None:
    with job.project.db.read() as tx:
        view = job.view(tx)
        planned = plan(view.readings, Wanted(fresh=names.intersection(view.definitions.datasets)))
        execution = Execution(job, view, view.readings, planned, is_production=True)
    execute_and_publish(execution, atomic=True)


def _make_way(project: Project, tx: Tx, erasure: Erasure, run_id: int) -> list[Run]:
    """The runs that may have the old rows in hand. Those on branches are cancelled, and others are waited for."""
    active = (run for each in {each for each, _ in erasure.copies} for run in runs.active_in(tx, each))
    busy = [run for run in active if run.status is RunStatus.RUNNING and run.id != run_id]
    cancel(
        project, tx, [run for run in busy if not ((on := branches.by_id(tx, run.branch_id)) and on.is_main)]
    )
    return busy
