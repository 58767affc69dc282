"""What the calls of pandas, Polars, Arrow and PySpark do with the rows that they are given, by their names."""

import ast

_STACKING = frozenset(
    {"concat", "concat_tables", "vstack", "extend", "append", "merge_sorted", "combine_first"}
    | {"union", "unionAll", "unionByName"}
)
JOINING = frozenset({"merge", "join", "merge_asof", "join_asof"})
LOOKING_UP = frozenset(
    {"isin", "is_in", "map", "replace", "replace_strict", "fillna", "fill_null", "clip", "between"}
    | {"assign", "with_columns", "withColumn", "append_column", "filter", "where", "mask", "query"}
    | {"eq", "ne", "gt", "ge", "lt", "le", "print"}
)
"""These give none of their arguments' rows."""
INDEXING = frozenset({"get", "reindex"})
"""These give a row for each key that they are asked for."""
BY_NAME = frozenset({"sql", "execute", "query", "SQLContext", "eval", "exec", "locals", "vars"})
"""These can reach any variable without being given it."""
GROUPING = frozenset(
    {"groupby", "group_by", "groupBy", "group_by_dynamic", "resample", "rolling", "expanding"}
)
TOTALS = frozenset(
    {
        "len",
        "sum",
        "min",
        "max",
        "mean",
        "median",
        "std",
        "count",
        "nunique",
        "n_unique",
        "any",
        "all",
        "item",
    }
)
DESCRIBING = frozenset({"shape", "size", "height", "num_rows", "empty", "dtypes", "schema"})
"""Attributes that hold no rows."""


def name_of(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _option(call: ast.Call, *names: str) -> object:
    given = (each.value for each in call.keywords if each.arg in names)
    return next((value.value for value in given if isinstance(value, ast.Constant)), None)


def how(call: ast.Call) -> str:
    """`left outer` and `left_anti` as `left`, and `full outer` as `full`. One that is not spelt out may be full."""
    given = [each.value for each in call.keywords if each.arg in ("how", "join_type", None)]
    # pandas takes it straight after the frames, and Polars and PySpark after the keys.
    texts = (each for each in call.args if isinstance(each, ast.Constant) and isinstance(each.value, str))
    given += [
        each for each in texts if str(each.value).startswith(("left", "right", "outer", "full", "cross"))
    ]
    if not given:
        return "inner"
    if not isinstance(given[0], ast.Constant):
        return "full"
    return next(iter(str(given[0].value).replace("_", " ").replace("outer", " outer").split()), "inner")


def stacks(call: ast.Call) -> bool:
    return name_of(call) in _STACKING and _option(call, "axis", "how") not in (1, "columns", "horizontal")
