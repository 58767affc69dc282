"""Writes a table as CSV or TSV."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ...model.errors import counted
from ..parquet import read_batches
from ..protocol import Table, Written
from .printing import printed
from .report import named

_LIKE_A_FORMULA = r"^(\s*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]|[\t\r])"
# Spreadsheets in much of Europe split at semicolons, and what follows one could start a formula.
_NEEDS_QUOTES = r'^$|^ | $|[",;\t\r\n]'


def write_delimited(table: Table, path: str, separator: str) -> Written:
    rows, guarded = 0, dict.fromkeys((field.name for field in table.schema), 0)

    def cells(name: str, array: pa.Array) -> pa.Array:
        texts = printed(array)
        if pa.types.is_string(array.type):
            risky = pc.match_substring_regex(texts, _LIKE_A_FORMULA)
            guarded[name] += risky.true_count
            texts = pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)
        if pa.types.is_string(array.type) or pa.types.is_nested(array.type):
            quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
            texts = pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)
        # Most readers drop a line with nothing on it.
        return texts.fill_null("" if len(guarded) > 1 else '""')

    def lines(arrays: list[pa.Array]) -> str:
        joined = pc.binary_join_element_wise(*map(cells, guarded, arrays), separator)
        return "\n".join([*joined.to_pylist(), ""])

    with Path(path).open("w", encoding="utf-8", newline="") as file:
        file.write(lines([pa.array([name]) for name in guarded]))
        for batch in read_batches(table):
            file.write(lines(batch.columns))
            rows += len(batch)
    if not (changed := sum(guarded.values())):
        return Written(rows)
    note = (
        f"Put an apostrophe before {counted(changed, 'cell')} that a spreadsheet would take for a formula, in "
        f"{named(name for name, count in guarded.items() if count)}. Excel and Parquet files keep such text as it is."
    )
    return Written(rows, notes=(note,))
