"""What a query's text alone says about how it reads its inputs."""

from functools import lru_cache
from typing import NamedTuple

from . import graph
from .definitions import Definitions, Macro, Transformation
from .names import is_local
from .sql_inlining import inlined
from .sql_tree import Node, called, folded, nodes_in

_BY_POSITION = frozenset(
    {"first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "listagg"}
    | {"json_group_array", "json_group_object"}
)
_TOTALS = ("sum", "count", "count_star", "min", "max", "avg")
_BY_TIES = ("arg_", "argm", "min_by", "max_by", "mode")


class _Order(NamedTuple):
    """What a step does with the order of its inputs' rows."""

    goes_by: bool
    breaks_ties_by: bool
    keeps: bool
    sorts: bool


def order_matters(definitions: Definitions, step: Transformation) -> bool:
    """Whether the same rows in another order could give a step, or one that gets them in that order, other rows.

    An order that someone asked for counts wherever it is passed on, since who may yet go by it is not known.
    """
    order = _order_of(step)
    if order.goes_by or ((order.keeps or order.breaks_ties_by) and _gets_sorted_rows(definitions, step)):
        return True
    passing = {step.name} if order.keeps else set()
    for name in graph.upstream(definitions, sorted(graph.downstream(definitions, passing))):
        reader = definitions.transformations.get(name)
        if reader and not passing.isdisjoint(reader.inputs):
            if _order_of(reader).goes_by:
                return True
            passing |= {name} if _order_of(reader).keeps else set()
    return False


def _gets_sorted_rows(definitions: Definitions, step: Transformation) -> bool:
    """Those from elsewhere may be."""
    steps = definitions.transformations

    def passed_on(name: str) -> tuple[str, ...]:
        return steps[name].inputs if name in steps and _order_of(steps[name]).keeps else ()

    names = graph.in_order(step.inputs, passed_on)
    return any(_order_of(steps[name]).sorts if name in steps else not is_local(name) for name in names)


def _order_of(step: Transformation) -> _Order:
    return _read(step.sql, step.macros) if step.in_duckdb else _Order(True, True, True, True)


@lru_cache(maxsize=4096)
def _read(code: str, macros: tuple[Macro, ...]) -> _Order:
    tree = inlined(code, macros)
    nodes = list(nodes_in(tree))
    calls = nodes_in(tree.get("select_list"), lambda node: node.get("class") not in ("SUBQUERY", "WINDOW"))
    sums_up = any(node.get("class") == "FUNCTION" and called(node) in _TOTALS for node in calls)
    return _Order(
        goes_by=any(map(_goes_by_position, nodes)),
        breaks_ties_by=any(
            _picks(node)
            or node.get("class") == "WINDOW"
            or called(node).startswith((*_BY_TIES, *_BY_POSITION))
            for node in nodes
        ),
        keeps=not (sums_up or tree.get("group_expressions") or "ORDER_MODIFIER" in _modifiers(tree)),
        sorts=any("ORDER_MODIFIER" in _modifiers(node) for node in nodes),
    )


def _picks(node: Node) -> bool:
    modifiers = _modifiers(node).items()
    return any(kind.startswith("LIMIT") or each.get("distinct_on_targets") for kind, each in modifiers)


def _modifiers(node: Node) -> dict[str, Node]:
    return {each["type"]: each for each in node.get("modifiers", ())}


def _goes_by_position(node: Node) -> bool:
    """Where a query says how to sort, it has left any ties to chance."""
    if node.get("class") == "WINDOW":
        unordered = not (node.get("orders") or node.get("arg_orders"))
        counts = node["type"] != "WINDOW_AGGREGATE" or any(
            node.get(each, "").endswith("ROWS") for each in ("start", "end")
        )
        return unordered and (counts or called(node) in _BY_POSITION)
    if node.get("class") == "FUNCTION":
        return called(node) in _BY_POSITION and not node.get("order_bys", {}).get("orders")
    return (_picks(node) and "ORDER_MODIFIER" not in _modifiers(node)) or node.get("ref_type") == "POSITIONAL"


@lru_cache(maxsize=4096)
def columns_named(code: str, macros: tuple[Macro, ...] = ()) -> frozenset[str]:
    """Some of the columns that a query of one table surely uses, found without binding it."""
    tree = inlined(code, macros)
    table = tree.get("from_table", {})
    if table.get("type") != "BASE_TABLE" or table.get("column_name_alias") or tree.get("cte_map"):
        return frozenset()
    parts = [tree["select_list"], tree.get("where_clause")]
    nodes = nodes_in(parts, lambda node: node.get("class") not in ("SUBQUERY", "LAMBDA", "STAR"))
    return frozenset(folded(node["column_names"][-1]) for node in nodes if node.get("class") == "COLUMN_REF")
