"""Rehearsing a request: the run that approval would make, publishing nothing."""

from dataclasses import replace

from ...api.diffs import DiffInfo
from ...api.rows import Origin
from ...model.codec import encode
from ...model.errors import NotFound
from ...state import requests, results
from ...state.database import Tx
from ...state.records import EffectRecord, Rehearsed, RehearsedDataset
from ..core.project import Project
from ..running.queue import Job
from .approvals import check_no_conflict, execution_of
from .diffs import Side, compare, usable_key
from .proposals import Proposal, pending


def rehearsable(tx: Tx, request_id: int, user: str) -> Proposal:
    proposal = pending(tx, requests.get(tx, request_id))
    proposal.rights(user).rehearse()
    check_no_conflict(proposal)
    proposal.check_approvable(proposal.readings())
    return proposal


def run_rehearsal(job: Job, request_id: int) -> None:
    with job.project.db.write(durable=False) as tx:
        proposal = rehearsable(tx, request_id, job.run.user)
        execution = execution_of(job, proposal, rehearsal=True)
        record, before = Rehearsed(job.run.id, proposal.circumstances), proposal.target.state.results
        requests.change(tx, proposal.request, rehearsal=encode(record).decode())
    execution.compute()
    if failure := execution.failure("Approval would fail too."):
        raise failure
    execution.call_writers()  # Each is blocked, and this reports it.
    datasets = []
    for name, after in sorted({**execution.arriving, **execution.written}.items()):
        old = before.get(name) if name in proposal.target.definitions.datasets else None
        if old is None or (old.files, old.visible) != (after.files, after.visible):
            key, level = proposal.definitions.datasets[name].key, execution.readings[name].sensitivity
            each = RehearsedDataset(name, old.id if old else None, after.id, key, level)
            diff = diff_rehearsed(job.project, proposal.request.target, each, (), job)
            added, removed = (
                tuple(c.name for c in side) for side in (diff.added_columns, diff.removed_columns)
            )
            effect = EffectRecord(
                name, diff.added, diff.removed, diff.changed, bool(diff.key), added, removed
            )
            datasets.append(replace(each, effect=effect))
    with job.project.db.write() as tx:
        job.check_not_cancelled(tx)
        requests.change(
            tx, proposal.request, rehearsal=encode(replace(record, datasets=tuple(datasets))).decode()
        )


def diff_rehearsed(
    project: Project, target: str, dataset: RehearsedDataset, key: tuple[str, ...], job: Job | None = None
) -> DiffInfo:
    with project.db.read() as tx:
        loaded = results.load(
            tx, [each for each in (dataset.before, dataset.after) if each and results.is_kept(tx, each)]
        )
    if any(each and each not in loaded for each in (dataset.before, dataset.after)):
        raise NotFound("The rows of this rehearsal are no longer kept.", "Rehearse again.")
    before = Side(Origin(dataset.name, target), loaded.get(dataset.before or ""), dataset.level)
    after = Side(Origin(dataset.name, "the rehearsal"), loaded[dataset.after], dataset.level)
    return compare(
        project,
        dataset.name,
        before,
        after,
        key or usable_key(dataset.key, before, after),
        job.workers if job else None,
    )
