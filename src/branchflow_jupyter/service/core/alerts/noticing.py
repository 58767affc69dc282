"""Posts news in the transaction that makes it, so that a crash loses none."""

import logging
from collections.abc import Collection, Sequence

from ....model.alerts import News, Occasion, Subject, follow
from ....model.definitions import Definitions
from ....model.status import Outcome, RunKind, RunStatus
from ....state import alerts, branches, runs
from ....state.alerts import Alert
from ....state.database import Tx, now
from ....state.records import StepRecord
from ....state.requests import Request
from ....state.runs import Run
from ..branch_views import view_of
from ..project import Project
from .sending import start_sending

_FOLLOWED = (RunKind.RUN, RunKind.SCHEDULE, RunKind.IMPORT, RunKind.DEPLOY, RunKind.APPROVAL)
_COMPLETED = (Outcome.COMPUTED, Outcome.REUSED, Outcome.CURRENT)

_log = logging.getLogger(__name__)


def notice_request(project: Project, tx: Tx, request: Request, user: str) -> None:
    """`user` is its approver while it is pending, and then whoever ended it."""
    pending = request.status.pending
    news = News("request" if pending else "decision", request.id, user=user)
    told = set()
    for alert in (*alerts.of_branch(tx, request.target_id), *alerts.of_branch(tx, request.source_id)):
        if news.kind in alert.occasions and (url := project.vault.read(alert.secret) or alert.id) not in told:
            told.add(url)
            _post(project, tx, alert, [news])


def notice_run(project: Project, tx: Tx, run: Run, cut_short: Collection[str]) -> None:
    """For a run that has just ended. `cut_short` names the steps that were still running."""
    if run.kind in _FOLLOWED and (watching := alerts.of_branch(tx, run.branch_id)):
        try:
            with tx.connection.begin_nested():
                _notice_run(project, tx, runs.get(tx, run.id), cut_short, watching)
        except Exception:
            _log.exception("No alert could be made for run %s", run.id)


def _notice_run(
    project: Project, tx: Tx, run: Run, cut_short: Collection[str], watching: list[Alert]
) -> None:
    # An approval that published nothing tried a request's code, and says nothing about this branch's.
    untouched = run.kind is RunKind.APPROVAL and not run.published
    if untouched or run.status is RunStatus.CANCELLED or branches.by_id(tx, run.branch_id) is None:
        return
    steps, definitions = runs.steps_of(tx, run.id), view_of(tx, run.branch_id).definitions
    failed = _failed(run, steps, cut_short)
    warned = [Subject("check", each.dataset, each.check) for step in steps for each in step.warnings]
    by_name = {step.name: step for step in steps}
    # Watched files are published at once, whatever becomes of the steps.
    kept = run.status is RunStatus.SUCCEEDED or (run.published and not any(x.read_files for x in steps))
    for alert in watching:
        wrong = [
            *(failed if Occasion.FAILURE in alert.occasions else ()),
            *(dict.fromkeys(warned) if Occasion.WARNING in alert.occasions else ()),
        ]
        known = [each.subject for each in alert.troubles]
        gone = [each for each in known if run.status is RunStatus.SUCCEEDED and _is_gone(each, definitions)]
        well = [each for each in known if _is_well(each, run, by_name.get(each.name), definitions, kept=kept)]
        followed = follow(alert.troubles, wrong, [*well, *gone], now())
        alerts.remember(tx, alert, followed.troubles)
        over = [
            each for each in followed.cleared if each.kind != "check" and Occasion.FAILURE in alert.occasions
        ]
        found = (
            News("cleared", run.id, tuple(each for each in over if each not in gone)),
            News("gone", run.id, tuple(each for each in over if each in gone)),
            News(
                "interrupted" if run.status is RunStatus.INTERRUPTED else "failed",
                run.id,
                tuple(each for each in followed.news if each.kind != "check"),
            ),
            News("warning", run.id, tuple(each for each in followed.news if each.kind == "check")),
        )
        _post(project, tx, alert, [news for news in found if news.subjects])


def _failed(run: Run, steps: Sequence[StepRecord], cut_short: Collection[str]) -> list[Subject]:
    if run.status is RunStatus.SUCCEEDED:
        return []
    if run.kind is RunKind.IMPORT and steps:
        return [Subject("watch" if step.read_files else "import", step.name) for step in steps]
    broken = (step for step in steps if step.outcome is Outcome.FAILED or step.name in cut_short)
    return [Subject("watch" if step.read_files else "step", step.name) for step in broken] or [
        Subject("schedule" if run.kind is RunKind.SCHEDULE else "run")
    ]


def _is_gone(subject: Subject, definitions: Definitions) -> bool:
    named = subject.name in definitions.datasets or subject.name in definitions.transformations
    return subject.kind in ("step", "watch") and "." not in subject.name and not named


def _is_well(
    subject: Subject, run: Run, step: StepRecord | None, definitions: Definitions, *, kept: bool
) -> bool:
    """A step that completed is not, unless its run `kept` what it made."""
    succeeded = run.status is RunStatus.SUCCEEDED
    if subject.kind == "run":
        return succeeded and run.kind is not RunKind.IMPORT
    if subject.kind == "schedule":
        return succeeded and run.kind is RunKind.SCHEDULE
    if subject.kind == "watch" and subject.name not in definitions.watched:
        return succeeded
    if subject.kind == "watch":
        return (
            step is not None
            and step.read_files
            and step.outcome in _COMPLETED
            and run.kind is not RunKind.IMPORT
        )
    if step is None or step.outcome not in _COMPLETED or not kept:
        return False
    if subject.kind == "check":
        return step.seconds is not None
    if subject.kind == "import":
        return run.kind is RunKind.IMPORT or step.outcome is not Outcome.CURRENT
    # That an extractor or a writer is up to date only means that this run did not try it.
    code = definitions.transformations.get(subject.name)
    return step.outcome is not Outcome.CURRENT or code is None or (code.pure and not code.writer)


def _post(project: Project, tx: Tx, alert: Alert, news: Sequence[News]) -> None:
    for each in news:
        alerts.post(tx, alert, each)
    if news:
        start_sending(project, alert.id)
