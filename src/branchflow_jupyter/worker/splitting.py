"""Writes a query's rows as several files: apart for each partition and, if asked, of limited size."""

import shutil
from pathlib import Path
from typing import Any

import duckdb

from ..model import limits
from ..model.errors import Refused
from ..model.partitions import ENDLESS, Partition, PartitionField, sort_key, too_many
from ..model.types import Schema, by_name, quoted
from . import duck
from .channel import Channel
from .durable import settle_all
from .protocol import Arrange, Part, Splitting, Table, Written


def arrange(job: Arrange, _: Channel) -> Written:
    with duck.session(job.splitting.confinement) as connection:
        rows = f"from {duck.scan(job.table)}"
        check_few_partitions(connection, rows, job.splitting)
        return as_written(write_split(connection, rows, {}, job.table.schema, job.path, job.splitting))


def as_written(parts: tuple[Part, ...]) -> Written:
    return Written(sum(part.rows for part in parts), sum(part.size for part in parts), parts=parts)


def check_few_partitions(connection: duck.Connection, rows: str, splitting: Splitting) -> None:
    """First, since writing a million files would take an hour to fail."""
    if values := ", ".join(each.value_of(quoted(each.column.name)) for each in splitting.partitioning):
        ((count,),) = connection.execute(
            f"select count(*) from (select distinct {values} from ({rows}))"
        ).fetchall()
        if count > limits.PARTITIONS:
            raise too_many(splitting.dataset, splitting.partitioning)


def write_split(
    connection: duck.Connection,
    rows: str,
    parameters: dict[str, Any],
    schema: Schema,
    path: str,
    splitting: Splitting,
) -> tuple[Part, ...]:
    """`rows` has the columns of `schema`. The files lie beside `path`, in the order of their partitions."""
    names = [_unused(f"key{at}", schema) for at in range(len(splitting.partitioning))]
    keys = "".join(
        f", {_key(each)} as {name}" for each, name in zip(splitting.partitioning, names, strict=True)
    )
    options = [f"partition_by ({', '.join(names)}), write_partition_columns false"] if names else []
    options += [f"file_size_bytes {splitting.most_bytes}"] if splitting.most_bytes else []
    with duck.spill_folder(splitting.confinement) as folder:
        statement = duck.copy_statement(f"select *{keys} from ({rows})", schema, f"{folder}/rows", *options)
        try:
            found = connection.execute(statement, parameters or None).fetchall()
        except duckdb.InvalidInputException as error:
            if ENDLESS not in str(error):
                raise
            raise Refused(
                f"{splitting.dataset!r} is partitioned by a time, and one is infinite. Nothing was written.",
                "Make it null, or a far date.",
            ).quoting_nothing() from None
        files = [
            (_partition(connection, file, splitting, [keyed[name] for name in names]), file, count)
            for file, count, _, _, _, keyed, *_ in found
            if count
        ]
        files.sort(key=lambda each: (sort_key(each[0]), len(each[1]), each[1]))
        whole = Path(path)
        moved = [whole.with_stem(f"{whole.stem}-{number}") for number in range(len(files))]
        for (_, file, _), destination in zip(files, moved, strict=True):
            shutil.move(file, destination)
    described = zip(files, moved, settle_all(moved), strict=True)
    return tuple(Part(file.name, count, size, partition) for (partition, _, count), file, size in described)


def _unused(name: str, schema: Schema) -> str:
    while name in by_name(schema):
        name += "_"
    return name


def _key(field: PartitionField) -> str:
    """DuckDB names a folder after it, and users' text is never part of a path."""
    column = quoted(field.column.name)
    return f"md5({column})" if field.is_text else field.finite_value_of(column)


def _partition(
    connection: duck.Connection, file: str, splitting: Splitting, keys: list[str | None]
) -> Partition:
    def text_in(field: PartitionField) -> str:
        return str(
            connection.execute(f"from {duck.scan(Table('', (field.column,), (file,)))} limit 1").fetchall()[
                0
            ][0]
        )

    pairs = zip(splitting.partitioning, keys, strict=True)
    return tuple(
        None if key is None else text_in(field) if field.is_text else int(key) for field, key in pairs
    )
