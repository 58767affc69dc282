"""Keeps a moved or copied project from ever touching its original."""

from dataclasses import replace
from pathlib import Path

from ..state import branches, catalog, dataflows, datasets, pointers, results
from ..state.database import Database, Tx
from ..state.dataflows import Dataflow
from ..state.datasets import StoredDataset
from ..warehouse.folders import Warehouse


def relocate(db: Database, warehouse: Warehouse) -> None:
    """Iceberg's paths are absolute. If the folder is not where it was, rewrite production's metadata.

    Branchflow's own paths are relative, so nothing else needs to change.
    """
    root = str(warehouse.root)
    with db.read() as tx:
        if catalog.recorded_root(tx) == root:
            return
    with db.write() as tx:
        if (earlier := catalog.recorded_root(tx)) == root:
            return
        for dataflow in dataflows.every(tx):
            for stored in datasets.published(tx, dataflow):
                location = _moved(tx, warehouse, Path(earlier or root), dataflow, stored)
                catalog.point(tx, dataflow, replace(stored, metadata_location=None), location)
        catalog.record_root(tx, root)


def _moved(tx: Tx, warehouse: Warehouse, earlier: Path, dataflow: Dataflow, stored: StoredDataset) -> str:
    from ..warehouse.tending import moved  # pyiceberg takes a second to import.

    try:
        return moved(
            stored.metadata_location or "", lambda path: warehouse.path(str(Path(path).relative_to(earlier)))
        )
    except FileNotFoundError:
        return rebuilt(tx, warehouse, dataflow, stored)


def rebuilt(tx: Tx, warehouse: Warehouse, dataflow: Dataflow, stored: StoredDataset) -> str:
    """New metadata for a production table that has lost its own. Other tools then see a history of one snapshot."""
    from ..warehouse.snapshots import write_snapshot

    result = pointers.of_branch(tx, branches.main(tx, dataflow.id))[0][stored.name]
    files = results.files_of(tx, result)
    return write_snapshot(warehouse, stored.folder, None, result.schema, files, row_count=result.row_count)
