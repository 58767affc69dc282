"""A consistent copy of a project that is in use."""

import shutil
from pathlib import Path

from ...model.errors import Refused, Unavailable
from ...state import dataflows, datasets, events, garbage
from ...state.database import Database
from ...warehouse.folders import Warehouse, metadata_folder
from ...worker.durable import sync
from ..core.project import Project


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
    """Copy the files that the copied database names, and refuse to pass a damaged one on."""
    database = Database(partial / "state.db")
    try:
        with database.read() as tx:
            data = garbage.files_in_use(tx)
            tables = [each.folder for flow in dataflows.every(tx) for each in datasets.published(tx, flow)]
    finally:
        database.close()
    warehouse, copy = project.warehouse, Warehouse.of_project(partial)
    for file in data:
        if fault := warehouse.fault(file):
            raise Refused(
                f"The project is damaged, so it was not backed up: {fault}.",
                "`branchflow verify` says how to recover.",
            )
        warehouse.copy_file(file.path, copy)
    for table in tables:
        for stored in warehouse.files_in(metadata_folder(table)):
            warehouse.copy_file(stored.path, copy)
    for folder in ("logs", *["secrets"] * secrets):
        for path in (project.home / folder).glob("*"):
            (partial / folder).mkdir(exist_ok=True)
            shutil.copy2(path, partial / folder)
