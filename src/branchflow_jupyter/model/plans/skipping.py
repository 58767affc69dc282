"""Which partitions of an input a query's filters leave in play."""

from ..partitions import Partitioning, Transform
from .following import follow
from .operators import Does, Operator
from .terms import AND, OR, Term, cut_to, follows_from, sql_of, time_in

_TRUE = "true"
_COMPARISONS = {
    "COMPARE_EQUAL": "{low} <= {value} and {high} >= {value}",
    "COMPARE_LESSTHAN": "{low} < {value}",
    "COMPARE_LESSTHANOREQUALTO": "{low} <= {value}",
    "COMPARE_GREATERTHAN": "{high} > {value}",
    "COMPARE_GREATERTHANOREQUALTO": "{high} >= {value}",
}


def needed(plan: Operator, name: str, partitioning: Partitioning) -> str | None:
    """A SQL test that is true of each partition of `name` that the query could need. None if that is any.

    It is over `low0`, `high0`, `low1`…: the bounds of each field's column in the partition.
    """
    tests: dict[int, list[str]] = {
        each.number: [] for each in plan.walk() if each.does is Does.SCAN and each.detail == name
    }
    for operator in plan.walk():
        for test in operator.tests if name in operator.inputs else ():
            for scan, reached in follow(operator, test):
                if scan.number in tests and isinstance(reached, Term):
                    tests[scan.number].append(_may_hold(reached, partitioning))
    whole = _any([_all(each) for each in tests.values()])
    return None if whole == _TRUE else whole


def _all(tests: list[str]) -> str:
    return " and ".join(f"({test})" for test in tests if test != _TRUE) or _TRUE


def _any(tests: list[str]) -> str:
    return _TRUE if _TRUE in tests or not tests else " or ".join(f"({test})" for test in tests)


def _may_hold(test: Term, partitioning: Partitioning) -> str:
    if test.name in (AND, OR):
        return (_all if test.name == AND else _any)(
            [_may_hold(each, partitioning) for each in test.arguments]
        )
    places = {field.column.name: place for place, field in enumerate(partitioning)}
    if not test.leaves or any(leaf.detail not in places for leaf in test.leaves):
        return _TRUE

    def at(bound: str, term: Term) -> str | None:
        return sql_of(term, lambda column: f"{bound}{places[column]}")

    transforms = ((leaf, partitioning[places[leaf.detail]].transform) for leaf in test.leaves)
    fixed = [leaf if each is Transform.IDENTITY else cut_to(each, leaf) for leaf, each in transforms]
    if follows_from(test, fixed) or (test.name.startswith("OPERATOR_IS_") and test.arguments[0].is_leaf):
        return at("low", test) or _TRUE
    ranges = []
    for comparison, varying, constant in _comparisons(test):
        low, high, value = at("low", varying), at("high", varying), at("low", constant)
        known = low and high and value and time_in(varying) and not constant.leaves
        ranges.append(_COMPARISONS[comparison].format(low=low, high=high, value=value) if known else _TRUE)
    return _any(ranges) if test.name == "COMPARE_IN" else _all(ranges)


def _comparisons(test: Term) -> list[tuple[str, Term, Term]]:
    """Each has the side that varies first."""
    if test.name == "COMPARE_IN":
        return [("COMPARE_EQUAL", test.arguments[0], each) for each in test.arguments[1:]]
    if test.name == "COMPARE_BETWEEN":
        varying, low, high = test.arguments
        return [("COMPARE_GREATERTHANOREQUALTO", varying, low), ("COMPARE_LESSTHANOREQUALTO", varying, high)]
    if test.name not in _COMPARISONS:
        return []
    left, right = test.arguments
    if left.leaves:
        return [(test.name, left, right)]
    mirrored = (
        test.name.replace("LESS", "GREATER") if "LESS" in test.name else test.name.replace("GREATER", "LESS")
    )
    return [(mirrored, right, left)]
