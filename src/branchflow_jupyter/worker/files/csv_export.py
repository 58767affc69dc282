"""Writes a table as CSV or TSV."""

from collections import Counter

import pyarrow as pa
from duckdb.func import PythonUDFType as FunctionType
from duckdb.sqltypes import BIGINT, BOOLEAN

from ...model.errors import counted
from ...model.types import Kind, literal, quoted
from .. import duck
from ..protocol import Table, Written
from .printing import printed
from .report import named
from .words import GUARDED

# Spreadsheets in much of Europe split at semicolons, and what follows one could start a formula.
# An import would split a single column at its bars.
_SPECIAL = " or ".join(f"contains(text, {literal(letter)})" for letter in ',;|"\t\r\n')
_MACROS = f"""
create temp macro in_quotes(text) as
    if(text = '' or prefix(text, ' ') or suffix(text, ' ') or {_SPECIAL}, '"' || replace(text, '"', '""') || '"', text);
create temp macro may_be_risky(text) as text < '0' or (text >= '=' and text < 'A') or text >= '\uff00';
create temp macro cell(text, place) as if(may_be_risky(text) and regexp_matches(text, {literal("^" + GUARDED)}),
    if(noted(place), in_quotes('''' || text), null), in_quotes(text))"""


def write_delimited(connection: duck.Connection, table: Table, path: str, separator: str) -> Written:
    guarded: list[Counter[int]] = []

    def noted(places: pa.ChunkedArray) -> pa.Array:
        guarded.append(Counter(places.to_pylist()))
        return pa.repeat(True, len(places))

    # A sequence could count them too, but would keep the query to one core.
    connection.create_function("noted", noted, [BIGINT], BOOLEAN, type=FunctionType.ARROW, side_effects=True)
    try:
        rows = _write(connection, table, path, separator)
    finally:
        connection.remove_function("noted")
    blank = (counts := sum(guarded, Counter[int]())).pop(0, 0)
    note = (
        f"Put an apostrophe before {counted(counts.total(), 'cell')} that a spreadsheet would take for a formula, in "
        f"{named([table.schema[at - 1].name for at in sorted(counts)])}. Excel and Parquet files keep them as they are."
    )
    blanks = (
        f"Nulls became {counted(blank, 'blank line')}, which pandas reads only with `skip_blank_lines=False`."
    )
    return Written(rows, notes=(note,) * bool(counts) + (blanks,) * bool(blank))


def _write(connection: duck.Connection, table: Table, path: str, separator: str) -> int:
    names = ", ".join(literal(field.name) for field in table.schema)
    statement = f"{_MACROS}; select list_transform([{names}], lambda name, place: cell(name, place))"
    ((header,),) = connection.execute(statement).fetchall()
    texts = ", ".join(printed(f"#{place}", field.type) for place, field in enumerate(table.schema, 1))
    wordy = (field.type.kind is Kind.STRING or field.type.fields for field in table.schema)
    cells = [f"cell(#{place}, {place})" if each else f"#{place}" for place, each in enumerate(wordy, 1)]
    # Many readers drop a blank line, so a lone null is `""` unless that would be a text. Place 0 counts the blanks.
    null = "if(noted(0), '', null)" if table.schema[0].type.kind is Kind.STRING else literal('""')
    # DuckDB writes whole lines faster than cells.
    joined = f", {literal(separator)}, ".join(cells)
    line = f"concat({joined})" if cells[1:] else f"coalesce({joined}, {null})"
    select = f"select {line} {quoted(separator.join(header))} from (select {texts} from {duck.scan(table)})"
    statement = f"copy ({select}) to {literal(path)} (format csv, quote '', escape '', use_tmp_file false)"
    return int(connection.execute(statement).fetchall()[0][0])
