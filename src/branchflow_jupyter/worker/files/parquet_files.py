"""Reads a Parquet file that another program wrote."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...frames.exact import offsets_of
from ...frames.nanoseconds import integers, with_digits
from ...model.errors import Refused
from ...model.types import literal, quoted
from ..parquet import BATCH_ROWS
from .report import Report, no_rows
from .unpacking import reporting_damage

_INDEX = re.compile(r"__index_level_\d+__$")
_PLAIN = re.compile(r"bool|int|float|double|date32|decimal128|timestamp\[[mu]?s|(large_)?(string|binary)")


def read_parquet(
    path: Path, new_names: Mapping[str, str], stack: ExitStack, report: Report, *, as_query: bool
) -> pa.RecordBatchReader | str:
    """A query, if DuckDB reads all of the file as Arrow does. It is much the quicker."""
    raw = stack.enter_context(pa.OSFile(str(path)))
    with reporting_damage("Parquet file"):
        # Nanoseconds cannot hold the years 1 and 9999, which old Spark files have in this type.
        file = pq.ParquetFile(raw, coerce_int96_timestamp_unit="us", page_checksum_verification=True)
        whole = file.schema_arrow
    kept = {at: new_names.get(name, name) for at, name in enumerate(whole.names) if not _INDEX.match(name)}
    if not (file.metadata.num_rows and kept):
        raise no_rows()
    report.skipped += ["the unnamed pandas index"] * (len(kept) < len(whole))

    def batches_of(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
        with reporting_damage("Parquet file"):
            for batch in file.iter_batches(BATCH_ROWS // 2):
                yield batch.select(list(kept)).rename_columns(list(kept.values()))

    def reader_of(file: pq.ParquetFile) -> pa.RecordBatchReader:
        schema = pa.schema([file.schema_arrow.field(place).with_name(name) for place, name in kept.items()])
        return pa.RecordBatchReader.from_batches(schema, batches_of(file))

    if all(column.physical_type != "INT96" for column in file.schema):
        if not (as_query and _is_plain(whole)) or new_names.keys() & whole.names or _has_checksums(file, raw):
            return reader_of(file)
        columns = ", ".join(quoted(whole.names[place]) for place in kept)
        return f"select {columns} from read_parquet({literal(str(path))}, hive_partitioning=false)"
    others = (pq.ParquetFile(raw, coerce_int96_timestamp_unit=unit) for unit in ("ns", "ms"))
    return _with_nanoseconds(*map(reader_of, (file, *others)))


def _is_plain(schema: pa.Schema) -> bool:
    """DuckDB renames columns that share a name, and knows nothing of the types that only Arrow has."""
    names = {name.lower() for name in schema.names if name and "\0" not in name}
    types = (each.value_type if pa.types.is_dictionary(each) else each for each in schema.types)
    return len(names) == len(schema) and all(_PLAIN.match(str(each)) for each in types)


def _has_checksums(file: pq.ParquetFile, raw: pa.NativeFile) -> bool:
    """Only Arrow verifies them. A page's header starts with three integers, and a checksum makes four."""
    header = raw.read_at(32, file.metadata.row_group(0).column(0).data_page_offset)
    return not re.match(rb"(?:\x15[\x80-\xff]*[\x00-\x7f]){3}[^\x15]", header)


def _with_nanoseconds(*readers: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """Of an old INT96 timestamp Arrow reads every year or every digit. So these read it in us, ns and ms."""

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
            fault = f"Column {column!r} has a timestamp far outside the years 1 to 9999. Nothing was loaded."
            raise Refused(fault, "Have the program that made the file correct it.").quoting_nothing()
        # Where nanoseconds overflow, both terms wrap alike.
        return with_digits(usual, integers(fine) - integers(usual) * 1000)
    if pa.types.is_struct(usual.type):
        members = [_joined(column, *each) for each in zip(*(each.flatten() for each in arrays), strict=True)]
        return pa.StructArray.from_arrays(members, usual.type.names, mask=usual.is_null())
    if pa.types.is_map(usual.type):
        entries = _joined(column, *(each.view(pa.list_(each.type.field(0))) for each in arrays))
        keys, values = entries.flatten().flatten()
        return pa.MapArray.from_arrays(offsets_of(entries), keys, values, mask=usual.is_null())
    items = _joined(column, *(each.flatten() for each in arrays))
    return pa.ListArray.from_arrays(offsets_of(usual), items, mask=usual.is_null())
