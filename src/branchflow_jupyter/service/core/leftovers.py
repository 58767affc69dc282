"""The copies that a move of the warehouse has in its old place or, if it was cut short, in its new one."""

from ...model.claims import CLAIM, read_claim
from ...state import settings
from ...state.database import is_id
from .project import Project


def clear_leftovers(project: Project) -> None:
    """The caller holds the maintenance lock. The claim goes last, so this can be repeated."""
    with project.db.read() as tx:
        if not (place := settings.get(tx, "leftovers")):
            return
    old = project.placing.warehouse(place)
    if old.claim is None or ((found := read_claim(old.claim_here())) and found == old.claim):
        for folder in (folders := list(filter(is_id, old.top_level()))):
            old.remove_folder(folder)
        old.abort(old.unfinished_uploads())
        old.forget_traces(folders)
        old.remove_files([CLAIM])
    with project.db.write() as tx:
        settings.put(tx, "leftovers", "")
