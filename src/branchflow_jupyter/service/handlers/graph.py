"""The graph of a branch, and the event log."""

import time

from ...api import graph as api
from ...model import failures, graph
from ...model.left_out import left_out
from ...model.macros import with_callers
from ...model.names import is_local
from ...model.status import Outcome
from ...state import datasets, events, runs
from ...state.records import StepRecord
from ..core.branch_views import BranchView, locate
from ..core.datasets import rows_lost_with
from ..core.dispatch import handles
from ..core.project import Call
from ..core.watched import look_at_folders
from ..review.proposals import common_base
from ..running.queue import wait_for_an_end

_RUNS_BACK = 10
_LONGEST_WAIT = 30.0
_MOST_EVENTS = 1000


@handles
def get_graph(call: Call, op: api.GetGraph) -> api.GraphInfo:
    with call.project.db.read() as tx:
        view = look_at_folders(call.project, locate(tx, op.on))
        definitions = view.definitions
        base = common_base(view, view.main)
        changed = graph.named_by(with_callers(base.changes_to(definitions), base, definitions))
        last = runs.last_steps(tx, view.branch, _RUNS_BACK)
        referenced = view.referenced() | datasets.proposed_references_of(tx, view.branch.id)
        steps = definitions.transformations
        names = graph.in_order(
            sorted({*definitions.datasets, *steps}), lambda name: steps[name].inputs if name in steps else ()
        )
        nodes = tuple(
            _node(
                view,
                name,
                name in changed,
                _failure(view, *last[name]) if name in last else None,
                name in referenced,
            )
            for name in names
        )
        queue = runs.queue_of(tx, view.branch.id)
        return api.GraphInfo(
            view.ref, view.role, nodes, queue[0].id if queue else None, left_out(view.readings, names)
        )


def _failure(view: BranchView, run: int, step: StepRecord) -> api.Failure | None:
    stands = step.outcome is Outcome.FAILED and failures.still_stands(
        view.readings, step.name, refused_by_check=step.offending is not None
    )
    return api.Failure(run, step.problem) if stands else None


def _node(
    view: BranchView, name: str, changed: bool, failed: api.Failure | None, referenced: bool
) -> api.Node:
    reading = view.readings[name]
    step, dataset = view.definitions.transformations.get(name), view.definitions.datasets.get(name)
    return api.Node(
        name=name,
        kind=(
            "external" if not is_local(name)
            else "writer" if dataset is None
            else "output" if step
            else "source" if dataset.source
            else "orphan"
        ),
        language=step.language if step else None,
        inputs=step.inputs if step else (),
        freshness=reading.freshness,
        reason=reading.stale or reading.waiting,
        inherited=reading.inherited,
        changed=changed,
        failed=failed,
        blocked=reading.blocked,
        mode=reading.mode,
        classification=dataset.classification if dataset else None,
        row_count=reading.result.row_count if reading.result and not (step and step.writer) else None,
        referenced=referenced,
        rows_lost_with_it=rows_lost_with(view, name) if step else 0,
        fetches=bool(step and step.fetches),
        watch=dataset.watch if dataset and dataset.watched else None,
    )  # fmt: skip


@handles
def watch_events(call: Call, op: api.WatchEvents) -> api.Events:
    deadline = time.monotonic() + min(op.wait, _LONGEST_WAIT)
    while True:
        with call.project.db.read() as tx:
            latest = events.latest_id(tx)
            found = (
                events.since(tx, op.after, _MOST_EVENTS)
                if op.after is not None and 0 <= op.after < latest
                else []
            )
        if op.after != latest or not time.monotonic() < deadline or call.cancellation.reason:
            return api.Events(
                found[-1].id if found else latest, tuple(api.Event(**vars(each)) for each in found)
            )
        wait_for_an_end(call.project)


@handles
def list_events(call: Call, op: api.ListEvents) -> tuple[api.Event, ...]:
    with call.project.db.read() as tx:
        found = events.search(tx, op.dataflow, op.user, max(0, min(op.limit, 100_000)))
    return tuple(api.Event(**vars(each)) for each in found)
