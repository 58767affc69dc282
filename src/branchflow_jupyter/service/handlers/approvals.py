"""Approving a request."""

from ...api import requests as api
from ...api.runs import RunInfo
from ...model.status import RequestStatus, RunKind
from ...state import requests, runs
from ..core.dispatch import handles
from ..core.project import Call
from ..review.approvals import approvable, run_approval, work_on
from ..review.reach import check_readers
from ..running.queue import describe_run, enqueue, launch


@handles
def approve(call: Call, op: api.ApproveRequest) -> RunInfo:
    with call.project.db.write(durable=False) as tx:
        request = requests.get(tx, op.id)
        earlier = runs.find(tx, request.run_id) if request.run_id else None
        if earlier and request.status is RequestStatus.APPROVED:
            return describe_run(tx, earlier)
        proposal = approvable(tx, request, call.user, op.identity)
        if not op.break_readers:
            check_readers(proposal)
        work = work_on(proposal.stored_source)
        run = enqueue(call, proposal.target, RunKind.APPROVAL)
        requests.change(tx, request, run_id=run.id)
    return launch(
        call.project,
        run,
        lambda job: run_approval(job, op.id, proposal.identity, work, break_readers=op.break_readers),
    )
