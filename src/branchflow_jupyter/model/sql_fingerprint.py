"""Tells SQL texts apart by all that can change their rows.

Whether a word's case counts depends on its place: `Year` can be a keyword, a function, a JSON key or a pivoted
value. So DuckDB's own parser decides, by what it keeps.
"""

from collections.abc import Sequence
from typing import Any

from .codec import digest
from .sql_purity import CLOCK_WORDS
from .sql_tokens import Token
from .sql_tree import BRANCHES, Node

_SCHEME = "tokens and tree"
"""Stored fingerprints may have been made in other ways. This keeps any from equalling one made here."""
_FOLDED_CLASSES = ("TYPE", "COLLATE", "COLUMN_REF")
_NAMING_LISTS = ("select_list", "aggregates")


def fingerprint(tree: Node, tokens: Sequence[Token]) -> str:
    return digest(_SCHEME, [token.word for token in tokens if token.word != ";"], repr(_flattened(tree)))


def _flattened(tree: Node) -> list[object]:
    """The tree, less layout and needless case."""
    flat: list[object] = []
    # `naming` says that the node's text may become a name, as `CAST(a AS DATE)` does with no alias.
    stack: list[tuple[Any, bool]] = [(tree, False)]
    while stack:
        node, naming = stack.pop()
        if isinstance(node, list):
            stack += [(item, naming) for item in node]
        elif isinstance(node, dict):
            naming = naming or node.get("function_name") == "alias"
            may_fold = not naming and (node.get("class") in _FOLDED_CLASSES or "function_name" in node)
            for key, value in (_folded(node) if may_fold else node).items():
                if key in _NAMING_LISTS:
                    stack += [(item, naming or not item.get("alias")) for item in value]
                elif isinstance(value, BRANCHES):
                    stack.append((value, naming or key == "pivots"))
                elif not key.startswith("query_location"):
                    flat.append((key, value))
        else:
            flat.append(node)
    return flat


def _folded(node: Node) -> Node:
    """Lowers the words that authors take for keywords, and whose case the parser keeps only to print them."""
    match node:
        case {"class": "TYPE", "type_name": str(name)}:
            return {**node, "type_name": name.lower(), "qualified_name": None}
        case {"class": "COLLATE", "collation": str(name)}:
            return {**node, "collation": name.lower()}
        case {"class": "COLUMN_REF", "column_names": [str(name)]} if name.lower() in CLOCK_WORDS:
            return {**node, "column_names": [name.lower()]}
        case {
            "function_name": "date_part",
            "arguments": [{"expression": {"literal": {"text": str(part)}}}, of],
        }:
            return {**node, "arguments": [part.lower(), of]}
    return node
