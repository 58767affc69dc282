"""What people are shown of a request."""

from collections.abc import Iterator
from dataclasses import replace

from ...api import requests as api
from ...api.changes import Change, FieldChange
from ...api.runs import PlannedStepInfo
from ...model import contract, graph
from ...model.codec import all_converted, converted, decode, encode
from ...model.errors import BranchflowError, Problem, refusal_of
from ...model.merge import Conflict, Merge
from ...model.plan import Outcome
from ...model.reading import Reading
from ...model.status import RequestStatus
from ...model.types import walk
from ...state import branches, dataflows, events, requests, runs
from ...state.database import Tx
from ...state.records import Proposed, Rehearsed
from ...state.requests import Request
from ..core.changes import code_of, describe_changes, field_changes, language_of, text_diff
from ..running.queue import describe_run
from ..running.runs import describe_plan
from .proposals import Proposal


def rights_of(proposal: Proposal, user: str) -> api.Rights:
    rights = proposal.rights(user)
    attempts = (lambda: rights.decide("approve"), rights.rehearse, rights.resolve, rights.close)
    return api.Rights(*(refusal_of(attempt) is None for attempt in attempts))


def describe(proposal: Proposal, user: str) -> api.RequestInfo:
    request, readings = proposal.request, proposal.readings()
    obstacle, steps = None, tuple[PlannedStepInfo, ...]()
    unresolved, resolved = describe_conflicts(proposal.merge)
    if not unresolved:
        try:
            proposal.check_approvable(readings)
            steps = describe_plan(proposal.plan(readings))
        except BranchflowError as error:
            obstacle = Problem.of(error)
    in_conflict = {conflict.name for conflict in unresolved}
    agreed = {key: new for key, new in proposal.changes.items() if key[1] not in in_conflict}
    theirs, pairs = proposal.target.state.variables, list(_differing(proposal))
    return replace(
        _bare(proposal.source.tx, request, proposal.status),
        changes=describe_changes(proposal.target.definitions, agreed),
        conflicts=unresolved,
        resolved=resolved,
        schemas=tuple(change for pair in pairs if (change := _schema_change(*pair))),
        differing=tuple(mine.name for mine, _ in pairs),
        promoted=tuple(
            FieldChange(n, str(theirs[n]) if n in theirs else None, str(v) if v else None)
            for n, v in proposal.promoted.items()
        ),
        arriving=tuple(
            api.ArrivingRows(name, result.row_count) for name, result in proposal.arriving.items()
        ),
        plan=steps,
        obstacle=obstacle,
        rehearsal=_rehearsal(proposal),
        rights=rights_of(proposal, user),
        referenced=proposal.referenced,
        identity=proposal.identity,
    )


def _differing(proposal: Proposal) -> Iterator[tuple[Reading, Reading | None]]:
    """The source's reading and the target's, wherever the source's own runs show what the merge would bring."""
    source, target = proposal.source, proposal.target
    for name, held in sorted(source.state.results.items()):
        merges = name in proposal.definitions.transformations or name in proposal.arriving
        if merges and name in source.definitions.datasets and not source.readings[name].stale:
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


def _rehearsal(proposal: Proposal) -> api.Rehearsal | None:
    tx, stored = proposal.source.tx, proposal.request.rehearsal
    record = decode(Rehearsed, stored) if stored else None
    if record is None or (run := runs.find(tx, record.run_id)) is None:
        return None
    effects = tuple(converted(each.effect, api.Effect) for each in record.datasets if each.effect)
    info, merged = describe_run(tx, run), proposal.definitions
    unknown = graph.downstream(merged, [step.name for step in info.steps if step.outcome is Outcome.BLOCKED])
    outdated = record.circumstances != proposal.circumstances
    return api.Rehearsal(info, effects, outdated, tuple(sorted(unknown & merged.datasets.keys())))


def describe_conflicts(merge: Merge) -> tuple[tuple[api.ConflictInfo, ...], tuple[api.ConflictInfo, ...]]:
    """Those that are unresolved, and those that are resolved."""
    described = [_conflict(conflict) for conflict in merge.conflicts]
    return tuple(c for c in described if not c.resolution), tuple(c for c in described if c.resolution)


def _conflict(conflict: Conflict) -> api.ConflictInfo:
    mine, theirs = code_of(conflict.mine[0]), code_of(conflict.theirs[0])
    pairs = zip(conflict.theirs, conflict.mine, strict=True)
    return api.ConflictInfo(
        kind=conflict.kind,
        name=conflict.name,
        cause=conflict.cause,
        language=language_of(conflict.mine[0] or conflict.theirs[0]),
        mine=mine,
        theirs=theirs,
        diff=text_diff(theirs, mine) if mine != theirs else "",
        fields=tuple(
            change
            for old, new in pairs
            if old and new
            for change in field_changes(old, new, conflict.fields or None)
        ),
        basis=conflict.basis,
        editable=conflict.editable,
        resolution=conflict.resolution.choice if conflict.resolution else None,
        resolved_text=conflict.resolution.text if conflict.resolution else None,
    )


def summarise(tx: Tx, request: Request, status: RequestStatus | None = None) -> api.RequestSummary:
    if status is None:
        status = Proposal.of(tx, request).status if request.status.pending else request.status
    return api.RequestSummary(
        id=request.id,
        dataflow=dataflows.by_id(tx, request.dataflow_id).name,
        source=request.source,
        target=request.target,
        title=request.title,
        author=request.author,
        approver=request.approver,
        status=status,
        created=request.created,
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
    revertible = request.merge is not None and branches.by_id(tx, request.target_id) is not None
    return replace(
        _bare(tx, request, request.status),
        changes=all_converted(then.changes, Change),
        resolved=all_converted(then.resolved, api.ConflictInfo),
        schemas=all_converted(then.schemas, api.SchemaChange),
        promoted=all_converted(then.promoted, FieldChange),
        arriving=all_converted(then.arriving, api.ArrivingRows),
        referenced=then.referenced,
        rights=api.Rights(revert=revertible),
    )


def conclude(
    tx: Tx, request: Request, status: RequestStatus, user: str, shown: api.RequestInfo | None = None
) -> Request:
    shown = shown or describe(Proposal.of(tx, request), user)
    events.record(tx, user, f"request.{status}", shown.dataflow, request.source, request.id)
    record = converted(shown, Proposed)
    return requests.change(tx, request, status=status, record=encode(record).decode())


def shown_to(tx: Tx, request: Request, user: str) -> api.RequestInfo:
    """Describe a request. What its approver is shown is what they can then approve."""
    if not request.status.pending:
        return describe_ended(tx, request)
    proposal = Proposal.of(tx, request)
    if user == request.approver and request.seen != proposal.identity:
        requests.change(tx, request, seen=proposal.identity)
    return describe(proposal, user)


def undone_by(tx: Tx, request: Request) -> Request | None:
    """The approved revert of a request, unless that was reverted in turn."""
    reverts = (each for each in requests.of_dataflow(tx, request.dataflow_id) if each.reverts == request.id)
    return next(
        (each for each in reverts if each.status is RequestStatus.APPROVED and not undone_by(tx, each)), None
    )
