"""Tab completion of datasets, columns and variables in SQL. It reads words, as half a query does not parse."""

import re
from collections.abc import Iterator
from functools import cache

from ..api.dataflows import ListColumns, ListNames
from ..model.types import quoted
from .session import Session

_SQL_CELL = re.compile(r"\s*%%(?:transform|run_transform|query|check)\b(?!.*\s--(?:python|steps)\b).*\n")
_SQL_LINE = re.compile(r"\s*(?:\w+\s*=\s*)?%query\s")
_TYPED = re.compile(r"(?:(\w+)\.)?(\$?\w*)\Z")
_TYPED_IN_QUOTES = re.compile(r'(?:(\w+)\.)?("[^"\n]*)\Z')
_BEFORE_A_TABLE = re.compile(r"\b(?:from|join)\s+\Z", re.IGNORECASE)
_NAME = re.compile(r"(?:[\w-]+\.)?\w+")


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


def complete_sql(session: Session, before: str, after: str) -> tuple[str, list[tuple[str, str]]]:
    """The word that is being typed, and each thing that can replace it, with its kind."""
    word = (before.count('"') % 2 and _TYPED_IN_QUOTES.search(before)) or _TYPED.search(before)
    assert word is not None
    typed = word[2]
    found = _candidates(session, before[: word.start()], word[1], typed, f"{before} {after}")
    start = typed.lstrip('"').lower()
    matching = {name: kind for name, kind in found if name.replace('"', "").lower().startswith(start)}
    return typed, list(matching.items())


def _candidates(
    session: Session, lead: str, qualifier: str | None, typed: str, sql: str
) -> Iterator[tuple[str, str]]:
    if session.ref is None:
        return
    on = session.reading.ref
    names = session.project.call(ListNames(on))
    if typed.startswith("$"):
        yield from ((f"${name}", "variable") for name in names.variables)
        return
    datasets = (*names.datasets, *names.library)
    words = set(_NAME.findall(sql.lower().replace('"', "")))
    read = tuple(name for name in datasets if name.lower() in words)
    if qualifier:
        read = tuple(name for name in read if _goes_by(name, qualifier, sql))
    if not _BEFORE_A_TABLE.search(lead):
        for columns in session.project.call(ListColumns(on, read)).values():
            yield from ((_spelled(column), "column") for column in columns)
    prefix = f"{qualifier}." if qualifier else ""
    parts = (name.removeprefix(prefix).split(".") for name in datasets if name.startswith(prefix))
    yield from ((".".join(map(_spelled, each)), "dataset") for each in parts)


def _goes_by(dataset: str, qualifier: str, sql: str) -> bool:
    alias = rf"\b{re.escape(dataset)}(?:@[^\"]+)?\"?\s+(?:as\s+)?{qualifier}\b"
    return dataset.rpartition(".")[2].lower() == qualifier.lower() or bool(
        re.search(alias, sql, re.IGNORECASE)
    )


def _spelled(name: str) -> str:
    return name if name.isidentifier() and name.lower() not in _keywords() else quoted(name)


@cache
def _keywords() -> frozenset[str]:
    """Those that cannot be a name without quotes."""
    import duckdb

    query = (
        "select keyword_name from duckdb_keywords() where keyword_category in ('reserved', 'type_function')"
    )
    return frozenset(word for (word,) in duckdb.cursor().execute(query).fetchall())
