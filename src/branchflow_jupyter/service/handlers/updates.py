"""Updating a branch, and resolving conflicts."""

from ...api import requests as api
from ...state import requests
from ..core.branch_views import locate
from ..core.dispatch import handles
from ..core.project import Call
from ..review.conflicts import dropped_edits, settle, with_other_edits
from ..review.proposals import pending
from ..review.reviews import shown_to
from ..review.updates import preview, update


@handles
def resolve_request(call: Call, op: api.ResolveRequest) -> api.RequestInfo:
    with call.project.db.write() as tx:
        request = requests.get(tx, op.id)
        proposal = pending(tx, request)
        settle(proposal.source, proposal.target, op.settlement, call.user, proposal.variable_conflicts)
        return shown_to(tx, request, call.user)


@handles
def list_dropped_edits(call: Call, op: api.ListDroppedEdits) -> tuple[str, ...]:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        return dropped_edits(view, view.sibling(op.into), op.settlement)


@handles
def combine_edits(call: Call, op: api.CombineEdits) -> str:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        return with_other_edits(
            view, view.sibling(op.into), api.Settlement(op.name, "edited", op.text, op.basis)
        )


@handles
def preview_update(call: Call, op: api.PreviewUpdate) -> api.UpdateInfo:
    with call.project.db.read() as tx:
        return preview(locate(tx, op.on), call.user)[0]


@handles
def update_branch(call: Call, op: api.UpdateBranch) -> api.UpdateInfo:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        view.standing(call.user).must_own_branch("update it")
        if op.settlement:
            settle(view, view.main, op.settlement, call.user)
        return update(view, call.user, lose_rows=op.lose_rows)
