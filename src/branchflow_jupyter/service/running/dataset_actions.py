"""Carries out a change to one dataset that no transformation makes, as a run."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...api import BranchRef
from ...api.runs import RunInfo, StepInfo
from ...model import writes
from ...model.access import joined
from ...model.dataset_rights import DatasetRights
from ...model.errors import Refused
from ...model.modes import Update
from ...model.names import is_local
from ...model.reading import Reading
from ...model.results import Result
from ...model.status import Outcome, RunKind
from ...state import events, filesets, results
from ...state.datasets import StoredDataset
from ...worker.protocol import Rewrite, Table, Written
from ..core.access import admit_now
from ..core.branch_views import BranchView, locate
from ..core.datasets import rights_over
from ..core.project import Call
from ..core.workers import ask
from .arranging import Arranger
from .checks import Checks, OtherChecks
from .failures import failing_as
from .keeping import Handover
from .publish import Alongside, publish
from .queue import Job, enqueue, launch
from .trails import hold

_ON_ITS_ROWS = (RunKind.RESET, RunKind.RESTORE, RunKind.DROP_COLUMN)


@dataclass(frozen=True)
class Subject:
    """The dataset in question, once it is the run's turn."""

    view: BranchView
    name: str
    rights: DatasetRights
    reading: Reading
    stored: StoredDataset


@dataclass(frozen=True)
class Change:
    note: str
    result: Result | None = None
    rewrite: bool = False
    """Whether the result's files hold values that its schema no longer has."""
    gives_up: Callable[[str], bool] | None = None
    """Which of the dataset's untaken batches it drops."""
    checks: Checks | None = None
    others: OtherChecks | None = None
    """These only warn, since several datasets are put back one at a time."""
    alongside: Alongside | None = None


def queue_action(
    call: Call, ref: BranchRef, address: str, kind: RunKind, decide: Callable[[Subject], Change]
) -> RunInfo:
    """`decide` is asked twice: now, so that a refusal starts no run, and again when it is the run's turn."""

    def subject(view: BranchView) -> Subject:
        if not is_local(address):
            raise Refused(
                f"{address!r} is not on this branch, so it cannot be changed from here.",
                "Switch to where it is.",
            )
        name = view.definitions.dataset(address).name
        if kind in _ON_ITS_ROWS or (kind is RunKind.CLONE and view.readings[name].behind):
            view.readings[name].check_writable()
        stored = view.ensure_stored([name])[name]
        return Subject(view, name, rights_over(view, name, call.user), view.readings[name], stored)

    def work(job: Job) -> None:
        with job.project.db.write(durable=False) as tx:
            found = subject(job.view(tx))
            change = decide(found)
        _apply(job, found, change)

    with call.project.db.write(durable=False) as tx:
        view = locate(tx, ref)
        decide(subject(view))
        run = enqueue(call, view, kind)
    return launch(call.project, run, work)


def _apply(job: Job, subject: Subject, change: Change) -> None:
    info, result = StepInfo(subject.name, Outcome.RUNNING, str(job.run.kind)), change.result
    job.gate.levels[subject.name] = subject.reading.sensitivity
    hold(job, subject.name, joined(*(each.trail for each in (subject.reading.result, result) if each)))
    job.announce([info])
    with failing_as(job, info):
        result = result and _written(job, subject, change, result)

    def alongside(view: BranchView) -> None:
        if change.alongside:
            change.alongside(view)
        events.record(
            view.tx,
            job.run.user,
            f"dataset.{job.run.kind}",
            view.dataflow.name,
            view.branch.name,
            change.note,
        )

    job.report(
        replace(
            info, outcome=Outcome.COMPUTED, rows=result.row_count if result else None, notes=(change.note,)
        )
    )
    publish(
        job,
        {subject.name: result} if result else {},
        subject.view.definitions,
        alongside=alongside,
        handover=Handover(given_up={subject.name: change.gives_up} if change.gives_up else {}),
    )


def _written(job: Job, subject: Subject, change: Change, result: Result) -> Result:
    """Stored and checked, and yet to be published."""
    update = _rewritten(job, subject, result) if change.rewrite else Update(result)
    if job.run.kind is RunKind.RESTORE:
        admit_now(job.project, update.result.trail)
        update = Arranger(job, subject.stored, subject.reading.dataset).settled(update)
    with job.project.db.write(durable=False) as tx:
        checked = change.checks.identity if change.checks else update.result.checked
        result = results.store_update(tx, subject.stored.id, update.but(checked=checked))
    if change.checks:
        change.checks.run(job, result)
    if change.others:
        change.others.run(job, result, blocking=False)
    return result


def _rewritten(job: Job, subject: Subject, result: Result) -> Update:
    """Copy each file with only the result's columns. File by file, so that its batches stay apart."""
    project, copies = job.project, {}
    with project.db.read() as tx:
        held = {each: filesets.files_of(tx, each) or [] for each in (result.files, result.marks) if each}
        files = {
            file.path: file for file in (*results.other_files_of(tx, result), *results.files_of(tx, result))
        }
    Arranger(job, subject.stored, None).check_sound(list(files.values()))
    for file in files.values():
        path = project.warehouse.new_data_file(subject.stored.folder)
        table = Table(subject.name, result.schema, project.warehouse.paths([file]))
        written = ask(
            project, Rewrite(project.confinement, table, project.warehouse.path(path)), Written, job.workers
        )
        partition = file.partition if result.partitioning else ()
        copies[file.path] = project.warehouse.sealed(
            replace(file, path=path, size=written.size, checksum=0, partition=partition)
        )
    return writes.in_other_files(result, held, copies, subject.view.readings.ledgers)
