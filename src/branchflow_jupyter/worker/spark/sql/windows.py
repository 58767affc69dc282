"""Window functions."""

from dataclasses import replace

from .aggregates import COLLECTED, Aggregate
from .nodes import WHOLE, Node, arguments_of, check_understood, constant_of, function_of, refusal, type_of
from .relation import BIGINT, Key, Relation, Scope, order_by
from .types import check_comparable, spark_type

_RANKS = {
    "WINDOW_RANK": "rank()",
    "WINDOW_RANK_DENSE": "dense_rank()",
    "WINDOW_PERCENT_RANK": "percent_rank()",
    "WINDOW_CUME_DIST": "cume_dist()",
}
_WHOLE_PARTITION = "rows between unbounded preceding and unbounded following"
_SO_FAR = "range between unbounded preceding and current row"
_MICROSECONDS_A_DAY = 86_400_000_000


def window(node: Node, scope: Scope, source: Relation) -> Relation:
    check_understood(node, "window_index expressions")
    values = [
        f"cast({_function(call, scope, source)} as {spark_type(type_of(call))})"
        for call in node["expressions"]
    ]
    return source.select([*source.columns, *values]).unsettled()


def _function(call: Node, scope: Scope, source: Relation) -> str:
    kind, arguments = call["type"], arguments_of(call)
    name = function_of(call) or kind.removeprefix("WINDOW_").lower()
    if call["exclude_clause"] != "NO_OTHER":
        raise refusal("EXCLUDE in a window's frame")
    if call.get("arg_orders") and kind != "WINDOW_AGGREGATE":
        raise refusal(f"ORDER BY among the arguments of {name}()")
    for each in call.get("partitions", ()):
        check_comparable(type_of(each), "PARTITION BY")
    partitions = ", ".join(scope.value(each, source) for each in call.get("partitions", ()))
    keys = scope.keys(call.get("orders", ()), source)

    def over(order: list[Key], frame: str = "") -> str:
        return f" over ({partitions and 'partition by '}{partitions} {order_by(order) or 'order by true'} {frame})"

    if kind in _RANKS:
        return _RANKS[kind] + over(keys)
    in_turn = [*keys, *source.order]
    if kind == "WINDOW_ROW_NUMBER":
        # DuckDB numbers the rows of a lateral join only to tell them apart, which needs no single partition.
        if call.get("alias") == "limit_rownum" and "query_location" not in call and not (keys or partitions):
            return "monotonically_increasing_id()"
        return "row_number()" + over(in_turn)
    if kind == "WINDOW_NTILE":
        return f"ntile({_count(arguments[0], name)})" + over(in_turn)
    values = [scope.value(each, source) for each in arguments[:1]]
    nulls = " ignore nulls" * call["ignore_nulls"]
    if kind in ("WINDOW_LAG", "WINDOW_LEAD"):
        values += [str(_count(each, name)) for each in arguments[1:2]]
        if any(each["type"] != "VALUE_CONSTANT" for each in arguments[2:]) and nulls:
            raise refusal(f"{name}() with IGNORE NULLS and a default that varies")
        values += [scope.value(each, source) for each in arguments[2:]]
        return f"{name}({', '.join(values)}){nulls}" + over(in_turn)
    frame, keys = _frame(call, keys)
    by_rows = frame.startswith("rows")
    if kind in ("WINDOW_FIRST_VALUE", "WINDOW_LAST_VALUE", "WINDOW_NTH_VALUE"):
        values += [str(_count(each, name)) for each in arguments[1:]]
        if kind == "WINDOW_FIRST_VALUE" and frame == _SO_FAR and not nulls:
            frame, by_rows = _WHOLE_PARTITION, True
        return f"{name}({', '.join(values)}){nulls}" + over(in_turn if by_rows else keys, frame)
    if kind != "WINDOW_AGGREGATE":
        raise refusal(f"{name}() over a window")
    order = scope.keys(call.get("arg_orders", ()), source) or (keys if not call["distinct"] else [])
    clause = over(in_turn if by_rows and frame != _WHOLE_PARTITION else keys, frame)
    aggregate = Aggregate(call, source, scope, call["distinct"], call.get("filters"), order, clause)
    if name in COLLECTED and "unbounded" in frame and not aggregate.natively():
        # Every row would carry a copy of its whole partition.
        raise refusal(f"{name}() over a window without bounds", "Compute it with GROUP BY and join it back")
    return aggregate.sql()


def _count(node: Node, name: str) -> int:
    count = constant_of(node)
    if not isinstance(count, int) or not 0 <= count < 2**31:
        raise refusal(f"{name} with a count that is not a constant from 0 up")
    return count


def _frame(call: Node, keys: list[Key]) -> tuple[str, list[Key]]:
    """The frame, and what to order by under it."""
    ends = (call["start"], call["end"])
    if any(end.endswith("_GROUPS") for end in ends):
        raise refusal("a GROUPS frame")
    if all(end.startswith("UNBOUNDED") or (end == "CURRENT_ROW_RANGE" and not keys) for end in ends):
        return _WHOLE_PARTITION, keys
    unit = "range" if any(end.endswith("_RANGE") for end in ends) else "rows"
    if unit == "range" and any(end.startswith("EXPR") for end in ends):
        keys = [_measured(key) for key in keys]
    return f"{unit} between {_bound(call, 'start')} and {_bound(call, 'end')}", keys


def _bound(call: Node, end: str) -> str:
    words = call[end].lower().split("_")
    if words[0] != "expr":
        return " ".join(words[:2])
    offset = call[f"{end}_expr"]
    return f"{_count(offset, 'a frame') if words[2] == 'rows' else _distance(offset)} {words[1]}"


def _measured(key: Key) -> Key:
    if key.type["id"] in WHOLE:
        return replace(key, value=f"cast({key.value} as bigint)", type=BIGINT)
    if key.type["id"] == "DATE" or key.type["id"].startswith("TIMESTAMP"):
        return replace(key, value=f"unix_micros(cast({key.value} as timestamp_ltz))", type=BIGINT)
    raise refusal(f"a RANGE frame over {key.type['id']}", "Use a ROWS frame")


def _distance(boundary: Node) -> str:
    """The plan has the boundary itself: the sort key plus or minus the distance."""
    arguments = arguments_of(boundary)
    distance = constant_of(arguments[1]) if function_of(boundary) in ("+", "-") else None
    if isinstance(distance, int) and type_of(boundary)["id"] == "DATE":
        distance *= _MICROSECONDS_A_DAY
    elif (
        isinstance(distance, dict)
        and type_of(arguments[1])["id"] == "INTERVAL"
        and not distance.get("months")
    ):
        distance = distance.get("days", 0) * _MICROSECONDS_A_DAY + distance.get("micros", 0)
    if not isinstance(distance, int) or distance < 0:
        raise refusal("a RANGE frame of months, or of a size that varies", "Use a number of days")
    return f"{distance}L"
