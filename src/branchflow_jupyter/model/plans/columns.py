"""Which of its inputs' columns a query's rows rest on."""

from ..codec import digest
from .operators import Does, Operator
from .terms import COLUMN, Term


def columns_used(plan: Operator) -> dict[str, set[str]]:
    """By input. A column that only filters, joins or sorts counts, and one that a `*` merely carries along does not."""
    scans = {each.number: each.detail for each in plan.walk() if each.does is Does.SCAN}
    used: dict[str, set[str]] = {name: set() for name in scans.values()}
    waiting, seen = [*plan.columns, *(term for each in plan.walk() for term in each.deciding)], set[Term]()
    while waiting:
        if (term := waiting.pop()) not in seen:
            seen.add(term)
            waiting += term.arguments
            if term.name == COLUMN and term.operator:
                used[scans[term.operator]].add(term.detail)
    return used


def meaning(plan: Operator) -> str:
    """Equal for two bindings of one query if they give the same rows, from inputs with the same used columns."""
    operators = [(each.does, each.detail, [term.key.hex() for term in each.deciding]) for each in plan.walk()]
    return digest([term.key.hex() for term in plan.columns], operators)
