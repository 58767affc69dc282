"""Puts a table's rows in a file for a caller, as Parquet with nothing in it but the table's own columns."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from ..frames.schemas import offered_schema
from ..model import contract
from . import duck, given
from .channel import Channel
from .protocol import Gathered, GatherFiles, Table
from .sql import copy


def gather(job: GatherFiles, _: Channel) -> Gathered:
    table, path = job.table, Path(job.path)
    table = replace(table, files=given.paths(table.files, all_local=True))
    if table.query or not all(_shows_all_of(table, file) for file in table.files):
        with duck.session(job.confinement, table.inputs) as connection:
            copy(connection, duck.scan(table), {}, table.schema, job.path)
        return Gathered((path.stat().st_size,))
    sizes = tuple(Path(file).stat().st_size for file in table.files)
    if len(table.files) == 1:
        with suppress(OSError):  # Some file systems have no links.
            os.link(table.files[0], path)
            return Gathered(sizes)
    with path.open("wb") as gathered:
        for file in table.files:
            with Path(file).open("rb") as source:
                shutil.copyfileobj(source, gathered, 2**20)
    return Gathered(sizes)


def _shows_all_of(table: Table, file: str) -> bool:
    """A file of an earlier version can hold a column that has been deleted since."""
    return not any(contract.missing(offered_schema(pq.read_schema(file)), table.schema))
