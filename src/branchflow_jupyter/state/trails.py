"""The stops of which results' trails are made. They outlast their dataflow, as rows that were made from it do."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from ..model.access import Place, Stop, joined
from ..model.codec import digest
from ..model.definitions import Sensitivity
from ..model.results import Trail
from . import settings
from .database import Tx, new_id
from .tables import datasets, heirs, runs, sources, stops


@dataclass(frozen=True)
class StoredSource:
    """A stop where rows entered."""

    id: str
    dataset_id: int
    branch_id: int
    level: Sensitivity
    keeper: str
    """The owner of that branch."""
    dataflow: str
    name: str
    """As they were called, for when they are gone."""


_STOPS = sa.select(stops).where(stops.c.id.in_(sa.bindparam("ids", expanding=True)))
_PROTECTED = sa.select(sources).where(
    sources.c.level.in_([each for each in Sensitivity if not each.storable])
)


def are_kept(tx: Tx) -> bool:
    """They are from when a team first uses the project."""
    return bool(settings.get(tx, "traced"))


def keep(tx: Tx) -> None:
    settings.put(tx, "traced", "yes")
    settings.put(tx, "untraced", str(tx.execute(sa.select(sa.func.max(runs.c.id))).scalar() or 0))


def last_run_without(tx: Tx) -> int:
    return int(settings.get(tx, "untraced") or 0)


def behind(tx: Tx, trail: Trail) -> dict[str, Stop]:
    """Every stop that a trail leads back to."""
    found, cache, ahead = dict[str, Stop](), tx.caches.stops, set(trail)
    while ahead:
        known = {each: stop for each in ahead if (stop := cache.get(each))}
        for row in tx.execute(_STOPS, {"ids": list(lacking)}) if (lacking := ahead - known.keys()) else ():
            known[row.id] = cache.put(row.id, Stop((row.dataset_id, row.branch_id), tuple(row.before)))
        found |= {each: known[each] for each in ahead}
        ahead = {each for stop in known.values() for each in stop.before} - found.keys()
    return found


def behind_the_last_stops(tx: Tx, trail: Trail) -> Trail:
    """That of all that a step had in hand, of which a grant on its own rows opens nothing."""
    found = behind(tx, trail)
    return joined(*(found[each].before or (each,) for each in trail))


def protected(tx: Tx) -> list[StoredSource]:
    return [
        StoredSource(**{**row, "level": Sensitivity(row.level)}) for row in tx.execute(_PROTECTED).mappings()
    ]


def through(tx: Tx, place: Place, before: Trail) -> Trail:
    """That of rows which were made at a place from others. The same way always gives the same stop."""
    if not before:
        return ()
    stop = digest(place, before)[:24]
    tx.put(stops, id=stop, dataset_id=place[0], branch_id=place[1], before=list(before))
    return (stop,)


def entering(tx: Tx, place: Place, level: Sensitivity, keeper: str, dataflow: str, name: str) -> Trail:
    """That of rows which enter at a place."""
    tx.execute(heirs.delete().where(_at(place, heirs)))
    return _source(tx, place, level, "", keeper=keeper, dataflow=dataflow, name=name)


def proposed(tx: Tx, place: Place, level: Sensitivity, target_id: int, **about: str) -> Trail:
    """A second one for open rows that a request brings to its target, so that marking them at `place` reaches there."""
    return _source(tx, place, level, f"{target_id}:", **about)


def is_proposed(stop: str) -> bool:
    return ":" in stop


def hand_on(tx: Tx, branch_id: int, target_id: int) -> None:
    """Once they are merged they are the target's alone, so those stops count as sources no more."""
    still_open = sources.c.level.in_([each for each in Sensitivity if each.storable])
    tx.execute(sources.delete().where(sources.c.branch_id == branch_id, _has(f"{target_id}:"), still_open))


def _source(tx: Tx, place: Place, level: Sensitivity, prefix: str, **about: str) -> Trail:
    known = sa.select(sources.c.id).where(_at(place), sources.c.level == level, _has(prefix))
    if not (stop := tx.execute(known).scalar()):
        here = {"id": (stop := prefix + new_id()), "dataset_id": place[0], "branch_id": place[1]}
        tx.insert(stops, **here, before=[])
        tx.insert(sources, **here, level=level, **about)
    return (stop,)


def _has(prefix: str) -> sa.ColumnElement[bool]:
    return sources.c.id.startswith(prefix) if prefix else ~sources.c.id.contains(":")


def leave_to(tx: Tx, place: Place, branch_ids: Collection[int]) -> None:
    """Their owners may compare its batches, until rows enter there again."""
    for each in branch_ids:
        tx.insert(heirs, dataset_id=place[0], branch_id=place[1], heir_id=each)


def heirs_of(tx: Tx, place: Place) -> list[int]:
    return list(tx.execute(sa.select(heirs.c.heir_id).where(_at(place, heirs))).scalars())


def entered_at(tx: Tx, place: Place) -> set[str]:
    return set(tx.execute(sa.select(sources.c.id).where(_at(place))).scalars())


def places_on(tx: Tx, branch_ids: Collection[int]) -> set[tuple[Place, str]]:
    """Where rows have entered some branches, each with a name that its dataset had then."""
    query = sa.select(*sources.c["dataset_id", "branch_id", "name"]).where(
        sources.c.branch_id.in_(branch_ids)
    )
    return {((dataset, branch), name) for dataset, branch, name in tx.execute(query)}


def made_at(tx: Tx, place: Place) -> list[str]:
    """Every stop there, whether rows entered or passed."""
    return list(tx.execute(sa.select(stops.c.id).where(_at(place, stops))).scalars())


def raise_level(tx: Tx, place: Place, level: Sensitivity) -> None:
    """For all that has ever entered at a place, and so for all that was made from it."""
    lower = [each for each in Sensitivity if Sensitivity.highest([each, level]) != each]
    tx.execute(sources.update().where(_at(place), sources.c.level.in_(lower)), {"level": level})


def give(tx: Tx, trail: Trail, keeper: str) -> None:
    tx.execute(sources.update().where(sources.c.id.in_(trail)), {"keeper": keeper})


def hand_over(tx: Tx, branch_id: int, keeper: str) -> None:
    tx.execute(sources.update().where(sources.c.branch_id == branch_id), {"keeper": keeper})


def homes(tx: Tx, dataset_ids: Collection[int]) -> dict[int, tuple[int, str]]:
    """For each stored dataset that is left, its dataflow and the id that definitions give it."""
    query = sa.select(*datasets.c["id", "dataflow_id", "name"]).where(datasets.c.id.in_(list(dataset_ids)))
    return {row.id: (row.dataflow_id, row.name) for row in tx.execute(query)}


def _at(place: Place, table: sa.Table = sources) -> sa.ColumnElement[bool]:
    return (table.c.dataset_id == place[0]) & (table.c.branch_id == place[1])
