"""A query's tree with each macro's body in place of its calls, for the rules that read what a query does."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from . import limits
from .definitions import Macro
from .errors import Refused
from .sql_macros import Overload, queries_of, statement_of
from .sql_tree import Node, called, folded, nodes_in, tree_of

_Given = Mapping[str, tuple[Node, "_Given"]]
"""Each parameter's argument, with what was given where that was written."""

_parsed = lru_cache(maxsize=256)(tree_of)


def inlined(code: str, macros: tuple[Macro, ...]) -> Node:
    """Nothing executes it. Where a macro has several bodies, all of them are there."""
    tree = _parsed(code)
    if not macros:
        return tree
    known = {macro.name.lower(): macro for macro in macros}
    room, root = limits.MACRO_TERMS + sum(1 for _ in nodes_in(tree)), [tree]
    waiting: list[tuple[Any, Any, _Given]] = [(root, 0, {})]
    while waiting:
        holder, key, given = waiting.pop()
        node = holder[key]
        if isinstance(node, list):
            node = holder[key] = list(node)
            waiting += (
                (node, place, given) for place, each in enumerate(node) if isinstance(each, dict | list)
            )
            continue
        if (room := room - 1) < 0:
            raise Refused(
                f"With its macros written out, the SQL has more than {limits.MACRO_TERMS:,} terms.",
                "Have the macros repeat each other and their parameters less.",
            )
        if node.get("class") == "COLUMN_REF" and (argument := given.get(folded(node["column_names"][0]))):
            holder[key] = argument[0]
            waiting.append((holder, key, argument[1]))
        elif macro := known.get(called(call := _call_in(node)).lower()):
            holder[key], places = _in_place_of(node, macro)
            waiting += (
                (*place, {name: (argument, given) for name, argument in arguments_of(call, each)})
                for place, each in zip(places, statement_of(macro.code).overloads, strict=True)
            )
        else:
            node = holder[key] = dict(node)
            waiting += ((node, name, given) for name, each in node.items() if isinstance(each, dict | list))
    return root[0]


def _call_in(node: Node) -> Node:
    return node["function"] if node.get("type") == "TABLE_FUNCTION" else node


def _in_place_of(node: Node, macro: Macro) -> tuple[Node, list[tuple[Any, Any]]]:
    """What stands for a call, and where in that each body is."""
    queries = list(map(_parsed, queries_of(macro)))
    if node["type"] == "TABLE_FUNCTION" and len(queries) == 1:
        inner = {"node": queries[0]}
        return {"type": "SUBQUERY", "subquery": inner}, [(inner, "node")]
    if node["type"] == "TABLE_FUNCTION":
        union = {"type": "SET_OPERATION_NODE", "setop_type": "UNION", "children": queries}
        return {"type": "SUBQUERY", "subquery": {"node": union}}, [(queries, n) for n in range(len(queries))]
    bodies = [each["select_list"][0] if "select_list" in each else each for each in queries]
    # Over a window, what the body does with the order of rows is not known, so it counts as going by it.
    kind = {"class": "WINDOW", "type": "WINDOW_MACRO"} if node["class"] == "WINDOW" else {"class": "MACRO"}
    return {**kind, "bodies": bodies}, [(bodies, n) for n in range(len(bodies))]


def arguments_of(call: Node, overload: Overload) -> Iterator[tuple[str, Node]]:
    """Each with the name of its parameter."""
    # `a.m(b)` is `m(a, b)`.
    receiver = call["qualified_name"]["path"][:-1]
    arguments: list[Node] = [{"expression": {"class": "COLUMN_REF", "column_names": receiver}}] * bool(
        receiver
    )
    arguments += call.get("arguments", ())
    for name, argument in zip(overload.parameters, arguments, strict=False):
        yield folded(argument.get("name", name)), argument["expression"]
