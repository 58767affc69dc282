"""A dataset as a Spark frame. Executors read its files by field id, so deleted values can never come back."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyspark.sql import functions, types

from ...model.types import Kind, Schema, Type
from ..protocol import Store, Table
from ..store import is_in_store
from . import from_store

_FLAT: dict[Kind, types.DataType] = {
    Kind.INTEGER: types.IntegerType(),
    Kind.LONG: types.LongType(),
    Kind.FLOAT: types.FloatType(),
    Kind.DOUBLE: types.DoubleType(),
    Kind.BOOLEAN: types.BooleanType(),
    Kind.STRING: types.StringType(),
    Kind.DATE: types.DateType(),
    Kind.TIMESTAMP: types.TimestampNTZType(),
    Kind.TIMESTAMPTZ: types.TimestampType(),
    Kind.BINARY: types.BinaryType(),
}


def _struct(schema: Schema) -> types.StructType:
    return types.StructType(
        [types.StructField(f.name, _type(f.type), metadata={"parquet.field.id": f.id}) for f in schema]
    )


def _type(type_: Type) -> types.DataType:
    match type_.kind:
        case Kind.DECIMAL:
            return types.DecimalType(type_.precision, type_.scale)
        case Kind.ARRAY:
            return types.ArrayType(_type(type_.fields[0].type))
        case Kind.MAP:
            return types.MapType(_type(type_.fields[0].type), _type(type_.fields[1].type))
        case Kind.STRUCT:
            return _struct(type_.fields)
    return _FLAT[type_.kind]


def read(spark: Any, table: Table, store: Store | None) -> Any:
    if not table.files:
        return spark.createDataFrame([], _struct(table.schema))
    if is_in_store(table.files[0]):
        return read_numbered(spark, table, store).drop("o0").toDF(*(field.name for field in table.schema))
    # Hadoop would take a path for a pattern, and one without a scheme for a path in the cluster's own file system.
    paths = ["file://" + re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", Path(path).as_posix()) for path in table.files]
    return spark.read.schema(_struct(table.schema)).parquet(*paths)


def read_numbered(spark: Any, table: Table, store: Store | None, used: Collection[int] | None = None) -> Any:
    """The columns as `c0`, `c1`…, and as `o0` each row's place in the dataset. Only those `used` need values."""
    if store and table.files and is_in_store(table.files[0]):
        return from_store.read_numbered(spark, store, table, _struct(table.schema), used)
    # The files' own names let Spark skip row groups. Only one would hide Spark's column about the file.
    schema = tuple(
        replace(f, name=f"_metadata {f.id}") if f.name.lower() == "_metadata" else f for f in table.schema
    )
    rows = read(spark, replace(table, schema=schema), store)
    place = functions.col("_metadata.row_index") if table.files else functions.lit(0).cast("bigint")
    if len(table.files) > 1:
        names = functions.split(functions.lit("/".join(Path(path).name for path in table.files)), "/")
        place += (
            functions.array_position(names, functions.col("_metadata.file_name")) * from_store.ROWS_IN_A_FILE
        )
    return rows.select("*", place).toDF(*(f"c{position}" for position in range(len(schema))), "o0")
