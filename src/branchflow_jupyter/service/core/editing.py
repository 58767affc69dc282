"""The rules that every edit of a branch's definitions passes, and the version that it makes."""

from collections.abc import Mapping
from dataclasses import replace

from ...api.changes import Saved
from ...model import graph
from ...model.definitions import Dataset, Definition, Definitions, Key, Mode, Sensitivity, key_of
from ...model.errors import Refused, listed
from ...model.feeds import check_feeds_stay
from ...model.merge import Coded
from ...model.validity import check_edit
from ...state import branches, datasets, events, pointers, results, versions
from ...state.database import new_id
from .branch_views import BranchView, view_of
from .changes import code_of, describe_changes, text_diff


def save(
    view: BranchView,
    user: str,
    name: str,
    wanted: Mapping[Key, Definition | None],
    verb: str,
    notes: tuple[str, ...] = (),
) -> Saved:
    """Make the version in which `wanted` holds, unless it holds already."""
    before = view.definitions
    changes = {key: new for key, new in wanted.items() if before.by_key.get(key) != new}
    if not changes:
        return Saved(name, view.branch.name, versions.number_of(view.tx, view.branch.version_id), (), notes)
    after = checked(view, user, changes)
    # A dataset that is new to the branch starts empty, whatever an earlier one of its name left behind.
    named = {name for kind, name in changes if kind in ("dataset", "transformation")}
    pointers.drop(view.tx, view.branch, [name for name in named if not before.shares_rows_with(after, name)])
    version = versions.commit(view.tx, view.branch, after, changes, user, f"{verb} {name}", authored=True)
    for new in changes.values():
        if isinstance(new, Dataset) and new.sensitivity != getattr(
            before.by_key.get(key_of(new)), "sensitivity", new.sensitivity
        ):
            _pass_on_sensitivity(view_of(view.tx, view.branch.id), new.name)
    if None in changes.values():
        forget_undefined(view)
    events.record(view.tx, user, "version.save", view.dataflow.name, view.branch.name, version.message)
    return Saved(name, view.branch.name, version.number, describe_changes(before, changes), notes)


def _pass_on_sensitivity(view: BranchView, name: str) -> None:
    """Rows that were made from a dataset stay at its level, even once their code no longer reads it."""
    held, raised = view.state.results, {}
    for other in graph.downstream(view.definitions, [name]) & held.keys():
        if (
            level := Sensitivity.highest([view.readings[other].sensitivity, held[other].sensitivity])
        ) != held[other].sensitivity:
            raised[other] = replace(held[other], id=new_id(), sensitivity=level)
    stored = datasets.find(view.tx, view.dataflow, raised)
    for other, result in raised.items():
        results.store(view.tx, stored[other].id, result)
    pointers.point(view.tx, view.branch, raised, stored)


def checked(view: BranchView, user: str, changes: Mapping[Key, Definition | None]) -> Definitions:
    """The branch's definitions with `changes`, or the refusal of them."""
    view.standing(user).must_be_able_to_edit()
    before, after = view.definitions, view.definitions.changed(changes)
    for key, new in changes.items():
        if isinstance(new, Dataset):
            check_frozen(view, new, after, is_new=key not in before.by_key)
    touched = [getattr(new, "on", new.name) for new in changes.values() if new and new.kind != "module"]
    check_edit(after, touched, view.mode_of)
    if appending := [name for name, dataset in before.datasets.items() if dataset.mode is Mode.APPEND]:
        held = view.state.results
        check_feeds_stay(before, after, {name: held[name] for name in appending if name in held})
    return after


def check_frozen(
    view: BranchView,
    dataset: Dataset,
    definitions: Definitions,
    *,
    is_new: bool = False,
    by_hand: bool = True,
) -> None:
    """Refuse a mode or a sensitivity that rows already written have fixed."""
    name, earlier = dataset.name, view.definitions.datasets.get(dataset.name)
    deployed = view.main.definitions.datasets.get(name) if view.dataflow.deployed else None
    if earlier is None or earlier.mode != dataset.mode:
        own = None if is_new else view.state.results.get(name)
        if (held := deployed or own) and held.mode != dataset.mode:
            raise Refused(
                f"{name!r} is in {held.mode} mode, which was fixed when it was first written.",
                f"Keep `--mode {held.mode}`, or give the new dataset another name.",
            )
    step = definitions.transformations.get(name)
    changed = dataset.sensitivity != (earlier.sensitivity if earlier else None)
    if by_hand and changed and dataset.sensitivity and step and step.inputs:
        raise Refused(
            f"The sensitivity of {name!r} is the highest of its inputs', and cannot be set by hand.",
            "Set it on the source or the extractor that the rows come from.",
        )
    if deployed and not (step and step.inputs) and (changed or earlier is None):
        level = view.main.readings[name].sensitivity
        if (dataset.sensitivity or Sensitivity.INTERNAL) != level and (
            dataset.sensitivity or deployed.sensitivity
        ):
            raise Refused(
                f"{name!r} is {level} in production, which fixes its sensitivity.",
                "Put the rows in a new dataset of the level that they need.",
            )


def check_not_superseded(view: BranchView, user: str, new: Coded, current: Coded | None) -> None:
    """Running an old notebook again must not undo later work."""
    key, version_id = (new.kind, new.name), view.branch.version_id
    if (current and current.code == new.code) or not versions.had_text(view.tx, version_id, key, new.code):
        return
    origin = versions.origin_of_text(view.tx, version_id, key)
    if origin is None or (origin.authored and origin.author == user and origin.branch_id == view.branch.id):
        return
    what = "changed" if current else "deleted"
    raise Refused(
        f"This cell is an earlier version of {new.name!r}, which {origin.author} {what} in version {origin.number}. "
        f"Saving it would undo that:\n{text_diff(code_of(current), new.code)}",
        f"Get the current text with `%{'transform' if new.kind == 'transformation' else new.kind} load {new.name}`, "
        "or pass `--overwrite` to go back to this one.",
    )


def check_unread(definitions: Definitions, name: str) -> None:
    if readers := graph.readers_of(definitions, name):
        raise Refused(f"{name!r} is read by {listed(readers)}.", "Change or delete those first.")


def removal_of(view: BranchView, name: str) -> dict[Key, Definition | None]:
    """The changes that take a dataset and its checks off a branch."""
    checks = view.definitions.checks_on.get(name, ())
    return {("dataset", name): None, **{("check", check.name): None for check in checks}}


def forget_undefined(view: BranchView) -> None:
    """After a deletion, so that a later dataset of the same name is not in the library unasked."""
    remaining = (
        versions.definitions_of(view.tx, each.version_id)
        for each in branches.of_dataflow(view.tx, view.dataflow.id)
    )
    datasets.forget_all_but(
        view.tx, view.dataflow, {name for definitions in remaining for name in definitions.datasets}
    )
