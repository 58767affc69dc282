"""What each `Word` of a query does there, and which tables it can see."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..sql_tables import table_of
from ..sql_tree import Node, called, column_of, folded, nodes_in
from .sql_words import Word

_SCHEMAS = ("memory", "temp", "main", "recurring")


class Place(NamedTuple):
    scopes: tuple[int, ...] = ()
    """The `select`s whose tables are in sight, innermost last."""
    naming: tuple[Node, ...] = ()
    """The expressions around it whose text names a column, as `sum(t.a)` does with no alias."""


class Use(NamedTuple):
    word: Word
    place: Place
    qualifies: bool = False


@dataclass
class Roles:
    tables: list[Use] = field(default_factory=list)
    """Datasets and CTEs, where they are read."""
    binders: list[Use] = field(default_factory=list)
    """What a `from` calls its tables: the alias, or else the table's own name."""
    lookups: list[Use] = field(default_factory=list)
    """The first names of columns, any of which may be a binder's."""
    ctes: list[Word] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)
    """Names that the query shows to be those of columns or fields."""


def roles_in(tree: Node) -> Roles:
    roles, sorted_by_alias = Roles(), set()
    for node, place in _placed(tree):
        if isinstance(table := table_word(node), Word):
            roles.tables.append(Use(table, place))
        if isinstance(binder := _binder(node), Word):
            roles.binders.append(Use(binder, place))
        sorted_by_alias |= {id(each) for each in _aliases_sorted_by(node)}
        path = _path(node)
        while len(path) > 2 and folded(path[0]) in _SCHEMAS:
            del path[0]
        if path and isinstance(path[0], Word) and id(node) not in sorted_by_alias:
            if any(path[0] is each.word for each in roles.tables):
                continue
            roles.lookups.append(Use(path[0], place, len(path) > 1))
        roles.ctes += [e["key"] for e in node.get("cte_map", {}).get("map", ()) if isinstance(e["key"], Word)]
        columns = [*(path[1:] or path), *node.get("column_name_alias", ()), *node.get("aliases", ())]
        columns += [node.get("alias")] if "class" in node else []
        roles.columns |= {folded(name) for name in columns if isinstance(name, Word)}
    return roles


def table_word(node: Node) -> str | None:
    """The name of the dataset or CTE that `node` reads, unless that is another dataflow's."""
    *schema, name = table_of(node) or (None,)
    if name is None or [folded(each or "") for each in schema] not in ([], ["recurring"]):
        return None
    if node["type"] == "TABLE_FUNCTION" and called(node["function"]) == "query_table":
        name = node["function"]["arguments"][0]["expression"]["literal"]["text"]
    return name


def _binder(node: Node) -> object:
    if "class" in node or "type" not in node:
        return None
    return node.get("alias") or node.get("table_name") or node.get("function", {}).get("function_name")


def _path(node: Node) -> list[str]:
    if "relation_name" in node:
        return [node["relation_name"], "*"]
    return [node["table"], node["column"]] if "table" in node and "column" in node else list(column_of(node))


def _aliases_sorted_by(query: Node) -> Iterator[Node]:
    """In `order by`, an alias comes before a table of its name."""
    for modifier in query.get("modifiers", ()):
        aliases = [[folded(item.get("alias", ""))] for item in query.get("select_list", ())]
        for order in modifier.get("orders", ()):
            if list(map(folded, order["expression"].get("column_names", ()))) in aliases:
                yield order["expression"]


def _placed(tree: Node) -> Iterator[tuple[Node, Place]]:
    """Parents come first."""
    stack: list[tuple[Any, Place]] = [(tree, Place())]
    nameless = set()
    while stack:
        node, outer = stack.pop()
        if isinstance(node, list):
            stack += [(item, outer) for item in node if isinstance(item, dict | list)]
            continue
        yield node, outer
        if node.get("class") == "SUBQUERY":
            nameless.add(id(node["subquery"]["node"]))
        place = Place((*outer.scopes, id(node)), outer.naming) if "select_list" in node else outer
        for key, child in node.items():
            if key == "select_list" and id(node) not in nameless:
                stack += [(item, _naming(place, item) if _is_unnamed(item) else place) for item in child]
            elif key == "pivots" or (key == "arguments" and called(node) == "alias"):
                stack.append((child, _naming(place, node)))
            elif key == "modifiers" and "select_list" not in node:
                # A union is sorted by the expressions of its parts.
                parts = [id(each) for each in nodes_in(node) if "select_list" in each]
                stack.append((child, Place((*place.scopes, *parts), place.naming)))
            elif isinstance(child, dict | list):
                stack.append((child, outer if key == "cte_map" else place))


def _is_unnamed(item: Node) -> bool:
    return not item.get("alias") and item["class"] not in ("COLUMN_REF", "STAR")


def _naming(place: Place, node: Node) -> Place:
    return Place(place.scopes, (*place.naming, node))
