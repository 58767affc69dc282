"""Writes a table as CSV or TSV."""

import pyarrow as pa
from duckdb.func import PythonUDFType as FunctionType
from duckdb.sqltypes import BOOLEAN, INTEGER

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
create temp macro may_be_risky(text) as text < '0' or (text >= '=' and text < 'A') or text >= chr(65280);
create temp macro cell(text, place) as if(may_be_risky(text) and regexp_matches(text, {literal("^" + GUARDED)}),
    if(noted(place), in_quotes('''' || text), null), in_quotes(text))"""


def write_delimited(connection: duck.Connection, table: Table, path: str, separator: str) -> Written:
    guarded: list[tuple[int, int]] = []

    def noted(places: pa.ChunkedArray) -> pa.Array:
        guarded.append((places[0].as_py(), len(places)))
        return pa.repeat(True, len(places))

    # A sequence could count them too, but would keep the query to one core.
    # The cursor is outside the session's transaction, in which nothing could be removed after a failure.
    with connection.cursor() as cursor:
        cursor.create_function("noted", noted, [INTEGER], BOOLEAN, type=FunctionType.ARROW, side_effects=True)
        try:
            rows = _write(cursor, table, path, separator)
        finally:
            cursor.remove_function("noted")
    note = (
        f"Put an apostrophe before {counted(sum(count for _, count in guarded), 'cell')} that a spreadsheet would "
        f"take for a formula, in {named({table.schema[place].name: 0 for place, _ in sorted(guarded)})}. "
        "Excel and Parquet files keep such text as it is."
    )
    return Written(rows, notes=(note,) if guarded else ())


def _write(connection: duck.Connection, table: Table, path: str, separator: str) -> int:
    names = ", ".join(f"cell({literal(field.name)}, {place})" for place, field in enumerate(table.schema))
    (header,) = connection.execute(f"{_MACROS}; select {names}").fetchall()
    # Most readers drop a line with nothing on it.
    missing, cells = literal("" if len(header) > 1 else '""'), []
    for place, (field, name) in enumerate(zip(table.schema, header, strict=True)):
        cell = f"cell(#{place + 1}, {place})" if field.type.kind is Kind.STRING else f"#{place + 1}"
        cells.append(f"{f'in_quotes({cell})' if field.type.fields else cell} as {quoted(name)}")
    texts = ", ".join(printed(f"#{place}", field.type) for place, field in enumerate(table.schema, 1))
    select = f"select {', '.join(cells)} from (select {texts} from {duck.scan(table)})"
    options = f"format csv, delimiter {literal(separator)}, quote '', escape '', nullstr {missing}, header"
    statement = f"copy ({select}) to {literal(path)} ({options}, use_tmp_file false)"
    return int(connection.execute(statement).fetchall()[0][0])
