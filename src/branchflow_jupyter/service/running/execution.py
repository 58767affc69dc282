"""Executes a plan, independent steps side by side. It writes new files and publishes nothing."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter

from ...api.runs import StepInfo
from ...engines.pool import PARALLEL_STEPS
from ...model import feeds, graph, rounds
from ...model import plan as planning
from ...model.definitions import NO_FEED, Check, Language, Sensitivity
from ...model.errors import BranchflowError, Problem, RunFailed, listed
from ...model.left_out import left_out
from ...model.names import is_local
from ...model.plan import Plan, PlannedStep, Wanted
from ...model.reading import Readings
from ...model.results import Result
from ...model.status import Action, Outcome
from ...state import datasets, runs
from ...state.branches import Branch
from ..core.access import acting_for, owner_of
from ..core.branch_views import BranchView, origin_of
from ..core.logs import StepLog, log_path
from .catching_up import CatchUp
from .checks import CheckFailed, Checks
from .computing import Computation
from .keeping import Handover
from .queue import POLL_SECONDS, Job, unexpected
from .rebuilding import Rebuilder
from .sending import Sending
from .step_code import Setting, StepCode
from .steps import Done, Step, check_only, recheck
from .taking import Taking
from .trails import hold

_BROKEN = (Outcome.FAILED, Outcome.CANCELLED, Outcome.SKIPPED)


class Execution:
    """Create it inside the transaction that `readings` come from. From then on it sees the inputs as they were."""

    def __init__(
        self,
        job: Job,
        view: BranchView,
        readings: Readings,
        plan: Plan,
        *,
        is_production: bool,
        posing_as: Branch | None = None,
    ) -> None:
        self.job = job
        self.dataflow = view.dataflow
        self.renames = view.renames
        """The names that publishing gives the branch's datasets, and under which the run knows them."""
        self.readings = readings
        self.plan = plan
        self.setting = Setting.of(job.project, view, readings, is_production=is_production, told=posing_as)
        job.gate.mask = self.setting.masker
        job.workers.cluster = self.setting.cluster
        self.proposed: Mapping[str, Result] = {}
        """The results of the branch that is being merged, from which steps may start."""
        self.arriving: dict[str, Result] = {}
        """Results that are published with the run's own, though no step writes them."""
        self.written: dict[str, Result] = {}
        self.infos = {step.name: StepInfo(step.name, Outcome.WAITING, step.reason) for step in plan.steps}
        self._unreported: dict[str, StepInfo] = {}
        self._reported = time.monotonic()
        self.catch_up = CatchUp(readings)
        homes = {step.name: view.home_of(step.name) for step in plan.steps if not is_local(step.name)}
        self._checks_outside = {
            address: Checks.of(home.readings, name).impure for address, (home, name) in homes.items()
        }
        self._their_owners = {address: owner_of(home) for address, (home, _) in homes.items()}
        self._rebuilders = {
            step.name: Rebuilder.of(job, view, readings, step.name)
            for step in plan.steps
            if step.name in readings.definitions.rebuilt and readings[step.name].earlier
        }
        self._cloned = self._rebuilders.keys() - readings.own.results.keys()
        """The datasets whose first copy on the branch a rebuild makes from production's."""
        self._read_before = {
            name: readings[name].result for step in plan.steps if step.only for name in step.after
        }
        self._emptied: dict[str, Callable[[str], bool]] = {}
        for step in plan.steps:
            for check in readings.definitions.checks_on.get(step.name, ()):
                for name in check.inputs:
                    readings[name]

    def compute(self) -> None:
        """Execute every step but the writers."""
        if self.plan.steps:
            with self.job.project.db.write(durable=False) as tx:
                self.stored = datasets.ensure(
                    tx, self.dataflow, self.readings.definitions, list(filter(is_local, self.infos))
                )
            self.job.announce(self.infos.values())
            if self._rebuilders:
                self._execute(
                    [replace(each, after=()) for each in self.plan.steps if each.name in self._rebuilders],
                    rebuilding=True,
                )
            steps = [step for step in self.plan.steps if not self._is_writer(step)]
            later = rounds.unsettled(
                self.readings.definitions, self.plan.rounds, {step.name: step.after for step in steps}
            )
            self._execute([step for step in steps if step.name not in later])
            if later:
                for number in range(len(self.plan.rounds)):
                    self._make_up_for(number, later)
                self.catch_up.begin(None)
                self._execute([step for step in steps if step.name in later])
            self._drop_untaken_batches()

    def _make_up_for(self, number: int, later: set[str]) -> None:
        self.catch_up.begin(each := self.plan.rounds[number])
        names = rounds.steps_of_round(self.readings, self.plan.rounds, number, later)
        steps = [
            step
            for step in self.plan.steps
            if step.name in names and step.action not in (Action.CHECK, Action.PARTITION, Action.REBUILD)
        ]
        self._execute(steps)
        for name in each.takers:
            if self.job.stopped_for or self.infos[name].outcome in _BROKEN:
                self._hold_back(steps, name)
            else:
                self.catch_up.deliver(name)

    def _hold_back(self, steps: list[PlannedStep], taker: str) -> None:
        """An impure step goes no further, since it would otherwise see the kept batch after later ones."""
        for planned in steps:
            info = self.infos[planned.name]
            impure = not self.readings.definitions.transformations[info.name].pure
            if (
                info.outcome not in _BROKEN
                and impure
                and feeds.passes_on(self.readings.definitions, info.name)
            ):
                self._note(replace(info, outcome=Outcome.SKIPPED, reason=f"{taker!r} did not complete"))

    @property
    def handover(self) -> Handover:
        return replace(self.catch_up.handover, cloned=self._cloned, given_up=self._emptied)

    @property
    def writers(self) -> list[PlannedStep]:
        return [step for step in self.plan.steps if self._is_writer(step)]

    def call_writers(self) -> dict[str, Result]:
        """Execute the writers, and return the record of those that completed."""
        self._execute(self.writers)
        return {step.name: self.written[step.name] for step in self.writers if step.name in self.written}

    def report_left_out(self) -> None:
        """Once it has computed, record the steps that data may still wait for."""
        steps = self.readings.definitions.transformations
        passed = self.plan.passes_over(self.readings.definitions)
        names = [x for x in passed if x in steps and (steps[x].fetches or steps[x].feed == NO_FEED)]
        for name in names:
            self.readings.reread(name)
        if left := left_out(self.readings, (*self.readings.arrivals, *names)):
            with self.job.project.db.write(durable=False) as tx:
                runs.record_left_out(tx, self.job.run.id, left)

    def failure(self, consequence: str = "") -> BranchflowError | None:
        failed = [info for info in self.infos.values() if info.outcome is Outcome.FAILED]
        if self.job.stopped_for or not failed or (problem := failed[0].problem) is None:
            return self.job.stopped_for
        others = f"{listed(info.name for info in failed[1:])} failed too. " if failed[1:] else ""
        ending = f"\n{others}{consequence}".rstrip()
        return RunFailed(
            f"{failed[0].name!r} failed. {problem.message}{ending}", problem.hint, detail=problem.detail
        )

    def _is_writer(self, planned: PlannedStep) -> bool:
        step = self.readings.definitions.transformations.get(planned.name)
        return step is not None and step.writer

    def _execute(self, steps: list[PlannedStep], *, rebuilding: bool = False) -> None:
        by_name = {step.name: step for step in steps}
        order = TopologicalSorter(
            {step.name: [name for name in step.after if name in by_name] for step in steps}
        )
        order.prepare()
        ready: list[str] = []
        running: dict[Future[tuple[StepInfo, Result | None]], str] = {}
        with ThreadPoolExecutor(PARALLEL_STEPS, "branchflow-step") as threads:
            while order.is_active() and not (self.job.stopped_for and not running):
                ready += order.get_ready()
                if ready and len(running) < PARALLEL_STEPS and not self.job.stopped_for:
                    name = ready.pop(0)
                    if task := self._begin_rebuild(name) if rebuilding else self._begin(by_name[name]):
                        running[threads.submit(copy_context().run, task)] = name
                    else:
                        order.done(name)
                    continue
                # Nobody looks more often, and a quick step would spend a tenth of its time on being recorded.
                if (patience := self._reported + POLL_SECONDS - time.monotonic()) <= 0:
                    self._report()
                for future in wait(running, patience if self._unreported else None, FIRST_COMPLETED).done:
                    (self._conclude_rebuild if rebuilding else self._conclude)(*future.result())
                    order.done(running.pop(future))
        self._report()

    def _begin_rebuild(self, name: str) -> Callable[[], tuple[StepInfo, Result | None]]:
        log = StepLog(log_path(self.job.project, self.job.run.id, name), self.job.gate.mask)
        self.job.gate.levels[name] = self._rebuilders[name].level
        hold(self.job, name, self._rebuilders[name].trail)
        self._note(
            info := replace(self.infos[name], outcome=Outcome.RUNNING, inputs=self._rebuilders[name].origins)
        )
        return partial(self._timed, info, self._rebuilders[name].execute, log)

    def _conclude_rebuild(self, info: StepInfo, result: Result | None) -> None:
        if info.outcome is Outcome.WAITING:
            self._note(info)
            self.readings.reread(info.name, result)
        else:
            self._conclude(info, result)
            self.catch_up.remember(info)
            if result and (batch := self._rebuilders[info.name].batch_emptied_by(result)):
                self._emptied[info.name] = {batch}.__contains__

    def _begin(self, planned: PlannedStep) -> Callable[[], tuple[StepInfo, Result | None]] | None:
        """Decide what a step does now that its inputs are known. Returns the work, if there is any."""
        name = planned.name
        info = self.infos[name]
        self.readings.reread(name)
        if info.outcome in _BROKEN:
            return None
        if broken := [other for other in planned.after if self.infos[other].outcome in _BROKEN]:
            self._note(replace(info, outcome=Outcome.SKIPPED, reason=f"{broken[0]!r} did not complete"))
            return None
        if planned.action is Action.BLOCK:
            self._note(replace(info, outcome=Outcome.BLOCKED))
            return None
        log = StepLog(log_path(self.job.project, self.job.run.id, name), self.job.gate.mask)
        level = self.readings.sensitivity_of_new_rows(name)
        self.job.gate.levels[name] = Sensitivity.highest([level, self.job.gate.levels.get(name, level)])
        try:
            work = self._work(planned, log)
        except BranchflowError as error:
            self._note(replace(info, outcome=Outcome.FAILED, problem=Problem.of(error)))
            return None
        step = self.readings.definitions.transformations.get(name)
        origins = tuple(origin_of(other, self.readings[other]) for other in (step.inputs if step else ()))
        info = StepInfo(name, info.outcome, planned.reason, inputs=origins)
        if work is None:
            self._conclude(replace(info, outcome=Outcome.CURRENT, reason="it is up to date"), None)
            return None
        self._note(
            replace(
                info, outcome=Outcome.RUNNING, has_log=step is not None and step.language is Language.PYTHON
            )
        )
        return partial(self._timed, info, work, log)

    def _work(self, planned: PlannedStep, log: StepLog) -> Callable[[], Done] | None:
        readings, name = self.readings, planned.name
        wanted, step = (
            Wanted() if self.catch_up.round else self.plan.wanted,
            readings.definitions.transformations.get(name),
        )
        if step and planned.action in (Action.EXECUTE, Action.TRY):
            needed, tried = (
                bool(planning.why_execute(readings, wanted, step)),
                planning.is_tried(readings, wanted, step),
            )
            takes = feeds.takes_batches(readings.definitions, name)
            needed |= takes and self.catch_up.round is not None and name in self.catch_up.round.takers
            if needed or tried:
                prepared = Step.of(
                    self.job,
                    StepCode.of(self.job, self.setting, readings, name, log),
                    readings,
                    self.stored[name],
                )
                if step.to_connection:
                    return Sending.of(prepared, readings).execute
                if takes:
                    return partial(Taking.of(prepared, readings).execute, needed=needed, tried=tried)
                computation = Computation.of(prepared, readings, self.proposed.get(name))
                named = name in wanted.named
                return partial(computation.execute, force=wanted.force and named, named=named)
        hold(self.job, name, rows.trail if (rows := readings[name].result) else ())
        if name in self._checks_outside:
            return partial(self._check_outside, name, readings.rows(name))
        if planned.only:
            due = tuple(filter(self._reads_new_rows, planned.only))
            checks = Checks.among(readings, name, due)
            return partial(check_only, self.job, checks, readings.rows(name), name) if due else None
        held = readings[name].result
        passed = held is None or held.checked == planning.checks_identity(readings, name)
        moving = not self.catch_up.round and planning.is_to_be_moved(readings, wanted, name)
        always = (each for each in readings.definitions.checks_on.get(name, ()) if each.warn or not each.pure)
        if held is None or (passed and not moving and not any(always)):
            return None
        checks = Checks.of(readings, name)
        return partial(recheck, self.job, self.stored[name], readings[name], checks, moving=moving)

    def _check_outside(self, address: str, rows: Result) -> Done:
        """Those checks are another owner's code, so they have that owner's right and not this run's."""
        with acting_for(self.job.project, self._their_owners[address]):
            return check_only(self.job, self._checks_outside[address], rows, address)

    def _reads_new_rows(self, check: Check) -> bool:
        """A blocked step may have left one of its inputs with no rows at all."""
        now = {name: rows.identity for name in check.inputs if (rows := self.readings[name].result)}
        before = ((name, self._read_before[name]) for name in now.keys() & self._read_before.keys())
        return len(now) == len(check.inputs) and any(
            not rows or rows.identity != now[name] for name, rows in before
        )

    def _timed(
        self, info: StepInfo, work: Callable[[], Done], log: StepLog
    ) -> tuple[StepInfo, Result | None]:
        start, result = time.monotonic(), None
        try:
            done = work()
            info = replace(info, outcome=done.outcome, rows=done.rows, notes=done.notes, how=done.how)
            result = done.result
        except CheckFailed as failed:
            info = replace(
                info, outcome=Outcome.FAILED, problem=Problem.of(failed.error), offending=failed.rows
            )
        except Exception as error:
            cause = self.job.stopped_for or (
                error if isinstance(error, BranchflowError) else unexpected(error)
            )
            info = self.job.broken_off(info, cause)
        return replace(info, seconds=time.monotonic() - start, has_log=log.size > 0), result

    def _conclude(self, info: StepInfo, result: Result | None) -> None:
        self._note(self.catch_up.account(info))
        if result is not None:
            self.written[info.name] = result
            self.readings.reread(info.name, result)

    def _drop_untaken_batches(self) -> None:
        """An extractor's new rows are kept only if every append step that it feeds has taken them."""
        definitions = self.readings.definitions
        unfinished = (*_BROKEN, Outcome.WAITING)
        while True:
            lacking = [
                definitions.transformations.get(name)
                for name, info in self.infos.items()
                if info.outcome in unfinished
            ]
            starved = {feeds.feed_of(definitions, step) for step in lacking if step}
            extractors = [
                name
                for name in starved
                if name in self.written
                and name in definitions.transformations
                and not definitions.transformations[name].inputs
            ]
            if not extractors:
                return self._report()
            self._undo(graph.downstream(definitions, extractors), extractors[0])

    def _undo(self, names: set[str], extractor: str) -> None:
        self.catch_up.undo(names)
        for name in names:
            # A step that took an earlier batch and then failed has still failed.
            if self.written.pop(name, None) and self.infos[name].outcome not in _BROKEN:
                reason = f"not kept, because a step that {extractor!r} feeds did not complete"
                self._note(replace(self.infos[name], outcome=Outcome.SKIPPED, reason=reason))

    def _note(self, info: StepInfo) -> None:
        self.infos[info.name] = self._unreported[info.name] = self.job.gate.step(info)

    def _report(self) -> None:
        if self._unreported:
            self.job.report(*self._unreported.values())
            self._unreported.clear()
            self._reported = time.monotonic()
