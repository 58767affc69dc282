"""The one way in which a branch's data changes: new pointers, in one transaction."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor

from ...model.definitions import Definitions, Mode
from ...model.results import DataFile, Result
from ...model.status import RunKind, RunStatus
from ...state import catalog, datasets, pointers, results, runs
from ...state.database import Tx
from ...state.datasets import StoredDataset
from ..core.branch_views import BranchView
from .execution import Execution
from .queue import Job, finish

Alongside = Callable[[BranchView], None]

"""Whatever else must change in the same transaction. It may refuse, and then nothing changes."""


_STAYS = {
    RunKind.APPROVAL: "The request is merged, and what was published stays. Run the writer again on the target.",
    RunKind.DEPLOY: "The dataflow is in production, and what was published stays.",
}


def execute_and_publish(
    execution: Execution, *, atomic: bool, alongside: Alongside | None = None, deploying: bool = False
) -> None:
    """The path of every run, deploy and approval, once it has its plan."""
    job, definitions = execution.job, execution.readings.definitions
    execution.compute()
    if failure := execution.failure("Nothing was published." if atomic else ""):
        if atomic:
            raise failure
        alongside, deploying = None, False
    written = {**execution.arriving, **execution.written}
    if written or alongside:
        final = not (failure or execution.writers)
        publish(
            job,
            written,
            definitions,
            alongside=alongside,
            deploying=deploying,
            final=final,
            despite_cancel=bool(failure),
        )
    if execution.writers and not (failure and execution.setting.is_production):
        if completed := execution.call_writers():
            publish(job, completed, definitions, final=False, despite_cancel=True)
        failure = execution.failure(
            _STAYS.get(job.run.kind, "What was published stays.") if written or alongside else ""
        )
    if failure:
        raise failure


def publish(
    job: Job,
    written: Mapping[str, Result],
    definitions: Definitions,
    *,
    dropped: Collection[str] = (),
    alongside: Alongside | None = None,
    deploying: bool = False,
    final: bool = True,
    despite_cancel: bool = False,
) -> None:
    """Point the job's branch at `written`, results that were made under `definitions`.

    In production the Iceberg catalog moves in the same transaction. With `final`, so does the run's status.
    """
    with job.project.db.read() as tx:
        view = job.view(tx)
        held = view.state.results
        changed = {
            name: result
            for name, result in written.items()
            if _shows(definitions, name, held.get(name), result)
        }
        tables = {**held, **written} if deploying else changed if view.role == "production" else {}
        tables = {
            name: result for name, result in tables.items() if name in definitions.datasets and result.schema
        }
        stored = datasets.find(tx, view.dataflow, {*written, *tables})
        snapshots = [
            _snapshot(tx, job, stored[name], None if deploying else held.get(name), tables[name])
            for name in tables
        ]
    with ThreadPoolExecutor(4) as threads:
        locations = dict(zip(tables, threads.map(lambda write: write(), snapshots), strict=True))
    with job.project.db.write() as tx:
        if not despite_cancel:
            job.check_not_cancelled(tx)
        if alongside:
            alongside(job.view(tx))
        view = job.view(tx)
        # Definitions can be edited during a run. Rows for a dataset that has since become another are let go.
        kept = {
            name: result
            for name, result in written.items()
            if definitions.shares_rows_with(view.definitions, name)
        }
        pointers.drop(tx, view.branch, dropped)
        pointers.point(tx, view.branch, kept, stored)
        pointers.add_history(
            tx, view.branch, {name: kept[name] for name in changed if name in kept}, job.run.id
        )
        for name, location in locations.items():
            catalog.swap(tx, view.dataflow, stored[name], location)
        if changed or dropped or deploying:
            runs.change(tx, job.run.id, published=True)
        if final:
            finish(tx, job.run.id, RunStatus.SUCCEEDED)


def _shows(definitions: Definitions, name: str, before: Result | None, after: Result) -> bool:
    """Whether a reader could tell the two apart. A new state or a passed check makes no new version of the rows."""
    return name in definitions.datasets and (
        before is None or (before.last_file, before.schema) != (after.last_file, after.schema)
    )


def _snapshot(
    tx: Tx, job: Job, dataset: StoredDataset, before: Result | None, after: Result
) -> Callable[[], str]:
    """Reads what production's next snapshot lists, and returns the work of writing it."""
    from ...warehouse.snapshots import write_snapshot  # pyiceberg takes a second to import.

    added = _appended_files(tx, before, after) if before and dataset.metadata_location else None
    files = results.files_of(tx, after) if added is None else added
    return lambda: write_snapshot(
        job.project.warehouse,
        dataset.folder,
        dataset.metadata_location,
        after.schema,
        files,
        append=added is not None,
        row_count=after.row_count,
    )


def _appended_files(tx: Tx, before: Result, after: Result) -> list[DataFile] | None:
    """The files that `after` has beyond `before`, or None if it does not simply extend it."""
    if after.mode is not Mode.APPEND:
        return None
    files = results.files_of(tx, after, after_batch=before.batch - 1)
    paths = [file.path for file in files]
    if before.last_file is None:
        return results.files_of(tx, after)
    return files[paths.index(before.last_file) + 1 :] if before.last_file in paths else None
