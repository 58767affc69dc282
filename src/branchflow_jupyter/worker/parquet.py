"""Writes a dataset's files with Arrow."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from ..frames.exact import Conformer
from ..frames.schemas import offered_schema
from ..model.types import Kind
from .channel import Channel
from .durable import settle
from .protocol import Accept, Output, Written

BATCH_ROWS = 128 * 1024
_GROUP_BYTES = 64 * 2**20


def write_frame(batches: pa.RecordBatchReader, output: Output, channel: Channel) -> Written:
    return write_batches(batches, channel.offer(offered_schema(batches.schema)), output)


def write_batches(
    batches: Iterable[pa.RecordBatch], accept: Accept, output: Output, *, infinite: bool = False
) -> Written:
    conform = Conformer(
        accept.schema, accept.registry, (*output.declared, *output.awaited), infinite=infinite
    )
    # Arrow's statistics of a float column leave out NaN, and readers would then skip rows that hold it.
    measured = [
        f.name for f in accept.schema if not f.type.fields and f.type.kind not in (Kind.FLOAT, Kind.DOUBLE)
    ]
    rows = 0
    with pq.ParquetWriter(
        accept.path,
        conform.arrow_schema,
        compression="zstd",
        compression_level=1,
        write_statistics=measured,
        # A column of distinct values then gives up its dictionary early.
        dictionary_pagesize_limit=2**17,
        store_schema=False,
        store_decimal_as_integer=True,
    ) as writer:
        for group in _row_groups(map(conform, batches)):
            writer.write_table(pa.Table.from_batches(group))
            rows += sum(map(len, group))
    return Written(rows, settle(accept.path), tuple(conform.notes), cut=conform.cut)


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    group: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        group.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= BATCH_ROWS or size >= _GROUP_BYTES:
            yield group
            group, rows, size = [], 0, 0
    if rows:
        yield group
