"""Writes an uploaded file's rows as a dataset."""

import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...model.types import literal, quoted
from .. import duck
from ..channel import Channel
from ..parquet import BATCH_ROWS, write_frame
from ..protocol import ImportFile, Written
from ..sql import write_query


def import_file(job: ImportFile, channel: Channel) -> Written:
    if job.filename is None:
        return write_frame(pa.ipc.open_stream(job.path), job.output, channel)
    if job.filename.endswith(".parquet"):
        file = pq.ParquetFile(job.path)
        batches = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(BATCH_ROWS))
        return write_frame(batches, job.output, channel)
    path = job.path
    if job.filename.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            path = archive.extract(archive.namelist()[0], Path(path).parent)
    with duck.session(job.confinement) as connection:
        types = connection.execute(
            f"describe from read_csv({literal(path)}, sample_size=-1, nullstr=['', 'NA'])"
        )
        columns = ", ".join(
            quoted(name) if type_ == "VARCHAR" else f"nullif({quoted(name)}, 'NA')::{type_} as {quoted(name)}"
            for name, type_, *_ in types.fetchall()
        )
        query = f"select {columns} from read_csv({literal(path)}, all_varchar=true)"
        return write_query(connection, query, {}, job.output, channel)
