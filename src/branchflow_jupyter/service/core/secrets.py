"""Deletes the secrets that are no longer in use."""

from contextlib import suppress

from filelock import Timeout

from ...state import alerts, branches, clusters
from .project import Project


def forget_secrets(project: Project) -> None:
    """Delete the secrets that nothing has any more. Holding the write lock keeps a new one from being caught."""
    if project.vault.folder.exists():
        # A backup that is under way may need them yet. Cleaning then deletes them later.
        with (
            suppress(Timeout),
            project.maintenance_lock().acquire(blocking=False),
            project.db.write(durable=False) as tx,
        ):
            alerts.forget_orphans(tx)
            project.vault.keep_only(
                alerts.secrets_in_use(tx) | branches.secrets_in_use(tx) | clusters.secrets_in_use(tx)
            )
