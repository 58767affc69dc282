"""What executors run. It is sent to them, so they need only pyarrow, pandas, DuckDB and fsspec."""

import json
import os
import secrets
import socket
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...frames.stored import conformed
from ...model import limits
from ...model.errors import BranchflowError, Problem
from ...model.types import Schema
from .. import store
from ..answering import answer
from ..durable import checksum
from ..parquet import write_batches
from ..protocol import Accept, Confinement, Materialised, Output, Part, Store, Table

REPORT_SCHEMA = "report string"


def _report(**facts: object) -> pa.RecordBatch:
    return pa.record_batch({"report": [json.dumps({"host": socket.gethostname(), **facts})]})


def _scratch() -> TemporaryDirectory[str]:
    """On the disk that Spark was given for this, which it clears even after a task that was killed."""
    return TemporaryDirectory(dir=os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0] or None)


def survey(marker: str, where: Store | None, _: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Whether this executor can read `marker` in a store, or see and write to the folder that has it."""
    try:
        with store.opened(where, marker) if where else Path(marker).open("r+b"):
            yield _report(unreachable=None)
    except OSError as error:
        yield _report(unreachable=error.strerror or store.cause_of(error))


@dataclass(frozen=True)
class Piece:
    """Row groups that follow each other in a file."""

    uri: str
    place: int
    """That of its first row in the dataset."""
    groups: list[int]


def read_pieces(
    where: Store,
    schema: Schema,
    wanted: pa.Schema,
    shares: Sequence[Sequence[Piece]],
    step: int,
    numbers: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    """Each of `numbers` is that of a share, times `step`."""
    names = {field.name for field in schema}
    for piece in (x for batch in numbers for number in batch[0].to_pylist() for x in shares[number // step]):
        place = piece.place
        with store.decoding(where, piece.uri):
            file = pq.ParquetFile(store.opened(where, piece.uri), pre_buffer=True)
        with file:
            present = [name for name in file.schema_arrow.names if name in names]
            for group in piece.groups:
                count, columns = file.metadata.row_group(group).num_rows, []
                if schema:
                    with store.decoding(where, piece.uri):
                        rows = file.read_row_group(group, present or None).combine_chunks().to_batches()
                    columns = pa.Table.from_batches(conformed(schema, rows, infinite=True)).columns
                yield from (
                    pa.table([*columns, pa.arange(place, place + count)], wanted.names)
                    .cast(wanted)
                    .to_batches()
                )
                place += count


def write_part(
    accept: Accept, output: Output, where: Store | None, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Write one partition. Every attempt has a file of its own, because Spark may make two at once."""
    if (first := next((batch for batch in batches if len(batch)), None)) is None:
        return
    whole = Path(accept.path)
    with _scratch() if where else nullcontext(str(whole.parent)) as folder:
        if not Path(folder).is_dir():
            yield _report(unreachable="No such file or directory")
            return
        path = Path(folder, f"{whole.stem}-{secrets.token_hex(6)}{whole.suffix}")
        try:
            written = write_batches(chain([first], batches), replace(accept, path=str(path)), output)
        except BranchflowError as error:
            yield _report(problem=asdict(Problem.of(error)))
            return
        if where:  # A failure is Spark's to try again.
            store.upload(where, path, f"{accept.location.rpartition('/')[0]}/{path.name}")
        part = Part(path.name, written.rows, written.size, checksum=checksum(path))
        yield _report(part=asdict(part), notes=written.notes, cut=written.cut)


def do_job(
    job: Any, where: Store, location: str | None, _: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """A SQL worker's. The parts that it writes go to `location`, and the first rows of a query to the driver."""
    with _scratch() as folder:
        confinement, path = (
            Confinement(folder, folder, store=where),
            Path(folder, Path(getattr(job, "path", "")).name),
        )
        changes: dict[str, Any] = {"path": str(path), "confinement": confinement}
        changes |= (
            {"splitting": replace(job.splitting, confinement=confinement)} if "splitting" in vars(job) else {}
        )
        reply: Any = answer(
            replace(job, **{name: x for name, x in changes.items() if name in vars(job)}), None
        )

        def sent(part: Part) -> Part:
            store.upload(where, Path(folder, part.name), f"{location}/{part.name}")
            return replace(part, checksum=checksum(Path(folder, part.name)))

        lists = {
            name: x
            for name, x in vars(reply).items()
            if isinstance(x, tuple) and x and isinstance(x[0], Part)
        }
        reply = replace(reply, **{name: tuple(map(sent, parts)) for name, parts in lists.items()})
        rows = _first_rows(path, reply.schema, confinement) if isinstance(reply, Materialised) else b""
        yield _report(
            reply=f"{type(reply).__name__} {json.dumps(asdict(reply))}", rows=b64encode(rows).decode()
        )


def _first_rows(path: Path, schema: Schema, confinement: Confinement) -> bytes:
    from .. import duck
    from ..sql import copy

    first = path.with_suffix(".first")
    with duck.session(confinement) as connection:
        rows = f"(from {duck.scan(Table('', schema, (str(path),)))} limit {limits.ROWS_FROM_SPARK})"
        copy(connection, rows, {}, schema, str(first))
    return first.read_bytes()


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
