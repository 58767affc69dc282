"""Keeps a moved or copied project from ever touching its original."""

from ..state import branches, catalog, dataflows, datasets, pointers, results
from ..state.database import Database
from ..warehouse.folders import Warehouse


def relocate(db: Database, warehouse: Warehouse) -> None:
    """Iceberg's paths are absolute. If the folder is not where it was, write production's metadata anew.

    Branchflow's own paths are relative, so nothing else needs to change.
    """
    root = str(warehouse.root)
    with db.read() as tx:
        if catalog.recorded_root(tx) == root:
            return
    with db.write() as tx:
        if catalog.recorded_root(tx) == root:
            return
        for dataflow in dataflows.every(tx):
            held, _ = pointers.of_branch(tx, branches.main(tx, dataflow.id))
            for name, stored in datasets.find(tx, dataflow, held).items():
                if stored.metadata_location:
                    from ..warehouse.snapshots import write_snapshot

                    result, files = held[name], results.files_of(tx, held[name])
                    location = write_snapshot(
                        warehouse, stored.folder, None, result.schema, files, row_count=result.row_count
                    )
                    catalog.point(tx, dataflow, stored, location)
        catalog.record_root(tx, root)
