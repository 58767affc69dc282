"""An author's own edits of a branch's definitions."""

from collections.abc import Mapping

from ...api.changes import Saved
from ...model import graph
from ...model.belonging import Act
from ...model.definitions import Dataset, Definition, Definitions, Key
from ...model.errors import Refused, listed
from ...model.merge import Coded
from ...model.names import is_among
from ...state import events, versions
from .branch_views import BranchView
from .changes import code_of, describe_changes, text_diff
from .commits import commit
from .marking import marking_notes


def save(
    view: BranchView,
    user: str,
    name: str,
    wanted: Mapping[Key, Definition | None],
    verb: str,
    notes: tuple[str, ...] = (),
    *,
    by_a_run: bool = False,
) -> Saved:
    """Make the version in which `wanted` holds, unless it holds already."""
    before = view.definitions
    changes = {key: new for key, new in wanted.items() if before.by_key.get(key) != new}
    if not changes:
        return Saved(name, view.branch.name, versions.number_of(view.tx, view.branch.version_id), (), notes)
    view.standing(user).must_be_able_to_edit()
    version = commit(view, changes, Act.EDIT, user, f"{verb} {name}", by_a_run=by_a_run)
    events.record(view.tx, user, "version.save", view.dataflow.name, view.branch.name, version.message)
    if isinstance(dataset := changes.get(("dataset", name)), Dataset):
        notes += marking_notes(before, dataset)
    return Saved(name, view.branch.name, version.number, describe_changes(before, changes), notes)


def check_not_superseded(view: BranchView, user: str, new: Coded, current: Coded | None) -> None:
    """Running an old notebook again must not undo later work."""
    key, version_id = (new.kind, new.name), view.branch.version_id
    if (current and current.code == new.code) or not versions.had_text(view.tx, version_id, key, new.code):
        return
    origin = versions.origin_of_text(view.tx, version_id, key)
    if origin is None or (
        origin.authored and is_among(user, origin.author) and origin.branch_id == view.branch.id
    ):
        return
    magic = {"transformation": "transform", "macro": "sql_macro"}.get(new.kind, new.kind)
    what = "changed" if current else "deleted"
    raise Refused(
        f"This cell is an earlier version of {new.name!r}, which {origin.author} {what} in version {origin.number}. "
        f"Saving it would undo that:\n{text_diff(code_of(current), new.code)}",
        f"Start from the current text. In a cell: `%{magic} load {new.name}` gets it, "
        "and `--overwrite` goes back to this one.",
    )


def check_unread(definitions: Definitions, name: str) -> None:
    if readers := graph.readers_of(definitions, name):
        raise Refused(f"{name!r} is read by {listed(readers)}.", "Change or delete those first.")


def removal_of(view: BranchView, name: str) -> dict[Key, Definition | None]:
    """The changes that take a dataset and its checks off a branch."""
    checks = view.definitions.checks_on.get(name, ())
    return {("dataset", name): None, **{("check", check.name): None for check in checks}}
