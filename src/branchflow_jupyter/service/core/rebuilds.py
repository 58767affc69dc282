"""Adds a rebuild to a dataset's definition."""

from collections.abc import Sequence
from dataclasses import replace

from ...model import rebuilds
from ...model.definitions import Dataset, Rebuild
from ...model.errors import Invalid, Refused
from ...model.names import Address
from ...model.rebuilds import Line
from ...state.database import new_id
from .branch_views import BranchView, main_of


def unmerged(view: BranchView, name: str) -> Line:
    """The rebuilds of a dataset that are in force here, and not in production."""
    if (dataset := view.definitions.datasets.get(name)) is None:
        return ()
    theirs = view.main.definitions.datasets[name].rebuilds if view.in_production(name) else ()
    merged = {each.id for each in rebuilds.in_force(theirs)}
    return tuple(each for each in rebuilds.in_force(dataset.rebuilds) if each.id not in merged)


def to_undo(view: BranchView, name: str) -> Rebuild:
    """The rebuild that can be taken back here, or the refusal."""
    view.standing(view.branch.owner).must_be_able_to_edit()
    if not (own := unmerged(view, name)):
        raise Refused(
            f"{name!r} has no rebuild on this branch to take back.",
            "One that is in production is undone by `%merge revert`.",
        )
    if own[-1].erase and view.role == "draft":
        raise Refused(
            f"The last rebuild of {name!r} erased what it dropped.",
            "Import those rows again if you need them.",
        )
    return own[-1]


def new_rebuild(
    view: BranchView, name: str, query: str | None, *, erase: bool, exempt: Sequence[str]
) -> Rebuild:
    if exempt and not erase:
        raise Invalid(
            "`--exempt` names the datasets that an erasure leaves alone.", "Add `--erase`, or leave it out."
        )
    if name in view.definitions.datasets and view.readings[name].behind:
        raise rebuilds.must_update(name)
    return Rebuild(new_id(), query, erase, tuple(sorted({_spelled(view, each) for each in exempt})))


def _spelled(view: BranchView, text: str) -> str:
    """Another dataflow's dataset need not be in the library."""
    address = Address.parse(text)
    home = main_of(view.tx, address.dataflow) if address.dataflow else view
    name = home.definitions.dataset(address.dataset).name
    return name if home.dataflow == view.dataflow else f"{home.dataflow.name}.{name}"


def with_rebuild(dataset: Dataset, rebuild: Rebuild, repeating: Rebuild | None = None) -> Dataset:
    """One that only repeats an earlier one is not done again, though it can make that one an erasure."""
    if repeating is None:
        return replace(dataset, rebuilds=(*dataset.rebuilds, rebuild))
    amended = replace(
        repeating, erase=rebuild.erase or repeating.erase, exempt=rebuild.exempt or repeating.exempt
    )
    return replace(
        dataset, rebuilds=tuple(amended if each == repeating else each for each in dataset.rebuilds)
    )
