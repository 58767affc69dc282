"""Moves a project's warehouse. One transaction changes its place, and a move that is cut short can be repeated."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ...model.claims import CLAIM, of_another, read_claim
from ...model.errors import Refused, Unavailable, listed
from ...model.filesets import DataFile
from ...state import events, garbage, settings
from ...state.database import new_id
from ...warehouse.files import Warehouse
from ...worker.store import AT_ONCE
from ..core.leftovers import clear_leftovers
from ..core.placing import LOCAL
from ..core.project import Project


@dataclass(frozen=True)
class Moved:
    location: str
    files: int = 0
    size: int = 0


def move_warehouse(project: Project, typed: str, user: str) -> Moved:
    placing = project.placing
    place = placing.place_of(typed)
    with project.alone(), project.maintenance_lock():
        project.warehouse.check_claim()
        with project.db.write() as tx:
            settings.put(tx, "project", settings.get(tx, "project") or new_id())
            resumed = settings.get(tx, "leftovers") == place
        if not resumed:
            clear_leftovers(project)
        if place == (earlier := placing.current()):
            return Moved(project.warehouse.location())
        target = _claimed(project, place, resumed=resumed)
        with project.db.write() as tx:
            settings.put(tx, "vacant", "")
            recorded = {file.path: file for file in garbage.files_in_use(tx)}
        moved = _copy(project.warehouse, target, recorded)
        with project.db.write() as tx:
            settings.put(tx, "place", "" if place == LOCAL else place)
            settings.put(tx, "leftovers", earlier)
            events.record(tx, user, "project.move_warehouse", None, None, moved.location)
        project.open_warehouse()
        clear_leftovers(project)
    return moved


def _claimed(project: Project, place: str, *, resumed: bool) -> Warehouse:
    target = project.placing.warehouse(place)
    try:
        if resumed:
            _check_still_there(project, target, place)
        _check_free(target, project.warehouse, resumed=resumed)
        if not resumed:
            with project.db.write() as tx:
                settings.put(tx, "leftovers", place)
                settings.put(tx, "vacant", place)
        if target.claim:
            target.write_claim(target.claim.text, replacing=False)
            target.check_claim()
    except OSError as error:
        raise Unavailable(
            f"A warehouse cannot be made in {target.name_of('')}: {error.strerror}.",
            "Give a folder that you can write to.",
        ) from None
    return target


def _check_still_there(project: Project, target: Warehouse, place: str) -> None:
    """A share that went away in the midst of a move leaves an empty folder, which would pass for a new place."""
    with project.db.read() as tx:
        has_copies = settings.get(tx, "vacant") != place
    if has_copies and target.claim and not read_claim(target.claim_here()):
        raise Unavailable(
            f"An earlier move left files in {target.name_of('')}, and it no longer bears this project's claim.",
            "Check that it is mounted, or that AWS's settings lead to the right store. "
            "If those files are gone for good, run `branchflow gc --forget-copies` first.",
        )


def _check_free(target: Warehouse, present: Warehouse, *, resumed: bool) -> None:
    """Only a move that was begun may find files there. The project's claim proves nothing: the place may be the
    present one by another name, which the move would empty, or a copy that nobody has checked.
    """
    location = target.location()
    if target.claim and (above := target.claimed_above()):
        raise Refused(f"{location} is in the warehouse {above}.", "Choose a place beside it.")
    found = read_claim(target.claim_here())
    if target.claim and found and found.project != target.claim.project:
        raise of_another(found, location)
    if resumed and (found or not target.claim):
        return
    if found and target.occupants() == [CLAIM] != present.occupants():
        return  # An earlier move could not delete it.
    if found:
        raise Refused(
            f"{location} is this project's warehouse under another name, or a copy of it.",
            "Choose a new or empty place.",
        )
    if names := target.occupants():
        raise Refused(
            f"{location} is not empty: it has {listed(sorted(names))}.", "Choose a new or empty place."
        )


def _copy(source: Warehouse, target: Warehouse, recorded: dict[str, DataFile]) -> Moved:
    """Every file, since Iceberg's snapshots keep some that the database has let go of."""

    def sizes(warehouse: Warehouse) -> dict[str, int]:
        folders = warehouse.own_folders()
        return {file.path: file.size for folder in folders for file in warehouse.files_in(folder)}

    def copy(path: str) -> None:
        if path not in recorded:
            source.copy_file(path, target)
        elif fault := source.fault(recorded[path], copying_to=target):
            raise Refused(
                f"The project is damaged, so its warehouse was not moved: {fault}.",
                "`branchflow verify` says how to recover.",
            )

    wanted, there = sizes(source) | {path: file.size for path, file in recorded.items()}, sizes(target)
    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(copy, (path for path, size in wanted.items() if there.get(path) != size)))
    return Moved(target.location(), len(wanted), sum(wanted.values()))


def claim_warehouse(project: Project, user: str) -> str:
    """For a project that was moved, copied or restored. The one that had the claim can then change nothing there."""
    warehouse = project.warehouse
    if (claim := warehouse.claim) is None:
        raise Refused("This project's warehouse is in its own folder, and needs no claim.")
    found = read_claim(warehouse.claim_here())
    if found.project == claim.project if found else _can_claim_anew(project):
        warehouse.write_claim(claim.text, replacing=True)
    warehouse.check_claim()
    with project.db.write() as tx:
        events.record(tx, user, "project.claim_warehouse", None, None, warehouse.location())
    project.open_warehouse()
    return warehouse.location()


def _can_claim_anew(project: Project) -> bool:
    """The project's files tell its warehouse from a share that is not mounted. With none, the place must be free."""
    warehouse = project.warehouse
    with project.db.read() as tx:
        used = [file.path for file in garbage.files_in_use(tx)]
    return any(warehouse.sizes(used)) if used else not (warehouse.occupants() or warehouse.claimed_above())
