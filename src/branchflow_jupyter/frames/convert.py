"""Any frame as a stream of Arrow batches, and a table as the frame that was asked for."""

import sys
from typing import Any

import pyarrow as pa

from ..model.errors import Invalid
from ..model.types import Schema

_BATCH_ROWS = 128 * 1024


def _is(value: object, library: str, name: str) -> bool:
    """`isinstance` that loads no library: a value cannot come from one that is not loaded."""
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], name))


def batches_of(
    frame: Any, expected: Schema, notes: list[str], *, what: str, everyday: bool = False
) -> pa.RecordBatchReader:
    """`what` names the frame in the error for something that is not one. `everyday` undoes that of `as_frame`."""
    if _is(frame, "pandas", "DataFrame"):
        from .pandas_frames import from_pandas

        return from_pandas(frame, expected, notes, everyday=everyday).to_reader(_BATCH_ROWS)
    if _is(frame, "polars", "DataFrame") or _is(frame, "polars", "LazyFrame"):
        return _from_polars(frame.lazy())
    if isinstance(frame, pa.Table):
        return frame.to_reader(_BATCH_ROWS)
    series = _is(frame, "pandas", "Series") or _is(frame, "polars", "Series")
    if series or isinstance(frame, pa.ChunkedArray) or not hasattr(frame, "__arrow_c_stream__"):
        found = "None" if frame is None else f"a {type(frame).__name__}"
        hint = "Call `.to_frame()` on it." if series else "It must be a pandas, Polars or Arrow frame."
        raise Invalid(f"{what} {found}, which is not a frame.", hint).quoting_nothing()
    return pa.RecordBatchReader.from_stream(frame)


def _from_polars(frame: Any) -> pa.RecordBatchReader:
    import polars as pl

    from .schemas import unstorable

    types = frame.collect_schema()
    for name, type_ in types.items():
        if type_ == pl.Object:
            raise unstorable(name, "Object")
    frame = frame.cast({pl.Int128: pl.Int64, pl.UInt128: pl.Int64})
    schema = pl.DataFrame(schema=frame.collect_schema()).to_arrow().schema
    # Through Python and not the C stream, so that a failure keeps its own exception type.
    chunks = frame.collect_batches(chunk_size=_BATCH_ROWS, lazy=True)
    return pa.RecordBatchReader.from_batches(
        schema, (b for chunk in chunks for b in chunk.to_arrow().to_batches())
    )


def as_frame(table: pa.Table, library: str, *, everyday: bool = False) -> Any:
    """`everyday` is for a person at a notebook, who would rather have pandas' own types than exact ones."""
    if library == "arrow":
        return table
    if library == "polars":
        import polars as pl

        return pl.from_arrow(table)
    if library == "pandas":
        from .pandas_frames import to_everyday_pandas, to_pandas

        return to_everyday_pandas(table) if everyday else to_pandas(table)
    raise Invalid(f"Rows cannot be read as {library!r}.", "Choose pandas, polars or arrow.")
