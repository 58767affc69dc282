"""Updating a branch, and resolving conflicts."""

from ...api import requests as api
from ...state import requests
from ..core.branch_views import locate
from ..core.dispatch import handles
from ..core.project import Call
from ..review.proposals import pending
from ..review.reviews import shown_to
from ..review.updates import preview, settle, update


@handles
def resolve_request(call: Call, op: api.ResolveRequest) -> api.RequestInfo:
    with call.project.db.write() as tx:
        request = requests.get(tx, op.id)
        proposal = pending(tx, request)
        settle(proposal.source, proposal.target, op.settlement, call.user)
        return shown_to(tx, request, call.user)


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
        return update(view, call.user)
