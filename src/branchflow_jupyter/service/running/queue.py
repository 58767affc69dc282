"""Whatever changes a branch's data takes its turn in that branch's queue, as a run."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Protocol

from ...api.runs import CheckWarning, RunInfo, StepInfo
from ...engines.pool import RunWorkers
from ...model.access import joined
from ...model.codec import all_converted
from ...model.errors import BranchflowError, Problem, Refused, Unavailable, disk_trouble
from ...model.results import Trail
from ...model.status import Outcome, RunKind, RunStatus
from ...state import dataflows, events, runs
from ...state.database import Tx, now
from ...state.records import StepRecord
from ...state.runs import Run
from ..core.access import acting_for, is_acting_for, owner_of, why_refused
from ..core.alerts.noticing import notice_run
from ..core.branch_views import BranchView, view_of
from ..core.gate import RunGate
from ..core.marking import retract_for_marks_after
from ..core.project import Call, Project

POLL_SECONDS = 0.1
"""How soon a change by another process is noticed."""
_CANCELLED = "The run was cancelled."

_log = logging.getLogger(__name__)


def cancelled() -> Refused:
    return Refused(_CANCELLED)


class Working(Protocol):
    """A run or a test, as far as executing a step goes."""

    project: Project
    workers: RunWorkers


class Job:
    """A run that this process executes."""

    def __init__(self, project: Project, run: Run) -> None:
        self.project = project
        self.run = run
        self.workers = RunWorkers(project.pool)
        self.gate = RunGate(project.db, run.id)
        self.stopped_for: BranchflowError | None = None
        self.warnings: dict[str, dict[str, CheckWarning]] = {}
        """By step and check, what the latest evaluation found. A step is reported with its own."""
        self.took_files = False
        """Whether it has published watched files, which stay whatever becomes of its steps."""
        self.began_after: int | None = None
        """The last event before its turn came."""
        self.proposed: dict[int, Trail] = {}
        """Of a request's run: by stored dataset, what ties the rows that enter it to the branch that they are from."""
        self._announced: set[str] = set()

    def view(self, tx: Tx) -> BranchView:
        return view_of(tx, self.run.branch_id)

    def stop(self, reason: BranchflowError) -> None:
        self.stopped_for = self.stopped_for or reason
        self.workers.stop(reason)

    def broken_off(self, step: StepInfo, error: BranchflowError) -> StepInfo:
        """A step that ended in `error`. Once the run has been stopped, that is only how the stop showed."""
        if self.stopped_for and self.stopped_for.message == _CANCELLED:
            return replace(step, outcome=Outcome.CANCELLED)
        # At once, since whatever is then added to the message would be withheld with it.
        problem = Problem.of(self.stopped_for or error)
        return self.gate.step(replace(step, outcome=Outcome.FAILED, problem=problem))

    def check_not_cancelled(self, tx: Tx) -> None:
        run = runs.find(tx, self.run.id)
        if run is None or run.cancelling or not run.status.active:
            self.stop(cancelled())
        if self.stopped_for:
            raise self.stopped_for

    def _records(self, steps: Iterable[StepInfo]) -> list[StepRecord]:
        records = all_converted([self.gate.step(step) for step in steps], StepRecord)
        trails = self.gate.trails
        return [replace(each, trail=trails[each.name]) if each.name in trails else each for each in records]

    def announce(self, steps: Iterable[StepInfo]) -> None:
        """Add to the run those that it does not have yet."""
        records = self._records(step for step in steps if step.name not in self._announced)
        with self.project.db.write(durable=False) as tx:
            runs.add_steps(tx, self.run.id, records, after=len(self._announced))
        self._announced.update(step.name for step in records)

    def report(self, *steps: StepInfo) -> None:
        warned = (
            replace(step, warnings=tuple(found.values())) if (found := self.warnings.get(step.name)) else step
            for step in steps
        )
        records = self._records(warned)
        with self.project.db.write(durable=False) as tx:
            runs.update_steps(tx, self.run.id, records)
            if any(step.problem or step.notes or step.has_log for step in records):
                self.heed_marks(tx)

    def heed_marks(self, tx: Tx, problem: Problem | None = None) -> Problem | None:
        """Retract what it has said of datasets marked meanwhile. Gives its own `problem` as it may be saved."""
        if self.began_after is None or not runs.find(tx, self.run.id):
            return problem
        retracted = retract_for_marks_after(tx, self.run.dataflow_id, self.began_after)
        if problem and retracted and not (problem.detail or self.stopped_for):
            for step in runs.steps_of(tx, self.run.id):
                if step.problem and step.name in retracted:
                    return self.gate.withheld(problem, step.name)
        return problem


def enqueue(call: Call, view: BranchView, kind: RunKind) -> Run:
    """Add a run to the queue, in the write transaction of `place`. Once that commits, `launch` it."""
    run = runs.enqueue(view.tx, view.branch, kind, call.user, call.project.lease.id)
    events.record(view.tx, call.user, f"{kind}.queued", view.dataflow.name, view.branch.name, run.id)
    return run


def launch(
    project: Project, run: Run, work: Callable[[Job], object], *, then: Callable[[], None] | None = None
) -> RunInfo:
    """Do `work` in the background once it is the run's turn. `then` is called even if its turn never comes."""
    job = Job(project, run)
    project.stoppers[run.id] = job.stop
    threading.Thread(
        target=_see_through, args=(job, work, then), name=f"branchflow-run-{run.id}", daemon=True
    ).start()
    with project.db.read() as tx:
        return describe_run(tx, run, ())


def _see_through(job: Job, work: Callable[[Job], object], then: Callable[[], None] | None) -> None:
    done, failure = threading.Event(), None
    threading.Thread(target=_watch_for_cancel, args=(job, done), daemon=True).start()
    try:
        _wait_for_turn(job)
        with _for_its_owner(job):
            work(job)
    except BranchflowError as error:
        failure = error
    except Exception as error:
        failure = job.stopped_for or unexpected(error)
    done.set()
    try:
        job.workers.release_spark()
        if job.stopped_for:
            job.project.lease.clear_spills()
        if then:
            then()
        _end(job, failure)
    finally:
        with job.project.run_ended:
            del job.project.stoppers[job.run.id]
            job.project.run_ended.notify_all()
        job.workers.dismiss()


def _for_its_owner(job: Job) -> AbstractContextManager[None]:
    if not job.project.is_a_teams:
        return nullcontext()
    with job.project.db.read() as tx:
        return acting_for(job.project, owner_of(job.view(tx)))


def unexpected(error: Exception) -> BranchflowError:
    if isinstance(error, OSError):
        return disk_trouble(error)
    _log.error("A run failed unexpectedly", exc_info=error)
    failed = f"Branchflow failed unexpectedly: {type(error).__name__}"
    return BranchflowError(f"{failed}: {error}", "Please report this.", discreet=failed)


def _watch_for_cancel(job: Job, done: threading.Event) -> None:
    while not done.wait(POLL_SECONDS):
        try:
            with job.project.db.read() as tx:
                job.check_not_cancelled(tx)
        except BranchflowError:
            if job.stopped_for:
                return


def _wait_for_turn(job: Job) -> None:
    project = job.project
    while True:
        with project.db.read() as tx:
            job.check_not_cancelled(tx)
            ahead = [run for run in runs.queue_of(tx, job.run.branch_id) if run.id < job.run.id]
        if not ahead:
            break
        if not reap(project, ahead):
            wait_for_an_end(project)
    with project.db.write(durable=False) as tx:
        runs.change(tx, job.run.id, status=RunStatus.RUNNING, started=now())
        job.began_after = events.latest_id(tx)
        reserving = runs.reserving_in(tx, job.run.dataflow_id)
    reap(project, reserving)


def wait_for_an_end(project: Project, unless: Callable[[], bool] = lambda: False) -> None:
    """Sleep until a run of this process ends, or it is time to look at those of others."""
    with project.run_ended:
        if not unless():
            project.run_ended.wait(POLL_SECONDS)


def reap(project: Project, suspects: Iterable[Run]) -> bool:
    """Mark as interrupted the active runs whose process has died, and say whether there were any."""
    dead = [run for run in suspects if run.status.active and not project.lease.is_held(run.lease)]
    if dead:
        problem = Problem("Unavailable", "The process that was executing the run ended.", "Run it again.")
        with project.db.write() as tx:
            for run in dead:
                finish(project, tx, run.id, RunStatus.INTERRUPTED, problem)
    return bool(dead)


def _end(job: Job, failure: BranchflowError | None) -> None:
    problem = job.gate.problem(Problem.of(job.stopped_for or failure)) if failure else None
    # With a full disk even this cannot be written. The branch's queue waits on it, so it is tried until it can.
    while True:
        try:
            with job.project.db.write(durable=False) as tx:
                run = runs.find(tx, job.run.id)
                stopped = RunStatus.CANCELLED if run and run.cancelling else RunStatus.INTERRUPTED
                failed = stopped if job.stopped_for else RunStatus.FAILED
                problem = job.heed_marks(tx, problem)
                finish(job.project, tx, job.run.id, failed if failure else RunStatus.SUCCEEDED, problem)
            break
        except Unavailable as error:
            if not job.project.db.path.exists() or job.project.closing.is_set():
                break
            job.project.unrecorded[job.run.id] = problem or Problem.of(error)
            job.project.closing.wait(0.2)
    job.project.unrecorded.pop(job.run.id, None)


def finish(project: Project, tx: Tx, run_id: int, status: RunStatus, problem: Problem | None = None) -> None:
    """End a run, unless it has ended already."""
    run = runs.find(tx, run_id)
    if run is None or not run.status.active:
        return
    unfinished = []
    if status is not RunStatus.SUCCEEDED:
        unfinished = [
            step for step in runs.steps_of(tx, run_id) if step.outcome in (Outcome.WAITING, Outcome.RUNNING)
        ]
        runs.update_steps(
            tx, run_id, [replace(step, outcome=step.outcome.cut_short(status)) for step in unfinished]
        )
    runs.end(tx, run_id, status, problem)
    events.record(
        tx, run.user, f"{run.kind}.{status}", dataflows.by_id(tx, run.dataflow_id).name, run.branch, run_id
    )
    notice_run(project, tx, run, [step.name for step in unfinished if step.outcome is Outcome.RUNNING])


def cancel(project: Project, tx: Tx, doomed: Iterable[Run]) -> None:
    for run in doomed:
        if run.status.active:
            runs.change(tx, run.id, cancelling=True)
            if stop := project.stoppers.get(run.id):
                stop(cancelled())


def why_findings_are_closed(tx: Tx, run: Run, also_read: Trail = ()) -> Refused | None:
    """A rehearsal's code is not approved, and can spell values in counts and in the names of columns."""
    if run.kind is not RunKind.REHEARSAL or is_acting_for(run.user):
        return None
    read = joined(also_read, *(step.trail for step in runs.steps_of(tx, run.id)))
    return why_refused(tx, read, lead="The rehearsal read rows of")


def describe_run(tx: Tx, run: Run, steps: tuple[StepInfo, ...] | None = None) -> RunInfo:
    info = describe_in_full(tx, run, steps)
    if (closed := why_findings_are_closed(tx, run)) is None:
        return info
    failed = Problem.of(
        Refused(
            f"Its error is not shown to you. {closed.message}", f"Ask {run.user}, who ran it, what it says."
        )
    )
    bare = (StepInfo(each.name, each.outcome, each.reason, inputs=each.inputs) for each in info.steps)
    return replace(info, steps=tuple(bare), problem=info.problem and failed)


def describe_in_full(tx: Tx, run: Run, steps: tuple[StepInfo, ...] | None = None) -> RunInfo:
    return RunInfo(
        id=run.id,
        dataflow=dataflows.by_id(tx, run.dataflow_id).name,
        branch=run.branch,
        kind=run.kind,
        user=run.user,
        status=run.status,
        created=run.created,
        seconds=((run.ended or now()) - run.started).total_seconds() if run.started else None,
        revision=run.revision,
        published=run.published,
        steps=all_converted(runs.steps_of(tx, run.id), StepInfo) if steps is None else steps,
        problem=run.problem,
        left_out=run.left_out,
    )
