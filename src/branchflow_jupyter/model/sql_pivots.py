"""A PIVOT that takes its values from the data is several statements to DuckDB, which gives no tree for those."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from .sql_tokens import Token, same_level, swapped, tokens_of
from .types import literal

_PIVOTS = frozenset({"pivot", "pivot_wider"})
_ENDS = frozenset({"union", "intersect", "except", ";"})
_CLAUSES = ("using", "group", "order", "limit", "offset")
_QUERIES = _PIVOTS | {"select", "from", "with", "values", "table", "unpivot", "pivot_longer"}
_QUERIES |= {"describe", "summarize", "show"}


def with_listed_values(code: str) -> str:
    """`pivot t on a using b` as `pivot t on x in (0) using a, b`, which is one statement with all the same parts."""
    tokens = tokens_of(code)
    starts = (place for place in range(len(tokens) - 1) if _starts_a_pivot(tokens, place))
    return swapped(code, dict(swap for start in starts for swap in _swaps(tokens, start)))


def with_stand_in(code: str, value: str) -> str:
    """`pivot t on a using b` as `pivot t on (a) in ('value') using b`, which can be bound without reading a row."""
    tokens, swaps = tokens_of(code), dict[Token, str]()
    for start in (place for place in range(len(tokens) - 1) if _starts_a_pivot(tokens, place)):
        on, places = _last_on(tokens, start)
        if on is None:
            continue
        clauses = (each for each in places if each > on and tokens[each].word in _CLAUSES)
        stop = next(clauses, _end_of(tokens, start))
        commas = (each for each in places if on < each < stop and tokens[each].word == ",")
        for first, end in pairwise([on, *commas, stop]):
            if all(tokens[each].word != "in" for each in places if first < each < end):
                head, tail = tokens[first + 1], tokens[end - 1]
                swaps[head] = f"({head.text}"
                swaps[tail] = f"{swaps.get(tail, tail.text)}) in ({literal(value)})"
    return swapped(code, swaps)


def _end_of(tokens: Sequence[Token], start: int) -> int:
    """The place after a pivot's last token."""
    depth = 0
    for place in range(start, len(tokens)):
        depth += (tokens[place].word == "(") - (tokens[place].word == ")")
        if depth < 0 or (depth == 0 and tokens[place].word in _ENDS):
            return place
    return len(tokens)


def _starts_a_pivot(tokens: Sequence[Token], place: int) -> bool:
    """The word is also a name, and the start of `t pivot (… for x in (…))`, which always lists its values."""
    if tokens[place].word not in _PIVOTS or (place and tokens[place - 1].word in (".", "as", "$")):
        return False
    inside = same_level(tokens, place + 2) if tokens[place + 1].word == "(" else ()
    return all(tokens[each].word != "for" for each in inside)


def _last_on(tokens: Sequence[Token], start: int) -> tuple[int | None, list[int]]:
    """The place of a pivot's own `on`, if it has one, and the places of all its words that can be keywords."""
    level = takewhile(lambda place: tokens[place].word not in _ENDS, same_level(tokens, start))
    places = [place for place in level if tokens[place - 1].word not in (".", "as", "$")]
    # The source's joins have an `on` too, but the pivot's comes last.
    last = max((place for place in places if tokens[place].word in ("on", "join")), default=start)
    return last if tokens[last].word == "on" else None, places


def _swaps(tokens: Sequence[Token], start: int) -> Iterator[tuple[Token, str]]:
    last, places = _last_on(tokens, start)
    if last is None:
        return
    yield tokens[last], "on x in (0) using "
    for place in (place for place in places if last < place < len(tokens) - 1):
        before, token, after = tokens[place - 1 : place + 2]
        if token.word == "using":
            yield token, " " if before.word == "," else ","
        elif (before.word, token.word) == ("in", "(") and after.word not in _QUERIES:
            # Listed values can have aliases, as the columns of a `select` can.
            yield token, "(select "
