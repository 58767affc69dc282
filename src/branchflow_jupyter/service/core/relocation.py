"""Keeps a moved or copied project from ever touching its original."""

from dataclasses import replace

from ...model.errors import Refused
from ...state import branches, catalog, dataflows, datasets, pointers, results, settings
from ...state.database import Database, Tx
from ...state.dataflows import Dataflow
from ...state.datasets import StoredDataset
from ...warehouse.files import Warehouse
from ...warehouse.folders import Folder
from .placing import Placing


def relocate(placing: Placing, warehouse: Warehouse) -> None:
    """Iceberg's paths are absolute. If the warehouse's location is not what it was, rewrite production's metadata.

    That is so after a move, and where the location was recorded as a plain path. Branchflow's own paths are
    relative, so nothing else needs to change.
    """
    db, root = placing.db, warehouse.location()
    with db.read() as tx:
        if (recorded := settings.get(tx, "warehouse")) == root:
            return
    earlier = placing.at(recorded) if recorded else None
    with db.write() as tx:
        if settings.get(tx, "warehouse") == root:
            return
        if earlier:
            _check_not_shared(earlier, warehouse, db)
            for dataflow in dataflows.every(tx):
                for stored in datasets.published(tx, dataflow):
                    _move_table(tx, warehouse, earlier, dataflow, stored)
        settings.put(tx, "warehouse", root)


def _check_not_shared(earlier: Warehouse, warehouse: Warehouse, db: Database) -> None:
    if not (isinstance(earlier, Folder) and isinstance(warehouse, Folder)):
        return
    original = earlier.root.parent / db.path.name
    shared = earlier.root.exists() and earlier.root.samefile(warehouse.root)
    if shared and original.exists() and not original.samefile(db.path):
        raise Refused(
            f"This copy's warehouse is a link to that of {str(earlier.root.parent)!r}, which it would damage.",
            "Copy the files and not the link, as `branchflow backup` does.",
        )


def _move_table(
    tx: Tx, warehouse: Warehouse, earlier: Warehouse, dataflow: Dataflow, stored: StoredDataset
) -> None:
    from ...warehouse.metadata import moved  # pyiceberg takes a second to import.

    def here(location: str | None) -> str | None:
        return moved(warehouse, earlier, location) if location else None

    in_catalog = catalog.location_of(tx, dataflow, stored.name)
    ours = here(stored.metadata_location) or rebuilt(tx, warehouse, dataflow, stored)
    catalog.point(tx, dataflow, replace(stored, metadata_location=None), ours)
    if in_catalog != stored.metadata_location:
        # What another tool did stays as it is, to be noticed here too. Only a copy may not lead to its original.
        theirs = here(in_catalog) or (in_catalog if earlier.location() == warehouse.location() else None)
        catalog.leave_to_another_tool(tx, dataflow, stored.name, theirs)


def rebuilt(tx: Tx, warehouse: Warehouse, dataflow: Dataflow, stored: StoredDataset) -> str:
    """New metadata for a production table that has lost its own. Other tools then see a history of one snapshot."""
    from ...warehouse.snapshots import write_snapshot

    result = pointers.of_branch(tx, branches.main(tx, dataflow.id))[0][stored.name]
    files = results.files_of(tx, result)
    return write_snapshot(
        warehouse,
        stored.folder,
        None,
        result.schema,
        files,
        row_count=result.row_count,
        partitioning=result.partitioning,
    )
