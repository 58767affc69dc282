"""Follows a value of a query's rows down to its inputs.

A term reaches a scan as `t` if the rows above in which it has some value rest only on those of the scan's rows in
which `t` has that value. So the same rule tells which partitions a change touches, and which files a filter needs.
"""

from collections.abc import Iterator

from .operators import Does, Operator, Pairs, strict_equalities
from .terms import MADE, Term, follows_from, rewritten


def follow(operator: Operator, term: Term, equal: Pairs = ()) -> Iterator[tuple[Operator, Term | Does]]:
    """Each scan, with the term as it arrives there or else what stood in its way. `equal` holds of all rows above."""
    if operator.does is Does.SCAN:
        yield operator, term
    if operator.does not in (Does.FILTER, Does.JOIN, Does.UNNEST):
        equal = ()
    elif operator.does is Does.FILTER or operator.is_symmetric:
        equal += operator.matching
    for side, child in enumerate(operator.children):
        if term.can_be_followed and (below := _below(operator, side, term, equal)):
            yield from follow(child, below, equal)
        else:
            yield from ((each, operator.does) for each in child.walk() if each.does is Does.SCAN)


def _below(operator: Operator, side: int, term: Term, equal: Pairs) -> Term | None:
    if not term.leaves:
        return term
    child = operator.children[side]
    match operator.does:
        case Does.LIMIT | Does.OTHER:
            return None
        case Does.UNION | Does.COMPARE:
            return rewritten(term, lambda part: part.arguments[side] if part.is_leaf else None)
        case Does.JOIN if operator.detail.startswith("FULL"):
            return rewritten(term, lambda part: _joined_on(operator, side, part))
        case Does.JOIN:
            pairs = (*equal, *_facts(operator), *(operator.matching if side else ()))
            return rewritten(term, lambda part: _equal_in(child, part, pairs))
    return term if child.gives(term) and all(follows_from(term, each) for each in operator.within) else None


def _facts(operator: Operator) -> Pairs:
    """What is equal in all of its rows."""
    if operator.does not in (Does.FILTER, Does.JOIN) or str(operator.detail).startswith("FULL"):
        return ()
    if operator.does is Does.JOIN and not operator.is_symmetric:
        return _facts(operator.children[0])
    return (*operator.matching, *(pair for child in operator.children for pair in _facts(child)))


def _equal_in(child: Operator, term: Term, pairs: Pairs) -> Term | None:
    found = [term]
    for each in found:
        if each.leaves and child.gives(each):
            return each
        found += [b for pair in pairs for a, b in (pair, pair[::-1]) if a == each and b not in found]
    return None


def _joined_on(join: Operator, side: int, term: Term) -> Term | None:
    """A full join's `using` column is whichever side has it. After an earlier one, a side has several candidates."""
    parts = _candidates(term)
    if any((each.name, each.operator) != (MADE, join.number) for each in parts):
        return None
    below = [each for part in parts for each in _candidates(part.arguments[0])]
    sides = [[each for each in below if each.leaves and child.gives(each)] for child in join.children]
    if not all(sides) or sum(map(len, sides)) != len(below):
        return None
    strict = strict_equalities(join.deciding)
    for pair in join.matching:
        for keys in ([*map(_candidates, pair)], [*map(_candidates, pair[::-1])]):
            # A key that is never null where it matches need only be the first of its side's candidates.
            firsts = [each[: len(key)] for each, key in zip(sides, keys, strict=True)]
            if keys == (firsts if pair in strict else sides):
                return term.of(sides[side]) if sides[side][1:] else sides[side][0]
    return None


def _candidates(term: Term) -> list[Term]:
    """It is the first of these that is not null."""
    if term.name != "OPERATOR_COALESCE":
        return [term]
    return [each for argument in term.arguments for each in _candidates(argument)]
