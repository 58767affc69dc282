"""Writes a stream of Arrow batches as a dataset through DuckDB, whose writer uses every core."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from ..frames.exact import Conformer
from ..frames.schemas import offered_schema
from ..model.types import Schema
from . import duck
from .channel import Channel
from .protocol import ImportFrame, Output, Written
from .sql import write_accepted


def import_frame(job: ImportFrame, channel: Channel) -> Written:
    with pa.memory_map(job.path) as file, duck.session(job.confinement) as connection:
        batches = pa.ipc.open_stream(file)
        notes = (batches.schema.metadata or {}).get(b"notes", b"").decode().splitlines()
        written = write_stream(connection, batches, job.output, channel)
    return replace(written, notes=(*notes, *written.notes))


def write_stream(
    connection: duck.Connection, batches: pa.RecordBatchReader, output: Output, channel: Channel
) -> Written:
    return write_offered(connection, offered_schema(batches.schema), batches, output, channel)


def write_offered(
    connection: duck.Connection,
    offered: Schema,
    batches: Iterable[pa.RecordBatch],
    output: Output,
    channel: Channel,
) -> Written:
    """Each batch has the columns `offered`, though perhaps in types of its own."""
    accept = channel.offer(offered)
    conform = Conformer(accept.schema, accept.registry, (*output.declared, *output.awaited))
    conformed = pa.RecordBatchReader.from_batches(conform.arrow_schema, map(conform, batches))
    with duck.fed(connection, conformed) as source:
        written = write_accepted(connection, source, {}, accept)
    return replace(written, notes=tuple(conform.notes), cut=conform.cut)
