"""A consistent copy of a project that is in use."""

import shutil
from contextlib import suppress
from pathlib import Path

from ...model.errors import Refused, Unavailable
from ...state import alerts, dataflows, datasets, events, garbage, runs, settings
from ...state.database import Database, Tx
from ...warehouse.files import Warehouse, metadata_folder
from ...warehouse.folders import FOLDER, Folder
from ...worker.durable import sync
from ..core.logs import log_path
from ..core.project import Project
from .deleted_columns import columns_to_keep, copy_columns, forget_partitions


def back_up(project: Project, destination: Path, user: str, *, secrets: bool = False) -> None:
    """Copy the database as of one moment, then the files that it names. The copy appears only when whole.

    Files never change, and cleaning waits for this, so they are all still there.
    """
    destination = destination.expanduser().resolve()
    if destination.is_relative_to(project.home) or (
        destination.exists() and (destination.is_file() or any(destination.iterdir()))
    ):
        raise Refused(
            f"A backup cannot be written to {str(destination)!r}.",
            "Name a new or empty folder outside the project.",
        )
    partial = destination.with_name(f"{destination.name}.partial-{project.lease.id}")
    try:
        partial.mkdir(mode=0o700, parents=True)
        with project.maintenance_lock():
            project.warehouse.check_present()
            project.db.copy_to(partial / "state.db")
            _copy_files(project, partial, secrets)
        for path in (*partial.rglob("*"), partial):
            sync(path)
        partial.replace(destination)
        sync(destination.parent)
    except OSError as error:
        raise Unavailable(
            f"The backup failed, and nothing of it was kept: {error}.", "Check the free space, and try again."
        ) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    # Opening it makes its Iceberg metadata lead to its own files.
    Project(destination).close()
    with project.db.write() as tx:
        events.record(tx, user, "project.back_up", None, None, destination)


def _copy_files(project: Project, partial: Path, secrets: bool) -> None:
    """Copy the files that the copied database names, less whatever a backup must not hold."""
    database = Database(partial / "state.db")
    warehouse, copy = project.warehouse, Folder(partial / FOLDER)
    copy.root.mkdir()
    try:
        with database.write() as tx:
            tx.leaves_no_trace = True
            garbage.keep_only_held(tx)
            alerts.empty_outbox(tx)
            for name in ("place", "project", "leftovers", "vacant"):  # A backup has a warehouse of its own.
                settings.put(tx, name, "")
            _copy_data(project, tx, copy)
            tables = [each.folder for flow in dataflows.every(tx) for each in datasets.published(tx, flow)]
            logs = [log_path(project, *step) for step in runs.steps_with_savable_logs(tx)]
    finally:
        database.close()
    for table in tables:
        for stored in warehouse.files_in(metadata_folder(table)):
            with suppress(FileNotFoundError):  # A run may be writing it, or have given it up.
                warehouse.copy_file(stored.path, copy)
    for path in filter(Path.exists, [*logs, *(project.vault.folder.glob("*") if secrets else ())]):
        (partial / path.parent.name).mkdir(mode=0o700, exist_ok=True)
        shutil.copy2(path, partial / path.parent.name)


def _copy_data(project: Project, tx: Tx, copy: Warehouse) -> None:
    """Refuses to pass a damaged file on."""
    narrowed, rewritten = columns_to_keep(tx), {}
    for file in garbage.files_in_use(tx):
        if fault := project.warehouse.fault(file, copying_to=None if file.path in narrowed else copy):
            raise Refused(
                f"The project is damaged, so it was not backed up: {fault}.",
                "`branchflow verify` says how to recover.",
            )
        if file.path in narrowed:
            rewritten[file.path] = copy_columns(project, file, narrowed[file.path], copy)
    if rewritten:
        garbage.record_files(tx, lambda file: rewritten.get(file.path, file))
    forget_partitions(tx)
