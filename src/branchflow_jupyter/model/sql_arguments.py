"""Keeps a caller's columns from being taken for a macro's own.

DuckDB pastes an argument into the body. So `known(id)` would make `where id = x` read `where id = id`.
A parameter that is given a column is therefore evaluated outside of the macro's queries, and joined to them.
One that is only given constants stays pasted, since `limit` and the skipping of partitions need those.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

from .definitions import Macro
from .errors import Invalid
from .references.sql_words import Word, tree_with_words
from .sql_inlining import arguments_of
from .sql_macros import Part, as_executed, statement_of
from .sql_tokens import Token, swapped, tokens_of
from .sql_tree import Node, called, column_of, folded, nodes_in, tree_of
from .types import quoted

_QUERY_STARTS = ("select", "from", "with", "values", "pivot", "unpivot")
_CLOCKS = ("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")
"""The parser takes these for columns."""


@lru_cache(maxsize=256)
def statements_for(code: str, macros: tuple[Macro, ...]) -> tuple[str, ...]:
    """What gives a session each of the macros of a query, which come after those that they call."""
    known = {macro.name.lower(): macro for macro in macros}
    given_columns: dict[str, set[str]] = defaultdict(set)
    given_counts: dict[str, set[str]] = defaultdict(set)

    def follow(query: str, caller: str = "", parameters: Collection[str] = ()) -> None:
        constants = {*_CLOCKS, *parameters} - given_columns[caller]
        for call in (node for node in nodes_in(tree_of(query)) if called(node) in known):
            for overload in statement_of(known[called(call)].code).overloads:
                for parameter, argument in arguments_of(call, overload):
                    names = {folded(each[0]) for each in map(column_of, nodes_in(argument)) if each}
                    if names - constants:
                        given_columns[called(call)].add(parameter)
                    if names & given_counts[caller] or _counts_rows(argument):
                        given_counts[called(call)].add(parameter)

    def statement(name: str, macro: Macro) -> str:
        text = as_executed(macro)
        for overload in (parsed := statement_of(text)).overloads:
            follow(overload.body.query, name, overload.parameters)
            for word in _in_queries(overload.body, given_counts[name]):
                raise Invalid(
                    f"The macro {macro.name!r} uses {str(word)!r} in a query of its own, "
                    "so it cannot be given `count(*)` or a window function.",
                    "Compute that first, and give the macro the column.",
                )
        bodies = {each.body: given_columns[name].intersection(each.parameters) for each in parsed.overloads}
        swaps = {Token(body.text, body.start, ""): _apart(body, each, name) for body, each in bodies.items()}
        return swapped(text, swaps)

    if macros:
        follow(code)
    return tuple(reversed([statement(*each) for each in reversed(known.items())]))


def _counts_rows(argument: Node) -> bool:
    """With no column to tie it to the caller, it would count the rows of the query that it is pasted into."""
    outside = nodes_in(argument, lambda node: node.get("class") != "SUBQUERY")
    return any(node.get("class") == "WINDOW" or called(node) == "count_star" for node in outside)


def _in_queries(body: Part, parameters: Collection[str]) -> list[Word]:
    """Where they are used inside a query, in the order of `body.query`."""
    if not parameters:
        return []
    tree = tree_with_words(body.query, {each.lower() for each in parameters})
    outermost = nodes_in(tree, lambda node: node.get("class") != "SUBQUERY")
    queries = tree if body.table else [node["subquery"] for node in outermost if "subquery_type" in node]
    hidden = {
        id(inner)
        for node in nodes_in(tree)
        if node.get("syntax_type") == "LAMBDA_KEYWORD"
        for inner in nodes_in(node)
        if _first_name(inner) in set(map(_first_name, nodes_in(node["lhs"])))
    }
    names = (column_of(node) for node in nodes_in(queries) if id(node) not in hidden)
    found = {each[0].token: each[0] for each in names if each and isinstance(each[0], Word)}
    return sorted(found.values(), key=lambda word: word.token.start)


def _first_name(node: Node) -> str:
    return folded("".join(column_of(node)[:1]))


def _apart(body: Part, parameters: Collection[str], macro: str) -> str:
    if not (words := _in_queries(body, parameters)):
        return body.text
    holder, rows = quoted(f"arguments of {macro}"), quoted(f"rows of {macro}")

    def joined(query: Token, prefix: str = "") -> str:
        if not (used := [word for word in words if query.start <= word.token.start < query.end]):
            return query.text
        swaps = {
            word.token._replace(start=word.token.start - query.start): f"{holder}.{quoted(word)}"
            for word in used
        }
        values = ", ".join(f"{name} as {name}" for name in sorted({quoted(folded(word)) for word in used}))
        return (
            f"(select {rows}.* from (select {values}) as {holder} "
            f"cross join lateral ({prefix}{swapped(query.text, swaps)}) as {rows})"
        )

    if body.table:
        return joined(Token(body.text, 0, ""))
    swaps = {each: joined(each, "select " * (each.word == "array")) for each in _subqueries(body.query)}
    return body.rewritten(lambda query: swapped(query, swaps))


def _subqueries(code: str) -> Iterator[Token]:
    """The outermost, each with its parentheses. `array(…)` is taken whole, since it keeps the order of its rows."""
    tokens, end = tokens_of(code), 0
    for place, (token, following) in enumerate(pairwise(tokens)):
        if token.start >= end and token.word == "(" and following.word in _QUERY_STARTS:
            depths = accumulate((each.word == "(") - (each.word == ")") for each in tokens[place:])
            end = tokens[place + list(depths).index(0)].end
            first = tokens[place - 1] if tokens[place - 1].word == "array" else token
            yield first._replace(text=code[first.start : end])
