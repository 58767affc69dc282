"""Gives a Python transformation each input as the frame that its annotation asks for."""

import inspect
import sys
import typing
from typing import Any

import pandas as pd
import pyarrow as pa

from ..frames.convert import as_frame
from ..frames.stored import read_table, scan_polars
from ..model.errors import Invalid
from .protocol import Table
from .spark.python_step import SPARK_LIBRARIES, SparkAccess, spark_library_of


def _libraries() -> dict[object, str]:
    """A step that does not import Polars does not wait for it."""
    known: dict[object, str] = {inspect.Parameter.empty: "pandas", pd.DataFrame: "pandas", pa.Table: "arrow"}
    if pl := sys.modules.get("polars"):
        known |= {pl.DataFrame: "polars", pl.LazyFrame: "lazy"}
    return known


def library_of(parameter: str, annotation: Any) -> str:
    if typing.get_origin(annotation) is typing.Annotated:
        annotation = typing.get_args(annotation)[0]
    if library := spark_library_of(annotation):
        return library
    if annotation not in (libraries := _libraries()):
        raise Invalid(
            f"The input {parameter!r} is annotated {inspect.formatannotation(annotation)}, which is not a frame.",
            "Use pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.Table or a Spark frame. Variables go after a `*`.",
        ).quoting_nothing()
    return libraries[annotation]


def load_input(table: Table, parameter: str, annotation: Any, spark: SparkAccess) -> Any:
    library = library_of(parameter, annotation)
    if library in SPARK_LIBRARIES:
        return spark.read(table, library)
    table = spark.on_this_machine(table)
    if library in ("lazy", "polars"):
        frame = scan_polars(table.schema, table.files)
        return frame if library == "lazy" else frame.collect()
    return as_frame(read_table(table.schema, table.files), library)
