"""DuckDB's bound plan, as operators whose columns are terms. A plan with anything unknown in it is not read."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from .terms import COLUMN, MADE, Term, conjuncts, rewritten

Node = dict[str, Any]
Pairs = tuple[tuple[Term, Term], ...]

_MOST_OPERATORS = 2_000
_INCIDENTAL = ("alias", "query_location", "query_location_length")
_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM")
_ROW_OF_A_LATERAL_JOIN = "limit_rownum"
_NULL_FOR_NULL = ("cast", "date_trunc", "datetrunc")
_COLLATED = " COLLATED"
"""It ends the type of a term whose equal values may differ. No rule knows such a type, so none writes the term out."""


class Does(StrEnum):
    """As a reason names it."""

    SCAN = "input"
    FILTER = "filter"
    UNNEST = "unnest"
    SORT = "sorting"
    LIMIT = "limit"
    GROUP = "grouping"
    WINDOW = "window"
    DISTINCT = "distinct"
    JOIN = "join"
    UNION = "union all"
    COMPARE = "union, except or intersect"
    OTHER = "recursion, table function or positional join"


@dataclass(frozen=True, eq=False)
class Operator:
    """A projection is none: it only gives the operator below it other columns."""

    does: Does
    number: int
    children: "tuple[Operator, ...]"
    columns: tuple[Term, ...]
    deciding: tuple[Term, ...] = ()
    """The terms that decide which rows it gives, and in which order."""
    detail: Any = None
    """Whatever else does. For a scan it is the input's name, and for a join its type."""
    within: tuple[tuple[Term, ...], ...] = ()
    """It looks at several rows together only where they agree in each of these lists."""
    matching: Pairs = ()
    """Terms that are equal in all of a filter's rows, or in the rows that a join matches."""
    tests: tuple[Term, ...] = field(default=())
    """What is true of all its rows."""

    @property
    def is_symmetric(self) -> bool:
        return self.does is Does.JOIN and self.detail == "INNER"

    @cached_property
    def numbers(self) -> frozenset[int]:
        return frozenset([self.number]).union(*(child.numbers for child in self.children))

    @cached_property
    def inputs(self) -> frozenset[str]:
        own = [self.detail] * (self.does is Does.SCAN)
        return frozenset(own).union(*(child.inputs for child in self.children))

    def gives(self, term: Term) -> bool:
        return all(leaf.operator in self.numbers for leaf in term.leaves)

    def walk(self) -> "Iterator[Operator]":
        yield self
        for child in self.children:
            yield from child.walk()


class _UnknownError(Exception):
    pass


def read_plan(text: str, inputs: Mapping[str, str], query: str) -> Operator | None:
    """`text` is from `json_serialize_plan`, and `inputs` gives the dataset that each of its tables stands for."""
    if _ROW_OF_A_LATERAL_JOIN in query.lower():
        return None
    try:
        return _Reader(inputs).read(json.loads(text)["plans"][0])
    except (_UnknownError, LookupError, RecursionError, ValueError):
        return None


def _type_of(node: Node) -> str:
    type_ = node["value"]["type"] if "value" in node else node.get("return_type", {"id": "BOOLEAN"})
    return str(type_["id"]) + _COLLATED * (len(type_) > 1 and '"collation":' in json.dumps(type_))


def _collated(term: Term, how: Any = None) -> Term:
    if (term.name, term.detail) == ("collate", how):
        return term
    return Term("collate", f"{term.type.removesuffix(_COLLATED)}{_COLLATED}", (term,), how)


def _is_collated(*terms: Term) -> bool:
    return any(each.type.endswith(_COLLATED) for each in terms)


def _split(part: Any, found: list[Node]) -> Any:
    """`part` with the outermost expressions in it taken out, and put in `found`."""
    if isinstance(part, list):
        return [_split(each, found) for each in part]
    if not isinstance(part, dict):
        return part
    if "expression_class" in part:
        found.append(part)
        return None
    return {key: _split(value, found) for key, value in part.items() if key not in _INCIDENTAL}


def _term(node: Node, columns: Sequence[Term]) -> Term:
    kind, type_ = node["expression_class"], _type_of(node)
    if kind == "BOUND_REF":
        column = columns[node.get("index", 0)]
        return _collated(column, node["return_type"]) if type_.endswith(_COLLATED) else column
    if kind == "BOUND_COLUMN_REF":
        return Term("any of", type_, tuple(columns), node["binding"].get("column_index"))
    if kind == "BOUND_CONSTANT":
        return Term("constant", type_, (), node["value"])
    if kind == "BOUND_LAMBDA":
        # Its references are to its own parameters. What it captures is among the call's arguments.
        return Term("lambda", type_, (), json.dumps(_plain(node)))
    rest, parts = {key: value for key, value in node.items() if key != "expression_class"}, list[Node]()
    own = _plain(rest.pop("function_data", None))
    detail = [_split(rest, parts), own]
    name = node["qname"]["path"][-1] if node["type"] == "BOUND_FUNCTION" else node["type"]
    if name == "OPERATOR_CAST":
        name = "try_cast" if (own or node).get("try_cast") else "cast"
    elif name == "COMPARE_BETWEEN" and False in (own or node).values():
        name = "open range"
    return Term(name, type_, tuple(_term(each, columns) for each in parts), detail)


def _plain(part: Any) -> Any:
    if isinstance(part, dict):
        return {key: _plain(value) for key, value in part.items() if key not in _INCIDENTAL}
    return list(map(_plain, part)) if isinstance(part, list) else part


def _made(number: int, term: Term, *others: Term) -> Term:
    return Term(MADE, term.type, (term, *others), operator=number)


def _kept(columns: Sequence[Term], positions: Sequence[int] | None) -> tuple[Term, ...]:
    return tuple(columns[position] for position in positions) if positions else tuple(columns)


def _equalities(tests: Sequence[Term]) -> Pairs:
    pairs = ((test.arguments[0], test.arguments[1]) for test in tests if test.name in _EQUALITIES)
    return tuple(pair for pair in pairs if not _is_collated(*pair))


def strict_equalities(tests: Sequence[Term]) -> Pairs:
    """Those that a null never passes."""
    return _equalities([test for test in tests if test.name == "COMPARE_EQUAL"])


def _implied(tests: Sequence[Term], above: Operator) -> Pairs:
    """What else is equal where `tests` hold, because they show that a join below has found a match."""
    present = [*(term for pair in strict_equalities(tests) for term in pair)]
    for term in present:
        present += term.arguments if term.name in _NULL_FOR_NULL else ()
    made = {each.operator: each for each in (*present, *tests) if each.name == MADE}
    found: Pairs = ()
    for join in above.walk() if made else ():
        if join.does is Does.JOIN and (value := made.get(join.number)):
            if join.detail == "MARK" and value in tests:
                found += strict_equalities(join.deciding)
            elif join.detail == "LEFT":
                found += _as_joined(join, value)
    return found


def _as_joined(join: Operator, example: Term) -> Pairs:
    """What a left join matches on, over the columns that it gives. `example` is one of its optional side."""
    kept, optional = join.children

    def given(part: Term) -> Term | None:
        if part in optional.columns:
            return _made(join.number, part, *example.arguments[1:])
        return part if kept.gives(part) else None

    pairs = ((rewritten(one, given), rewritten(other, given)) for one, other in join.matching)
    return tuple((one, other) for one, other in pairs if one and other)


class _Reader:
    def __init__(self, inputs: Mapping[str, str]) -> None:
        self._inputs = inputs
        self._ctes: dict[int, Node] = {}
        self._count = 0

    def read(self, node: Node) -> Operator:
        kind = node["type"].removeprefix("LOGICAL_")
        if kind == "MATERIALIZED_CTE":
            self._ctes[node.get("table_index", 0)], body = node["children"]
            return self.read(body)
        # Each use of a `with` is read anew, since each may need other rows of it.
        if kind == "CTE_REF" and node.get("cte_index", 0) in self._ctes:
            rows = self.read(self._ctes[node.get("cte_index", 0)])
            return replace(rows, columns=rows.columns[: len(node["chunk_types"])])
        children = tuple(self.read(child) for child in node.get("children", ()))
        columns = tuple(column for child in children for column in child.columns)
        if kind == "PROJECTION":
            return replace(children[0], columns=tuple(_term(each, columns) for each in node["expressions"]))
        self._count += 1
        if self._count > _MOST_OPERATORS:
            raise _UnknownError
        bare = Operator(Does.OTHER, self._count, children, columns)
        if kind == "GET" and node["qname"]["path"][-1] == "seq_scan":
            return _scan(node, bare, self._inputs[node["function_data"]["table"]])
        return _OPERATORS[kind](node, bare)


def _terms(nodes: Any, columns: Sequence[Term]) -> tuple[Term, ...]:
    _split(nodes, found := list[Node]())
    return tuple(_term(each, columns) for each in found)


def _scan(node: Node, bare: Operator, name: str) -> Operator:
    """A query that reads no column asks for one past the end."""
    names, types = node["names"], node["returned_types"]
    columns = (
        Term(COLUMN, types[at]["id"], (), names[at], bare.number)
        if (at := each.get("index", 0)) < len(names)
        else Term(MADE, "BIGINT", operator=bare.number)
        for each in node["column_indexes"]
    )
    return replace(bare, does=Does.SCAN, columns=tuple(columns), detail=name)


def _filter(node: Node, bare: Operator) -> Operator:
    tests = tuple(each for term in _terms(node.get("expressions"), bare.columns) for each in conjuncts(term))
    columns = _kept(bare.columns, node.get("projection_map"))
    matching = (*_equalities(tests), *_implied(tests, bare))
    return replace(bare, does=Does.FILTER, columns=columns, deciding=tests, tests=tests, matching=matching)


def _passing(does: Does) -> Callable[[Node, Operator], Operator]:
    def read(node: Node, bare: Operator) -> Operator:
        own = {key: value for key, value in node.items() if key != "children"}
        within = (_terms(node["distinct_targets"], bare.columns),) if does is Does.DISTINCT else ()
        return replace(
            bare, does=does, deciding=_terms(own, bare.columns), detail=_split(own, []), within=within
        )

    return read


def _unnest(node: Node, bare: Operator) -> Operator:
    lists = _terms(node["expressions"], bare.columns)
    made = (_made(bare.number, each) for each in lists)
    return replace(bare, does=Does.UNNEST, columns=(*bare.columns, *made), deciding=lists)


def _group(node: Node, bare: Operator) -> Operator:
    groups, sets = _terms(node.get("groups"), bare.columns), node.get("grouping_sets", ())
    always = [term for at, term in enumerate(groups) if all(at in each for each in sets)]
    others = _terms(node.get("expressions"), bare.columns)
    others += tuple(Term("grouping", "BIGINT", (), each) for each in node.get("grouping_functions", ()))
    columns = (
        *(term if term in always else _made(bare.number, term) for term in groups),
        *(_made(bare.number, term) for term in others),
    )
    return replace(
        bare, does=Does.GROUP, columns=columns, deciding=groups, detail=sets, within=(tuple(always),)
    )


def _window(node: Node, bare: Operator) -> Operator:
    calls = node["expressions"]
    columns = (*bare.columns, *(_made(bare.number, each) for each in _terms(calls, bare.columns)))
    within = tuple(
        _terms(each["partitions"], bare.columns)
        for each in calls
        # DuckDB gives that name to a correlated limit too, which has partitions.
        if each["partitions"] or each.get("alias") != _ROW_OF_A_LATERAL_JOIN
    )
    return replace(bare, does=Does.WINDOW if within else Does.FILTER, columns=columns, within=within)


def _set_operation(node: Node, bare: Operator) -> Operator:
    stacked = zip(*(child.columns[: node["column_count"]] for child in bare.children), strict=True)
    made = (_made(bare.number, *terms) for terms in stacked)
    columns = tuple(_collated(each) if _is_collated(*each.arguments) else each for each in made)
    if node["type"] == "LOGICAL_UNION" and node.get("setop_all", True):
        return replace(bare, does=Does.UNION, columns=columns)
    detail = [node["type"], node.get("setop_all", True)]
    return replace(bare, does=Does.COMPARE, columns=columns, deciding=columns, detail=detail)


def _join(node: Node, bare: Operator) -> Operator:
    """A side that may be missing, or that is worked out for each row of the other, gives values that are made."""
    (left, right), kind = bare.children, node.get("join_type", "INNER")
    if kind not in ("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "MARK", "SINGLE") or node.get(
        "delim_flipped"
    ):
        raise _UnknownError
    conditions = [{"left": node["condition"]}] if "condition" in node else node.get("conditions", ())
    tests = tuple(
        test
        for each in conditions
        for test in conjuncts(
            Term(
                each["comparison"],
                "BOOLEAN",
                (_term(each["left"], left.columns), _term(each["right"], right.columns)),
            )
            if "right" in each
            else _term(each["left"], bare.columns)
        )
    )
    style = node["type"].removeprefix("LOGICAL_")
    if style in ("DELIM_JOIN", "ASOF_JOIN"):
        kind = f"{kind} {style}"
    mine, theirs = _kept(left.columns, node.get("left_projection_map")), tuple[Term, ...]()
    if kind.startswith(("FULL", "RIGHT")):
        mine = tuple(_made(bare.number, term, Term("left", "")) for term in mine)
    if kind.startswith("MARK"):
        theirs = (_made(bare.number, Term("matches", "BOOLEAN")),)
    elif not kind.startswith(("SEMI", "ANTI")):
        theirs = _kept(right.columns, node.get("right_projection_map"))
        theirs = theirs if kind in ("INNER", "RIGHT") else tuple(_made(bare.number, term) for term in theirs)
    if kind == "RIGHT":
        kind, bare = "LEFT", replace(bare, children=(right, left))
    elif kind.startswith("RIGHT"):
        raise _UnknownError
    # Whether `x in (…)` is null depends on rows that do not match.
    exact = [test for test in tests if not kind.startswith("MARK") or test.name != "COMPARE_EQUAL"]
    return replace(
        bare,
        does=Does.JOIN,
        columns=(*mine, *theirs),
        deciding=(*tests, *_terms(node.get("duplicate_eliminated_columns"), left.columns)),
        detail=kind,
        matching=() if kind == "MARK" else (*_equalities(exact), *_implied(exact, bare)),
        tests=tests if kind == "INNER" else (),
    )


def _other(node: Node, bare: Operator) -> Operator:
    """It is taken to use all that it is given, in any way."""
    own = {key: value for key, value in node.items() if key != "children"}
    listed = ("column_indexes", "projected_input", "expr_types", "chunk_types", "return_types")
    width = (
        node.get("column_count") or sum(len(node.get(key, ())) for key in listed) or len(bare.columns) or 1
    )
    columns = tuple(Term(MADE, "", (), position, bare.number) for position in range(width))
    return replace(bare, columns=columns, deciding=bare.columns, detail=_plain(own))


_OPERATORS: dict[str, Callable[[Node, Operator], Operator]] = {
    "FILTER": _filter,
    "ORDER_BY": _passing(Does.SORT),
    "LIMIT": _passing(Does.LIMIT),
    "DISTINCT": _passing(Does.DISTINCT),
    "UNNEST": _unnest,
    "AGGREGATE_AND_GROUP_BY": _group,
    "WINDOW": _window,
    **dict.fromkeys(("UNION", "EXCEPT", "INTERSECT"), _set_operation),
    **dict.fromkeys(("CROSS_PRODUCT", "COMPARISON_JOIN", "ANY_JOIN", "DELIM_JOIN", "ASOF_JOIN"), _join),
    **dict.fromkeys(("GET", "DUMMY_SCAN", "EXPRESSION_GET", "EMPTY_RESULT", "DELIM_GET"), _other),
    **dict.fromkeys(("CTE_REF", "RECURSIVE_CTE", "POSITIONAL_JOIN"), _other),
}
