"""Finishes an erasure, once the rebuilt rows are published. Whatever cuts it short, it can be taken up again."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...model.errors import RunFailed, listed
from ...model.plan import Wanted, plan
from ...model.rebuild_queries import without_values
from ...model.status import RunKind, RunStatus
from ...state import (
    branches,
    catalog,
    dataflows,
    datasets,
    erasing,
    events,
    garbage,
    rebuilds,
    renames,
    results,
    runs,
)
from ...state.database import Tx
from ...state.datasets import StoredDataset
from ...state.erasing import Erasure
from ...state.runs import Run
from ..core.branch_views import BranchView, view_of
from ..core.logs import log_path
from ..core.project import Call, Project
from .execution import Execution
from .extent import Extent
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
        first = f"See that {listed(stale)} can run. " * bool(stale)
        found.append(f"The erasure of run {run_id} is not finished. {first}`branchflow gc` finishes it.")
    return found


def finish(project: Project, run_id: int, may_wait: Callable[[], bool]) -> str | None:
    """Returns what is left to do, if anything is."""
    with project.db.read() as tx:
        if (erasure := erasing.unfinished(tx).get(run_id)) is None:
            return None
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def patient() -> bool:
        return may_wait() and time.monotonic() < deadline

    _refresh_other_dataflows(project, erasure, patient)
    with project.maintenance_lock():
        while True:
            with project.db.write() as tx:
                if not (busy := _make_way(project, tx, erasure, run_id)):
                    stale = _stale_addresses(tx, erasure)
                    doomed, logs = _forget(project, tx, erasure, run_id)
                    break
            if not reap(project, busy):
                if not patient():
                    return f"run {busy[0].id} may still be reading the erased values, so they are not deleted yet"
                wait_for_an_end(project)
        for path in doomed:
            project.warehouse.remove_file(path)
    _clear_loose_files(project, logs)
    with project.db.write() as tx:
        tx.leaves_no_trace = True
        erasing.end(tx, run_id)
        if stale:
            others = tuple(
                each for each in erasure.copies if each[0] != view_of(tx, erasure.home).dataflow.id
            )
            erasing.begin(tx, run_id, replace(erasure, copies=others))
    return f"{listed(stale)} could not be computed again, and still has the erased values" if stale else None


def _stale(tx: Tx, erasure: Erasure) -> list[tuple[BranchView, list[str]]]:
    """In other dataflows' production, the steps that have yet to run on the rebuilt rows."""
    ids: dict[int, set[str]] = defaultdict(set)
    for _, copy in erasure.copies:
        ids[copy.branch_id].add(copy.dataset)
    found = []
    for branch_id in ids.keys() - {erasure.home}:
        if branches.by_id(tx, branch_id) and (view := view_of(tx, branch_id)).role == "production":
            names = (name for name, each in view.definitions.datasets.items() if each.id in ids[branch_id])
            if stale := sorted(name for name in names if view.readings[name].stale):
                found.append((view, stale))
    return found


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


def _forget(
    project: Project, tx: Tx, erasure: Erasure, run_id: int
) -> tuple[list[str], list[tuple[int, str]]]:
    """Returns the files that may then go, and the steps whose logs may."""
    stored: list[StoredDataset] = []
    logs, everywhere = [], dataflows.every(tx)
    for dataflow in everywhere:
        if not (copies := [copy for each, copy in erasure.copies if each == dataflow.id]):
            continue
        main = view_of(tx, branches.main(tx, dataflow.id).id)
        found = datasets.with_ids(tx, dataflow, {copy.dataset for copy in copies})
        stored += found.values()
        current = {each.id: name for name, each in main.definitions.datasets.items()}
        for branch_id, dataset_id in (copy for copy in copies if copy.dataset in found):
            stays = branch_id == main.branch.id and (dataflow.deployed or branch_id == erasure.home)
            erasing.forget_copy(
                tx, branch_id, found[dataset_id].id, keep_current=stays and dataset_id in current
            )
            if stays and found[dataset_id].metadata_location:
                _forget_snapshots(project, main, found[dataset_id])
        names = {name for name, ids in renames.ids_once_called(tx, dataflow.id).items() if ids & found.keys()}
        logs += erasing.forget_what_was_said(
            tx, dataflow.id, names | {copy.dataset for copy in copies}, run_id
        )
        _mask_queries(main, [each.id for each in found.values()])
        events.record(
            tx,
            "branchflow",
            "dataset.erase",
            dataflow.name,
            None,
            ", ".join(sorted(current[each] for each in found.keys() & current.keys())),
        )
    erasing.forget_unheld(
        tx, [each.id for each in stored], [branches.main(tx, each.id).id for each in everywhere]
    )
    used = {file.path for file in garbage.files_in_use(tx)} | _metadata_in_use(project, tx, stored)
    files = (file.path for each in stored for file in project.warehouse.files_in(each.folder))
    return [path for path in files if path not in used], logs


def _forget_snapshots(project: Project, main: BranchView, stored: StoredDataset) -> None:
    from ...warehouse.snapshots import write_snapshot  # pyiceberg takes a second to import.

    held = main.state.results[stored.name]
    location = write_snapshot(
        project.warehouse,
        stored.folder,
        stored.metadata_location,
        held.schema,
        results.files_of(main.tx, held),
        row_count=held.row_count,
        partitioning=held.partitioning,
        afresh=True,
    )
    catalog.point(main.tx, main.dataflow, replace(stored, metadata_location=None), location)


def _metadata_in_use(project: Project, tx: Tx, stored: list[StoredDataset]) -> set[str]:
    from ...warehouse.metadata import trimmed

    ids, warehouse = {each.id for each in stored}, project.warehouse
    tables = (each for dataflow in dataflows.every(tx) for each in datasets.published(tx, dataflow))
    locations = [each.metadata_location or "" for each in tables if each.id in ids]
    return {
        path for each in locations for path in (warehouse.relative(each), *trimmed(warehouse, each, 0)[1])
    }


def _mask_queries(main: BranchView, dataset_ids: list[int]) -> None:
    """All but those that a branch has yet to merge."""

    def named_by(view: BranchView) -> set[str | None]:
        return {each.query for dataset in view.definitions.datasets.values() for each in dataset.rebuilds}

    views = (replace(main, branch=each) for each in branches.of_dataflow(main.tx, main.dataflow.id))
    needed = set().union(*map(named_by, views)) - named_by(main)
    for query in rebuilds.queries_of(main.tx, dataset_ids):
        if query.id not in needed and not query.masked:
            rebuilds.mask_query(main.tx, query.id, without_values(query.text))


def _clear_loose_files(project: Project, logs: list[tuple[int, str]]) -> None:
    """Nothing says which datasets a query's stored rows or a withheld error came from, so all of those go."""
    project.answers.clear()
    stored_rows = (
        path for kind in ("query", "table") for path in (project.home / "scratch").glob(f"*/*.{kind}")
    )
    for path in (
        *(log_path(project, *each) for each in logs),
        *(project.home / "logs").glob("*.detail"),
        *stored_rows,
    ):
        path.unlink(missing_ok=True)
