"""Keeps a moved or copied project from ever touching its original."""

import contextlib
from dataclasses import replace
from pathlib import Path

from ...model.errors import Refused
from ...state import branches, catalog, dataflows, datasets, pointers, results, settings
from ...state.database import Database, Tx
from ...state.dataflows import Dataflow
from ...state.datasets import StoredDataset
from ...warehouse.folders import Warehouse


def relocate(db: Database, warehouse: Warehouse) -> None:
    """Iceberg's paths are absolute. If the folder is not where it was, rewrite production's metadata.

    Branchflow's own paths are relative, so nothing else needs to change.
    """
    root = str(warehouse.root)
    with db.read() as tx:
        if settings.get(tx, "warehouse") == root:
            return
    with db.write() as tx:
        if (earlier := settings.get(tx, "warehouse")) == root:
            return
        if earlier:
            _check_not_shared(Path(earlier), warehouse, db)
            for dataflow in dataflows.every(tx):
                for stored in datasets.published(tx, dataflow):
                    _move_table(tx, warehouse, Path(earlier), dataflow, stored)
        settings.put(tx, "warehouse", root)


def _check_not_shared(earlier: Path, warehouse: Warehouse, db: Database) -> None:
    original = earlier.with_name(db.path.name)
    if (
        earlier.exists()
        and earlier.samefile(warehouse.root)
        and original.exists()
        and not original.samefile(db.path)
    ):
        raise Refused(
            f"This copy's warehouse is a link to that of {str(earlier.parent)!r}, which it would damage.",
            "Copy the files and not the link, as `branchflow backup` does.",
        )


def _move_table(
    tx: Tx, warehouse: Warehouse, earlier: Path, dataflow: Dataflow, stored: StoredDataset
) -> None:
    from ...warehouse.metadata import moved  # pyiceberg takes a second to import.

    def here(location: str | None) -> str | None:
        """None for metadata that cannot be read, whatever pyiceberg makes of the damage."""
        with contextlib.suppress(Exception):
            return moved(location or "", lambda path: warehouse.path(str(Path(path).relative_to(earlier))))
        return None

    in_catalog = catalog.location_of(tx, dataflow, stored.name)
    ours = here(stored.metadata_location) or rebuilt(tx, warehouse, dataflow, stored)
    catalog.point(tx, dataflow, replace(stored, metadata_location=None), ours)
    if in_catalog != stored.metadata_location:
        # What another tool did stays as it is, to be noticed here too.
        catalog.leave_to_another_tool(tx, dataflow, stored.name, here(in_catalog))


def rebuilt(tx: Tx, warehouse: Warehouse, dataflow: Dataflow, stored: StoredDataset) -> str:
    """New metadata for a production table that has lost its own. Other tools then see a history of one snapshot."""
    from ...warehouse.snapshots import write_snapshot

    result = pointers.of_branch(tx, branches.main(tx, dataflow.id))[0][stored.name]
    files = results.files_of(tx, result)
    return write_snapshot(warehouse, stored.folder, None, result.schema, files, row_count=result.row_count)
