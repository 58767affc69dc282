"""Completion of datasets, columns, macros and variables in SQL. It reads words, as half a query does not parse."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from .types import quoted

_TYPED = re.compile(r"\$?\w*\Z")
_QUALIFIER = re.compile(r'(?:(\w+)|"([^"\n]+)")\.\Z')
_ENCLOSED = re.compile(
    r"""
    '[^']*' | (?:"[^"]*")+(?!") | --[^\n]*\n | /\*.*?\*/
    | (?P<name>"(?:[^"]|"")*\Z) | (?P<prose>(?:'|--|/\*).*)
    """,
    re.VERBOSE | re.DOTALL,
)
"""A text, a quoted name or a comment. One that has not ended is a group."""
_BEFORE_A_TABLE = re.compile(r"\b(?:from|join)\s+\Z", re.IGNORECASE)
_NAME = re.compile(r"(?:[\w-]+\.)?\w+")


@dataclass(frozen=True)
class Completion:
    text: str
    """Quoted, if it has to be."""
    kind: Literal["dataset", "column", "macro", "variable"]


@dataclass(frozen=True)
class Completions:
    typed: str
    """The word before the cursor, which an option replaces."""
    options: tuple[Completion, ...]


@dataclass(frozen=True)
class Vocabulary:
    """What a query on some branch can name."""

    datasets: tuple[str, ...]
    variables: tuple[str, ...]
    columns_of: Callable[[str], Iterable[str]]
    value_macros: tuple[str, ...] = ()
    table_macros: tuple[str, ...] = ()


def complete_sql(vocabulary: Vocabulary, before: str, after: str) -> Completions:
    """What can stand at a cursor that has this text on its two sides."""
    unended = next((each for each in _ENCLOSED.finditer(before) if each.lastgroup), None)
    if unended and unended["prose"]:
        return Completions("", ())
    word = unended or _TYPED.search(before)
    assert word is not None
    typed, lead, qualifier = word[0], before[: word.start()], None
    if dotted := _QUALIFIER.search(lead):
        lead, qualifier = lead[: dotted.start()], dotted[1] or dotted[2]
    found = _candidates(vocabulary, lead, qualifier, typed, f"{before} {after}")
    start = typed.lstrip('"').lower()
    matching = {each.text: each for each in found if each.text.replace('"', "").lower().startswith(start)}
    return Completions(typed, tuple(matching.values()))


def _candidates(
    vocabulary: Vocabulary, lead: str, qualifier: str | None, typed: str, sql: str
) -> Iterator[Completion]:
    if typed.startswith("$"):
        yield from (Completion(f"${name}", "variable") for name in vocabulary.variables)
        return
    datasets = vocabulary.datasets
    words = set(_NAME.findall(sql.lower().replace('"', "")))
    read = tuple(name for name in datasets if name.lower() in words)
    if qualifier:
        read = tuple(name for name in read if _goes_by(name, qualifier, sql))
    if not (table := _BEFORE_A_TABLE.search(lead)):
        for name in read:
            yield from (Completion(_spelled(column), "column") for column in vocabulary.columns_of(name))
    prefix = f"{qualifier}." if qualifier else ""
    parts = (name.removeprefix(prefix).split(".") for name in datasets if name.startswith(prefix))
    yield from (Completion(".".join(map(_spelled, each)), "dataset") for each in parts)
    if not qualifier and not typed.startswith('"'):
        macros = vocabulary.table_macros if table else vocabulary.value_macros
        yield from (Completion(f"{name}(", "macro") for name in macros)


def _goes_by(dataset: str, qualifier: str, sql: str) -> bool:
    alias = rf"\b{re.escape(dataset)}(?:@[^\"]+)?\"?\s+(?:as\s+)?\"?{re.escape(qualifier)}(?!\w)"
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
