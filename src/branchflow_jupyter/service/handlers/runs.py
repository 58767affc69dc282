"""Starting, following and cancelling runs."""

import time
from dataclasses import replace

from ...api import runs as api
from ...model.errors import NotFound, Unavailable
from ...model.left_out import left_out
from ...model.names import is_among
from ...model.plan import plan, wanted_by_name
from ...model.status import Action, RunKind, RunStatus
from ...model.withholding import Passage
from ...state import branches, dataflows, details, runs
from ..core.access import admit_now, take_on
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.logs import log_path
from ..core.outlooks import failing_among
from ..core.project import Call
from ..core.watched import look_at_folders
from ..running.dry_runs import dry_run
from ..running.queue import POLL_SECONDS, cancel, describe_run, enqueue, launch, reap, wait_for_an_end
from ..running.runs import plan_of, run_targets
from ..running.watching import sources_for

_LONGEST_WAIT = 30.0


@handles
def plan_run(call: Call, op: api.PlanRun) -> api.PlanInfo:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        wanted = wanted_by_name(view.definitions, op.targets, every=op.every, force=op.force)
        look_at_folders(
            call.project, view, asked=sources_for(view, wanted) if view.definitions.watched else ()
        )
        plan = plan_of(view, op)
        warnings = failing_among(view, (step.name for step in plan.steps if step.action is not Action.BLOCK))
        left = left_out(view.readings, passed := plan.passes_over(view.definitions))
        found = ((name, view.readings.arrivals.get(name)) for name in passed)
        warnings += tuple(f"{name}: {x.held}." for name, x in found if x and x.held and not x.on_request)
        return api.PlanInfo(view.branch.name, dry_run(call.project, view, plan), warnings, left)


@handles
def start_run(call: Call, op: api.StartRun) -> api.RunInfo:
    with call.project.db.write(durable=False) as tx:
        view = locate(tx, op.on)
        view.standing(call.user).must_own_branch("run it")
        # A mistyped or blocked name is refused before there is a run to show for it.
        wanted = wanted_by_name(view.definitions, op.targets, every=op.every, force=op.force)
        declared = (
            each.definitions.transformations.get(name)
            for each in (view, view.main)
            for name in wanted.insisted
        )
        if any(step.unsafe or step.writer or step.main_only for step in declared if step):
            plan(view.readings, wanted)
        take_on(view)
        run = enqueue(call, view, RunKind.RUN)
    return launch(call.project, run, lambda job: run_targets(job, op))


@handles
def watch_run(call: Call, op: api.WatchRun) -> api.RunInfo:
    project, start = call.project, time.monotonic()
    while True:
        ours = op.id in project.stoppers
        with project.db.read() as tx:
            run, waited = runs.get(tx, op.id), time.monotonic() - start
            # Progress is passed on a few times a second, and the end at once.
            moved = run.revision != op.revision and waited >= POLL_SECONDS
            answer = (
                describe_run(tx, run)
                if moved or not run.status.active or waited >= min(op.wait, _LONGEST_WAIT)
                else None
            )
            if run.status.active and (problem := project.unrecorded.get(op.id)):
                return replace(describe_run(tx, run), status=RunStatus.FAILED, problem=problem)
        if reap(project, [run]):
            continue
        if answer:
            return answer
        call.cancellation.check()
        wait_for_an_end(project, unless=lambda ours=ours: ours and op.id not in project.stoppers)  # type: ignore[misc]


@handles
def list_runs(call: Call, op: api.ListRuns) -> tuple[api.RunInfo, ...]:
    with call.project.db.read() as tx:
        branch = locate(tx, op.on).branch
        queue = runs.queue_of(tx, branch.id)
    reap(call.project, queue)
    with call.project.db.read() as tx:
        return tuple(describe_run(tx, run) for run in runs.latest(tx, branch, max(0, min(op.limit, 1000))))


@handles
def cancel_run(call: Call, op: api.CancelRun) -> api.RunInfo:
    with call.project.db.write(durable=False) as tx:
        run = runs.get(tx, op.id)
        if not is_among(call.user, run.user) and (branch := branches.by_id(tx, run.branch_id)):
            BranchView(tx, dataflows.by_id(tx, run.dataflow_id), branch).standing(call.user).must_own_either(
                "cancel its runs"
            )
        if op.unwanted and (stop := call.project.stoppers.get(run.id)):
            stop(Unavailable("The command was terminated, perhaps by a time limit.", "Run it again."))
        else:
            cancel(call.project, tx, [run])
    return watch_run(call, api.WatchRun(op.id))


@handles
def read_log(call: Call, op: api.ReadLog) -> str:
    with call.project.db.read() as tx:
        steps = {step.name: step for step in runs.steps_of(tx, runs.get(tx, op.id).id)}
    if (step := steps.get(op.step)) is None:
        raise NotFound.among("step", op.step, steps)
    admit_now(call.project, step.trail)
    path = log_path(call.project, op.id, op.step)
    printed = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    withheld = (
        passage.whole
        for detail in (step.detail, step.problem.detail if step.problem else None)
        for passage in _withheld(call, detail)
    )
    return printed + "".join(f"{text}\n" for text in withheld if text)


@handles
def read_detail(call: Call, op: api.ReadDetail) -> tuple[Passage, ...]:
    return _withheld(call, op.id)


def _withheld(call: Call, detail: str | None) -> tuple[Passage, ...]:
    found = details.read(call.project.db, detail)
    admit_now(call.project, found.trail)
    return found.passages
