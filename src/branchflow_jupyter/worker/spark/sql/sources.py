"""Where rows come from: datasets, VALUES, range() and unnest()."""

from typing import Any

from .constants import spark_constant
from .nodes import Node, check_understood, function_of, refusal, type_of
from .relation import BIGINT, Key, Relation, Scope
from .types import spark_type

ONE_ROW = Relation("select 1 as c0", 1)


def get(node: Node, scope: Scope, *sources: Relation) -> Relation:
    check_understood(
        node,
        "returned_types names qname has_serialize function_data column_indexes table_filters_by_projection "
        "arguments positional_arguments parameters input_table_types input_table_names projected_input",
    )
    name = function_of(node)
    if name == "seq_scan":
        rows = scope.inputs[table := node["function_data"]["table"]]
        scope.used[table] |= set(_positions(node))
    elif name == "unnest" and sources:
        return _unnest_beside(node, *sources)
    elif name == "unnest":
        (value,) = node["parameters"]
        rows = _exploded(ONE_ROW, [], [spark_constant(value, value["type"])], ordered=True)
    elif name in ("range", "generate_series") and not sources:
        rows = _series(node, inclusive=name == "generate_series")
    else:
        raise refusal(f"{name}() in FROM", "Use `unnest(…)` of a list")
    return rows.select(_wanted(node, rows.columns))


def _positions(node: Node) -> list[int]:
    return [column.get("index", 0) for column in node["column_indexes"]]


def _wanted(node: Node, columns: list[str]) -> list[str]:
    """A query that reads no column asks for one past the end."""
    return [columns[position] if position < len(columns) else "0L" for position in _positions(node)]


def _series(node: Node, *, inclusive: bool) -> Relation:
    parameters = node["parameters"]
    if any(each.get("is_null") for each in parameters):
        raise refusal("a series with a null bound")
    values, type_ = [each["value"] for each in parameters], node["returned_types"][0]
    bounds: list[Any] = [0, *values, 1] if len(values) == 1 else [*values, 1]
    start, stop, step = bounds[:3]
    value = "id"
    if type_["id"] != "BIGINT":
        if step.get("months"):
            raise refusal("a series of months in FROM", "Write `select unnest(generate_series(…))`")
        step = step.get("days", 0) * 86_400_000_000 + step.get("micros", 0)
        value = f"cast(timestamp_micros(id) as {spark_type(type_)})"
    if not step:
        raise refusal("a series with a step of 0")
    stop += inclusive * (1 if step > 0 else -1)
    sql = f"select {value} as c0, id as o0 from range({start:d}L, {stop:d}L, {step:d}L)"
    return Relation(sql, 1, (Key("o0", BIGINT, f"{'asc' if step > 0 else 'desc'} nulls last"),))


def _exploded(source: Relation, kept: list[str], lists: list[str], *, ordered: bool) -> Relation:
    """`kept`, then the elements of `lists` side by side."""
    ready = source.select([*kept, *(f"coalesce({each}, array())" for each in lists)])
    names = ready.columns[len(kept) :]
    return ready.select(
        [*ready.columns[: len(kept)], *(f"item.{name}" for name in names)],
        f"lateral view posexplode(arrays_zip({', '.join(names)})) e as place, item",
        order=[*ready.order, Key("cast(place as bigint)", BIGINT)] if ordered else (),
    )


def _unnest_beside(node: Node, source: Relation) -> Relation:
    if len(node["input_table_types"]) != 1 or len(node["returned_types"]) != 1:
        raise refusal("unnest() of several lists in FROM", "Put it in the select list")
    kept = [f"c{position}" for position in node.get("projected_input", ())]
    rows = _exploded(source, kept, ["c0"], ordered=False)
    return rows.select([*_wanted(node, rows.columns[-1:]), *rows.columns[:-1]])


def unnest(node: Node, scope: Scope, source: Relation) -> Relation:
    check_understood(node, "unnest_index expressions")
    lists = [each["child"] for each in node["expressions"]]
    if other := {type_of(each)["id"] for each in lists} - {"LIST"}:
        raise refusal(f"unnest() of {min(other)}")
    ordered = bool(source.order) or source.sql == ONE_ROW.sql
    return _exploded(source, source.columns, [scope.value(each, source) for each in lists], ordered=ordered)


def values(node: Node, scope: Scope, source: Relation) -> Relation:
    check_understood(node, "expr_types expressions")
    rows = [
        ", ".join(f"'f{index}', {scope.value(each, source)}" for index, each in enumerate(row))
        for row in node["expressions"]
    ]
    listed = f"array({', '.join(f'named_struct({row})' for row in rows)})"
    exploded = _exploded(source, [], [listed], ordered=True)
    return exploded.select([f"c0.f{index}" for index in range(len(node["expr_types"]))])


def one_row(_: Node, __: Scope) -> Relation:
    return ONE_ROW


def no_rows(node: Node, _: Scope) -> Relation:
    nulls = [f"cast(null as {spark_type(type_)})" for type_ in node["return_types"]]
    return ONE_ROW.select(nulls, "where false", order=[Key("0L", BIGINT)])
