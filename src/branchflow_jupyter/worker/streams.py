"""Writes a stream of Arrow batches as a dataset through DuckDB, whose writer uses every core."""

from dataclasses import replace

import pyarrow as pa

from ..frames.exact import Conformer
from ..frames.schemas import offered_schema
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
    accept = channel.offer(offered_schema(batches.schema))
    conform = Conformer(accept.schema, accept.registry, (*output.declared, *output.awaited))
    conformed = pa.RecordBatchReader.from_batches(conform.arrow_schema, map(conform, batches))
    with duck.fed(connection, conformed) as source:
        written = write_accepted(connection, source, {}, accept)
    return replace(written, notes=tuple(conform.notes), cut=conform.cut)
