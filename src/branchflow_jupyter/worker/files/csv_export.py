"""Writes a table as CSV or TSV."""

from contextlib import nullcontext

import pyarrow as pa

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
_NEEDS_QUOTES = " or ".join(
    [
        "text = ''",
        "prefix(text, ' ')",
        "suffix(text, ' ')",
        *(f"contains(text, {literal(c)})" for c in ',;"\t\r\n'),
    ]
)


def write_delimited(connection: duck.Connection, table: Table, path: str, separator: str) -> Written:
    fields = table.schema
    connection.execute(
        f"""create macro in_quotes(text) as if({_NEEDS_QUOTES}, '"' || replace(text, '"', '""') || '"', text)"""
    )
    connection.execute("".join(f"create sequence guarded{place};" for place in range(len(fields))))
    names = connection.execute(
        f"select {', '.join(_guarded(literal(field.name), place) for place, field in enumerate(fields))}"
    ).fetchall()[0]
    # Most readers drop a line with nothing on it.
    cell = "{}" if len(fields) > 1 else """coalesce(({})::varchar, '""')"""
    cells = (f"{cell.format(_text(f, place))} as {quoted(names[place])}" for place, f in enumerate(fields))
    options = f"format csv, delimiter {literal(separator)}, quote '', escape '', header, use_tmp_file false"
    nested = any(map(_is_printed, fields))
    with duck.fed(connection, _with_json(table)) if nested else nullcontext(duck.scan(table)) as source:
        ((rows,),) = connection.execute(
            f"copy (select {', '.join(cells)} from {source}) to {literal(path)} ({options})"
        ).fetchall()
    counts = connection.execute(
        f"select {', '.join(f'''nextval('guarded{place}') - 1''' for place in range(len(fields)))}"
    ).fetchall()[0]
    if not any(counts):
        return Written(rows)
    note = (
        f"Put an apostrophe before {counted(sum(counts), 'cell')} that a spreadsheet would take for a formula, in "
        f"{named(f.name for f, count in zip(fields, counts, strict=True) if count)}. "
        "An import with `--layout exported` removes them. Excel and Parquet files keep such text as it is."
    )
    return Written(rows, notes=(note,))


def _guarded(text: str, place: int) -> str:
    """The sequence counts the apostrophes. Text that starts with a letter or a digit is spared the pattern."""
    suspect = f"ascii({text}) not between 65 and 65279 and ascii({text}) not between 48 and 57"
    risky = f"{suspect} and regexp_matches({text}, {literal('^' + GUARDED)})"
    return (
        f"if({risky}, if(nextval('guarded{place}') > 0, in_quotes('''' || {text}), null), in_quotes({text}))"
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
