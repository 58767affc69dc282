"""A PIVOT that takes its values from the data is several statements to DuckDB, which gives no tree for those."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from .sql_tokens import Token, same_level, swapped, tokens_of

_PIVOTS = frozenset({"pivot", "pivot_wider"})
_ENDS = frozenset({"union", "intersect", "except", ";"})
_QUERIES = _PIVOTS | {"select", "from", "with", "values", "table", "unpivot", "pivot_longer"}
_QUERIES |= {"describe", "summarize", "show"}


def with_listed_values(code: str) -> str:
    """`pivot t on a using b` as `pivot t on x in (0) using a, b`, which is one statement with all the same parts."""
    tokens = tokens_of(code)
    starts = (place for place in range(len(tokens) - 1) if _starts_a_pivot(tokens, place))
    return swapped(code, dict(swap for start in starts for swap in _swaps(tokens, start)))


def _starts_a_pivot(tokens: Sequence[Token], place: int) -> bool:
    """The word is also a name, and the start of `t pivot (… for x in (…))`, which always lists its values."""
    if tokens[place].word not in _PIVOTS or (place and tokens[place - 1].word in (".", "as", "$")):
        return False
    inside = same_level(tokens, place + 2) if tokens[place + 1].word == "(" else ()
    return all(tokens[each].word != "for" for each in inside)


def _swaps(tokens: Sequence[Token], start: int) -> Iterator[tuple[Token, str]]:
    level = takewhile(lambda place: tokens[place].word not in _ENDS, same_level(tokens, start))
    places = [place for place in level if tokens[place - 1].word not in (".", "as", "$")]
    # The source's joins have an `on` too, but the pivot's comes last.
    last = max((place for place in places if tokens[place].word in ("on", "join")), default=start)
    if tokens[last].word != "on":
        return
    yield tokens[last], "on x in (0) using "
    for place in (place for place in places if last < place < len(tokens) - 1):
        before, token, after = tokens[place - 1 : place + 2]
        if token.word == "using":
            yield token, " " if before.word == "," else ","
        elif (before.word, token.word) == ("in", "(") and after.word not in _QUERIES:
            # Listed values can have aliases, as the columns of a `select` can.
            yield token, "(select "
