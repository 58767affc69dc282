"""Runs a SQL transformation on Spark."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import duckdb

from ..channel import Channel
from ..protocol import SparkSqlStep, Store, Table, Written
from ..skipping import names_read, narrowed
from .errors import explained, is_sparks
from .session import Session, session_for
from .sql.expressions import Delegate
from .sql.translation import Translation, input_view, translation_of

# PySpark is imported only once there is a session, so that its absence gets a message of its own.


def run_step(job: SparkSqlStep, channel: Channel) -> Written:
    translation, inputs = translation_of(job.sql), narrowed(job.sql)
    try:
        with frame_of(session_for(job.on, channel), translation, inputs, job.on.store) as frame:
            from .writing import write

            written = write(frame, translation.schema, job.output, job.on, channel)
            return replace(written, read=names_read(job.sql, inputs))
    except Exception as error:
        if not is_sparks(error):
            raise
        raise explained(error, job.on.warehouse) from None


@contextmanager
def frame_of(
    session: Session, translation: Translation, inputs: Sequence[Table], store: Store | None = None
) -> Iterator[Any]:
    from .reading import read_numbered

    spark, names = session.spark, []
    for delegate in translation.delegates:
        if delegate.name not in session.functions:
            _register(spark, delegate)
            session.functions.add(delegate.name)
    try:
        for position, table in enumerate(inputs):
            read_numbered(spark, table, store, translation.used[position]).createOrReplaceTempView(
                input_view(position)
            )
            names.append(input_view(position))
        for view in translation.views:
            rows = spark.sql(view.sql)
            (rows.localCheckpoint() if view.stored else rows).createOrReplaceTempView(view.name)
            names.append(view.name)
        yield spark.sql(translation.sql)
    finally:
        for name in names:
            with suppress(Exception):  # The session may be what failed.
                spark.catalog.dropTempView(name)


def _register(spark: Any, delegate: Delegate) -> None:
    import pyarrow as pa
    from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined]
    from pyspark.sql.pandas.types import to_arrow_type
    from pyspark.sql.types import DataType

    from .tasks import evaluate

    result: Any = DataType.fromDDL(f"struct<value: {delegate.spark_type}, error: string>")
    fixed = (duckdb.__version__, delegate.expression, delegate.carrier)
    wanted = to_arrow_type(result["value"].dataType, timezone="UTC")

    def call(rows: pa.Array) -> pa.Array:
        return evaluate(*fixed, wanted, rows)

    spark.udf.register(delegate.name, arrow_udf(call, result))
