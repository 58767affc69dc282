"""Gives a team's rows the trails that say where they come from. Outside a team they have none."""

from collections.abc import Collection
from dataclasses import replace

from ...model.access import OLD_LOGS, Place, joined, own_level
from ...model.definitions import Definitions, Sensitivity
from ...model.results import Trail
from ...state import datasets, pointers, renames, requests, results, rights, trails
from ...state.database import new_id
from ...state.datasets import StoredDataset
from .branch_views import BranchView


def entering(view: BranchView, dataset: StoredDataset, level: Sensitivity) -> Trail:
    """That of rows which an import or an extractor brings to a branch."""
    place = dataset.id, view.branch.id
    return trails.entering(view.tx, place, level, view.branch.owner, view.dataflow.name, dataset.name)


def entering_anew(
    view: BranchView, dataset: StoredDataset, level: Sensitivity, held: Trail, at: Place
) -> Trail:
    """`held`, as if its rows that entered `at` a place had entered here and now. The rest stay what they are."""
    return joined(set(held) - trails.entered_at(view.tx, at), entering(view, dataset, level))


def proposed_by(source: BranchView, target_id: int, arriving: Collection[str]) -> dict[int, Trail]:
    """By stored dataset, for the open sources that a branch can still mark. Production has fixed the others' levels."""
    definitions, branch = source.definitions, source.branch
    fetched = (name for name, step in definitions.transformations.items() if not step.inputs)
    names = [name for name in (*arriving, *fetched) if name in definitions.datasets]
    levels = {name: own_level(definitions, name) for name in names if not source.in_production(name)}
    about = {"keeper": branch.owner, "dataflow": source.dataflow.name}
    return {
        each.id: trails.proposed(source.tx, (each.id, branch.id), levels[name], target_id, name=name, **about)
        for name, each in source.ensure_stored(levels).items()
        if levels[name].storable
    }


def of_old_logs(main: BranchView) -> Trail:
    """For what is withheld of runs from before a team. It may quote rows that were never written, or are gone."""
    place, level = (OLD_LOGS, main.branch.id), Sensitivity.CONFIDENTIAL
    return trails.entering(main.tx, place, level, main.dataflow.owner, main.dataflow.name, "")


def raise_forerunners(view: BranchView, name: str) -> None:
    """A source's rows may also have entered on the branches from which it was merged, or before a deletion."""
    tx, stored = view.tx, view.stored(view.definitions.datasets)
    own = stored.pop(name, None)
    others = {each.id for each in stored.values()}
    names = {name, *(other for one, other in renames.aliases(tx, view.dataflow.id) if one == name)}
    for place, called in trails.places_on(
        tx, {view.branch.id, *requests.merged_into(tx, view.branch, names)}
    ):
        if (own and place[0] == own.id) or (called in names and place[0] not in others):
            trails.raise_level(tx, place, own_level(view.definitions, name))


def follow_level(view: BranchView, name: str, before: Definitions) -> None:
    """A higher level reaches all that was ever made from a dataset. A lower one holds only for its present rows."""
    was, level = own_level(before, name), own_level(view.definitions, name)
    if (stored := view.stored([name]).get(name)) is None:
        return
    trails.raise_level(view.tx, place := (stored.id, view.branch.id), level)
    step, held = view.definitions.transformations.get(name), view.state.results.get(name)
    lowered = Sensitivity.highest([was, level]) != level and not (step and step.inputs)
    if lowered and view.role != "production" and held and trails.entered_at(view.tx, place) & {*held.trail}:
        opened = replace(held, id=new_id(), trail=entering_anew(view, stored, level, held.trail, place))
        results.store(view.tx, stored.id, opened)
        pointers.point(view.tx, view.branch, {name: opened}, {name: stored})


def end_grants(view: BranchView, after: Definitions) -> None:
    """Of the datasets that a branch deletes, so that a later one of the same name starts with none."""
    gone = {each.id for each in view.definitions.datasets.values()} - {
        each.id for each in after.datasets.values()
    }
    for stored in datasets.with_ids(view.tx, view.dataflow, gone).values() if gone else ():
        rights.remove(view.tx, rights.grants_on(view.tx, (stored.id, view.branch.id)))
