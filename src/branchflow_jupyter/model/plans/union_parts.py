"""Leaves parts out of a query's `union all`, so that it gives only what new rows add.

A plan does not say where its operators stand in the text. So each part gets a limit of its own, and the plan of that
query shows which part is which.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set

from ..sql_tokens import Token, same_level, swapped, tokens_of
from .operators import Does, Operator

_Part = tuple[Token, Token]
"""Its first token and its last."""

_FIRST_LIMIT = 7 * 10**15
_STARTS = ("select", "from", "values", "unpivot")
_NOT_PLAIN = ("except", "intersect", "order", "limit", "offset", "fetch")


def without_old_parts(
    query: str, plan: Operator, grown: Set[str], plan_of: Callable[[str], Operator | None]
) -> str | None:
    """With no rows from the parts that are stacked on rows of `grown` and read none. None if one cannot be found."""
    parts = dict(enumerate(_parts(tokens_of(query)), _FIRST_LIMIT))
    numbered = plan_of(_limited(query, {part: limit for limit, part in parts.items()})) if parts else None
    limits: dict[int, int] = {}
    if not (numbered and _match(plan, numbered, parts.keys(), limits)):
        return None
    unions = (each for each in plan.walk() if each.does is Does.UNION and each.inputs & grown)
    old = {part.number for union in unions for part in union.children if not part.inputs & grown}
    left_out = {limits.get(number) for number in old}
    # A `with` that is read twice may be needed whole in the other place.
    if None in left_out or any(limit in left_out for number, limit in limits.items() if number not in old):
        return None
    return _limited(query, {part: 0 for limit, part in parts.items() if limit in left_out})


def _limited(query: str, limits: Mapping[_Part, int]) -> str:
    swaps: dict[Token, str] = {}
    for (first, last), limit in limits.items():
        # One in parentheses may have a limit already.
        swaps[first] = f"({'from ' * (first.word == '(')}{swaps.get(first, first.text)}"
        swaps[last] = f"{swaps.get(last, last.text)} limit {limit})"
    return swapped(query, swaps)


def _parts(tokens: Sequence[Token]) -> Iterator[_Part]:
    tokens = [token for token in tokens if token.word != ";"]
    words = [*(token.word for token in tokens), ""]
    for start in (0, *(place + 1 for place, word in enumerate(words) if word == "(")):
        level = list(same_level(tokens, start))
        unions = [place for place in level if words[place] == "union"]
        if not unions or any(words[each + 1] != "all" for each in unions):
            continue
        if any(words[place] in _NOT_PLAIN for place in level):
            continue
        # After a `with`, whose parentheses each follow a word.
        first = next(
            (
                place
                for place in level
                if words[place] in _STARTS
                or (words[place] == "(" and (place == start or words[place - 1] == ")"))
            ),
            unions[0],
        )
        firsts = [first, *(each + (4 if words[each + 2] == "by" else 2) for each in unions)]
        ends = [*unions, _end(words, start)]
        yield from ((tokens[at], tokens[end - 1]) for at, end in zip(firsts, ends, strict=True) if at < end)


def _end(words: Sequence[str], start: int) -> int:
    depth = 0
    for place in range(start, len(words)):
        if (depth := depth + (words[place] == "(") - (words[place] == ")")) < 0:
            return place
    return len(words) - 1


def _match(plain: Operator, numbered: Operator, known: Set[int], limits: dict[int, int]) -> bool:
    """Whether the plans differ in nothing but those limits. It notes each by the number of the operator below it."""
    if [each.type for each in plain.columns] != [each.type for each in numbered.columns]:
        return False
    if numbered.does is Does.LIMIT and (
        found := known & set(map(int, re.findall(r"\d+", json.dumps(numbered.detail))))
    ):
        (limits[plain.number],), (numbered,) = found, numbered.children
    alike = (plain.does, plain.inputs, len(plain.children)) == (
        numbered.does,
        numbered.inputs,
        len(numbered.children),
    )
    return alike and all(
        _match(one, other, known, limits)
        for one, other in zip(plain.children, numbered.children, strict=True)
    )
