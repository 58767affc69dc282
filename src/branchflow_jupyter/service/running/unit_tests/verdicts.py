"""Runs tests, and stops what a failing one must stop."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from ....api.unit_tests import Verdict, Verdicts
from ....engines.pool import PARALLEL_STEPS, RunWorkers
from ....model import limits
from ....model.codec import digest
from ....model.definitions import Language, UnitTest
from ....model.errors import BranchflowError, Invalid, Problem, Refused, Unavailable, counted
from ....model.lineage.outlook import Outlook
from ....model.places import naming
from ....model.unit_tests.cases import Case, Rows, case_of, why_untestable
from ....model.unit_tests.matching import difference
from ....state import clusters
from ...core.branch_views import BranchView
from ...core.project import Project
from ..queue import Job
from .trials import Subject, Trial, trial_of

_FAILURES_NAMED = 10
_UNASKED = Refused(
    "Its step is Python, which can reach your files, so it runs only when you ask.",
    "Read the code, and then run it. In Python: `request.run_tests()`.",
)


@dataclass(frozen=True)
class Prepared:
    """A test with all that it needs from the project, so that it runs outside any transaction."""

    test: UnitTest
    subject: Subject
    case: Case

    @property
    def identity(self) -> str:
        subject = self.subject
        code = subject.step, subject.definitions.code_identity(subject.name)
        return digest(repr((self.test, code, self.case, subject.held, subject.cluster)))


def subject_of(view: BranchView, outlook: Outlook, name: str, *, approved: bool = False) -> Subject:
    """Refuses a step that may reach the outside world. What production declares of it holds until an approval."""
    definitions = outlook.home.definitions
    step, theirs = definitions.transformations[name], view.main.definitions.transformations.get(name)
    if why := why_untestable(definitions, step, None if approved and view.branch.is_main else theirs):
        raise Refused(
            f"{name!r} cannot be tested: {why}.", "Move its logic to a step of its own, and test that."
        )
    cluster = replace(clusters.of_branch(view.tx, view.branch).settings, spark=None, conf=())
    return Subject(view.dataflow.name, definitions, name, outlook.home[name].schema, cluster)


def prepare(
    view: BranchView, outlook: Outlook, tests: Iterable[UnitTest], *, approved: bool = False
) -> list[Prepared | Verdict]:
    """`outlook` is of the branch as it is, or as a merge would leave it. One that cannot run has its verdict now."""

    def prepared(test: UnitTest) -> Prepared | Verdict:
        try:
            subject = subject_of(view, outlook, test.on, approved=approved)
        except Refused as error:
            return Verdict(test.name, test.on, "blocked", Problem.of(error))
        try:
            return Prepared(test, subject, case_for(test, outlook))
        except BranchflowError as error:
            return Verdict(test.name, test.on, "failed", Problem.of(error))

    return list(map(prepared, tests))


def case_for(test: UnitTest, outlook: Outlook) -> Case:
    definitions = outlook.home.definitions
    columns = {
        name: outlook[outlook.beside(test.on, name)] for name in definitions.transformations[test.on].inputs
    }
    with naming(test.kind, test.name):
        return case_of(test, definitions, columns, outlook.home.own.variables)


def run_tests(
    project: Project,
    workers: RunWorkers,
    tests: Sequence[Prepared | Verdict],
    *,
    reuse: bool = False,
    glance: bool = False,
) -> Verdicts:
    """A `glance` reuses too. It runs no Python outside a sandbox, since nobody may have read that code yet."""

    def verdict(each: Prepared | Verdict) -> Verdict:
        if isinstance(each, Verdict):
            return each
        if (reuse or glance) and isinstance(kept := project.answers.find(each.identity), Verdict):
            return kept
        if glance and each.subject.step.language is Language.PYTHON and not project.sandbox:
            return Verdict(each.test.name, each.test.on, "waiting", Problem.of(_UNASKED))
        found = _run(project, workers, each)
        if not (found.problem and found.problem.kind == "Unavailable"):
            project.answers.keep(each.identity, found)
        return found

    with ThreadPoolExecutor(PARALLEL_STEPS) as threads:
        try:
            return Verdicts(tuple(threads.map(verdict, tests)))
        except KeyboardInterrupt:
            workers.stop(Refused("The tests were interrupted."))
            raise


def result_of(trial: Trial, case: Case) -> Rows:
    tables = {name: trial.table(name, rows) for name, rows in case.inputs.items()}
    result, count = trial.execute(tables, case.variables)
    if count > limits.TEST_ROWS:
        raise Invalid(
            f"{result.name!r} gave {counted(count, 'row')}, and a test can expect {limits.TEST_ROWS:,} at most.",
            "Give it fewer rows, or test it by a check.",
        )
    return trial.read(result, count)


def _run(project: Project, workers: RunWorkers, prepared: Prepared) -> Verdict:
    test, diff, problem = prepared.test, None, None
    slow = Unavailable(
        f"The test took more than {limits.TEST_SECONDS} seconds.", "Look for a loop that never ends."
    )
    with (
        workers.for_at_most(limits.TEST_SECONDS, slow) as own,
        trial_of(project, own, prepared.subject) as trial,
    ):
        try:
            got = result_of(trial, prepared.case)
            with naming(test.kind, test.name):
                diff = difference(test, got)
        except BranchflowError as error:
            workers.check_not_stopped()
            # The step has seen no rows but the test's, so nothing that it says is withheld.
            problem = replace(Problem.of(error), discreet=None)
    if diff or problem:
        return Verdict(test.name, test.on, "failed", problem, diff, trial.printed.decode(errors="replace"))
    return Verdict(test.name, test.on, "passed")


def check_tests_pass(job: Job, tests: Sequence[Prepared | Verdict], consequence: str, hint: str) -> None:
    if tests and (failed := run_tests(job.project, job.workers, tests).failed):
        lines = (f"\n    {each.name}, of {each.step}: {each.summary}" for each in failed[:_FAILURES_NAMED])
        raise Refused(f"{counted(len(failed), 'test')} failed, so {consequence}.{''.join(lines)}", hint)
