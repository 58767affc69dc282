"""A dataset in a store as a Spark frame. Executors read it with Arrow, so Spark needs no jar for the store."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow.parquet as pq
from pyspark.sql import functions, types
from pyspark.sql.pandas.types import to_arrow_schema

from .. import store
from ..protocol import Store, Table
from . import tasks
from .tasks import Piece

ROWS_IN_A_FILE = 2**40

_TASK_BYTES = 96 * 2**20
"""Before compression."""
_OPENING_BYTES = 2 * 2**20


def read_numbered(
    spark: Any, where: Store, table: Table, shape: types.StructType, used: Collection[int] | None = None
) -> Any:
    """The columns as `c0`, `c1`…, and as `o0` each row's place. Those that are not `used` are null."""
    places = [at for at in range(len(table.schema)) if used is None or at in used]
    given = types.StructType(
        [
            *(types.StructField(f"c{at}", shape[at].dataType) for at in places),
            types.StructField("o0", types.LongType()),
        ]
    )
    with ThreadPoolExecutor(2 * store.AT_ONCE) as threads:
        footers = list(threads.map(partial(_footer, where), table.files))
    shares = list(_shares(table.files, footers))
    reading = partial(
        tasks.read_pieces,
        replace(where, cache=None),
        tuple(table.schema[at] for at in places),
        to_arrow_schema(given, timezone="UTC"),
        shares,
        step := max(1, sum(each.num_rows for each in footers) // len(shares)),
    )
    # Spark judges the frame's size by that of this range, and would broadcast one that looked small.
    numbers = spark.range(0, step * len(shares), numPartitions=len(shares)).where(f"id % {step} = 0")
    columns = (
        functions.col(f"c{at}") if at in places else functions.lit(None).cast(field.dataType).alias(f"c{at}")
        for at, field in enumerate(shape)
    )
    return numbers.mapInArrow(reading, given).select(*columns, "o0")


def _footer(where: Store, uri: str) -> Any:
    with store.decoding(where, uri):
        return pq.read_metadata(store.opened(where, uri))


def _shares(files: Sequence[str], footers: Sequence[Any]) -> Iterator[list[Piece]]:
    """What each task reads, in the dataset's order."""
    share, size = list[Piece](), 0
    for number, (uri, footer) in enumerate(zip(files, footers, strict=True)):
        place = number * ROWS_IN_A_FILE
        for at in range(footer.num_row_groups):
            if size >= _TASK_BYTES:
                yield share
                share, size = [], 0
            if not (share and at):
                share.append(Piece(uri, place, []))
                size += _OPENING_BYTES
            share[-1].groups.append(at)
            place, size = place + footer.row_group(at).num_rows, size + footer.row_group(at).total_byte_size
    yield share
