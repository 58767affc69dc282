"""Which of its inputs' columns each column of a query comes from, and which decide its rows."""

from collections.abc import Iterator
from dataclasses import dataclass

from .operators import Does, Operator
from .terms import COLUMN, Term

InputColumn = tuple[str, str]
"""An input, as the code names it, and one of its columns."""

_SEE_ORDER = (Does.LIMIT, Does.GROUP, Does.WINDOW, Does.DISTINCT, Does.OTHER)


@dataclass(frozen=True)
class Sources:
    values: tuple[frozenset[InputColumn], ...]
    """For each column of the result, what its values are computed from."""
    rows: frozenset[InputColumn]
    """What filters, joins, groups or picks the rows."""


def sources_of(plan: Operator) -> Sources:
    scans = {each.number: each.detail for each in plan.walk() if each.does is Does.SCAN}

    def beneath(*terms: Term) -> frozenset[InputColumn]:
        waiting, seen = list(terms), set[Term]()
        while waiting:
            if (term := waiting.pop()) not in seen:
                seen.add(term)
                waiting += term.arguments
        return frozenset((scans[t.operator], t.detail) for t in seen if t.name == COLUMN and t.operator)

    return Sources(tuple(map(beneath, plan.columns)), beneath(*_deciding(plan)))


def _deciding(plan: Operator) -> Iterator[Term]:
    """A dataset has no order, so sorting counts only beneath an operator that can tell."""
    waiting = [(plan, False)]
    while waiting:
        operator, order_shows = waiting.pop()
        if order_shows or operator.does is not Does.SORT:
            yield from operator.deciding
        waiting += ((child, order_shows or operator.does in _SEE_ORDER) for child in operator.children)
