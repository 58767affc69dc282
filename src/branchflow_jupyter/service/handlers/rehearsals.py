"""Rehearsing a request, and looking at the rows that approval would give."""

from ...api import requests as api
from ...api.diffs import DiffInfo, DiffRehearsal
from ...api.runs import RunInfo
from ...model.codec import encode
from ...model.status import RunKind
from ...state import requests
from ...state.records import Rehearsed
from ..core.dispatch import handles
from ..core.project import Call
from ..review.rehearsals import diff_approval, rehearsable, run_rehearsal
from ..running.queue import enqueue, launch


@handles
def rehearse(call: Call, op: api.RehearseRequest) -> RunInfo:
    with call.project.db.write(durable=False) as tx:
        proposal = rehearsable(call.project, tx, op.id, call.user, op.identity)
        run, seen = enqueue(call, proposal.target, RunKind.REHEARSAL), proposal.identity
        requests.change(
            tx, proposal.request, rehearsal=encode(Rehearsed(run.id, proposal.circumstances)).decode()
        )
    return launch(call.project, run, lambda job: run_rehearsal(job, op.id, seen))


@handles
def diff_rehearsal(call: Call, op: DiffRehearsal) -> DiffInfo:
    return diff_approval(call.project, call.user, op)
