"""The copies that a move of the warehouse has in its old place or, if it was cut short, in its new one."""

from contextlib import suppress

from ...model.claims import CLAIM
from ...model.errors import BranchflowError, Unavailable
from ...state import events, garbage, settings
from ...warehouse.files import Warehouse
from ...warehouse.folders import Folder
from .project import Project


def clear_leftovers(
    project: Project, hint: str = "Mend that, and run `branchflow gc` in a terminal."
) -> None:
    """The caller holds the maintenance lock. The claim goes last, so this can be repeated."""
    with project.db.read() as tx:
        if not (place := settings.get(tx, "leftovers")):
            return
        vacant = settings.get(tx, "vacant") == place
    old = project.placing.warehouse(place)
    if not _is_a_link_to(old, project.warehouse):
        if not vacant:
            _vacate(project, old, place, hint)
        with suppress(BranchflowError, OSError):  # It may never have been written.
            old.remove_files([CLAIM] if old.claim else [])
    with project.db.write() as tx:
        settings.put(tx, "leftovers", "")


def _is_a_link_to(old: Warehouse, present: Warehouse) -> bool:
    """Someone may have put one in the old place, for the tools that knew it."""
    with suppress(OSError):
        return isinstance(old, Folder) and isinstance(present, Folder) and old.root.samefile(present.root)
    return False


def _vacate(project: Project, old: Warehouse, place: str, hint: str) -> None:
    try:
        _empty(project, old)
    except (BranchflowError, OSError) as error:
        cause = error.message if isinstance(error, BranchflowError) else f"{error}."
        raise Unavailable(
            f"A move left copies of the project's files in {old.name_of('')}, and they cannot be deleted. {cause}",
            hint,
        ).quoting_nothing() from None
    with project.db.write() as tx:
        settings.put(tx, "vacant", place)


def _empty(project: Project, old: Warehouse) -> None:
    """A file in use that the warehouse lacks is taken from there first."""
    old.check_claim()
    with project.db.read() as tx:
        used = garbage.files_in_use(tx)
    for file, size in zip(used, project.warehouse.sizes([each.path for each in used]), strict=True):
        if size != file.size:
            old.fault(file, copying_to=project.warehouse)
    for folder in old.own_folders():
        old.remove_folder(folder)
    old.abort(old.unfinished_uploads())
    old.forget_traces([""])


def forget_leftovers(project: Project, user: str) -> str | None:
    """For a place that will never be reached again. Returns it, if there is one."""
    with project.maintenance_lock(), project.db.write() as tx:
        if place := settings.get(tx, "leftovers"):
            settings.put(tx, "leftovers", "")
            events.record(tx, user, "project.forget_copies", None, None, place)
    project.placing.cache.clear()
    return place or None
