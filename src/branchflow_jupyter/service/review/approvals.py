"""Approving a request: the target runs with the merged definitions, then everything changes at once or not at all."""

from ...api import requests as api
from ...model import writes
from ...model.access import joined
from ...model.belonging import Act
from ...model.codec import encode
from ...model.errors import Refused, listed
from ...model.moves import Move
from ...model.names import is_among
from ...model.proposals import rows_appended
from ...model.reading import Reading
from ...model.results import Trail
from ...model.status import RequestStatus
from ...state import branches, datasets, requests, results, runs, trails, versions
from ...state.database import Tx, new_id
from ...state.datasets import StoredDataset
from ...state.records import Merged
from ...state.requests import Request
from ..core.access import admit
from ..core.branch_views import BranchView, view_of
from ..core.commits import commit
from ..core.secrets import forget_secrets
from ..core.trails import entering_anew, proposed_by
from ..running.erasing import execute_and_erase
from ..running.execution import Execution
from ..running.queue import Job
from ..running.routing import appended_elsewhere
from ..running.unit_tests.verdicts import check_tests_pass
from .branching import read_by_production, remove_branch
from .conflicts import forget_merged_texts
from .proposals import Proposal, pending
from .reach import settle_readers
from .reviews import conclude, describe_for_the_record
from .unit_tests import WHERE_TO_LOOK, prepared_for


def check_no_conflict(proposal: Proposal) -> None:
    if names := proposal.in_conflict:
        raise Refused(
            f"Request {proposal.request.id} is in conflict over {listed(names)}.",
            f"{proposal.source.branch.owner}, who owns the branch, resolves that. In a cell: `%merge resolve`.",
        )


def approvable(tx: Tx, request: Request, user: str, seen: str | None) -> Proposal:
    proposal = pending(tx, request)
    proposal.rights(user).approve()
    check_no_conflict(proposal)
    proposal.check_approvable(proposal.readings())
    check_seen(proposal, user, seen, "approve")
    return proposal


def check_seen(proposal: Proposal, user: str, seen: str | None, action: str) -> None:
    request = proposal.request
    seen = requests.last_seen(proposal.source.tx, request, user) if seen is None else seen
    # A look that was recorded in format 0001 is of the content alone.
    if seen not in (proposal.identity, proposal.content):
        raise Refused(
            f"Request {request.id} has changed since you last saw it.",
            f"Look at the new version, then {action}. In a cell: `%merge show {request.id}`.",
        )


def execution_of(job: Job, proposal: Proposal, *, rehearsal: bool = False) -> Execution:
    """The run of the target with the merged definitions.

    In a rehearsal, steps are told that they are on the source branch, so none takes it for the real thing.
    """
    target, arriving = proposal.target, {}
    if job.project.is_a_teams:
        job.proposed = proposed_by(proposal.source, target.branch.id, proposal.arriving)
    for name, dataset in datasets.find(
        target.tx, target.dataflow, proposal.definitions, proposal.arriving
    ).items():
        before = target.readings[name] if name in target.definitions.datasets else None
        rows = proposal.source.readings[name]
        move = Move(
            (dataset.id, proposal.source.branch.id), (dataset.id, target.branch.id), target.branch.is_main
        )
        update = writes.arrived(new_id(), before, rows, target.readings.ledgers, move)
        if job.project.is_a_teams:
            trail = _trail_on_arrival(proposal, dataset, before)
            update = update.but(trail=joined(trail, job.proposed.get(dataset.id, ())))
        arriving[name] = results.store_update(target.tx, dataset.id, update)
        datasets.reserve(target.tx, dataset, job.run.id, arriving[name].schema, arriving[name].generation)
    readings = proposal.readings(rehearsal=rehearsal, arrived=arriving)
    execution = Execution(
        job,
        target,
        readings,
        proposal.plan(readings),
        is_production=target.branch.is_main and not rehearsal,
        posing_as=proposal.source.branch if rehearsal else None,
    )
    execution.arriving, execution.proposed = arriving, proposal.source.state.results
    return execution


def _trail_on_arrival(proposal: Proposal, dataset: StoredDataset, before: Reading | None) -> Trail:
    """The rows that a branch imported become the target's own."""
    source, name = proposal.source, dataset.name
    rows, level = proposal.arriving[name], source.readings.sensitivity_of_new_rows(name)
    staying = before.base.trail if before and before.base and before.refresh.accumulates else ()
    admit(source.tx, staying)  # As for an import, since the batches are matched with those.
    if staying and before:
        proposal.target.readings.batches.check_may_meet(name, before.base, rows)
    return joined(
        staying, entering_anew(proposal.target, dataset, level, rows.trail, (dataset.id, source.branch.id))
    )


def work_on(source: BranchView) -> object:
    """All that would be lost with a branch. It is compared, to tell whether its owner has gone on working."""
    state = source.state
    return source.branch.version_id, {name: held.id for name, held in state.results.items()}, state.variables


def run_approval(job: Job, request_id: int, seen: str, work: object, *, break_readers: bool) -> None:
    """`work` is the source's at the moment that the approver asked."""
    with job.project.db.write(durable=False) as tx:
        if (request := requests.get(tx, request_id)).status is RequestStatus.APPROVED:
            return
        proposal = approvable(tx, request, job.run.user, seen)
        execution, tests = execution_of(job, proposal), prepared_for(proposal, approved=True)
        shown = describe_for_the_record(proposal, execution.readings, job.run.user)
        if proposal.target.renames:
            _ = proposal.stored_target.state  # `settle_readers` needs it once this transaction has ended.

    def merge(view: BranchView) -> None:
        merged, written, user = execution.readings.own, execution.written, job.run.user
        found = settle_readers(proposal, shown, view, merged, written, user=user, break_readers=break_readers)
        _merge(job, proposal, found, view, work)

    check_tests_pass(job, tests, "nothing was merged", WHERE_TO_LOOK)
    execute_and_erase(execution, proposal.extent, merge)
    forget_secrets(job.project)


def _merge(job: Job, proposal: Proposal, shown: api.RequestInfo, target: BranchView, work: object) -> None:
    tx, user, was = target.tx, job.run.user, proposal.target
    request = requests.get(tx, proposal.request.id)
    pending(tx, request).rights(user).decide("approve")
    renamed_from = versions.get(tx, target.branch.version_id).parent if was.renames else None
    if (renamed_from or target.branch.version_id, target.state.variables) != (
        was.branch.version_id,
        was.state.variables,
    ):
        raise Refused(
            f"{target.branch.name!r} was edited during the approval, so nothing was merged.",
            "Approve it again.",
        )
    trails.hand_on(tx, request.source_id, target.branch.id)
    message = f"Merge {request.source}: {request.title}"
    version = commit(
        target,
        proposal.changes,
        Act.MERGE,
        user,
        message,
        merged=proposal.source.branch.version_id,
        by_a_run=True,
    )
    for name, value in proposal.promoted.items():
        if value is None:
            branches.unset_variable(tx, target.branch, name, local=not target.branch.is_main)
        else:
            branches.set_variable(tx, target.branch, name, value, local=not target.branch.is_main)
    for name, dataset in datasets.ensure(
        tx, target.dataflow, proposal.definitions, proposal.referenced
    ).items():
        if target.branch.is_main:
            datasets.change(tx, dataset, referenced=True)
        else:
            datasets.propose_reference(tx, target.branch.id, name)
    request = conclude(job.project, tx, request, RequestStatus.APPROVED, user, shown)
    held = target.state.variables
    replaced = {
        name: held.get(name) for name in proposal.promoted if not (name in held and held[name].secret)
    }
    merged = Merged(version.id, replaced, rows_appended(was.state) | appended_elsewhere(target), renamed_from)
    requests.change(tx, request, run_id=job.run.id, merge=encode(merged).decode())
    if request.reverts and not is_among(user, (reverted := requests.get(tx, request.reverts)).author):
        requests.change(tx, reverted, unread=True)
    source = view_of(tx, request.source_id)
    forget_merged_texts(source, proposal.merge)
    # Work done or begun during the approval was not merged, so a branch that has any is kept.
    untouched = request.delete_branch and work_on(source) == work and not runs.queue_of(tx, source.branch.id)
    if untouched and not read_by_production(source):
        remove_branch(job.project, source, user)
