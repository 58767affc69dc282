"""Whether the rows that a query gains are just those that it gives for the rows that its inputs gained."""

from collections.abc import Callable, Set
from dataclasses import dataclass

from .operators import Does, Operator
from .union_parts import without_old_parts

_OBSTACLES = {
    Does.SORT: "it sorts its rows",
    Does.LIMIT: "it has a limit",
    Does.GROUP: "it groups its rows",
    Does.WINDOW: "it has a window",
    Does.DISTINCT: "it keeps distinct rows",
}


@dataclass(frozen=True)
class Narrowing:
    inputs: frozenset[str]
    """Those of which to read only the new rows."""
    query: str


def narrowing(
    query: str, plan: Operator, grown: Set[str], plan_of: Callable[[str], Operator | None]
) -> Narrowing | str:
    """Or why there is no such way.

    The other parts of a union must not give their rows again. They get no files to read where that is enough, and
    are otherwise left out of the query.
    """
    if why := why_not_row_wise(plan, narrowed := frozenset(grown)):
        return why
    while more := {_first_input(part) for part in _old_parts(plan, narrowed) if part.inputs}:
        narrowed |= more
    if not (_old_parts(plan, narrowed) or why_not_row_wise(plan, narrowed)):
        return Narrowing(narrowed, query)
    if shorter := without_old_parts(query, plan, grown, plan_of):
        return Narrowing(frozenset(grown), shorter)
    return "an unchanged part of its union cannot be left out"


def _old_parts(plan: Operator, narrowed: frozenset[str]) -> list[Operator]:
    unions = (each for each in plan.walk() if each.does is Does.UNION and each.inputs & narrowed)
    return [part for union in unions for part in union.children if not part.inputs & narrowed]


def _first_input(part: Operator) -> str:
    return next(str(each.detail) for each in part.walk() if each.does is Does.SCAN)


def why_not_row_wise(operator: Operator, narrowed: frozenset[str]) -> str | None:
    """It does not look at the parts of a union that read none of `narrowed`."""
    changed = [child for child in operator.children if child.inputs & narrowed]
    if operator.does is Does.JOIN:
        if len(changed) > 1:
            return "it reads new rows on both sides of a join"
        if operator.detail.startswith("FULL"):
            return "it has a full join"
        if not operator.is_symmetric and changed[0] is not operator.children[0]:
            return f"it looks rows up in {min(changed[0].inputs & narrowed)!r}"
    elif operator.does not in (Does.SCAN, Does.FILTER, Does.UNNEST, Does.UNION):
        return _OBSTACLES.get(operator.does, f"it has a {operator.does}")
    return next(filter(None, (why_not_row_wise(child, narrowed) for child in changed)), None)
