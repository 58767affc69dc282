"""A dataset as a branch has it: its summary, its history, and who may do what to it."""

from dataclasses import replace

from ...api import datasets as api
from ...model import graph
from ...model.dataset_rights import DatasetRights
from ...model.errors import NotFound
from ...model.modes import refresh_of
from ...state.pointers import HistoryEntry
from .branch_views import BranchView, origin_of


def summarise(view: BranchView, name: str, address: str | None = None) -> api.DatasetSummary:
    definitions, reading = view.definitions, view.readings[name]
    dataset, step = definitions.datasets[name], definitions.transformations.get(name)
    return api.DatasetSummary(
        name=address or name,
        source=dataset.source,
        orphaned=definitions.orphaned(name),
        mode=dataset.mode,
        classification=dataset.classification,
        sensitivity=reading.sensitivity,
        freshness=reading.freshness,
        origin=origin_of(address or name, reading),
        row_count=reading.result.row_count if reading.result else 0,
        inputs=step.inputs if step else (),
        reason=reading.stale or reading.waiting,
        watch=dataset.watch if dataset.watched else None,
        fetches=bool(step and step.fetches),
    )


def summarise_all(view: BranchView) -> tuple[api.DatasetSummary, ...]:
    """In running order."""
    names = graph.upstream(view.definitions, sorted(view.definitions.datasets))
    return tuple(summarise(view, name) for name in names)


def rights_over(view: BranchView, name: str, user: str) -> DatasetRights:
    dataset = view.definitions.datasets[name]
    if not view.in_production(name):
        return DatasetRights(view.standing(user), dataset, None)
    # Naming yourself its owner on a branch gives you no right over production's.
    owner = view.main.definitions.datasets[name].owner
    return DatasetRights(view.standing(user), replace(dataset, owner=owner), view.main.readings[name].schema)


def holder_of(view: BranchView, name: str) -> BranchView:
    """The branch whose history a dataset has here."""
    return view.main if view.readings[name].inherited or _awaits_its_first_copy(view, name) else view


def _awaits_its_first_copy(view: BranchView, name: str) -> bool:
    return view.readings[name].earlier is not None and name not in view.state.results


def earlier_version(view: BranchView, name: str, number: int) -> HistoryEntry:
    holder = holder_of(view, name)
    if 0 < number < 2**31 and (found := holder.history(name, number=number)):
        return found[0]
    raise NotFound(
        f"{name!r} has no version {number} on {holder.branch.name!r}.",
        f"`%dataset history {name}` lists them.",
    )


def rows_lost_with(view: BranchView, name: str) -> int:
    """How many rows that cannot be computed again would go if a transformation were deleted."""
    if not refresh_of(view.definitions.mode(name)).accumulates or view.in_production(name):
        return 0
    return held.row_count if (held := view.state.results.get(name)) else 0
