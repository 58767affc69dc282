"""Frees the files that no branch, kept history, rehearsal or active run uses."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath

from ...model.codec import decode
from ...state import (
    branches,
    catalog,
    dataflows,
    datasets,
    events,
    garbage,
    rebuilds,
    requests,
    runs,
    settings,
)
from ...state.database import Tx, now
from ...state.dataflows import Dataflow
from ...state.datasets import StoredDataset
from ...state.records import Rehearsed
from ...warehouse.files import StoredFile
from ..core.leftovers import clear_leftovers
from ..core.project import Project
from ..core.secrets import forget_secrets
from ..running.erasing import resume
from ..running.queue import reap

RETENTION = timedelta(days=30)
"""How long a version of a dataset stays readable after it was replaced, and a step's log after it was written."""

TRIALS_KEPT = 3
"""How many versions a draft or a branch keeps of a dataset that its code can make again."""
INTERVAL = timedelta(days=1)

# A file's time comes from a coarser clock than a run's.
_CLOCK_SLACK = timedelta(seconds=2)


@dataclass(frozen=True)
class Cleaned:
    files: int
    size: int
    versions: int
    """Of datasets, that can no longer be read."""


@dataclass
class _Kept:
    """Relative to the warehouse."""

    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)

    def has(self, path: str) -> bool:
        return path in self.files or not self.folders.isdisjoint(map(str, PurePosixPath(path).parents))


class _OnlyLooking(Exception):
    pass


def clean(project: Project, user: str, *, retention: timedelta = RETENTION, dry_run: bool = False) -> Cleaned:
    """Safe beside any other work. The database lets go first, so a crash leaves at worst files for the next time."""
    if not dry_run:
        resume(project, waiting=True)
    with project.maintenance_lock():
        project.warehouse.check_claim()
        with project.db.read() as tx:
            active = [run for dataflow in dataflows.every(tx) for run in runs.active_in(tx, dataflow.id)]
        reap(project, active)
        # Only what was there before the database is read can be judged by it.
        ours = project.warehouse.own_folders()
        found = [each for folder in ours for each in project.warehouse.files_in(folder)]
        uploads = project.warehouse.unfinished_uploads()
        with project.db.read() as tx:
            cutoff, began = now() - retention, _horizon(tx)
            tables = [
                (flow, stored) for flow in dataflows.every(tx) for stored in datasets.published(tx, flow)
            ]
        kept = _Kept()
        for dataflow, stored in tables:
            _trim_table(project, dataflow, stored, cutoff, kept, dry_run)
        with contextlib.suppress(_OnlyLooking), project.db.write() as tx:
            versions, doomed = _let_go(tx, cutoff, kept, [file for file in found if _is_over(file, began)])
            logs = dict(_logs_before(project, min(cutoff, began or cutoff)))
            size = sum(file.size for file in doomed) + sum(logs.values())
            cleaned = Cleaned(len(doomed) + len(logs), size, versions)
            if dry_run:
                raise _OnlyLooking
            settings.put(tx, "cleaned", now().isoformat())
            events.record(
                tx, user, "project.clean", None, None, f"{cleaned.files} files, {cleaned.size} bytes"
            )
        if not dry_run:
            project.warehouse.remove_files([file.path for file in doomed])
            project.warehouse.abort([each for each in uploads if _is_over(each, began)])
            for path in logs:
                path.unlink(missing_ok=True)
    if not dry_run:
        forget_secrets(project)
        with project.maintenance_lock():
            clear_leftovers(
                project,
                "Mend that and try again. Or delete them yourself, and run `branchflow gc --forget-copies`.",
            )
    return cleaned


def clean_if_due(project: Project, moment: datetime) -> bool:
    """A project's first day starts when a server first has it."""
    with project.db.read() as tx:
        last = settings.get(tx, "cleaned")
    if last is None:
        with project.db.write(durable=False) as tx:
            settings.put(tx, "cleaned", moment.isoformat())
    elif due := moment - datetime.fromisoformat(last) >= INTERVAL:
        clean(project, "branchflow")
        return due
    return False


def _horizon(tx: Tx) -> datetime | None:
    """No file older than this is still being written. With no active run, none is."""
    oldest = garbage.oldest_active_run(tx)
    return oldest and oldest - _CLOCK_SLACK


def _is_over(file: StoredFile, horizon: datetime | None) -> bool:
    return horizon is None or file.modified < horizon


def _logs_before(project: Project, moment: datetime) -> Iterator[tuple[Path, int]]:
    """Each with its size."""
    for path in (project.home / "logs").rglob("*.*"):
        with contextlib.suppress(FileNotFoundError):
            if (stat := path.stat()).st_mtime < moment.timestamp():
                yield path, stat.st_size


def _trim_table(
    project: Project, dataflow: Dataflow, stored: StoredDataset, cutoff: datetime, kept: _Kept, dry_run: bool
) -> None:
    """Take old snapshots out of a production table before their files go, so that time travel never finds a hole."""
    from ...warehouse import metadata  # pyiceberg takes a second to import.

    warehouse, folder, location = project.warehouse, stored.folder, stored.metadata_location or ""
    try:
        table, used = metadata.trimmed(warehouse, location, int(cutoff.timestamp() * 1000))
        kept.files |= used
        trimmed = metadata.write_metadata(warehouse, table) if table and not dry_run else None
    except (OSError, ValueError):
        kept.folders.add(folder)
        return
    with project.db.write() if trimmed else project.db.read() as tx:
        current = datasets.again(tx, stored)
        ours = current is not None and current.metadata_location == location == catalog.location_of(
            tx, dataflow, current.name
        )
        # An active run may have read the present location, and would then take the new one for another tool's.
        if not ours or (table and runs.queue_of(tx, branches.main(tx, dataflow.id).id)):
            kept.folders.add(folder)
        elif trimmed and current:
            catalog.point(tx, dataflow, current, trimmed)
        kept.files.add(warehouse.relative(trimmed or location))
    if table and dry_run:
        kept.files.discard(warehouse.relative(location))


def _let_go(tx: Tx, cutoff: datetime, kept: _Kept, old: list[StoredFile]) -> tuple[int, list[StoredFile]]:
    moment = now()
    versions = garbage.expire_history(tx, cutoff) + garbage.expire_trials(tx, TRIALS_KEPT)
    rebuilds.expire_given(tx, cutoff)
    rehearsals = (
        decode(Rehearsed, request.rehearsal) for request in requests.pending(tx) if request.rehearsal
    )
    rehearsed = {
        result
        for each in rehearsals
        for dataset in each.datasets
        for result in (dataset.before, dataset.after)
        if result
    }
    garbage.sweep_results(tx, rehearsed, moment, garbage.oldest_active_run(tx) or moment)
    garbage.sweep_records(tx)
    used = {file.path for file in garbage.files_in_use(tx)}
    return versions, [file for file in old if file.path not in used and not kept.has(file.path)]
