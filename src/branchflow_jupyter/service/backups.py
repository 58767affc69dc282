"""A consistent copy of a project that is in use."""

import shutil
from pathlib import Path

from ..model.errors import Refused, Unavailable
from ..state import dataflows, datasets, events, garbage
from ..state.database import Database
from ..worker.durable import sync
from .project import Project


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
        with project.tending():
            project.db.copy_to(partial / "state.db")
            for relative in _files_named_by(partial / "state.db", project, secrets):
                (partial / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(project.home / relative, partial / relative)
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


def _files_named_by(copy: Path, project: Project, secrets: bool) -> list[Path]:
    database = Database(copy)
    try:
        with database.read() as tx:
            used, _ = garbage.files_in_use(tx)
            tables = [
                stored.folder
                for dataflow in dataflows.every(tx)
                for stored in datasets.published(tx, dataflow)
            ]
    finally:
        database.close()
    folders = [*(f"warehouse/{folder}/metadata" for folder in tables), "logs", *["secrets"] * secrets]
    others = (
        path.relative_to(project.home) for folder in folders for path in (project.home / folder).glob("*")
    )
    return [*(Path("warehouse", path) for path in used), *others]
