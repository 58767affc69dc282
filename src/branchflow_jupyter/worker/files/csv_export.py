"""Writes a table as CSV or TSV."""

from contextlib import nullcontext

import pyarrow as pa
from duckdb.func import PythonUDFType
from duckdb.sqltypes import INTEGER, VARCHAR

from ...frames.schemas import arrow_schema
from ...frames.stored import read_batches
from ...model.errors import counted
from ...model.types import Field, Kind, literal, quoted
from .. import duck
from ..protocol import Table, Written
from .printing import printed
from .report import named
from .words import GUARDED

# Spreadsheets in much of Europe split at semicolons, and what follows one could start a formula.
# An import would split a single column at its bars.
_NEEDS_QUOTES = " or ".join(
    [
        "text = ''",
        "prefix(text, ' ')",
        "suffix(text, ' ')",
        *(f"contains(text, {literal(c)})" for c in ',;|"\t\r\n'),
    ]
)


def write_delimited(connection: duck.Connection, table: Table, path: str, separator: str) -> Written:
    guarded: list[tuple[int, int]] = []

    def noted(texts: pa.ChunkedArray, places: pa.ChunkedArray) -> pa.ChunkedArray:
        guarded.append((places[0].as_py(), len(texts)))
        return texts

    # A sequence could count them too, but would keep the query to one core.
    # The cursor is outside the session's transaction, in which nothing could be removed after a failure.
    with connection.cursor() as cursor:
        cursor.create_function(
            "noted", noted, [VARCHAR, INTEGER], VARCHAR, type=PythonUDFType.ARROW, side_effects=True
        )
        try:
            rows = _write(cursor, table, path, separator)
        finally:
            cursor.remove_function("noted")
    if not guarded:
        return Written(rows)
    places, counts = zip(*sorted(guarded), strict=True)
    note = (
        f"Put an apostrophe before {counted(sum(counts), 'cell')} that a spreadsheet would take for a formula, in "
        f"{named(table.schema[place].name for place in dict.fromkeys(places))}. "
        "An import with `--layout exported` removes them. Excel and Parquet files keep such text as it is."
    )
    return Written(rows, notes=(note,))


def _write(connection: duck.Connection, table: Table, path: str, separator: str) -> int:
    fields = table.schema
    connection.execute(
        f"""create temp macro in_quotes(text) as if({_NEEDS_QUOTES}, '"' || replace(text, '"', '""') || '"', text)"""
    )
    names = connection.execute(
        f"select {', '.join(_guarded(literal(field.name), place) for place, field in enumerate(fields))}"
    ).fetchall()[0]
    # Most readers drop a line with nothing on it.
    cell = "{}" if len(fields) > 1 else """coalesce(({})::varchar, '""')"""
    cells = (f"{cell.format(_text(f, place))} as {quoted(names[place])}" for place, f in enumerate(fields))
    options = f"format csv, delimiter {literal(separator)}, quote '', escape '', header, use_tmp_file false"
    nested = any(map(_is_printed, fields))
    with duck.fed(connection, _with_json(table)) if nested else nullcontext(duck.scan(table)) as source:
        statement = f"copy (select {', '.join(cells)} from {source}) to {literal(path)} ({options})"
        return int(connection.execute(statement).fetchall()[0][0])


def _guarded(text: str, place: int) -> str:
    """Text that starts with a letter or a digit is spared the pattern."""
    suspect = f"ascii({text}) not between 65 and 65279 and ascii({text}) not between 48 and 57"
    risky = f"{suspect} and regexp_matches({text}, {literal('^' + GUARDED)})"
    return (
        f"if({risky}, if(noted({text}, {place}) is null, null, in_quotes('''' || {text})), in_quotes({text}))"
    )


def _text(field: Field, place: int) -> str:
    column = f"#{place + 1}"
    match field.type.kind:
        case Kind.STRING:
            return _guarded(column, place)
        case Kind.TIMESTAMPTZ:
            return f"if(isfinite({column}), make_timestamp(epoch_us({column}))::varchar || 'Z', {column}::varchar)"
        case Kind.FLOAT | Kind.DOUBLE:
            endless = (
                f"case when isnan({column}) then 'NaN' when {column} > 0 then 'Infinity' else '-Infinity' end"
            )
            return f"if(not isfinite({column}), {endless}, {column}::varchar)"
    return f"in_quotes({column})" if _is_printed(field) else column


def _is_printed(field: Field) -> bool:
    return bool(field.type.fields) or field.type.kind is Kind.BINARY


def _with_json(table: Table) -> pa.RecordBatchReader:
    def texts(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = zip(batch.columns, table.schema, strict=True)
        return pa.record_batch(
            [printed(each) if _is_printed(f) else each for each, f in columns], batch.schema.names
        )

    empty = pa.RecordBatch.from_pylist([], arrow_schema(table.schema))
    return pa.RecordBatchReader.from_batches(
        texts(empty).schema, map(texts, read_batches(table.schema, table.files))
    )
