"""Finds the SQL around the cursor in a cell."""

import re

_SQL_CELL = re.compile(
    r"\s*%%(?:transform|run_transform|query|check|sql_macro|dataset)\b(?!.*\s--(?:python|steps|connection)\b).*\n"
)
_SQL_LINE = re.compile(r"\s*(?:\w+\s*=\s*)?%query\s")


def sql_around(text: str, line: int, column: int) -> tuple[str, str] | None:
    """The SQL before the cursor and after it, if the cursor is in any."""
    lines = text.split("\n")
    start = sum(len(each) + 1 for each in lines[:line])
    cursor = start + column
    if (magic := _SQL_CELL.match(text)) and magic.end() <= cursor:
        return text[magic.end() : cursor], text[cursor:]
    if (magic := _SQL_LINE.match(lines[line])) and magic.end() <= column:
        before = lines[line][magic.end() : column]
        return None if before.startswith("-") else (before, lines[line][column:])
    return None
