"""The trail of what a run writes, and of what it says meanwhile."""

from ...model.access import NO_BRANCH, joined
from ...model.reading import Readings
from ...model.results import Trail
from ...model.status import RunKind
from ...state import runs, trails
from ...state.datasets import StoredDataset
from ..core.access import admit
from ..core.provenance import provenance
from ..core.trails import entering
from .queue import Job


def trail_of_step(job: Job, dataset: StoredDataset, readings: Readings, name: str) -> Trail:
    """Refuses a step that would have rows in hand which the branch's owner may not read."""
    if not job.project.is_a_teams:
        return ()
    before, inputs = readings[name], readings.definitions.transformations[name].inputs
    read, held = joined(*(readings.rows(each).trail for each in inputs)), before.base
    staying = held.trail if held and before.refresh.accumulates else ()
    with job.project.db.write(durable=False) as tx:
        if held and held.state != "{}" and not before.inherited:
            read = joined(
                read, trails.behind_the_last_stops(tx, held.trail)
            )  # Its state can hold any of that.
        own = () if inputs else entering(job.view(tx), dataset, readings.sensitivity_of_new_rows(name))
        own = joined(own, job.proposed.get(dataset.id, ()))
        admit(tx, in_hand := joined(staying, read, own))
        job.gate.follow(name, in_hand, provenance(tx, in_hand).level)
        # At once, since its log can be read before it is next reported.
        runs.set_trail(tx, job.run.id, name, job.gate.trails[name])
        return joined(
            staying, own, trails.through(tx, (dataset.id, _branch_of(job)), joined(set(read) - {*own}))
        )


def trail_of_lookups(job: Job, dataset: StoredDataset, looked_up: Trail) -> Trail:
    if not looked_up:
        return ()
    with job.project.db.write(durable=False) as tx:
        return trails.through(tx, (dataset.id, _branch_of(job)), looked_up)


def hold(job: Job, name: str, trail: Trail) -> None:
    """What is said under a step's name is only for those who may read these rows too."""
    if trail:
        with job.project.db.read() as tx:
            job.gate.follow(name, trail, provenance(tx, trail).level)


def _branch_of(job: Job) -> int:
    return NO_BRANCH if job.run.kind is RunKind.REHEARSAL else job.run.branch_id
