"""Gives a branch's datasets other names. All that it has of them follows."""

from dataclasses import replace

from ...model import renaming
from ...model.naming import Names
from ...state import branches, catalog, datasets, pointers, renames, results, versions
from ...state.database import new_id
from .branch_views import BranchView, view_of


def rename(view: BranchView, names: Names, user: str) -> BranchView:
    """It makes a version of its own, and returns the branch as it is then."""
    tx, branch, after = view.tx, view.branch, replace(view, renames=names)
    was, now, old_names = view.readings, after.readings, {new: old for old, new in names.items()}
    moved = {}
    for name, held in after.state.results.items():
        old = old_names.get(name, name)
        if after.definitions.defines(name):
            held = renaming.with_proofs(held, was, old, now, name)
        if held != view.state.results[old]:
            moved[name] = replace(held, id=new_id())
    marked = (name for name in view.state.safe_marks if name in view.definitions.transformations)
    safe = {
        name: now.safety_identity(after.definitions.transformations[name])
        for old in marked
        if view.state.safe_marks[old] == was.safety_identity(view.definitions.transformations[old])
        and (name := names.get(old, old))
    }
    claimed = view.ensure_stored(names.keys() & view.definitions.datasets.keys())
    for old, stored in claimed.items():
        datasets.change(
            tx, stored, called=names[old] if branch.is_main else stored.called or view.definitions.id_of(old)
        )
    renames.rename(tx, branch, names)
    stored_now = after.ensure_stored(moved)
    for name, held in moved.items():
        results.store(tx, stored_now[name].id, held)
    pointers.point(tx, branch, moved, stored_now)
    for name, identity in safe.items():
        branches.mark_safe(tx, branch, name, identity)
    if view.role == "production":
        catalog.rename_tables(tx, view.dataflow, names)
    message = "Rename " + ", ".join(f"{old} to {new}" for old, new in sorted(names.items()))
    versions.commit(
        tx, branch, after.definitions, view.definitions.changes_to(after.definitions), user, message
    )
    return view_of(tx, branch.id)
