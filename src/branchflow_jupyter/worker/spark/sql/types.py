"""The types of a plan, in Spark's spelling and in DuckDB's."""

from ....model.types import quoted
from .nodes import NESTED, Node, refusal, walk

_SAME = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "BOOLEAN", "DATE")
_CARRIERS = {
    "UTINYINT": "SMALLINT",
    "USMALLINT": "INTEGER",
    "UINTEGER": "BIGINT",
    "UBIGINT": "DECIMAL(20,0)",
    "HUGEINT": "DECIMAL(38,0)",
    "UUID": "VARCHAR",
    "NULL": "INTEGER",
}
"""For types that Spark lacks, one that holds their values."""
_IN_SPARK = {
    **{name: name.lower() for name in (*_SAME, "DECIMAL(20,0)", "DECIMAL(38,0)")},
    "VARCHAR": "string",
    "BLOB": "binary",
    "TIMESTAMP": "timestamp_ntz",
    "TIMESTAMP WITH TIME ZONE": "timestamp_ltz",
}
_ONLY_IN_DUCKDB = ("INTERVAL", "TIME", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS")


def backticked(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def scale_of(type_: Node) -> int:
    return int(type_.get("type_info", {}).get("scale", 0))


def element_of(type_: Node) -> Node:
    """A map's element is the struct of its key and value."""
    return dict(type_["type_info"]["child_type"])


def members_of(type_: Node) -> list[tuple[str, Node]]:
    """A struct's fields, or a map's key and value."""
    info = (element_of(type_) if type_["id"] == "MAP" else type_)["type_info"]
    return [(member.get("first", ""), member["second"]) for member in info["child_types"]]


def _kind(type_: Node) -> str:
    if type_.get("type_info", {}).get("collation"):
        raise refusal("COLLATE", "Compare or sort by `lower(x)`")
    if type_["id"] == "DECIMAL":
        return f"DECIMAL({type_['type_info']['width']},{scale_of(type_)})"
    return str(type_["id"])


def spark_type(type_: Node) -> str:
    match kind := _kind(type_):
        case "LIST":
            return f"array<{spark_type(element_of(type_))}>"
        case "MAP":
            return f"map<{', '.join(spark_type(member) for _, member in members_of(type_))}>"
        case "STRUCT":
            return f"struct<{', '.join(f'{backticked(n)}: {spark_type(t)}' for n, t in members_of(type_))}>"
    if type_["id"] == "DECIMAL":
        return kind.lower()
    if spelling := _IN_SPARK.get(_CARRIERS.get(kind, kind)):
        return spelling
    raise refusal(f"a column of type {kind}", "Cast it in the expression that makes it")


def duck_type(type_: Node, *, carrier: bool = False) -> str:
    """With `carrier`, the type in which its values travel to Spark."""

    def inner(member: Node) -> str:
        return duck_type(member, carrier=carrier)

    match kind := _kind(type_):
        case "LIST":
            return f"{inner(element_of(type_))}[]"
        case "MAP":
            return f"MAP({', '.join(inner(member) for _, member in members_of(type_))})"
        case "STRUCT":
            return f"STRUCT({', '.join(f'{quoted(n)} {inner(t)}' for n, t in members_of(type_))})"
        case "TUPLE":
            return f"TUPLE({', '.join(inner(member) for _, member in members_of(type_))})"
    if carrier:
        return _CARRIERS.get(kind, kind)
    if type_.get("type_info", {}).get("alias") == "JSON":
        return "JSON"
    if type_["id"] == "DECIMAL" or kind in (*_IN_SPARK, *_CARRIERS, *_ONLY_IN_DUCKDB):
        return '"NULL"' if kind == "NULL" else kind
    raise refusal(f"the type {kind}")


def check_ordered(type_: Node, use: str) -> None:
    """Inside an array or a struct, DuckDB sorts nulls last and Spark first."""
    if type_["id"] in NESTED:
        raise refusal(f"{use} a {type_['id']}", "Use its members")


def check_comparable(type_: Node, use: str) -> None:
    """Only in DuckDB does the order of a map's entries tell it from another."""
    if any(part.get("id") == "MAP" for part in walk(type_)):
        raise refusal(f"{use} a MAP", "Use `map_entries(x)`")
