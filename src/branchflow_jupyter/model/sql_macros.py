"""Reads a `create macro` statement. DuckDB gives no tree for one, so each part of it is read as a query."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import duckdb

from .codec import digest
from .definitions import Analysis, Macro
from .errors import BranchflowError, Invalid, Refused
from .names import check_identifier
from .references.sql import renamed_in_sql
from .references.sql_words import Word, tree_with_words
from .sql import read_sql, resolved
from .sql_tables import table_of, tables_in
from .sql_tokens import Token, same_level, swapped, tokens_of
from .sql_tree import built_in, called, ctes_of, folded, nodes_in, syntax_error, tree_of
from .types import quoted

_HEAD = re.compile(r"create (or replace )?((local |global )?temp(orary)? )?(macro|function) ")
_BEFORE, _AFTER = "select (", "\n) as value"


@dataclass(frozen=True)
class Part:
    """A body, or a parameter's default."""

    start: int
    text: str
    table: bool = False

    @property
    def query(self) -> str:
        return self.text if self.table else f"{_BEFORE}{self.text}{_AFTER}"

    def rewritten(self, rewrite: Callable[[str], str]) -> str:
        """Its text, after a rewriting of its query."""
        text = rewrite(self.query)
        return text if self.table else text[len(_BEFORE) : -len(_AFTER)]


@dataclass(frozen=True)
class Overload:
    parameters: tuple[str, ...]
    defaults: tuple[Part, ...]
    body: Part


@dataclass(frozen=True)
class Statement:
    code: str
    name: Token
    overloads: tuple[Overload, ...]
    end: int

    @property
    def table(self) -> bool:
        return self.overloads[0].body.table

    @property
    def parts(self) -> list[Part]:
        return [part for each in self.overloads for part in (*each.defaults, each.body)]

    def rewritten(self, rewrite: Callable[[str], str]) -> str:
        """The text, with the query of each body rewritten."""
        bodies = (each.body for each in self.overloads)
        swaps = {Token(body.text, body.start, ""): body.rewritten(rewrite) for body in bodies}
        return swapped(self.code, swaps)


def renamed_in_macro(code: str, names: Mapping[str, str]) -> str:
    """Its parameters are shown to the rename as columns, so that no table comes to go by one's name."""
    statement = statement_of(code)
    taken = {name for each in statement.overloads for name in each.parameters}
    columns = sorted(taken.intersection(map(folded, names.values())))
    before, after = (f"select {', '.join(map(quoted, columns))} from (", "\n)") if columns else ("", "")
    return statement.rewritten(
        lambda query: renamed_in_sql(before + query + after, names)[len(before) :].removesuffix(after)
    )


def check_macro_name(name: str) -> None:
    """One that took a function's name would change what all the SQL that uses that function means."""
    check_identifier("macro", name)
    try:
        is_a_call = called(tree_of(f"select {name}(1)")["select_list"][0]) == folded(name)
    except BranchflowError:
        is_a_call = False
    if not is_a_call or name.lower() in built_in():
        raise Invalid(f"A macro cannot be called {name!r}: SQL already uses that name.", "Choose another.")


def analyse_macro(name: str, code: str, resolve: Callable[[str], str]) -> Analysis:
    """Of its own text alone, so it does not matter whether the macros that it calls have been read."""
    statement = statement_of(code)
    if folded(statement.name.name) != folded(name):
        raise Invalid(
            f"The macro is saved as {name!r}, but its text creates {statement.name.name!r}.",
            "Use one name in both places.",
        )
    found, inputs = [], set[str]()
    for part in statement.parts:
        analysis, tables = read_sql(part.query)
        found.append(analysis)
        for table in tables:
            if table.node["type"] == "TABLE_FUNCTION":
                raise Refused(
                    f"A macro cannot read a dataset through {called(table.node['function'])}().",
                    "Name the dataset after `from`.",
                )
            inputs.add(resolved(table._replace(near=table.near + part.start), code, resolve))
    words = [token.word for token in tokens_of(code[statement.name.start : statement.end])]
    return replace(
        Analysis("").with_macros([Macro(name, "", each) for each in found]),
        fingerprint=digest(words, [each.fingerprint for each in found]),
        inputs=tuple(sorted(inputs)),
        calls=tuple(sorted({call for each in found for call in each.calls})),
        table_calls=tuple(sorted({call for each in found for call in each.table_calls})),
    )


@lru_cache(maxsize=1024)
def statement_of(code: str) -> Statement:
    try:
        count = len(duckdb.cursor().extract_statements(code))
    except duckdb.Error as error:
        raise syntax_error(code, str(error)) from None
    tokens = [token for token in tokens_of(code) if token.word != ";"]
    words = [token.word for token in tokens]
    opening = words.index("(") if "(" in words else 0
    if count != 1 or not _HEAD.match(" ".join(words[:opening])):
        raise Invalid(
            "A macro is one `create macro` statement.",
            "Write `create macro NAME(x) as x + 1`, or `create macro NAME(x) as table select …`.",
        )
    if "." in words[:opening]:
        raise Invalid("A macro belongs to its dataflow, so its name has no schema.", "Write the name alone.")
    return Statement(code, tokens[opening - 1], tuple(_overloads(code, tokens[opening:])), tokens[-1].end)


def _overloads(code: str, tokens: Sequence[Token]) -> Iterator[Overload]:
    while tokens:
        after = list(same_level(tokens, 0))[1]
        table = tokens[after + 1].word == "table"
        header, rest = tokens[1 : after - 1], tokens[after + 1 + table :]
        # A query has commas of its own, so only one in parentheses can have another after it.
        commas = _commas(rest)
        stop = (
            commas[0] if commas and not (table and list(same_level(rest, 0))[1] != commas[0]) else len(rest)
        )
        cuts = [-1, *_commas(header), len(header)] if header else []
        declared = [header[first + 1 : last] for first, last in pairwise(cuts) if last > first + 1]
        defaults = (
            _part(code, each[place + 1 :])
            for each in declared
            for place in same_level(each, 0)
            if each[place].word in (":=", "=>", "default")
        )
        names = tuple(folded(each[0].name) for each in declared)
        yield Overload(names, tuple(defaults), _part(code, rest[:stop], table))
        tokens = rest[stop + 1 :]


def _commas(tokens: Sequence[Token]) -> list[int]:
    return [place for place in same_level(tokens, 0) if tokens[place].word == ","]


def _part(code: str, tokens: Sequence[Token], table: bool = False) -> Part:
    return Part(tokens[0].start, code[tokens[0].start : tokens[-1].end], table)


@lru_cache(maxsize=1024)
def as_executed(macro: Macro) -> str:
    """The statement that gives a session the macro."""
    statement = statement_of(macro.code)
    text = statement.rewritten(lambda query: _apart_from_callers(query, macro.name))
    return f"create macro {text[statement.name.start :]}"


@lru_cache(maxsize=1024)
def queries_of(macro: Macro) -> tuple[str, ...]:
    """Each of its bodies as a query, with the names that it is executed with."""
    return tuple(
        _apart_from_callers(each.body.query, macro.name) for each in statement_of(macro.code).overloads
    )


def _apart_from_callers(query: str, macro: str) -> str:
    """DuckDB would let a caller's `with` stand in for the macro's datasets, and the macro's for an argument's.

    So its datasets get their schema, and its own CTEs names that no caller uses.
    """
    plain = tree_of(query)
    names = {table.parts[0].lower() for table in tables_in(plain) if len(table.parts) == 1}
    names |= {name.lower() for node in nodes_in(plain) for name, _ in ctes_of(node)}
    tree, swaps = tree_with_words(query, names), dict[Token, str]()
    datasets = {id(table.node) for table in tables_in(tree)}
    before = {token: earlier for earlier, token in pairwise(tokens_of(query))}
    for node in nodes_in(tree):
        for word in (entry["key"] for entry in node.get("cte_map", {}).get("map", ())):
            swaps |= {word.token: quoted(f"{word} of {macro}")} if isinstance(word, Word) else {}
        if not ((parts := table_of(node)) and isinstance(word := parts[-1], Word)):
            continue
        if id(node) in datasets:
            swaps |= {word.token: f"main.{quoted(word)}"} if len(parts) == 1 else {}
        else:
            swaps[word.token] = quoted(f"{word} of {macro}") + f" as {quoted(word)}" * (not node.get("alias"))
            swaps |= {before[word.token]: "from"} if before[word.token].word == "table" else {}
    return swapped(query, swaps)
