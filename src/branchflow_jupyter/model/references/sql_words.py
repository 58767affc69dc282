"""A query's tree in which chosen names know their place in the text.

DuckDB gives no place for an alias, a CTE or the table of `table t`, and wrong ones after a PIVOT that lists no
values. So each name is swapped for a marker before parsing, and found again in the tree.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache

import duckdb

from ..errors import BranchflowError
from ..sql_tokens import Token, swapped, tokens_of
from ..sql_tree import Node, nodes_in, tree_of
from ..types import quoted

_IN_QUOTES = re.compile(r"""([eE]?'|\$\w*\$|"|)([^'"$]+)('|\$\w*\$|"|)""")


class Word(str):
    """A name or a string in the tree."""

    token: Token

    def respelled(self, name: str) -> str:
        """`name` in this word's quotes, unless it had them only because it is a keyword."""
        if self.token.text in (self, identifier(self)):
            return identifier(name)
        return _inside(self.token, name)


def identifier(name: str) -> str:
    return name if _keywords().get(name.lower(), "unreserved") == "unreserved" else quoted(name)


def tree_with_words(code: str, names: Collection[str]) -> Node:
    """Each of `names`, which are in lower case, is a `Word` in it."""
    words: dict[str, Word] = {}
    for token in tokens_of(code):
        if (found := _IN_QUOTES.fullmatch(token.text)) and found[2].lower() in names:
            word, marker = Word(found[2]), f"branchflow_word_{token.start}"
            word.token = token
            if token.word not in _keywords() or _is_a_name(code, {marker: word}):
                words[marker] = word
    return _marked(code, words)


def shape_of(tree: Node) -> list[object]:
    """Equal for trees that differ only in layout and case."""
    return [
        (key, value.lower() if isinstance(value, str) else value)
        for node in nodes_in(tree)
        for key, value in node.items()
        if not isinstance(value, dict | list) and not key.startswith("query_location")
    ]


def _is_a_name(code: str, words: Mapping[str, Word]) -> bool:
    """A dataset can be called `day`, which is no name in `interval 1 day`."""
    with suppress(BranchflowError):
        return shape_of(_marked(code, words)) == shape_of(tree_of(code))
    return False


def _marked(code: str, words: Mapping[str, Word]) -> Node:
    tree = tree_of(swapped(code, {word.token: _inside(word.token, marker) for marker, word in words.items()}))
    for node in nodes_in(tree):
        for key, value in node.items():
            if isinstance(value, str):
                node[key] = words.get(value, value)
            elif isinstance(value, list):
                node[key] = [words.get(item, item) if isinstance(item, str) else item for item in value]
    return tree


def _inside(token: Token, text: str) -> str:
    return _IN_QUOTES.sub(lambda found: found[1] + text + found[3], token.text, count=1)


@cache
def _keywords() -> dict[str, str]:
    query = "select keyword_name, keyword_category from duckdb_keywords() order by keyword_category <> 'unreserved'"
    return dict(duckdb.cursor().execute(query).fetchall())
