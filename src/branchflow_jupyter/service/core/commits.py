"""The one way in which a branch's definitions change."""

from ...model import feeds, frozen, graph, keying, validity
from ...model.belonging import Act, let_go
from ...model.definitions import Changes, Dataset, Definitions
from ...state import branches, datasets, pointers, takers, versions
from ...state.versions import Version
from .branch_views import BranchView, view_of
from .marking import pass_on_sensitivity, retract_what_was_said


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
    tx, branch, before = view.tx, view.branch, view.definitions
    after, names = validated(view, changes, act), graph.named_by(changes)
    gone = let_go(before, after, names, view.result_for, act, in_production=view.role == "production")
    pointers.drop(tx, branch, gone)
    takers.give_up(tx, branch, gone)
    if (fed := feeds.feeds_in(after)) != feeds.feeds_in(before):
        takers.set_feeds(tx, branch, fed)
    version = versions.commit(
        tx, branch, after, changes, user, message, merged=merged, authored=act is Act.EDIT
    )
    for name in names & before.datasets.keys() & after.datasets.keys():
        if before.datasets[name].sensitivity != after.datasets[name].sensitivity:
            pass_on_sensitivity(view_of(tx, branch.id), name)
    for name in names & after.datasets.keys():
        retract_what_was_said(view, after, name, user, by_a_run=by_a_run)
    if act is not Act.RESTORE and None in changes.values():
        forget_undefined(view)
    return version


def validated(view: BranchView, changes: Changes, act: Act) -> Definitions:
    """The branch's definitions with `changes`, or the refusal of them."""
    before, after = view.definitions, view.definitions.changed(changes)
    for new in changes.values():
        if isinstance(new, Dataset):
            _check_frozen(view, new, after, act)
            keying.check_options(new)
    validity.check_change(before, after, changes, view.result_for, view.outside)
    if feeds.feeds_in(before).items() - feeds.feeds_in(after).items():
        validity.check_feeds_are_drained(view.readings, after)
    return after


def _check_frozen(view: BranchView, dataset: Dataset, after: Definitions, act: Act) -> None:
    name, step = dataset.name, after.transformations.get(dataset.name)
    earlier = view.definitions.datasets.get(name)
    theirs = view.main.definitions.datasets[name] if view.in_production(name) else None
    if earlier is None or earlier.mode != dataset.mode:
        # An update brings production's dataset in place of the branch's own, and a new one starts with no rows.
        own = view.result_for(name) if act is Act.RESTORE or (earlier and act is not Act.UPDATE) else None
        frozen.check_mode(dataset, theirs.mode if theirs else own.mode if own else None)
    if theirs or (earlier and earlier.latest_by != dataset.latest_by and act is not Act.UPDATE):
        held = None if theirs else view.result_for(name)
        frozen.check_dating(dataset, theirs or (earlier if held and held.row_count else None))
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
    datasets.forget_all_but(view.tx, view.dataflow, {name for each in remaining for name in each.datasets})
