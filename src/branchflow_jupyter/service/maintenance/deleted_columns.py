"""Takes the values of deleted columns out of a backup. Earlier versions' files have them, though nothing reads them."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ...model import contract
from ...model.filesets import DataFile
from ...model.results import Result
from ...model.types import Schema, field_ids
from ...state import filesets, garbage
from ...state.database import Tx
from ...warehouse.files import Warehouse
from ...worker.protocol import Rewrite, Table, Written
from ..core.project import Project
from ..core.rows import scratch_rows
from ..core.workers import ask


def columns_to_keep(tx: Tx) -> dict[str, Schema]:
    """By path, for each file that may have a column which no holder of it has. Their results are no longer reused."""
    whole, partial = list[Result](), defaultdict[Schema, list[Result]](list)
    for result, schema in garbage.held_results(tx):
        if field_ids(result.filled) <= field_ids(schema):
            whole.append(result)
        elif result.files:
            # A file with no column left still has its number of rows.
            partial[contract.surviving(result.filled, schema) or schema[:1]].append(result)
            garbage.stop_reusing_files(tx, result.files)
    sets = filesets.every(tx) if partial else {}
    untouched = {file.path for file in garbage.files_needed_by(tx, whole, sets)} if partial else set()
    kept: dict[str, Schema] = {}
    for schema, some in partial.items():
        for path in {file.path for file in garbage.files_needed_by(tx, some, sets)} - untouched:
            kept[path] = contract.merged(kept.get(path, ()), schema)
    return kept


def forget_partitions(tx: Tx) -> None:
    """A partition's value is a column's value too. Only the files of a result that is still split by it keep theirs."""
    for result, schema in garbage.held_results(tx):
        if not {each.column.id for each in result.partitioning} <= field_ids(schema):
            garbage.forget_partitioning(tx, result)
    sets, results = filesets.every(tx), garbage.every_result(tx)
    split = {
        file.path
        for file in filesets.files_in_any(sets, {r.files for r in results if r.files and r.partitioning})
    }
    garbage.record_files(tx, lambda file: file if file.path in split else replace(file, partition=()))


def copy_columns(project: Project, file: DataFile, schema: Schema, to: Warehouse) -> DataFile:
    """Write some columns of a file to another warehouse, under the same path."""
    table, destination = Table("rows", schema, project.warehouse.paths([file])), Path(to.path(file.path))
    with scratch_rows(project, ".parquet") as path:
        written = ask(project, Rewrite(project.confinement, table, str(path)), Written)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, destination)
    return to.sealed(replace(file, size=written.size, checksum=0))
