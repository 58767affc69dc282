"""Parquet's old timestamps, of which Arrow reads either every year or every digit. So they are read both ways."""

import pyarrow as pa

from ...frames.exact import offsets_of
from ...frames.nanoseconds import integers, with_digits


def with_nanoseconds(coarse: pa.RecordBatchReader, fine: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """`coarse` reads the file in microseconds, and `fine` in nanoseconds."""

    def joined(mine: pa.RecordBatch, finer: pa.RecordBatch) -> pa.RecordBatch:
        return pa.RecordBatch.from_arrays(list(map(_joined, mine.columns, finer.columns)), mine.schema.names)

    schema = joined(*(pa.RecordBatch.from_pylist([], each.schema) for each in (coarse, fine))).schema
    return pa.RecordBatchReader.from_batches(schema, map(joined, coarse, fine))


def _joined(coarse: pa.Array, fine: pa.Array) -> pa.Array:
    if coarse.type == fine.type:
        return coarse
    if pa.types.is_timestamp(coarse.type):
        # Where nanoseconds overflow, both terms wrap alike.
        return with_digits(coarse, integers(fine) - integers(coarse) * 1000)
    if pa.types.is_struct(coarse.type):
        members = list(map(_joined, coarse.flatten(), fine.flatten()))
        return pa.StructArray.from_arrays(members, coarse.type.names, mask=coarse.is_null())
    if pa.types.is_map(coarse.type):
        entries = _joined(*(each.view(pa.list_(each.type.field(0))) for each in (coarse, fine)))
        return pa.MapArray.from_arrays(
            offsets_of(entries), *entries.flatten().flatten(), mask=coarse.is_null()
        )
    items = _joined(coarse.flatten(), fine.flatten())
    return pa.ListArray.from_arrays(offsets_of(coarse), items, mask=coarse.is_null())
