"""The one way in which a branch's definitions change."""

from ...model import feeds, frozen, graph, keying, macros, naming, rebuilds, validity
from ...model.belonging import Act, let_go
from ...model.definitions import Changes, Dataset, Definitions
from ...model.reading import Readings
from ...state import branches, datasets, pointers, renames, takers, versions
from ...state.versions import Version
from .branch_views import BranchView, view_of
from .marking import pass_on_sensitivity, retract_what_was_said
from .renames import rename
from .trails import end_grants, follow_level


def commit(
    view: BranchView,
    changes: Changes,
    act: Act,
    user: str,
    message: str,
    *,
    merged: str | None = None,
    by_a_run: bool = False,
) -> Version:
    """Validate `changes`, make their version, and drop the rows that no longer belong. The caller checks the rights."""
    if view.definitions.any_renamed or any(getattr(each, "stored_as", "") for each in changes.values()):
        view, changes = _renamed_first(view, changes, user)
        if not (changes or merged):
            return versions.get(view.tx, view.branch.version_id)
    tx, branch, before = view.tx, view.branch, view.definitions
    after, names = validated(view, changes, act), graph.named_by(changes)
    gone = let_go(before, after, names, view.result_for, act, in_production=view.role == "production")
    if act is Act.RESTORE:
        gone |= renames.held_for_others(
            tx, branch, {name: after.id_of(name) for name in names & after.datasets.keys()}
        )
    if branch.is_main and after.any_renamed:
        for name, stored in datasets.ensure(tx, view.dataflow, after, names & after.datasets.keys()).items():
            if stored.called or after.id_of(name) != name:
                datasets.change(tx, stored, called=name)
    pointers.drop(tx, branch, gone)
    if None in changes.values():
        end_grants(view, after)
    fed = feeds.feeds_in(after)
    # A rebuilt step that loses its copy has still to take the branch's own batches.
    waiting = {name for name in gone & after.rebuilt & fed.keys() if view.result_for(fed[name])}
    takers.give_up(tx, branch, gone - waiting)
    if fed != feeds.feeds_in(before):
        takers.set_feeds(tx, branch, fed, after.id_of)
    version = versions.commit(
        tx, branch, after, changes, user, message, merged=merged, authored=act is Act.EDIT
    )
    for name in names & before.datasets.keys() & after.datasets.keys():
        if before.datasets[name].sensitivity != after.datasets[name].sensitivity:
            pass_on_sensitivity(view_of(tx, branch.id), name)
            follow_level(view_of(tx, branch.id), name, before)
    for name in names & after.datasets.keys():
        retract_what_was_said(view, after, name, user, by_a_run=by_a_run)
    if act is not Act.RESTORE and None in changes.values():
        forget_undefined(view)
    return version


def _renamed_first(view: BranchView, changes: Changes, user: str) -> tuple[BranchView, Changes]:
    """The branch with the names that `changes` give its datasets, and what is left of them."""
    after = view.definitions.changed(changes)
    if not (names := naming.names_as_in(after, view.definitions)):
        return view, changes
    view = rename(view, names, user)
    return view, view.definitions.changes_to(after)


def validated(view: BranchView, changes: Changes, act: Act) -> Definitions:
    """The branch's definitions with `changes`, or the refusal of them."""
    before, after = view.definitions, view.definitions.changed(changes)
    for new in changes.values():
        if isinstance(new, Dataset):
            check_dataset(view, new, after, act)
    if act is Act.EDIT:
        macros.check_none_is_lost(after, before, hint="Change or delete those first.")
    validity.check_change(before, after, changes, view.result_for, view.outside)
    if feeds.feeds_in(before).items() - feeds.feeds_in(after).items():
        validity.check_feeds_are_drained(view.readings, after)
    return after


def readings_after(view: BranchView, changes: Changes) -> Readings:
    """How the branch would read after an edit, or the refusal of it."""
    after = validated(view, changes, Act.EDIT)
    return view.readings_of(view.state.after(changes, after, Act.EDIT, in_production=False))


def check_dataset(view: BranchView, dataset: Dataset, after: Definitions, act: Act) -> None:
    _check_frozen(view, dataset, after, act)
    keying.check_options(dataset)


def _check_frozen(view: BranchView, dataset: Dataset, after: Definitions, act: Act) -> None:
    name, step = dataset.name, after.transformations.get(dataset.name)
    earlier = view.definitions.datasets.get(name)
    theirs = view.main.definitions.datasets[name] if view.in_production(name) else None
    # A rebuild chooses anew whatever the rows of an earlier generation had fixed.
    fixing = theirs if theirs and rebuilds.pending(dataset, theirs.generation) is None else None
    if earlier is None or earlier.mode != dataset.mode:
        # An update brings production's dataset in place of the branch's own, and a new one starts with no rows.
        own = view.result_for(name) if act is Act.RESTORE or (earlier and act is not Act.UPDATE) else None
        own = own if own and own.generation == dataset.generation else None
        frozen.check_mode(dataset, fixing.mode if fixing else own.mode if own else None)
    if fixing or (earlier and earlier.latest_by != dataset.latest_by and act is not Act.UPDATE):
        held = None if fixing else view.result_for(name)
        written = held and held.row_count and held.generation == dataset.generation
        frozen.check_dating(dataset, fixing or (earlier if written else None))
    deployed = frozen.Deployed(theirs, view.main.readings[name].sensitivity) if theirs else None
    frozen.check_sensitivity(
        dataset, earlier, deployed, has_inputs=bool(step and step.inputs), by_hand=act is Act.EDIT
    )


def forget_undefined(view: BranchView) -> None:
    """After a deletion, so that a later dataset of the same name is not in the library unasked."""
    remaining = (
        versions.definitions_of(view.tx, each.version_id)
        for each in branches.of_dataflow(view.tx, view.dataflow.id)
    )
    datasets.forget_all_but(
        view.tx, view.dataflow, {dataset.id for each in remaining for dataset in each.datasets.values()}
    )
