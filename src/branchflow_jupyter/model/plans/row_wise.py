"""Whether the rows that a query gains are just those that it gives for the rows that its inputs gained."""

from collections.abc import Set

from .operators import Does, Operator

_OBSTACLES = {
    Does.SORT: "it sorts its rows",
    Does.LIMIT: "it has a limit",
    Does.GROUP: "it groups its rows",
    Does.WINDOW: "it has a window",
    Does.DISTINCT: "it keeps distinct rows",
}


def narrowed_inputs(plan: Operator, grown: Set[str]) -> frozenset[str] | str:
    """The inputs of which to read only the new rows, or why there is no such way.

    Besides those that have grown, they are the ones whose rows a union would otherwise give again.
    """
    narrowed = frozenset(grown)
    while more := _stacked(plan, narrowed) - narrowed:
        narrowed |= more
    return _obstacle(plan, narrowed) or narrowed


def _stacked(plan: Operator, narrowed: frozenset[str]) -> set[str]:
    unions = (each for each in plan.walk() if each.does is Does.UNION and each.inputs & narrowed)
    parts = (part for union in unions for part in union.children if not part.inputs & narrowed)
    return {
        next(each.detail for each in part.walk() if each.does is Does.SCAN) for part in parts if part.inputs
    }


def _obstacle(operator: Operator, narrowed: frozenset[str]) -> str | None:
    changed = [child for child in operator.children if child.inputs & narrowed]
    if operator.does is Does.JOIN:
        if len(changed) > 1:
            return "it reads new rows, or rows that its union stacks on them, on both sides of a join"
        if operator.detail.startswith("FULL"):
            return "it has a full join"
        if not operator.is_symmetric and changed[0] is not operator.children[0]:
            return f"it looks rows up in {min(changed[0].inputs & narrowed)!r}"
    elif operator.does is Does.UNION:
        if len(changed) < len(operator.children):
            return "a part of its union reads no dataset"
    elif operator.does not in (Does.SCAN, Does.FILTER, Does.UNNEST):
        return _OBSTACLES.get(operator.does, f"it has a {operator.does}")
    return next(filter(None, (_obstacle(child, narrowed) for child in changed)), None)
