"""Rehearsing a request, and looking at the rows that it gave."""

from ...api import requests as api
from ...api.diffs import DiffInfo, DiffRehearsal
from ...api.runs import RunInfo
from ...model.codec import decode, encode
from ...model.errors import NotFound
from ...model.names import find
from ...model.status import RunKind
from ...state import requests
from ...state.records import Rehearsed
from ..core.dispatch import handles
from ..core.project import Call
from ..review.rehearsals import diff_rehearsed, rehearsable, run_rehearsal
from ..running.queue import enqueue, launch


@handles
def rehearse(call: Call, op: api.RehearseRequest) -> RunInfo:
    with call.project.db.write(durable=False) as tx:
        proposal = rehearsable(tx, op.id, call.user)
        run = enqueue(call, proposal.target, RunKind.REHEARSAL)
        requests.change(
            tx, proposal.request, rehearsal=encode(Rehearsed(run.id, proposal.circumstances)).decode()
        )
    return launch(call.project, run, lambda job: run_rehearsal(job, op.id))


@handles
def diff_rehearsal(call: Call, op: DiffRehearsal) -> DiffInfo:
    with call.project.db.read() as tx:
        request = requests.get(tx, op.id)
    if request.rehearsal is None:
        raise NotFound(
            f"Request {op.id} has not been rehearsed.", f"Its approver can, with `%merge rehearse {op.id}`."
        )
    datasets = {each.name: each for each in decode(Rehearsed, request.rehearsal).datasets}
    return diff_rehearsed(
        call.project,
        request.target,
        datasets[find("dataset changed by the rehearsal", op.name, datasets)],
        op.key,
    )
