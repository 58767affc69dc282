"""Parquet's old timestamps, of which Arrow reads either every year or every digit. So they are read several ways."""

import pyarrow as pa

from ...frames.exact import offsets_of
from ...frames.nanoseconds import integers, with_digits
from ...model.errors import Refused


def with_nanoseconds(*readers: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """They read one file in microseconds, in nanoseconds and in milliseconds."""

    def joined(*batches: pa.RecordBatch) -> pa.RecordBatch:
        names = batches[0].schema.names
        return pa.record_batch(list(map(_joined, names, *(each.columns for each in batches))), names)

    schema = joined(*(pa.RecordBatch.from_pylist([], each.schema) for each in readers)).schema
    return pa.RecordBatchReader.from_batches(schema, map(joined, *readers))


def _joined(column: str, *arrays: pa.Array) -> pa.Array:
    usual, fine, coarse = arrays
    if usual.type == fine.type:
        return usual
    if pa.types.is_timestamp(usual.type):
        if (integers(usual) // 1000 != integers(coarse)).any():
            raise Refused(
                f"Column {column!r} has a timestamp far outside the years 1 to 9999. Nothing was loaded.",
                "Correct it, or write a null in its place, in the program that made the file.",
            ).quoting_nothing()
        # Where nanoseconds overflow, both terms wrap alike.
        return with_digits(usual, integers(fine) - integers(usual) * 1000)
    if pa.types.is_struct(usual.type):
        members = [_joined(column, *each) for each in zip(*(each.flatten() for each in arrays), strict=True)]
        return pa.StructArray.from_arrays(members, usual.type.names, mask=usual.is_null())
    if pa.types.is_map(usual.type):
        entries = _joined(column, *(each.view(pa.list_(each.type.field(0))) for each in arrays))
        return pa.MapArray.from_arrays(
            offsets_of(entries), *entries.flatten().flatten(), mask=usual.is_null()
        )
    items = _joined(column, *(each.flatten() for each in arrays))
    return pa.ListArray.from_arrays(offsets_of(usual), items, mask=usual.is_null())
