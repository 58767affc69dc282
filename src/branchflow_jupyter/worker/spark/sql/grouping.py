"""GROUP BY and DISTINCT."""

from dataclasses import replace

from .aggregates import Aggregate
from .nodes import Node, check_understood, function_of, type_of
from .relation import Relation, Scope, order_by, union_all
from .types import check_comparable, spark_type

_REPEATABLE = ("count", "count_star", "min", "max")


def aggregate(node: Node, scope: Scope, source: Relation) -> Relation:
    check_understood(
        node,
        "expressions groups grouping_sets grouping_functions group_index aggregate_index groupings_index",
    )
    groups, calls = node.get("groups", []), node.get("expressions", [])
    sets = node.get("grouping_sets") or [list(range(len(groups)))]
    for group in groups:
        check_comparable(type_of(group), "grouping by")
    keyed = source.select([*source.columns, *(scope.value(group, source) for group in groups)])
    keyed = scope.shared(keyed) if len(sets) > 1 else keyed
    keys, values = keyed.columns[source.width :], [_call(call, scope, keyed) for call in calls]

    # Spark's own grouping sets give no grand total of no rows.
    def grouped_by(members: list[int]) -> Relation:
        shown = [
            key if index in members else f"cast(null as {spark_type(type_of(group))})"
            for index, (key, group) in enumerate(zip(keys, groups, strict=True))
        ]
        masks = [
            f"{int(''.join('0' if index in members else '1' for index in asked), 2)}L"
            for asked in node.get("grouping_functions", ())
        ]
        clause = f"group by {', '.join(keys[index] for index in members)}" if members else ""
        return keyed.select([*shown, *values, *masks, "count(1)"], clause, order=())

    result = union_all([grouped_by(members) for members in sets])
    result = result.select(result.columns[:-1])
    return result if all(map(_is_repeatable, calls)) else result.unsettled()


def _is_repeatable(call: Node) -> bool:
    """A sum of floats depends on the order in which they meet."""
    exact = function_of(call) == "sum" and type_of(call)["id"] != "DOUBLE"
    return exact or function_of(call) in _REPEATABLE


def _call(call: Node, scope: Scope, source: Relation) -> str:
    order = scope.keys(call.get("order_bys", {}).get("orders", ()), source)
    return Aggregate(
        call, source, scope, call["aggregate_type"] == "DISTINCT", call.get("filter"), order
    ).sql()


def distinct(node: Node, scope: Scope, source: Relation) -> Relation:
    check_understood(node, "distinct_type distinct_targets order_by")
    for target in node["distinct_targets"]:
        check_comparable(type_of(target), "DISTINCT on")
    targets = [scope.value(target, source) for target in node["distinct_targets"]]
    if set(targets) == set(source.columns):
        return source.select(source.columns, f"group by {', '.join(source.columns)}", order=())
    keys = [*scope.keys(node.get("order_by", {}).get("orders", ()), source), *source.order]
    number = f"row_number() over (partition by {', '.join(targets)} {order_by(keys) or 'order by true'})"
    numbered = source.select([*source.columns, number])
    return replace(numbered.select(source.columns, f"where c{source.width} = 1", order=()), settled=False)
