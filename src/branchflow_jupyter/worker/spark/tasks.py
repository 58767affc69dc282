"""What executors run. It is sent to them, so they need only pyarrow, pandas and DuckDB."""

import json
import secrets
import socket
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...model.errors import BranchflowError, Problem
from ..parquet import write_batches
from ..protocol import Accept, Output

REPORT_SCHEMA = "report string"


def _report(**facts: object) -> pa.RecordBatch:
    return pa.record_batch({"report": [json.dumps({"host": socket.gethostname(), **facts})]})


def survey(marker: str, _: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Whether this executor can see and write to the folder in which the driver has put `marker`."""
    try:
        with Path(marker).open("r+b"):
            yield _report(unreachable=None)
    except OSError as error:
        yield _report(unreachable=error.strerror)


def write_part(accept: Accept, output: Output, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Write one partition. Every attempt has a file of its own, because Spark may make two at once."""
    if (first := next((batch for batch in batches if len(batch)), None)) is None:
        return
    whole = Path(accept.path)
    if not whole.parent.is_dir():
        yield _report(unreachable="No such file or directory")
        return
    path = whole.with_stem(f"{whole.stem}-{secrets.token_hex(6)}")
    try:
        written = write_batches(chain([first], batches), replace(accept, path=str(path)), output)
    except BranchflowError as error:
        yield _report(problem=asdict(Problem.of(error)))
    else:
        yield _report(
            name=path.name, rows=written.rows, size=written.size, notes=written.notes, cut=written.cut
        )


@cache
def _duckdb(version: str) -> Any:
    import duckdb

    from ..duck import SEALED

    if duckdb.__version__ != version:
        raise RuntimeError(f"An executor has DuckDB {duckdb.__version__}, and the driver has {version}.")
    connection = duckdb.connect(config={**SEALED, "threads": 1})
    connection.execute("set TimeZone = 'UTC'; set enable_external_access = false")
    return connection


def evaluate(version: str, expression: str, carrier: str, wanted: pa.DataType, rows: pa.Array) -> pa.Array:
    """For each row, the value that DuckDB gives the expression, or else its error."""
    import duckdb

    connection, value = _duckdb(version), f"cast({expression} as {carrier})"
    columns = dict(zip(rows.type.names, rows.flatten(), strict=True))
    connection.register("given", pa.table({**columns, "n": pa.arange(0, len(rows))}))

    def computed(select: str) -> pa.Array:
        return connection.sql(f"select {select} from given order by n").to_arrow_table()[0].combine_chunks()

    try:
        values, errors = computed(value), pa.nulls(len(rows), pa.string())
    except duckdb.Error as error:
        message = str(error).partition("\n\nLINE ")[0]
        try:
            tried = computed(f"try(struct_pack(v := {value}))")
        except duckdb.Error:
            raise RuntimeError(message) from None
        values, errors = tried.flatten()[0], pa.array([None, message]).take(tried.is_null().cast(pa.int8()))
    finally:
        connection.unregister("given")
    return pa.StructArray.from_arrays([values.cast(wanted), errors], ["value", "error"])
