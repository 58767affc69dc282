"""What a query's text alone says about how it reads its inputs."""

from functools import lru_cache

from . import graph
from .definitions import Definitions, Language, Transformation
from .sql_tree import Node, called, folded, nodes_in, tree_of

_BY_POSITION = frozenset(
    {"first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "listagg"}
    | {"json_group_array", "json_group_object"}
)
_TOTALS = ("sum", "count", "count_star", "min", "max", "avg")


def order_matters(definitions: Definitions, step: Transformation) -> bool:
    """Whether the same rows in another order could give a step, or one that gets them in that order, other rows."""
    if _sees_order(step):
        return True
    passing = {step.name} if _keeps_order(step) else set()
    for name in graph.upstream(definitions, sorted(graph.downstream(definitions, passing))):
        reader = definitions.transformations.get(name)
        if reader and not passing.isdisjoint(reader.inputs):
            if _sees_order(reader):
                return True
            passing |= {name} if _keeps_order(reader) else set()
    return False


def _sees_order(step: Transformation) -> bool:
    return step.language is Language.PYTHON or _read(step.sql)[0]


def _keeps_order(step: Transformation) -> bool:
    return _read(step.sql)[1]


@lru_cache(maxsize=4096)
def _read(code: str) -> tuple[bool, bool]:
    tree = tree_of(code)
    calls = nodes_in(tree.get("select_list"), lambda node: node.get("class") not in ("SUBQUERY", "WINDOW"))
    sums_up = any(node.get("class") == "FUNCTION" and called(node) in _TOTALS for node in calls)
    shuffles = sums_up or tree.get("group_expressions") or "ORDER_MODIFIER" in _modifiers(tree)
    return any(map(_goes_by_position, nodes_in(tree))), not shuffles


def _modifiers(node: Node) -> dict[str, Node]:
    return {each["type"]: each for each in node.get("modifiers", ())}


def _goes_by_position(node: Node) -> bool:
    """Where a query says how to sort, it has left any ties to chance."""
    if node.get("class") == "WINDOW":
        unordered = not (node.get("orders") or node.get("arg_orders"))
        counts = node["type"] != "WINDOW_AGGREGATE" or node.get("end", "").endswith("ROWS")
        return unordered and (counts or called(node) in _BY_POSITION)
    if node.get("class") == "FUNCTION":
        return called(node) in _BY_POSITION and not node.get("order_bys", {}).get("orders")
    modifiers = _modifiers(node)
    picks = any(
        kind.startswith("LIMIT") or each.get("distinct_on_targets") for kind, each in modifiers.items()
    )
    return (picks and "ORDER_MODIFIER" not in modifiers) or node.get("ref_type") == "POSITIONAL"


@lru_cache(maxsize=4096)
def columns_named(code: str) -> frozenset[str]:
    """Some of the columns that a query of one table surely uses, found without binding it."""
    tree = tree_of(code)
    table = tree.get("from_table", {})
    if table.get("type") != "BASE_TABLE" or table.get("column_name_alias") or tree.get("cte_map"):
        return frozenset()
    parts = [tree["select_list"], tree.get("where_clause")]
    nodes = nodes_in(parts, lambda node: node.get("class") not in ("SUBQUERY", "LAMBDA", "STAR"))
    return frozenset(folded(node["column_names"][-1]) for node in nodes if node.get("class") == "COLUMN_REF")
