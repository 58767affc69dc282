"""Takes the values of deleted columns out of a backup. Earlier versions' files have them, though nothing reads them."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ...model import contract
from ...model.filesets import DataFile
from ...model.types import Schema, field_ids
from ...state import filesets, garbage
from ...state.database import Tx
from ...warehouse.folders import Warehouse
from ...worker.protocol import Rewrite, Table, Written
from ..core.project import Project
from ..core.rows import scratch_rows
from ..core.workers import ask


def columns_to_keep(tx: Tx) -> dict[str, Schema]:
    """By path, for each file that may have a column which no holder of it has. Their results are no longer reused."""
    whole, partial = set[str](), defaultdict[Schema, set[str]](set)
    for result, schema in garbage.held_results(tx):
        if result.files and field_ids(result.filled) <= field_ids(schema):
            whole.add(result.files)
        elif result.files:
            # A file with no column left still has its number of rows.
            partial[contract.surviving(result.filled, schema) or schema[:1]].add(result.files)
            garbage.stop_reusing_files(tx, result.files)
    sets = filesets.every(tx) if partial else {}
    untouched = {file.path for file in filesets.files_in_any(sets, whole)} if partial else set()
    kept: dict[str, Schema] = {}
    for schema, ids in partial.items():
        for path in {file.path for file in filesets.files_in_any(sets, ids)} - untouched:
            kept[path] = contract.merged(kept.get(path, ()), schema)
    return kept


def copy_columns(project: Project, file: DataFile, schema: Schema, to: Warehouse) -> DataFile:
    """Write some columns of a file to another warehouse, under the same path."""
    table, destination = Table("rows", schema, (project.warehouse.path(file.path),)), Path(to.path(file.path))
    with scratch_rows(project, ".parquet") as path:
        written = ask(project, Rewrite(project.confinement, table, str(path)), Written)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, destination)
    return to.sealed(replace(file, size=written.size))
