"""Writes an uploaded file's rows, or a frame's, as a dataset."""

from dataclasses import replace

import pyarrow as pa

from ..channel import Channel
from ..parquet import write_frame
from ..protocol import ImportFile, Written


def import_file(job: ImportFile, channel: Channel) -> Written:
    if job.filename is None:
        with pa.OSFile(job.path) as file, pa.ipc.open_stream(file) as batches:
            notes = (batches.schema.metadata or {}).get(b"notes", b"").decode().splitlines()
            written = write_frame(batches, job.output, channel)
        return replace(written, notes=(*notes, *written.notes))

    # Imported here so that a frame does not wait for the readers of files to load.
    from .reading import read_file
    from .report import Report

    with read_file(job, report := Report()) as batches:
        written = write_frame(batches, job.output, channel)
    return replace(written, notes=(*report.notes(), *written.notes))
