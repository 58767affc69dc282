"""Reads a Parquet file that another program wrote."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...model.types import literal, quoted
from ..parquet import BATCH_ROWS
from .int96 import with_nanoseconds
from .report import Report, damaged, no_rows

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_PLAIN = (
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.date32()),
    *(pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view()),
)
_BROKEN = (OSError, pa.ArrowInvalid)


def read_parquet(
    path: Path, new_names: Mapping[str, str], stack: ExitStack, report: Report
) -> pa.RecordBatchReader | str:
    """A query, if DuckDB reads all of the file as Arrow does. It is much the quicker."""

    def opened() -> pa.NativeFile:
        return stack.enter_context(pa.OSFile(str(path)))

    try:
        # Nanoseconds cannot hold the years 1 and 9999, which old Spark files have in this type.
        file = pq.ParquetFile(opened(), coerce_int96_timestamp_unit="us", page_checksum_verification=True)
        whole = file.schema_arrow
    except _BROKEN as error:
        raise damaged("Parquet file", error) from None
    if not file.metadata.num_rows:
        raise no_rows()
    kept = {
        place: new_names.get(name, name)
        for place, name in enumerate(whole.names)
        if not _UNNAMED_INDEX.fullmatch(name)
    }
    if len(kept) < len(whole):
        report.skipped.append("the unnamed pandas index")

    def reader_of(file: pq.ParquetFile) -> pa.RecordBatchReader:
        schema = pa.schema([file.schema_arrow.field(place).with_name(name) for place, name in kept.items()])
        return pa.RecordBatchReader.from_batches(schema, _batches(file, kept))

    if all(column.physical_type != "INT96" for column in file.schema):
        if not _is_plain(whole) or new_names.keys() & whole.names or _has_checksums(file, opened()):
            return reader_of(file)
        columns = ", ".join(quoted(whole.names[place]) for place in kept)
        return f"select {columns} from read_parquet({literal(str(path))}, hive_partitioning=false)"
    others = (pq.ParquetFile(opened(), coerce_int96_timestamp_unit=unit) for unit in ("ns", "ms"))
    return with_nanoseconds(*map(reader_of, (file, *others)))


def _is_plain(schema: pa.Schema) -> bool:
    """DuckDB renames columns that share a name, and knows nothing of the types that only Arrow has."""
    names = {name.lower() for name in schema.names if name and "\0" not in name}
    return len(names) == len(schema) and all(
        type_ in _PLAIN
        or pa.types.is_decimal128(type_)
        or (pa.types.is_timestamp(type_) and type_.unit != "ns")
        for type_ in (each.value_type if pa.types.is_dictionary(each) else each for each in schema.types)
    )


def _has_checksums(file: pq.ParquetFile, raw: pa.NativeFile) -> bool:
    """Only Arrow verifies them. A page's header starts with three integers, and a checksum makes four."""
    header = raw.read_at(32, file.metadata.row_group(0).column(0).data_page_offset)
    return not re.match(rb"(?:\x15[\x80-\xff]*[\x00-\x7f]){3}[^\x15]", header)


def _batches(file: pq.ParquetFile, kept: Mapping[int, str]) -> Iterator[pa.RecordBatch]:
    try:
        for batch in file.iter_batches(BATCH_ROWS // 2):
            yield batch.select(list(kept)).rename_columns(list(kept.values()))
    except _BROKEN as error:
        raise damaged("Parquet file", error) from None
