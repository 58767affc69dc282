"""Rehearsing a request: the run that approval would make, publishing nothing."""

from dataclasses import replace

from ...api.diffs import DiffInfo, DiffRehearsal
from ...api.rows import Origin
from ...model.codec import decode, encode
from ...model.definitions import Sensitivity
from ...model.errors import NotFound, Problem, Refused, refusal_of
from ...model.names import find, is_among
from ...model.status import RunStatus
from ...state import requests, results
from ...state.database import Tx
from ...state.records import EffectRecord, Rehearsed, RehearsedDataset
from ...state.requests import Request
from ..core.access import counting, why_closed
from ..core.project import Project
from ..running.queue import Job
from ..running.unit_tests.verdicts import check_tests_pass
from .approvals import check_no_conflict, check_seen, execution_of
from .diffs import Side, compare, usable_key
from .proposals import Proposal, pending
from .reviews import describe_rehearsal
from .unit_tests import WHERE_TO_LOOK, prepared_for

_REHEARSAL = "the rehearsal"


def rehearsable(project: Project, tx: Tx, request_id: int, user: str, seen: str | None) -> Proposal:
    """In a team it lends the target's right to the code, so another's must be as `user` has seen it."""
    proposal = pending(tx, requests.get(tx, request_id))
    proposal.rights(user).rehearse()
    check_no_conflict(proposal)
    proposal.check_approvable(proposal.readings())
    if project.is_a_teams and not is_among(user, proposal.source.branch.owner):
        check_seen(proposal, user, seen, "rehearse")
    return proposal


def run_rehearsal(job: Job, request_id: int, seen: str) -> None:
    with job.project.db.write(durable=False) as tx:
        proposal = rehearsable(job.project, tx, request_id, job.run.user, seen)
        execution, tests = execution_of(job, proposal, rehearsal=True), prepared_for(proposal)
        record, before = Rehearsed(job.run.id, proposal.circumstances), proposal.target.state.results
        requests.change(tx, proposal.request, rehearsal=encode(record).decode())
    check_tests_pass(job, tests, "approval would fail too", WHERE_TO_LOOK)
    execution.compute()
    if failure := execution.failure("Approval would fail too."):
        raise failure
    execution.call_writers()  # Each is blocked, and this reports it.
    datasets = []
    for name, after in sorted({**execution.arriving, **execution.written}.items()):
        old = before.get(name) if name in proposal.target.definitions.datasets else None
        if old is None or (
            old.identity != after.identity and (old.files, old.visible) != (after.files, after.visible)
        ):
            key, level = proposal.definitions.datasets[name].key, execution.readings[name].sensitivity
            each = RehearsedDataset(name, old.id if old else None, after.id, key, level)
            sides = _sides(job.project, proposal.request.target, _REHEARSAL, each)
            diff = compare(job.project, name, *sides, usable_key(key, *sides), job.workers)
            added, removed = (
                tuple(c.name for c in side) for side in (diff.added_columns, diff.removed_columns)
            )
            effect = EffectRecord(
                name, diff.added, diff.removed, diff.changed, bool(diff.key), added, removed
            )
            datasets.append(replace(each, effect=effect))
    with job.project.db.write() as tx:
        job.check_not_cancelled(tx)
        requests.change(
            tx, proposal.request, rehearsal=encode(replace(record, datasets=tuple(datasets))).decode()
        )


def diff_approval(project: Project, user: str, op: DiffRehearsal) -> DiffInfo:
    """The target's rows against those that approval would give it. Where those are not known, it is refused.

    An approver of someone else's request to production who may not read them gets the counts, by the dataset's own key.
    """
    with project.db.read() as tx:
        request = requests.get(tx, op.id)
        # Once it has ended, nothing would tell that its rehearsal's rows have since become sensitive.
        if not request.status.pending:
            raise Refused(
                f"Request {request.id} is {request.status}, so it has no rows to compare.",
                "What an approval wrote is in `%dataset history`.",
            )
        proposal = Proposal.of(tx, request)
        if op.identity not in (None, proposal.identity):
            raise Refused(
                f"Request {request.id} has changed since you were shown it.",
                f"Look at the new version first. In a cell: `%merge show {request.id}`.",
            )
        origin, dataset = _as_approved(proposal, user, op.name)
        sides = _sides(project, request.target, origin, dataset)
        closed = why_closed(tx, *(side.result for side in sides))
        if closed and not _may_count(proposal, user):
            raise closed
    if closed:
        with counting():
            counts = compare(project, dataset.name, *sides, usable_key(dataset.key, *sides), reuse=op.reuse)
        return replace(counts, closed=Problem.of(closed))
    key = usable_key(dataset.key, *sides) if op.key is None else op.key
    return compare(project, dataset.name, *sides, key, tolerance=op.tolerance, reuse=op.reuse)


def _may_count(proposal: Proposal, user: str) -> bool:
    """Counts tell whoever chose one side's rows what the other's are, and anyone can make a branch to approve into."""
    reviews = proposal.target.branch.is_main and not is_among(user, proposal.source.branch.owner)
    return reviews and refusal_of(proposal.rights(user).rehearse) is None


def _rehearsed(request: Request, name: str) -> RehearsedDataset:
    found = decode(Rehearsed, request.rehearsal).datasets if request.rehearsal else ()
    datasets = {each.name: each for each in found}
    return datasets[find("dataset changed by a rehearsal", name, datasets)]


def _as_approved(proposal: Proposal, user: str, name: str) -> tuple[str, RehearsedDataset]:
    request, rehearsal, name = (
        proposal.request,
        describe_rehearsal(proposal, user),
        proposal.definitions.dataset(name).name,
    )
    current = rehearsal and not rehearsal.outdated and rehearsal.run.status is RunStatus.SUCCEEDED
    if rehearsal and current and not rehearsal.closed and name not in rehearsal.unknown:
        return _REHEARSAL, _rehearsed(request, name)
    check_no_conflict(proposal)
    proposal.check_approvable(readings := proposal.readings())
    forecast = proposal.forecast(proposal.plan(readings))
    if name in forecast.unknown and rehearsal and current and rehearsal.closed:
        raise rehearsal.closed.error()
    if name in forecast.unknown:
        raise Refused(
            f"The rows that approval gives {name!r} are not known: {forecast.unknown[name]}.",
            "It depends on a step that a rehearsal blocks."
            if current
            else f"Its approver can rehearse it. In a cell: `%merge rehearse {request.id}`.",
        )
    if name not in forecast.known:
        raise NotFound(f"Approval does not write {name!r}.")
    after, target = forecast.known[name], proposal.target
    before = target.readings[name].result if name in target.definitions.datasets else None
    level = Sensitivity.highest([readings[name].sensitivity, after.sensitivity])
    key = proposal.definitions.datasets[name].key
    return request.source, RehearsedDataset(name, before.id if before else None, after.id, key, level)


def _sides(project: Project, target: str, origin: str, dataset: RehearsedDataset) -> tuple[Side, Side]:
    with project.db.read() as tx:
        loaded = results.load(
            tx, [each for each in (dataset.before, dataset.after) if each and results.is_kept(tx, each)]
        )
    if any(each and each not in loaded for each in (dataset.before, dataset.after)):
        raise NotFound("The rows of this rehearsal are no longer kept.", "Rehearse again.")
    before = Side(Origin(dataset.name, target), loaded.get(dataset.before or ""), dataset.level)
    after = Side(Origin(dataset.name, origin), loaded[dataset.after], dataset.level)
    return before, after
