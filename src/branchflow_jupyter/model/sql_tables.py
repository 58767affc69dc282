"""The tables that a query names."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .errors import Refused
from .sql_tree import BRANCHES, Node, built_in, called, column_of, ctes_of, folded, not_a_query

_QUERIES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE")
_OF_VALUES = frozenset(
    {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree", "summary"}
)
_OF_A_TABLE = frozenset({"histogram", "histogram_values"})
_PLAIN_NAME = re.compile(r"\w+(\.\w+)?")


class TableName(NamedTuple):
    parts: tuple[str, ...]
    near: int
    """About where it is in the text."""
    node: Node
    ctes: frozenset[str]


def table_of(node: Node) -> tuple[str, ...]:
    """The dotted name of the table that `node` itself reads, if any."""
    match node:
        case {"type": "BASE_TABLE"} | {"show_type": "SHOW"} if "query" not in node:
            return tuple(node["qualified_name"]["path"])
        case {"type": "TABLE_FUNCTION", "function": {"arguments": [first, *others]} as call}:
            name = first["expression"].get("literal", {}).get("text", "")
            if called(call) == "query_table" and not others and _PLAIN_NAME.fullmatch(name):
                return tuple(name.split("."))
            if called(call) in _OF_A_TABLE and not first.get("name") and not called(first["expression"]):
                return tuple(column_of(first["expression"]))
    return ()


def tables_in(tree: Node) -> Iterator[TableName]:
    """Those that are not names from a `with`. Refuses a query that writes, or reads anything but tables."""
    stack: list[tuple[Any, frozenset[str]]] = [(tree, frozenset())]
    while stack:
        node, ctes = stack.pop()
        if isinstance(node, list):
            stack += [(item, ctes) for item in node if isinstance(item, BRANCHES)]
            continue
        if "class" not in node:
            _check_reads_only(node)
            # A CTE may bear a dataset's name and read that dataset.
            for name, query in ctes_of(node):
                stack.append((query, ctes))
                ctes |= {name}
            if (parts := table_of(node)) and not _is_a_cte(node, parts, ctes):
                yield TableName(parts, node.get("query_location", 0), node, ctes)
        for key, child in node.items():
            if key == "right" and "cte_name" in node:
                stack.append((child, ctes | {folded(node["cte_name"])}))
            elif key not in ("cte_map", "qualified_name") and isinstance(child, BRANCHES):
                stack.append((child, ctes))


def _is_a_cte(node: Node, parts: tuple[str, ...], ctes: frozenset[str]) -> bool:
    *schema, name = map(folded, parts)
    return name in ctes and schema in ([], ["recurring"]) and "show_type" not in node


def _check_reads_only(node: Node) -> None:
    # DuckDB lets a `with` clause hold a COPY or a DELETE, and takes `show tables` for a query.
    if any(query["type"] not in _QUERIES for _, query in ctes_of(node)):
        raise not_a_query()
    if "show_type" in node and "query" not in node and not table_of(node):
        raise not_a_query()
    if (name := table_call(node)) and name in built_in():
        raise Refused(
            f"SQL can read nothing but datasets, so {name}() is not allowed.",
            "Bring a file in with `%dataset import NAME FILE`, or fetch it in a Python transformation.",
        )


def table_call(node: Node) -> str:
    """The table function that `node` calls, unless it is one of DuckDB's that any query may use."""
    name = called(node["function"]) if node.get("type") == "TABLE_FUNCTION" else ""
    return "" if not name or name in _OF_VALUES or table_of(node) else name
