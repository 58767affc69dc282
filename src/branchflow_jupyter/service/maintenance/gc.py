"""Frees the files that no branch, kept history, rehearsal or active run uses."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from ...model.codec import decode
from ...state import branches, catalog, dataflows, datasets, events, garbage, requests, runs, settings
from ...state.database import Tx, is_id, now
from ...state.dataflows import Dataflow
from ...state.datasets import StoredDataset
from ..core.project import Project
from ..core.secrets import forget_secrets
from ..review.reviews import Rehearsed
from ..running.queue import reap

RETENTION = timedelta(days=30)

"""How long a version of a dataset stays readable after it was replaced, and a step's log after it was written."""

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
    """Absolute paths."""

    files: set[str] = field(default_factory=set)
    folders: set[Path] = field(default_factory=set)


class _OnlyLooking(Exception):
    pass


def clean(project: Project, user: str, *, retention: timedelta = RETENTION, dry_run: bool = False) -> Cleaned:
    """Safe beside any other work. The database lets go first, so a crash leaves at worst files for the next time."""
    with project.maintenance_lock():
        with project.db.read() as tx:
            active = [run for dataflow in dataflows.every(tx) for run in runs.active_in(tx, dataflow.id)]
        reap(project, active)
        # Only what was there before the database is read can be judged by it.
        ours = (folder for folder in project.warehouse.root.iterdir() if is_id(folder.name))
        found = [each for folder in ours for each in _files_in(folder)]
        with project.db.read() as tx:
            cutoff, began = now() - retention, _horizon(tx)
            tables = [
                (flow, stored) for flow in dataflows.every(tx) for stored in datasets.published(tx, flow)
            ]
        kept = _Kept()
        for dataflow, stored in tables:
            _trim_table(project, dataflow, stored, cutoff, kept, dry_run)
        with contextlib.suppress(_OnlyLooking), project.db.write() as tx:
            versions, doomed = _let_go(
                project, tx, cutoff, kept, [(path, at) for path, at in found if at < began]
            )
            doomed += [path for path, at in _files_in(project.home / "logs") if at < min(cutoff, began)]
            cleaned = Cleaned(len(doomed), sum(map(_size, doomed)), versions)
            if dry_run:
                raise _OnlyLooking
            settings.put(tx, "cleaned", now().isoformat())
            events.record(
                tx, user, "project.clean", None, None, f"{cleaned.files} files, {cleaned.size} bytes"
            )
        if not dry_run:
            for path in doomed:
                path.unlink(missing_ok=True)
    if not dry_run:
        forget_secrets(project)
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


def _horizon(tx: Tx) -> datetime:
    """No file older than this is still being written."""
    oldest = garbage.oldest_active_run(tx)
    return oldest - _CLOCK_SLACK if oldest else now()


def _files_in(folder: Path) -> Iterator[tuple[Path, datetime]]:
    for path in folder.rglob("*.*"):
        with contextlib.suppress(FileNotFoundError):
            yield path, datetime.fromtimestamp(path.stat().st_mtime).astimezone()


def _size(path: Path) -> int:
    with contextlib.suppress(FileNotFoundError):
        return path.stat().st_size
    return 0


def _trim_table(
    project: Project, dataflow: Dataflow, stored: StoredDataset, cutoff: datetime, kept: _Kept, dry_run: bool
) -> None:
    """Take old snapshots out of a production table before their files go, so that time travel never finds a hole."""
    from ...warehouse import metadata  # pyiceberg takes a second to import.

    folder, location = Path(project.warehouse.path(stored.folder)), stored.metadata_location or ""
    try:
        table, used = metadata.trimmed(location, int(cutoff.timestamp() * 1000))
        kept.files |= used
        trimmed = metadata.write_metadata(table) if table and not dry_run else None
    except (OSError, ValueError):
        kept.folders.add(folder)
        return
    with project.db.write() if trimmed else project.db.read() as tx:
        current = datasets.find(tx, dataflow, [stored.name]).get(stored.name)
        ours = current is not None and current.metadata_location == location == catalog.location_of(
            tx, dataflow, stored.name
        )
        # An active run may have read the present location, and would then take the new one for another tool's.
        if not ours or (table and runs.queue_of(tx, branches.main(tx, dataflow.id).id)):
            kept.folders.add(folder)
        elif trimmed:
            catalog.point(tx, dataflow, stored, trimmed)
        kept.files.add(trimmed or location)
    if table and dry_run:
        kept.files.discard(location)


def _let_go(
    project: Project, tx: Tx, cutoff: datetime, kept: _Kept, old: list[tuple[Path, datetime]]
) -> tuple[int, list[Path]]:
    moment, root = now(), project.warehouse.root
    versions = garbage.expire_history(tx, cutoff)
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
    used, unused = garbage.files_in_use(tx)
    spared = kept.files | {str(root / path) for path in used}
    doomed = [path for path, _ in old if str(path) not in spared and kept.folders.isdisjoint(path.parents)]
    garbage.forget_files(tx, unused & {path.relative_to(root).as_posix() for path in doomed})
    return versions, doomed
