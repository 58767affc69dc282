"""Writes the rows of a database's query as a dataset's."""

import os
from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from ...frames.schemas import offered_schema
from ...model import contract
from ...model.database_sql import bound
from ...model.types import by_name
from ..channel import Channel
from ..parquet import write_batches
from ..protocol import Fetch, Written
from .sessions import Wanted
from .talking import Patience, answering, talking


def fetch(job: Fetch, channel: Channel) -> object:
    return answering(lambda: _fetch(job, channel))


def _fetch(job: Fetch, channel: Channel) -> Written:
    os.environ["SQLITE_TMPDIR"] = job.confinement.scratch  # In a sandbox, the usual place is in memory.
    output, cursor = job.output, None
    expected = by_name(contract.expected(output.registry, output.declared))
    wanted = Wanted(
        {name: field.type for name, field in expected.items()}, frozenset(map(str.lower, output.declared))
    )
    if job.cursor:
        from .cursors import Position  # It alone needs DuckDB.

        cursor = Position.of(job, job.cursor)
    with talking(job.connection, "reader", channel) as (reader, patience):
        query = partial(bound, job.code, job.connection.dialect, job.variables)
        rows = reader.read(query, wanted, cursor and cursor.since)
        accept = channel.offer(offered := offered_schema(rows.schema))
        if cursor is None:
            return write_batches(_watched(rows, patience), accept, output)
        return cursor.write(_watched(rows, patience), offered, accept)


def _watched(rows: pa.RecordBatchReader, patience: Patience) -> Iterator[pa.RecordBatch]:
    for batch in rows:
        patience.renew()
        yield batch
    patience.end()
