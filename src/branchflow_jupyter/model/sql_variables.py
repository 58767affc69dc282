"""The `$variables` of a query, and how their values get into it."""

import datetime
from collections.abc import Callable, Sequence
from itertools import pairwise

from .sql_tokens import Token, swapped, tokens_of
from .types import literal


def variables_in(tokens: Sequence[Token]) -> set[str]:
    return {name.name for _, name in _uses(tokens)}


def with_variables_as(code: str, written: Callable[[str], str]) -> str:
    """`code` with each variable replaced by the SQL that `written` gives for its name."""
    swaps: dict[Token, str] = {}
    for sign, name in _uses(tokens_of(code)):
        swaps |= {sign: "", name: f" {written(name.name)} "}
    return swapped(code, swaps)


def _uses(tokens: Sequence[Token]) -> list[tuple[Token, Token]]:
    return [(sign, name) for sign, name in pairwise(tokens) if sign.word == "$"]


def constant(value: object) -> str:
    """A variable's value as SQL, of the type that it has as a parameter."""
    match value:
        case list():
            return f"[{', '.join(map(constant, value))}]"
        case str():
            return f"({' || chr(0) || '.join(map(literal, value.split(chr(0))))})"
        case float():
            return f"('{value!r}'::double)"
        case datetime.date():
            return f"(date '{value}')"
    return f"({value})"
