"""A part of a plan, once it is Spark SQL."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from .expressions import Expressions
from .nodes import Node, refusal, type_of
from .types import backticked, check_ordered, members_of

BIGINT: Node = {"id": "BIGINT"}


@dataclass(frozen=True)
class Key:
    """Something to sort by."""

    value: str
    type: Node
    direction: str = "asc nulls last"

    def __str__(self) -> str:
        return f"{self.value} {self.direction}"


def _by_members(value: str, type_: Node, direction: str, nulls: str) -> Iterator[Key]:
    """Inside a struct, DuckDB takes null for the greatest value, and Spark for the least."""
    if type_["id"] != "STRUCT":
        check_ordered(type_, "sorting by")
        yield Key(value, type_, f"{direction} {nulls}")
        return
    yield Key(f"if({value} is null, null, true)", {"id": "BOOLEAN"}, f"{direction} {nulls}")
    inside = "nulls last" if direction == "asc" else "nulls first"
    for name, member in members_of(type_):
        yield from _by_members(f"({value}).{backticked(name)}", member, direction, inside)


@dataclass(frozen=True)
class Relation:
    """A query whose columns are `c0`, `c1`…, followed by those of its `order`."""

    sql: str
    width: int
    order: tuple[Key, ...] = ()
    """The order in which DuckDB would have the rows. Spark keeps none, so it travels in columns `o0`, `o1`…"""
    sorted: bool = False
    """Whether the author asked for that order, which the result must then have."""
    settled: bool = True
    """Whether computing it twice gives the same rows."""
    index: int | None = None
    """The number by which the plan's bindings name it."""

    @property
    def columns(self) -> list[str]:
        return [f"c{position}" for position in range(self.width)]

    def column(self, reference: Node) -> str:
        if (binding := reference.get("binding")) is None:
            return f"c{reference.get('index', 0)}"
        if binding.get("table_index", 0) != self.index or reference.get("depth"):
            raise refusal("this LATERAL join")
        return f"c{binding.get('column_index', 0)}"

    def select(
        self, values: Sequence[str], rest: str = "", *, order: Sequence[Key] | None = None
    ) -> "Relation":
        """A query over this one, which keeps its order unless it is given another."""
        keys = self.order if order is None else order
        listed = [f"{value} as c{position}" for position, value in enumerate(values)]
        listed += [f"{key.value} as o{position}" for position, key in enumerate(keys)]
        return Relation(
            f"select {', '.join(listed) or '1'} from ({self.sql}) as t {rest}".rstrip(),
            len(values),
            tuple(replace(key, value=f"o{position}") for position, key in enumerate(keys)),
            self.sorted and bool(keys),
            self.settled,
        )

    def unsettled(self) -> "Relation":
        return replace(self, settled=False)


def order_by(keys: Iterable[Key]) -> str:
    listed = ", ".join(map(str, keys))
    return listed and f"order by {listed}"


def union_all(parts: Sequence[Relation]) -> Relation:
    return combined(parts, "union all")


def combined(parts: Sequence[Relation], operator: str) -> Relation:
    sql = f" {operator} ".join(f"({part.select(part.columns, order=()).sql})" for part in parts)
    return Relation(sql, parts[0].width, settled=all(part.settled for part in parts))


@dataclass(frozen=True)
class View:
    name: str
    sql: str
    stored: bool
    """Whether it has to be computed once and kept, so that all its readers see the same rows."""


@dataclass
class Scope:
    """What the translation of one query has gathered so far."""

    inputs: dict[str, Relation]
    """By the name of the table in the plan."""
    expressions: Expressions = field(default_factory=Expressions)
    views: list[View] = field(default_factory=list)
    ctes: dict[int, Relation] = field(default_factory=dict)
    used: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """By the name of the table, the positions of the columns that are read."""

    def value(self, node: Node, source: Relation) -> str:
        return self.expressions.spark(node, source.column)

    def keys(self, orders: Iterable[Node], source: Relation) -> list[Key]:
        keys: list[Key] = []
        for order in orders:
            direction = {"ASCENDING": "asc", "DESCENDING": "desc"}[order["type"]]
            nulls = {"NULLS FIRST": "nulls first", "NULLS LAST": "nulls last"}[order["null_order"]]
            value = self.value(order["expression"], source)
            keys += _by_members(value, type_of(order["expression"]), direction, nulls)
        return keys

    def shared(self, relation: Relation) -> Relation:
        """The same rows, fit to be read more than once."""
        view = View(f"branchflow_part_{len(self.views)}", relation.sql, stored=not relation.settled)
        self.views.append(view)
        return replace(relation, sql=f"select * from {view.name}", settled=True)
