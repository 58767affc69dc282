"""A plan, operator by operator."""

from collections.abc import Callable
from dataclasses import replace

from . import grouping, joins, sources, windows
from .native import RANDOM
from .nodes import Node, check_understood, function_of, refusal, walk
from .relation import Relation, Scope, combined, order_by

_MOST_ROWS = 2**31 - 1
_NAMES = {
    "RECURSIVE_CTE": "WITH RECURSIVE",
    "SAMPLE": "USING SAMPLE",
    "PIVOT": "PIVOT with this many columns",
}


def translate(node: Node, scope: Scope) -> Relation:
    kind = node["type"].removeprefix("LOGICAL_")
    if kind == "MATERIALIZED_CTE":
        return _with(node, scope)
    if kind not in _OPERATORS:
        raise refusal(_NAMES.get(kind, kind.replace("_", " ")))
    result = _OPERATORS[kind](node, scope, *(translate(child, scope) for child in node.get("children", ())))
    own = [value for name, value in node.items() if name != "children"]
    draws = any(function_of(part) in RANDOM for part in walk(own))
    return replace(result, index=node.get("table_index", 0), settled=result.settled and not draws)


def _with(node: Node, scope: Scope) -> Relation:
    definition, body = node["children"]
    index = node.get("table_index", 0)
    readers = sum(
        part.get("type") == "LOGICAL_CTE_REF" and part.get("cte_index", 0) == index for part in walk(body)
    )
    if readers:
        rows = translate(definition, scope)
        scope.ctes[index] = scope.shared(rows) if readers > 1 else rows
    return translate(body, scope)


def _cte(node: Node, scope: Scope) -> Relation:
    return scope.ctes[node.get("cte_index", 0)]


def _projection(node: Node, scope: Scope, source: Relation) -> Relation:
    check_understood(node, "expressions")
    return source.select([scope.value(each, source) for each in node["expressions"]])


def _filter(node: Node, scope: Scope, source: Relation) -> Relation:
    check_understood(node, "expressions projection_map")
    kept = [f"c{position}" for position in node.get("projection_map", ())] or source.columns
    conditions = " and ".join(scope.value(each, source) for each in node.get("expressions", ()))
    return source.select(kept, f"where {conditions or 'true'}")


def _order(node: Node, scope: Scope, source: Relation) -> Relation:
    """Nothing is sorted until a limit or the result needs it."""
    check_understood(node, "orders")
    keys = [*scope.keys(node["orders"], source), *source.order]
    return replace(source.select(source.columns, order=keys), sorted=True)


def _limit(node: Node, _: Scope, source: Relation) -> Relation:
    check_understood(node, "limit_val offset_val")
    clauses, reach = [order_by(source.order)], 0
    for word in ("limit", "offset"):
        given = node[f"{word}_val"]
        reach += (count := given.get("constant_integer", 0))
        if given["type"] not in ("UNSET", "CONSTANT_VALUE") or reach > _MOST_ROWS:
            raise refusal(f"{word.upper()} with a percentage, a subquery or more than {_MOST_ROWS:,} rows")
        clauses += [f"{word} {count:d}"] * (given["type"] != "UNSET")
    return source.select(source.columns, " ".join(clauses)).unsettled()


def _set_operation(node: Node, _: Scope, *parts: Relation) -> Relation:
    check_understood(node, "column_count setop_all allow_out_of_order")
    operator = node["type"].removeprefix("LOGICAL_").lower()
    return combined(parts, f"{operator} all" if node.get("setop_all", True) else operator)


_OPERATORS: dict[str, Callable[..., Relation]] = {
    "GET": sources.get,
    "DUMMY_SCAN": sources.one_row,
    "EXPRESSION_GET": sources.values,
    "EMPTY_RESULT": sources.no_rows,
    "UNNEST": sources.unnest,
    "CTE_REF": _cte,
    "PROJECTION": _projection,
    "FILTER": _filter,
    "ORDER_BY": _order,
    "LIMIT": _limit,
    "AGGREGATE_AND_GROUP_BY": grouping.aggregate,
    "DISTINCT": grouping.distinct,
    "WINDOW": windows.window,
    "CROSS_PRODUCT": joins.cross_product,
    "COMPARISON_JOIN": joins.join,
    "ANY_JOIN": joins.join,
    "UNION": _set_operation,
    "EXCEPT": _set_operation,
    "INTERSECT": _set_operation,
}
