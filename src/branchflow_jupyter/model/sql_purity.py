"""Finds what makes a query's rows depend on more than its code, variables and inputs."""

from collections.abc import Sequence

from .sql_tree import Node, called, column_of, folded

CLOCK_WORDS = frozenset({"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"})
"""Not keywords to DuckDB, but names that it falls back on, quoted or not, when no column has them."""
_CLOCK_FUNCTIONS = frozenset(
    {"now", "today", "ago", "current_date", "get_current_time", "get_current_timestamp"}
    | {"transaction_timestamp", "current_localtime", "current_localtimestamp"}
    | {"pg_conf_load_time", "pg_postmaster_start_time"}
)
_RANDOM_AGGREGATE = "reservoir_quantile"
# `current_user`, `current_schema` and their like are not here: every worker gives the same answer.
_RANDOM_FUNCTIONS = frozenset(
    {"random", "setseed", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", _RANDOM_AGGREGATE}
    | {"current_setting", "current_query", "current_query_id", "current_connection_id"}
    | {"current_transaction_id", "txid_current", "nextval", "currval", "setval"}
    | {"stats", "vector_type", "pg_get_viewdef", "json_serialize_plan"}
)
_TIMES_OF_DAY = ("timetz", "time with time zone")


def reads_clock(nodes: Sequence[Node]) -> bool:
    """`nodes` are all those of a query."""
    calls = [node for node in nodes if "function_name" in node]
    return (
        any(called(call) in _CLOCK_FUNCTIONS or _ages(call) for call in calls)
        or any(_names_the_clock(node) for node in nodes)
        or _moves_a_time_of_day(calls, nodes)
    )


def is_random(nodes: Sequence[Node]) -> bool:
    return any(
        "sample" in node
        or ("function_name" in node and called(node) in _RANDOM_FUNCTIONS)
        # `list_aggregate` takes an aggregate's name as text.
        or ("text" in node and folded(node["text"]) == _RANDOM_AGGREGATE)
        for node in nodes
    )


def _names_the_clock(node: Node) -> bool:
    """`t.name` can only be a member of `t`, unless `t` is `alias`. A pivot's groups are bare names."""
    if "class" not in node:
        return any(folded(name) in CLOCK_WORDS for name in node.get("groups", ()))
    parts = [folded(part) for part in column_of(node)]
    return not CLOCK_WORDS.isdisjoint(parts[: 2 if parts[:1] == ["alias"] else 1])


def _ages(call: Node) -> bool:
    """With one argument, `age` counts to today."""
    return called(call) == "age" and len(call.get("arguments", ())) < 2


def _moves_a_time_of_day(calls: Sequence[Node], nodes: Sequence[Node]) -> bool:
    """Having no date, a `timetz` takes the offset that its new zone has today."""
    return any(called(call) == "timezone" for call in calls) and any(
        folded(node.get("type_name", "")) in _TIMES_OF_DAY for node in nodes
    )
