"""Writes a stream of Arrow batches as a dataset through DuckDB, whose writer uses every core."""

from dataclasses import replace

import pyarrow as pa

from ..frames.exact import Conformer
from ..frames.schemas import offered_schema
from . import duck
from .channel import Channel
from .durable import settle
from .protocol import ImportFrame, Output, Written
from .sql import copy


def import_frame(job: ImportFrame, channel: Channel) -> Written:
    with pa.memory_map(job.path) as file, duck.session(job.confinement) as connection:
        batches = pa.ipc.open_stream(file)
        notes = (batches.schema.metadata or {}).get(b"notes", b"").decode().splitlines()
        written = write_stream(connection, batches, job.output, channel)
    return replace(written, notes=(*notes, *written.notes))


def write_stream(
    connection: duck.Connection, batches: pa.RecordBatchReader, output: Output, channel: Channel
) -> Written:
    accept = channel.offer(offered_schema(batches.schema))
    conform = Conformer(accept.schema, accept.registry, output.declared)
    conformed = pa.RecordBatchReader.from_batches(conform.arrow_schema, map(conform, batches))
    with duck.fed(connection, conformed) as source:
        rows = copy(connection, source, {}, accept.schema, accept.path)
    return Written(rows, settle(accept.path), tuple(conform.notes), cut=conform.cut)
