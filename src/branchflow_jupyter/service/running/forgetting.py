"""Takes every copy that an erasure names out of the database, Iceberg's metadata and the project's folder."""

from dataclasses import replace

from ...model.rebuild_queries import without_values
from ...state import (
    branches,
    catalog,
    dataflows,
    datasets,
    erasing,
    events,
    garbage,
    rebuilds,
    renames,
    results,
)
from ...state.database import Tx
from ...state.datasets import StoredDataset
from ...state.erasing import Erasure
from ..core.branch_views import BranchView, view_of
from ..core.logs import log_path
from ..core.project import Project


def forget(
    project: Project, tx: Tx, erasure: Erasure, run_id: int
) -> tuple[list[str], list[str], list[tuple[int, str]]]:
    """Returns the files that may then go, their folders, and the steps whose logs may."""
    stored: list[StoredDataset] = []
    logs, everywhere = [], dataflows.every(tx)
    for dataflow in everywhere:
        if not (copies := [copy for each, copy in erasure.copies if each == dataflow.id]):
            continue
        main = view_of(tx, branches.main(tx, dataflow.id).id)
        found = datasets.with_ids(tx, dataflow, {copy.dataset for copy in copies})
        stored += found.values()
        current = {each.id: name for name, each in main.definitions.datasets.items()}
        for branch_id, dataset_id in (copy for copy in copies if copy.dataset in found):
            stays = branch_id == main.branch.id and (dataflow.deployed or branch_id == erasure.home)
            erasing.forget_copy(
                tx, branch_id, found[dataset_id].id, keep_current=stays and dataset_id in current
            )
            if stays and found[dataset_id].metadata_location:
                _forget_snapshots(project, main, found[dataset_id])
        names = {name for name, ids in renames.ids_once_called(tx, dataflow.id).items() if ids & found.keys()}
        logs += erasing.forget_what_was_said(
            tx, dataflow.id, names | {copy.dataset for copy in copies}, run_id
        )
        if erasure.in_names:
            erasing.forget_columns(tx, dataflow.id, names)
        _mask_queries(main, [each.id for each in found.values()])
        events.record(
            tx,
            "branchflow",
            "dataset.erase",
            dataflow.name,
            None,
            ", ".join(sorted(current[each] for each in found.keys() & current.keys())),
        )
    erasing.forget_unheld(
        tx, [each.id for each in stored], [branches.main(tx, each.id).id for each in everywhere]
    )
    used = {file.path for file in garbage.files_in_use(tx)} | _metadata_in_use(project, tx, stored)
    files = (file.path for each in stored for file in project.warehouse.files_in(each.folder))
    return [path for path in files if path not in used], [each.folder for each in stored], logs


def _forget_snapshots(project: Project, main: BranchView, stored: StoredDataset) -> None:
    from ...warehouse.snapshots import write_snapshot  # pyiceberg takes a second to import.

    held = main.state.results[stored.name]
    location = write_snapshot(
        project.warehouse,
        stored.folder,
        stored.metadata_location,
        held.schema,
        results.files_of(main.tx, held),
        row_count=held.row_count,
        partitioning=held.partitioning,
        afresh=True,
    )
    catalog.point(main.tx, main.dataflow, replace(stored, metadata_location=None), location)


def _metadata_in_use(project: Project, tx: Tx, stored: list[StoredDataset]) -> set[str]:
    from ...warehouse.metadata import trimmed

    ids, warehouse = {each.id for each in stored}, project.warehouse
    tables = (each for dataflow in dataflows.every(tx) for each in datasets.published(tx, dataflow))
    locations = [each.metadata_location or "" for each in tables if each.id in ids]
    return {
        path for each in locations for path in (warehouse.relative(each), *trimmed(warehouse, each, 0)[1])
    }


def _mask_queries(main: BranchView, dataset_ids: list[int]) -> None:
    """All but those that a branch has yet to merge."""

    def named_by(view: BranchView) -> set[str | None]:
        return {each.query for dataset in view.definitions.datasets.values() for each in dataset.rebuilds}

    views = (replace(main, branch=each) for each in branches.of_dataflow(main.tx, main.dataflow.id))
    needed = set().union(*map(named_by, views)) - named_by(main)
    for query in rebuilds.queries_of(main.tx, dataset_ids):
        if query.id not in needed and not query.masked:
            rebuilds.mask_query(main.tx, query.id, without_values(query.text))


def clear_loose_files(project: Project, logs: list[tuple[int, str]]) -> None:
    """Nothing says which datasets a query's stored rows or a withheld error came from, so all of those go."""
    project.answers.clear()
    stored_rows = (
        path for kind in ("query", "table") for path in (project.home / "scratch").glob(f"*/*.{kind}")
    )
    for path in (
        *(log_path(project, *each) for each in logs),
        *(project.home / "logs").glob("*.detail"),
        *stored_rows,
    ):
        path.unlink(missing_ok=True)
