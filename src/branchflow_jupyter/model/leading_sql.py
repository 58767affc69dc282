"""Follows rows through a query's joins and unions."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import duckdb

from .definitions import Macro
from .errors import BranchflowError
from .leads import Leads, joined, together
from .sql_inlining import inlined
from .sql_tables import table_of
from .sql_tree import Node, called, column_of, ctes_of, folded, nodes_in

Named = Mapping[str, Leads | None]
_COLLECTING = frozenset({"list", "array_agg", "histogram", "histogram_exact", "lttb", "variant_group_object"})
"""Aggregates whose one value can be unnested into the rows again."""
_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM")


def leading_in_sql(sql: str, inputs: Named, macros: tuple[Macro, ...] = ()) -> Leads | None:
    """`inputs` are by their lower-case names. A query that cannot be followed may pass on the rows of them all."""
    # A macro reads its datasets under names that no `with` can hide.
    named = {**inputs, **{f"main.{name}": each for name, each in inputs.items()}}
    try:
        return _of_query(inlined(sql, macros), named)
    except (BranchflowError, RecursionError):
        return together(*inputs.values(), stacked=len(inputs) > 1)


def _of_query(query: Node, named: Named) -> Leads | None:
    for name, body in ctes_of(query):
        named = {**named, name: _of_query(body, named)}
    if query["type"] == "SELECT_NODE":
        return _of_select(query, named)
    first, *others = (
        _of_query(side, named) for side in query.get("children") or (query["left"], query["right"])
    )
    if query.get("setop_type") == "INTERSECT":
        return {} if {} in others else first
    return first if query.get("setop_type") == "EXCEPT" else together(first, *others, stacked=True)


def _of_select(select: Node, named: Named) -> Leads | None:
    if _is_a_grand_total(select):
        return None
    if (found := _of_table(select["from_table"], named, select.get("where_clause"))) is not None:
        return found
    columns = nodes_in(select["select_list"])
    return _inside([node for node in columns if called(node) in ("unnest", "unlist")], named)


def _of_table(table: Node, named: Named, where: Node | None) -> Leads | None:
    if parts := table_of(table):
        name = ".".join(parts)
        return named.get(folded(name), named.get(name.lower()))
    match table["type"]:
        case "JOIN":
            left, right = (_of_table(table[side], named, where) for side in ("left", "right"))
            how = "full" if table["ref_type"] == "POSITIONAL" else table["join_type"].lower()
            return joined(left, right, how, matched=_is_matched(table, where))
        case "SUBQUERY":
            return _of_query(table["subquery"]["node"], named)
        case "PIVOT":
            return _of_table(table["source"], named, where)
        case "SHOW_REF" if "query" in table:
            return _of_query(table["query"], named)
    return _inside(table, named)


def _inside(tree: Any, named: Named) -> Leads | None:
    """`unnest` and its like make rows of what their subqueries give."""
    subqueries = (node["subquery"]["node"] for node in nodes_in(tree) if node.get("class") == "SUBQUERY")
    return together(*(_of_query(each, named) for each in subqueries))


def _is_a_grand_total(select: Node) -> bool:
    if select.get("group_sets") or select.get("aggregate_handling") == "FORCE_AGGREGATES":
        return False
    own = nodes_in(select["select_list"], lambda node: node.get("class") not in ("WINDOW", "SUBQUERY"))
    calls = {called(node) for node in own if node.get("class") == "FUNCTION" and not node.get("is_operator")}
    return bool(calls) and calls.isdisjoint(_COLLECTING) and not calls.isdisjoint(aggregates())


@cache
def aggregates() -> frozenset[str]:
    listing = "select function_name from duckdb_functions() where function_type = 'aggregate'"
    return frozenset(name for (name,) in duckdb.cursor().execute(listing).fetchall())


def _is_matched(join: Node, where: Node | None) -> bool:
    if join.get("using_columns") or join["ref_type"] == "NATURAL":
        return True
    # `from a, b where a.k = b.k` matches rows as `on` does.
    equalities = (node for node in nodes_in(join.get("condition", where)) if node.get("type") in _EQUALITIES)
    return any(
        all(any(map(column_of, nodes_in(each[side]))) for side in ("left", "right")) for each in equalities
    )
