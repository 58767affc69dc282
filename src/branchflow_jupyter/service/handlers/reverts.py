"""Undoing an approved request, by another request."""

import contextlib
import itertools
from dataclasses import replace

from ...api import requests as api
from ...model import rebuilds
from ...model.belonging import Act
from ...model.codec import decode
from ...model.errors import BranchflowError, Refused, listed
from ...model.names import is_among
from ...model.request_rights import nothing_to_revert
from ...model.status import RequestStatus
from ...state import branches, events, requests, versions
from ...state.database import new_id
from ...state.records import Merged, Proposed
from ...state.requests import Request
from ..core.alerts.noticing import notice_request
from ..core.branch_views import BranchView, view_of
from ..core.commits import commit
from ..core.dispatch import handles
from ..core.project import Call
from ..review.branching import branch_off
from ..review.landings import Landing
from ..review.proposals import Proposal
from ..review.reviews import shown_to
from ..review.updates import update


@handles
def revert(call: Call, op: api.RevertRequest) -> api.RequestInfo:
    with call.project.db.write() as tx:
        request = requests.get(tx, op.id)
        if request.merge is None:
            raise Refused(
                f"Request {op.id} is {request.status}, so there is nothing to undo.",
                "Only an approved request can be reverted.",
            )
        if erased := [each.dataset for each in decode(Proposed, request.record or "").rebuilds if each.erase]:
            raise Refused(
                f"Request {op.id} erased values of {listed(erased)} for good, so it cannot be reverted.",
                "Correct the rest of what it did on a new branch.",
            )
        if done := requests.undone_by(tx, request):
            return shown_to(tx, done, call.user)
        for other in requests.of_dataflow(tx, request.dataflow_id):
            if (
                other.reverts == request.id
                and is_among(call.user, other.author)
                and other.status is RequestStatus.OPEN
            ):
                return shown_to(tx, other, call.user)
        target, merged = view_of(tx, request.target_id), decode(Merged, request.merge)
        branch = _undoing_branch(target, request, merged, call.user)
        undoing = requests.create(
            tx,
            branch.branch,
            target.branch,
            call.user,
            title=f"Revert: {request.title}",
            description=f"Undoes request {request.id}, and keeps what was merged after it.",
            approver=target.branch.owner,
            delete_branch=True,
            promote=sorted(name for name, value in merged.replaced.items() if value),
            unset=sorted(name for name, value in merged.replaced.items() if value is None),
            reverts=request.id,
        )
        if (proposal := Proposal.of(tx, undoing)).is_empty:
            raise nothing_to_revert(request.id, request.target)
        undoing = requests.change(tx, undoing, seen=proposal.identity)
        events.record(tx, call.user, "request.submit", target.dataflow.name, branch.branch.name, undoing.id)
        notice_request(call.project, tx, undoing, proposal.approver)
        return shown_to(tx, undoing, call.user)


def _undoing_branch(target: BranchView, request: Request, merged: Merged, user: str) -> BranchView:
    """A branch that starts at the merge and takes it back. Merging that like any other keeps the later work."""
    tx, version = target.tx, versions.get(target.tx, merged.version_id)
    names = (f"revert/{request.id}{f'-{n}' * (n > 1)}" for n in itertools.count(1))
    name = next(name for name in names if branches.find(tx, target.dataflow.id, name) is None)
    branch = branch_off(replace(target, branch=replace(target.branch, version_id=version.id)), name, user)
    earlier = Landing(request, merged, version).before(tx)
    earlier = rebuilds.with_lines_kept(branch.definitions, earlier, new_id())
    commit(branch, branch.definitions.changes_to(earlier), Act.UPDATE, user, f"Revert request {request.id}")
    for variable, value in merged.replaced.items():
        if value:
            branches.set_variable(tx, branch.branch, variable, value, local=True)
    if target.branch.is_main:
        # So that the branch reads as production would. If later work needs what is undone, the request says so.
        with contextlib.suppress(BranchflowError):
            update(view_of(tx, branch.branch.id), user, lose_rows=False)
    return view_of(tx, branch.branch.id)
