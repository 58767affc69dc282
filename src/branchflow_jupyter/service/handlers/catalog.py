"""Production, or a branch in its place, as an Iceberg catalog."""

import uuid
from pathlib import Path

from ...api import BranchRef
from ...api import catalog as api
from ...model.elsewhere import PRODUCTION, Snippet, snippets, store_settings
from ...model.errors import NotFound
from ...model.names import find
from ...state import dataflows, datasets, results
from ...state.database import Cache, Tx
from ...warehouse.locations import read_at
from ..core.access import admit_rows
from ..core.branch_views import BranchView, locate, main_of
from ..core.dispatch import handles
from ..core.project import Call, Project

_OF_BRANCHES: Cache[tuple[str, list[str]]] = Cache(2_000)
"""The metadata written for a branch's result, with all its files. Nothing records those, so cleaning takes them."""


def _namespaces(tx: Tx, on: BranchRef | None) -> dict[str, BranchView | None]:
    found: dict[str, BranchView | None] = {each.name: None for each in dataflows.every(tx) if each.deployed}
    view = locate(tx, on) if on else None
    return found | ({view.dataflow.name: view} if view else {})


def _view(tx: Tx, on: BranchRef | None, namespace: str) -> BranchView:
    """Names match whatever their case, since Trino asks for every one in lower case."""
    name = find("namespace", namespace, known := _namespaces(tx, on))
    return known[name] or main_of(tx, name)


def _tables(view: BranchView) -> list[str]:
    if view.role == "production":
        return sorted(each.name for each in datasets.published(view.tx, view.dataflow))
    readings = (view.readings[name] for name in sorted(view.definitions.datasets))
    return [each.name for each in readings if each.result and each.result.schema]


@handles
def list_namespaces(call: Call, op: api.ListNamespaces) -> tuple[str, ...]:
    with call.project.db.read() as tx:
        return tuple(sorted(_namespaces(tx, op.on)))


@handles
def list_tables(call: Call, op: api.ListTables) -> tuple[str, ...]:
    with call.project.db.read() as tx:
        return tuple(_tables(_view(tx, op.on, op.namespace)))


@handles
def load_table(call: Call, op: api.LoadTable) -> api.CatalogTable:
    with call.project.db.read() as tx:
        view = _view(tx, op.on, op.namespace)
        name = view.definitions.dataset(op.name).name
        if call.project.is_a_teams and (held := view.readings[name].result):
            admit_rows(tx, held)
        if view.role == "production":
            stored = view.stored([name]).get(name)
            location = stored and stored.metadata_location
        else:
            location = _written_for(call.project, view, name)
    if not location:
        raise NotFound(f"{name!r} has no table yet.", "It gets one with its first rows.")
    store = call.project.confinement.store
    return api.CatalogTable(
        location, read_at(location).decode(), store_settings(store.endpoint, store.region) if store else {}
    )


def _written_for(project: Project, view: BranchView, name: str) -> str | None:
    """Also where it reads production's rows: a reader refuses a table whose id changes."""
    from ...warehouse.snapshots import write_snapshot  # pyiceberg takes a second to import.

    if (held := view.readings[name].result) is None:
        error = view.readings.not_run(name)
        raise NotFound(error.message, error.hint)
    if not held.schema:
        return None
    folder = view.stored([name])[name].folder
    key = f"{project.warehouse.location()} {view.branch.uid} {held.id}"
    if (known := _OF_BRANCHES.get(key)) and None not in project.warehouse.sizes(known[1]):
        return known[0]
    written: list[Path] = []
    location = write_snapshot(
        project.warehouse,
        folder,
        None,
        held.schema,
        results.files_of(view.tx, held),
        row_count=held.row_count,
        partitioning=held.partitioning,
        unflushed=written,
        table_id=uuid.uuid5(uuid.NAMESPACE_URL, f"{folder}@{view.branch.uid}"),
        # DuckDB reads no state that is newer than its transaction, which began before it asked.
        at_ms=int(view.branch.created.timestamp() * 1000),
    )
    files = [each.relative_to(project.warehouse.path()).as_posix() for each in written if each.is_file()]
    project.warehouse.flush(written)
    return _OF_BRANCHES.put(key, (location, files))[0]


@handles
def get_snippets(call: Call, op: api.GetSnippets) -> tuple[Snippet, ...]:
    with call.project.db.read() as tx:
        view, name = locate(tx, op.on).home_of(op.name)
    warehouse = PRODUCTION if view.role == "production" else f"{view.dataflow.name}@{view.branch.name}"
    return snippets(op.uri, warehouse, view.dataflow.name, name)
