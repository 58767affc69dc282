"""Submitting, looking at, discussing and ending requests."""

from ...api import requests as api
from ...model.codec import decode
from ...model.errors import Invalid, NotFound, Refused
from ...model.names import MAIN, find
from ...model.request_rights import check_submission, checked_approver, nothing_to_merge
from ...model.status import RequestStatus
from ...state import branches, dataflows, events, requests
from ...state.database import Tx
from ...state.records import Proposed
from ...state.requests import Request
from ..core.alerts.noticing import notice_request
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.parties import approvers_into
from ..core.project import Call
from ..review.landings import Landing
from ..review.proposals import Proposal, pending
from ..review.reviews import conclude, describe, describe_ended, shown_to, summarise

_LONGEST_TITLE = 300
_LONGEST_TEXT = 100_000


@handles
def submit(call: Call, op: api.SubmitRequest) -> api.RequestInfo:
    if not op.title.strip() or len(op.title) > _LONGEST_TITLE or len(op.description or "") > _LONGEST_TEXT:
        raise Invalid(
            f"A request needs a title of at most {_LONGEST_TITLE} characters.",
            f"Put the rest in the description, which can have {_LONGEST_TEXT:,}.",
        )
    with call.project.db.write() as tx:
        source = locate(tx, op.on)
        target = source.sibling(op.into or MAIN)
        check_submission(source.standing(call.user), target.standing(call.user))
        promote = _promotable(source, op.promote or ())
        existing = next(
            (
                r
                for r in requests.pending(tx, source.branch)
                if (r.source_id, r.target_id) == (source.branch.id, target.branch.id)
            ),
            None,
        )
        given: dict[str, object] = {
            "title": op.title.strip(),
            "description": op.description,
            "delete_branch": op.delete_branch,
            "promote": None if op.promote is None else promote,
            "approver": op.approver
            and checked_approver(target.standing(call.user), op.approver, approvers_into(target)),
        }
        given = {name: value for name, value in given.items() if value is not None}
        if existing:
            request = requests.change(tx, existing, **given)
        else:
            defaults = {
                "description": "",
                "delete_branch": False,
                "promote": [],
                "approver": target.branch.owner,
            }
            request = requests.create(tx, source.branch, target.branch, call.user, **(defaults | given))
        proposal = Proposal(request, source, target)
        if not existing:
            if merged := _already_merged(proposal):
                requests.delete(tx, request)
                return describe_ended(tx, merged)
            if proposal.is_empty:
                raise nothing_to_merge(source.branch.name, target.branch.name)
            request = requests.change(tx, request, seen=proposal.identity)
        requests.note_look(tx, request, call.user, proposal.identity)
        if request != existing:
            events.record(
                tx, call.user, "request.submit", source.dataflow.name, source.branch.name, request.id
            )
        if not existing or request.approver != existing.approver:
            notice_request(call.project, tx, request, proposal.approver)
        return describe(proposal, call.user)


def _already_merged(proposal: Proposal) -> Request | None:
    """Submitting again after the merge, as an old notebook does, gives the request that was approved."""
    tx, source = proposal.source.tx, proposal.source.branch
    earlier = requests.from_name(tx, source.dataflow_id, source.name)
    ends = (source.id, proposal.target.branch.id)
    last = next((each for each in earlier if each.merge and (each.source_id, each.target_id) == ends), None)
    if last is None or (undoing := requests.undone_by(tx, last)) is None:
        return last if proposal.is_empty else None
    then = {(each.field, each.after) for each in decode(Proposed, last.record or "").promoted}
    now = {(name, str(value)) for name, value in proposal.promoted.items()}
    if now <= then and (Landing.of(tx, last).version.merged or "") == source.version_id:
        raise Refused(
            f"This branch is as request {last.id} merged it, and request {undoing.id} reverted that.",
            f"Fix it first or, to bring it back as it is, revert request {undoing.id}. "
            f"In a cell: `%merge revert {undoing.id}`.",
        )
    return None


def _promotable(source: BranchView, names: tuple[str, ...]) -> list[str]:
    held = branches.variables_of(source.tx, source.branch).locals
    found = {find("local variable", name, held, otherwise="Set it on this branch first.") for name in names}
    for name in found:
        if held[name].secret:
            raise Refused(
                f"{name!r} is a secret, which is never promoted.", "Have the target's owner set it there."
            )
    return sorted(found)


@handles
def list_requests(call: Call, op: api.ListRequests) -> tuple[api.RequestSummary, ...]:
    with call.project.db.read() as tx:
        return tuple(
            summarise(tx, request) for request in requests.of_dataflow(tx, dataflows.get(tx, op.dataflow).id)
        )


@handles
def find_request(call: Call, op: api.FindRequest) -> int:
    with call.project.db.read() as tx:
        dataflow = dataflows.get(tx, op.on.dataflow)
        branch = branches.find(tx, dataflow.id, op.on.branch)
        for request in requests.from_name(tx, dataflow.id, op.on.branch):
            if branch is None or request.source_id == branch.id:
                return request.id
    raise NotFound(
        f"The branch {op.on.branch!r} has no request.",
        "Choose a request from `%merge list`, or make one on a branch with `%merge submit --title TITLE`.",
    )


@handles
def show_request(call: Call, op: api.ShowRequest) -> api.RequestInfo:
    if op.glance:
        with call.project.db.read() as tx:
            return _glance(tx, requests.get(tx, op.id), call.user)
    with call.project.db.write(durable=False) as tx:
        return shown_to(tx, requests.get(tx, op.id), call.user)


def _glance(tx: Tx, request: Request, user: str) -> api.RequestInfo:
    return describe(Proposal.of(tx, request), user) if request.status.pending else describe_ended(tx, request)


def _comment(tx: Tx, request: Request, user: str, text: str) -> None:
    if len(text) > _LONGEST_TEXT:
        raise Invalid(f"A comment can have at most {_LONGEST_TEXT:,} characters.", "Shorten it.")
    if text.strip():
        requests.add_comment(tx, request, user, text.strip())
        events.record(
            tx,
            user,
            "request.comment",
            dataflows.by_id(tx, request.dataflow_id).name,
            request.source,
            request.id,
        )


@handles
def comment(call: Call, op: api.CommentOnRequest) -> api.RequestInfo:
    if not op.text.strip():
        raise Invalid("The comment is empty.", 'Write one. In a cell: `%merge comment "Looks right"`.')
    with call.project.db.write() as tx:
        request = requests.get(tx, op.id)
        _comment(tx, request, call.user, op.text)
        return _glance(tx, request, call.user)


def _end(call: Call, request_id: int, status: RequestStatus, text: str) -> api.RequestInfo:
    with call.project.db.write() as tx:
        request = requests.get(tx, request_id)
        if request.status is not status:
            rights = pending(tx, request).rights(call.user)
            if status is RequestStatus.REJECTED:
                rights.decide("reject")
            else:
                rights.close()
            _comment(tx, request, call.user, text)
            request = conclude(call.project, tx, request, status, call.user)
        return describe_ended(tx, request)


@handles
def reject(call: Call, op: api.RejectRequest) -> api.RequestInfo:
    return _end(call, op.id, RequestStatus.REJECTED, op.comment)


@handles
def close(call: Call, op: api.CloseRequest) -> api.RequestInfo:
    return _end(call, op.id, RequestStatus.CLOSED, op.comment)
