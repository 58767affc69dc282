"""What people are shown of a request."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...api import requests as api
from ...api.changes import Change, FieldChange
from ...api.runs import CheckWarning
from ...model import contract, graph
from ...model.access import joined
from ...model.codec import all_converted, converted, decode, encode
from ...model.errors import BranchflowError, Problem, refusal_of
from ...model.forecast import returning_columns
from ...model.macros import with_callers
from ...model.names import is_among
from ...model.plan import Plan, checks_identity
from ...model.proposals import rows_that_stay
from ...model.reading import Reading, Readings
from ...model.status import Outcome, RequestStatus
from ...model.types import walk
from ...state import branches, dataflows, events, requests, runs
from ...state.database import Tx
from ...state.records import Merged, Proposed, Rehearsed, WarningRecord
from ...state.requests import Request
from ..core.alerts.noticing import notice_request
from ..core.branch_views import BranchView
from ..core.changes import describe_changes
from ..core.project import Project
from ..running.queue import describe_in_full, describe_run, why_findings_are_closed
from ..running.routing import appended_elsewhere
from ..running.runs import describe_plan
from .conflicts import describe_conflicts
from .proposals import Proposal, approver_of
from .reach import foreseen, readers_reached
from .rebuilds import describe_rebuilds, with_queries
from .unit_tests import tests_of

_RUNS_BACK = 50


def rights_of(proposal: Proposal, user: str) -> api.Rights:
    rights = proposal.rights(user)
    attempts = (lambda: rights.decide("approve"), rights.rehearse, rights.resolve, rights.close)
    return api.Rights(*(refusal_of(attempt) is None for attempt in attempts))


def describe(proposal: Proposal, user: str) -> api.RequestInfo:
    info, readings = _proposed(proposal, user), proposal.readings()
    if info.conflicts:
        return replace(info, staying=_staying(proposal))
    try:
        proposal.check_approvable(readings)
        plan = proposal.plan(readings)
    except BranchflowError as error:
        return replace(info, obstacle=Problem.of(error))
    return _with_plan(replace(info, staying=_staying(proposal)), proposal, readings, plan)


def describe_for_the_record(proposal: Proposal, readings: Readings, user: str) -> api.RequestInfo:
    """As it is being approved. Its run shows what it executes, and whether that works."""
    return replace(
        _proposed(proposal, user),
        reached=readers_reached(proposal, readings),
        staying=_staying(proposal),
        schemas=_schemas(proposal),
    )


def _proposed(proposal: Proposal, user: str) -> api.RequestInfo:
    request = proposal.request
    unresolved, resolved = describe_conflicts(proposal.source, proposal.merge, proposal.variable_conflicts)
    in_conflict = {conflict.name for conflict in proposal.merge.unresolved}
    before = proposal.stored_target.definitions
    changes = before.changes_to(proposal.definitions) if proposal.target.renames else proposal.changes
    in_conflict |= {old for old, new in proposal.target.renames.items() if new in in_conflict}
    theirs = proposal.target.state.variables
    return replace(
        _bare(proposal.source.tx, request, proposal.status),
        changes=tuple(each for each in describe_changes(before, changes) if each.name not in in_conflict),
        conflicts=unresolved,
        resolved=resolved,
        promoted=tuple(
            FieldChange(n, str(theirs[n]) if n in theirs else None, str(v) if v else None)
            for n, v in proposal.promoted.items()
        ),
        arriving=tuple(
            api.ArrivingRows(name, result.row_count) for name, result in proposal.arriving.items()
        ),
        rehearsal=describe_rehearsal(proposal, user),
        rights=rights_of(proposal, user),
        referenced=proposal.referenced,
        identity=proposal.identity,
        undone=tuple(
            api.UndoneWork(each.id, each.title, each.author, names) for each, names in proposal.undone
        ),
        rebuilds=describe_rebuilds(proposal),
        renames=tuple(FieldChange(new, old, new) for old, new in sorted(proposal.target.renames.items())),
    )


def _with_plan(info: api.RequestInfo, proposal: Proposal, readings: Readings, plan: Plan) -> api.RequestInfo:
    source, target, forecast = proposal.source, proposal.target.state, proposal.forecast(plan)
    theirs = {name: held.identity for name, held in target.results.items()}
    deleted = requests.columns_deleted_on(source.tx, source.branch)
    return replace(
        info,
        reached=foreseen(proposal, readings).info,
        plan=describe_plan(plan),
        tests=tuple(test.name for test in tests_of(proposal)),
        warnings=_warnings(proposal, plan),
        schemas=_schemas(proposal),
        differing=tuple(sorted(n for n, held in forecast.known.items() if held.identity != theirs.get(n))),
        unknown_rows=tuple(api.UnknownRows(*each) for each in sorted(forecast.unknown.items())),
        returning=tuple(
            api.ReturningColumn(*each) for each in returning_columns(deleted, plan, source.state, target)
        ),
    )


def _warnings(proposal: Proposal, plan: Plan) -> tuple[CheckWarning, ...]:
    """Only those that still hold: the branch's rows are up to date, and have been through its present checks."""
    source, planned = proposal.stored_source, {step.name for step in plan.steps}
    warning = {
        name for name, each in proposal.definitions.checks.items() if each.warn and each.on in planned
    } & source.definitions.checks.keys()
    if not warning:
        return ()
    last = runs.last_steps(source.tx, source.branch, _RUNS_BACK)
    found = (
        each for name, (_, step) in sorted(last.items()) for each in step.warnings if each.dataset == name
    )
    return all_converted(
        [each for each in found if each.check in warning and _holds(source, each)], CheckWarning
    )


def _holds(source: BranchView, warning: WarningRecord) -> bool:
    if source.definitions.checks[warning.check].on != warning.dataset:
        return False
    reading = source.readings[warning.dataset]
    checked = reading.result and reading.result.checked == checks_identity(source.readings, warning.dataset)
    return not reading.stale and bool(reading.inherited or checked)


def _staying(proposal: Proposal) -> tuple[api.StayingRows, ...]:
    if proposal.request.reverts is None:
        return ()
    before = decode(Merged, requests.get(proposal.source.tx, proposal.request.reverts).merge or "").appended
    found = rows_that_stay(
        proposal.target.state,
        proposal.definitions,
        proposal.promoted,
        before,
        partial(appended_elsewhere, proposal.target),
    )
    return tuple(api.StayingRows(*each) for each in found.items() if each[0] not in proposal.rebuilds)


def _schemas(proposal: Proposal) -> tuple[api.SchemaChange, ...]:
    return tuple(change for pair in _run_as_merged(proposal) if (change := _schema_change(*pair)))


def _run_as_merged(proposal: Proposal) -> Iterator[tuple[Reading, Reading | None]]:
    """The source's reading and the target's, wherever the source has run the merged code and so knows its columns."""
    source, target, merged = proposal.source, proposal.target, proposal.definitions
    edited = graph.named_by(with_callers(source.definitions.changes_to(merged), source.definitions, merged))
    recoded = graph.downstream(
        merged,
        [name for name in edited if merged.code_identity(name) != source.definitions.code_identity(name)],
    )
    for name, held in sorted(source.state.results.items()):
        merges = (name in merged.transformations and name not in recoded) or name in proposal.arriving
        if (
            merges
            and name not in proposal.rebuilds
            and name in source.definitions.datasets
            and not source.readings[name].stale
        ):
            theirs = target.readings[name] if name in target.definitions.datasets else None
            if not (theirs and theirs.result and theirs.result.identity == held.identity):
                yield source.readings[name], theirs


def _schema_change(mine: Reading, theirs: Reading | None) -> api.SchemaChange | None:
    produced = mine.result.visible if mine.result else ()
    seen = () if theirs is None else theirs.result.visible if theirs.result else theirs.schema
    types = {path: field.type for path, field in walk(produced)}
    added = tuple(f"{path}: {types[path]}" for path in contract.missing(produced, seen))
    retired = tuple(contract.missing(seen, produced))
    return api.SchemaChange(mine.name, added, retired) if added or retired else None


def describe_rehearsal(proposal: Proposal, user: str) -> api.Rehearsal | None:
    """Its effects are only those that still hold for approval."""
    tx, stored = proposal.source.tx, proposal.request.rehearsal
    record = decode(Rehearsed, stored) if stored else None
    if record is None or (run := runs.find(tx, record.run_id)) is None:
        return None
    # Arriving rows have no step, and their effect is a comparison with those that the target has.
    met = joined(
        *(held.trail for name, held in proposal.target.state.results.items() if name in proposal.arriving)
    )
    closed = why_findings_are_closed(tx, run, met) if refusal_of(proposal.rights(user).rehearse) else None
    info, merged = (describe_run if closed else describe_in_full)(tx, run), proposal.definitions
    if record.circumstances != proposal.circumstances:
        return api.Rehearsal(info, (), outdated=True)
    blocked = [step.name for step in info.steps if step.outcome is Outcome.BLOCKED]
    steps = (merged.transformations.get(step.name) for step in info.steps if step.outcome is Outcome.COMPUTED)
    unknown, impure = (
        tuple(sorted(graph.downstream(merged, names) & merged.datasets.keys()))
        for names in (blocked, [step.name for step in steps if step and not step.pure])
    )
    if closed:
        return api.Rehearsal(info, (), False, unknown, impure, Problem.of(closed))
    effects = (each.effect for each in record.datasets if each.effect and each.name not in unknown)
    return api.Rehearsal(info, tuple(converted(each, api.Effect) for each in effects), False, unknown, impure)


def summarise(tx: Tx, request: Request, status: RequestStatus | None = None) -> api.RequestSummary:
    if status is None:
        status = Proposal.of(tx, request).status if request.status.pending else request.status
    revert = requests.undone_by(tx, request)
    return api.RequestSummary(
        id=request.id,
        dataflow=dataflows.by_id(tx, request.dataflow_id).name,
        source=request.source,
        target=request.target,
        title=request.title,
        author=request.author,
        approver=approver_of(tx, request),
        status=status,
        created=request.created,
        reverted_by=revert.id if revert else None,
    )


def _bare(tx: Tx, request: Request, status: RequestStatus) -> api.RequestInfo:
    run = runs.find(tx, request.run_id) if request.run_id else None
    return api.RequestInfo(
        **vars(summarise(tx, request, status)),
        description=request.description,
        delete_branch=request.delete_branch,
        run=describe_run(tx, run) if run else None,
        comments=tuple(api.Comment(**vars(each)) for each in requests.comments_on(tx, request)),
    )


def describe_ended(tx: Tx, request: Request) -> api.RequestInfo:
    """A request that has ended shows what it proposed at that moment, wherever its branches have gone since."""
    then = decode(Proposed, request.record or "")
    info = _bare(tx, request, request.status)
    in_force = request.merge is not None and info.reverted_by is None
    in_force &= not any(each.erase for each in then.rebuilds)
    return replace(
        info,
        changes=all_converted(then.changes, Change),
        resolved=all_converted(then.resolved, api.ConflictInfo),
        schemas=all_converted(then.schemas, api.SchemaChange),
        promoted=all_converted(then.promoted, FieldChange),
        arriving=all_converted(then.arriving, api.ArrivingRows),
        referenced=then.referenced,
        undone=all_converted(then.undone, api.UndoneWork),
        staying=all_converted(then.staying, api.StayingRows),
        reached=all_converted(then.reached, api.ReachedInfo),
        rebuilds=with_queries(tx, all_converted(then.rebuilds, api.RebuildInfo)),
        renames=all_converted(then.renames, FieldChange),
        rights=api.Rights(revert=in_force and branches.by_id(tx, request.target_id) is not None),
    )


def conclude(
    project: Project,
    tx: Tx,
    request: Request,
    status: RequestStatus,
    user: str,
    shown: api.RequestInfo | None = None,
) -> Request:
    shown = shown or describe(Proposal.of(tx, request), user)
    events.record(tx, user, f"request.{status}", shown.dataflow, request.source, request.id)
    record = converted(shown, Proposed)
    unread = not is_among(user, request.author)
    stood_in = status is not RequestStatus.CLOSED and not is_among(user, shown.approver)
    ending = {"status": status, "approver": user if stood_in else shown.approver, "unread": unread}
    ended = requests.change(tx, request, record=encode(record).decode(), **ending)
    notice_request(project, tx, ended, user)
    return ended


def shown_to(tx: Tx, request: Request, user: str) -> api.RequestInfo:
    """Describe a request, and record that the user has seen it so. Anyone may yet be named its approver."""
    if not request.status.pending:
        if told := request in requests.told_to(tx, user):
            requests.note_look(tx, request, user, "")
        if unread := request.unread and is_among(user, request.author):
            requests.change(tx, request, unread=False)
        if told or unread:
            # The event is what takes it out of an open inbox.
            events.record(
                tx,
                user,
                "request.read",
                dataflows.by_id(tx, request.dataflow_id).name,
                request.source,
                request.id,
            )
        return describe_ended(tx, request)
    proposal = Proposal.of(tx, request)
    requests.note_look(tx, request, user, proposal.identity)
    return describe(proposal, user)
