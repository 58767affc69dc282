"""Renames the datasets that a query reads."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import combinations, count

import duckdb

from ..errors import BranchflowError
from ..names import spelled
from ..sql_tables import tables_in
from ..sql_tokens import Token, swapped, tokens_of
from ..sql_tree import Node, folded, nodes_in, tree_of
from ..types import quoted
from .sql_scopes import Roles, Use, roles_in, table_word
from .sql_words import Word, shape_of, tree_with_words


def renamed_in_sql(code: str, names: Mapping[str, str]) -> str:
    """Renaming back takes away the aliases that a rename added."""
    renamed = _renamed(code, names)
    if (shorter := _without_needless_aliases(renamed, names.values())) != renamed:
        with suppress(BranchflowError):
            if _renamed(shorter, {new: old for old, new in names.items()}) == code:
                return shorter
    return renamed


def _renamed(code: str, names: Mapping[str, str]) -> str:
    tree = tree_with_words(code, {name.lower() for name in (*names, *names.values())})
    roles = roles_in(tree)
    moves = _moves(code, tree, roles, names)
    kept = _keeping_their_names(roles, moves)
    swaps = {word.token: word.respelled(moves[word.token]) for word in roles.ctes if word.token in moves}
    for lookup in roles.lookups:
        for token in (each.word.token for each in _in_sight(roles, lookup) if _same(each.word, lookup.word)):
            if token in moves and token not in kept:
                swaps[lookup.word.token] = lookup.word.respelled(moves[token])
    tables = [table for table in roles.tables if table.word.token in moves]
    for word in (table.word for table in tables):
        swaps[word.token] = word.respelled(moves[word.token])
        if word.token in kept and not _same(word, moves[word.token]):
            swaps[word.token] += f" as {word.token.text if word.token.name == word else quoted(word)}"
            before = [token for token in tokens_of(code) if token.start < word.token.start][-1]
            if before.word == "table":
                swaps[before] = "from"
    unnamed = {id(item): (item, table.word.token) for table in tables for item in table.place.naming}
    for item, inside in unnamed.values():
        for token, alias in _alias_of(item, inside, code, tree):
            swaps[token] = swaps.get(token, token.text) + alias
    return swapped(code, swaps)


def _moves(code: str, tree: Node, roles: Roles, names: Mapping[str, str]) -> dict[Token, str]:
    """The new name of each dataset, and of any CTE that would hide one."""
    moves, hiding, datasets = {}, set[str](), set()
    for table in tables_in(tree):
        if isinstance(word := table_word(table.node), Word):
            datasets.add(word.token)
            if old := spelled(word, names):
                moves[word.token] = names[old]
                hiding |= table.ctes & {folded(names[old])}
    taken = " ".join([code, *names.values()]).lower()
    for word in [*roles.ctes, *(table.word for table in roles.tables)]:
        if folded(word) in hiding and word.token not in datasets:
            moves[word.token] = next(new for n in count(1) if (new := f"{word}_{n}").lower() not in taken)
    return moves


def _keeping_their_names(roles: Roles, moves: Mapping[Token, str]) -> set[Token]:
    """The binders that the rest of the query must go on knowing by their old names."""
    kept = {binder.word.token for binder in roles.binders} - moves.keys()

    def final(binder: Use) -> str:
        return folded(binder.word if binder.word.token in kept else moves[binder.word.token])

    def clashing() -> Iterator[Use]:
        for one, other in combinations(roles.binders, 2):
            together = one.place.scopes[-1:] == other.place.scopes[-1:]
            if together and final(one) == final(other) and not _same(one.word, other.word):
                yield from (one, other)
        for lookup in roles.lookups:
            seen = _in_sight(roles, lookup)
            own = [binder for binder in seen if _same(binder.word, lookup.word)]
            after = set(map(final, own)) or {folded(lookup.word)}
            others = [each for each in seen if final(each) in after and not _same(each.word, lookup.word)]
            may_be_a_column = roles.columns & {folded(lookup.word), *after}
            if others or len(after) > 1 or may_be_a_column or not lookup.qualifies or lookup.place.naming:
                yield from own + others

    while more := {binder.word.token for binder in clashing()} - kept:
        kept |= more
    return kept


def _in_sight(roles: Roles, lookup: Use) -> list[Use]:
    return [binder for binder in roles.binders if binder.place.scopes[-1] in lookup.place.scopes]


def _same(one: str, other: str) -> bool:
    return folded(one) == folded(other)


def _alias_of(item: Node, inside: Token, code: str, tree: Node) -> Iterator[tuple[Token, str]]:
    """The last token of a column that is named by its text, and the alias that keeps that name."""
    if "class" not in item or any(
        node.get("class") == "STAR" for node in nodes_in(item, lambda node: "select_list" not in node)
    ):
        return
    query = {"type": "SELECT_NODE", "cte_map": {}, "select_list": [item], "from_table": {"type": "EMPTY"}}
    query["aggregate_handling"] = "STANDARD_HANDLING"
    statement = json.dumps({"error": False, "statements": [{"node": query}]})
    ((text,),) = duckdb.cursor().execute("select json_deserialize_sql(?)", [statement]).fetchall()
    name = text.removeprefix("SELECT ")
    number = next(number for number, node in enumerate(nodes_in(tree)) if node is item)
    for token in (token for token in tokens_of(code) if token.start > inside.start):
        with suppress(BranchflowError):
            tried = tree_of(f"{code[: token.end]} as {quoted(name)} {code[token.end :]}")
            nodes = list(nodes_in(tried))[number : number + 1]
            if nodes and nodes[0].pop("alias", None) == name and shape_of(tried) == shape_of(tree):
                yield token, f" as {quoted(name)}"
                return


def _without_needless_aliases(code: str, tables: Collection[str]) -> str:
    """Less each alias that only repeats one of `tables`, or looks like the text of a subquery."""
    tokens = tokens_of(code)
    for before, word, alias in reversed(list(zip(tokens, tokens[1:], tokens[2:], strict=False))):
        if word.text == "as" and _same(before.name, alias.name) and spelled(alias.name, tables):
            code = code[: before.start] + code[alias.start :]
        elif word.text == "as" and "(SELECT " in alias.name:
            code = code[: before.end] + code[alias.end :]
    return code
