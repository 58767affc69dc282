"""Tells SQL texts apart by all that can change their rows.

Whether a word's case counts depends on its place: `Year` can be a keyword, a function, a JSON key or a pivoted
value. So DuckDB's own parser decides, by what it keeps.
"""

import json
from typing import Any

import duckdb
from sqlglot.tokenizer_core import Token, TokenType

from .codec import digest
from .sql_purity import CLOCK_WORDS
from .types import literal

_SCHEME = "parsed"
"""Stored fingerprints may be digests of words alone. This keeps any from equalling one made here."""
_QUOTED = frozenset(token for token in TokenType if token.name.endswith("STRING")) | {TokenType.IDENTIFIER}
_NAMING_LISTS = ("select_list", "aggregates")


def fingerprint(code: str, tokens: list[Token]) -> str:
    tokens = [token for token in tokens if token.token_type is not TokenType.SEMICOLON]
    tree = _parsed(code) or _parsed(_with_pivots_as_selects(code, tokens))
    return digest(_SCHEME, [_word(code, token, folded=tree is not None) for token in tokens], tree)


def _word(code: str, token: Token, *, folded: bool) -> str:
    text = code[token.start : token.end + 1]
    if token.token_type in _QUOTED:
        return text
    return " ".join((token.text.lower() if folded else text).split())


def _parsed(code: str) -> str | None:
    """DuckDB's syntax tree, less layout and needless case. None if it cannot give one."""
    call = f"json_serialize_sql({literal(code)}, skip_null := true, skip_default := true)"
    try:
        ((text,),) = duckdb.cursor().execute(f"select {call}").fetchall()
        statements = json.loads(text).get("statements")
        return json.dumps(_normalised(statements, naming=False)) if statements else None
    except (duckdb.Error, RecursionError):
        return None


def _with_pivots_as_selects(code: str, tokens: list[Token]) -> str:
    """`pivot t on a using b` as `from t select a, b`: DuckDB gives no tree for a pivot that lists no values."""
    swaps: dict[int, str] = {}
    for start, token in enumerate(tokens):
        if token.token_type is TokenType.PIVOT:
            level = _same_level(tokens, start)
            if ons := [place for place in level if tokens[place].token_type is TokenType.ON]:
                usings = (p for p in level if p > ons[-1] and tokens[p].token_type is TokenType.USING)
                swaps |= {start: "from", ons[-1]: "select", **dict.fromkeys(usings, ",")}
    for place in sorted(swaps, reverse=True):
        code = code[: tokens[place].start] + swaps[place] + code[tokens[place].end + 1 :]
    return code


def _same_level(tokens: list[Token], start: int) -> list[int]:
    """The places from `start` to the end of its parentheses, but for those in further ones."""
    places, depth = [], 0
    for place, token in enumerate(tokens[start:], start):
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        if depth < 0:
            break
        if depth == 0:
            places.append(place)
    return places


def _normalised(node: Any, *, naming: bool) -> Any:
    """`naming` says that the node's text may become a name, as `CAST(a AS DATE)` does with no alias."""
    if isinstance(node, list):
        return [_normalised(item, naming=naming) for item in node]
    if not isinstance(node, dict):
        return node
    naming = naming or node.get("function_name") == "alias"
    kept = {}
    for key, value in (node if naming else _folded(node)).items():
        if key in _NAMING_LISTS:
            kept[key] = [_normalised(item, naming=naming or not item.get("alias")) for item in value]
        elif not key.startswith("query_location"):
            kept[key] = _normalised(value, naming=naming or key == "pivots")
    return kept


def _folded(node: dict[str, Any]) -> dict[str, Any]:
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
