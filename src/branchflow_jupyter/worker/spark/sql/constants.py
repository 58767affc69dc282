"""The constants of a plan, as literals of Spark and of DuckDB."""

import re
from typing import Any

from ....model.types import literal, quoted
from .nodes import FLOATING, Node
from .types import duck_type, element_of, members_of, scale_of, spark_type

_SPARK_FLOATS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_ENDLESS = (2**31 - 1, 2**63 - 1)


def spark_text(text: str) -> str:
    """`$` is escaped too, so that no setting can make Spark expand `${…}`."""
    return "'" + re.sub(r"[\\'$\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04x}", text) + "'"


def _plain(value: Any, type_: Node) -> str:
    if type_["id"] in FLOATING:
        return repr(float(value))
    if isinstance(value, dict):
        value = (value.get("upper", 0) << 64) + value.get("lower", 0)
    if type_["id"] == "UUID":
        # DuckDB flips the top bit, so that UUIDs sort as their text does.
        return re.sub(r"(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-", f"{value + 2**127:032x}", count=1)
    if scale := scale_of(type_):
        digits = f"{abs(value):0{scale + 1}}"
        return f"{'-' * (value < 0)}{digits[:-scale]}.{digits[-scale:]}"
    return str(value)


def _bytes(escaped: str) -> bytes:
    return re.sub(r"\\x(..)", lambda found: chr(int(found[1], 16)), escaped).encode("latin-1")


def _members(value: Node, type_: Node) -> list[tuple[str, Node, Node]]:
    pairs = zip(members_of(type_), value["value"]["children"], strict=True)
    return [(name, member, member_type) for (name, member_type), member in pairs]


def spark_constant(value: Node, type_: Node) -> str:
    spelled = spark_type(type_)
    return f"cast({'null' if value.get('is_null') else _spark_value(value, type_)} as {spelled})"


def _spark_value(value: Node, type_: Node) -> str:
    held = value["value"]
    match type_["id"]:
        case "LIST" | "MAP":
            items = ", ".join(spark_constant(each, element_of(type_)) for each in held.get("children", ()))
            if type_["id"] == "LIST":
                return f"array({items})"
            return f"map_from_entries(array({items}))" if items else "map()"
        case "STRUCT":
            return f"struct({', '.join(spark_constant(v, t) for _, v, t in _members(value, type_))})"
        case "BLOB":
            return f"x'{_bytes(held).hex()}'"
        case "DATE":
            return f"date_from_unix_date({held:d})"
        case "TIMESTAMP" | "TIMESTAMP WITH TIME ZONE":
            return f"timestamp_micros({held:d})"
        case "VARCHAR":
            return spark_text(held)
    text = _plain(held, type_)
    return spark_text(_SPARK_FLOATS.get(text, text))


def duck_constant(value: Node, type_: Node) -> str:
    spelled = duck_type(type_)
    return f"cast({'null' if value.get('is_null') else _duck_value(value, type_)} as {spelled})"


def _duck_value(value: Node, type_: Node) -> str:
    held, kind = value["value"], type_["id"]
    if kind.startswith(("DATE", "TIMESTAMP")) and abs(held) == _ENDLESS[kind != "DATE"]:
        return "'infinity'" if held > 0 else "'-infinity'"
    match kind:
        case "LIST" | "MAP":
            items = ", ".join(duck_constant(each, element_of(type_)) for each in held.get("children", ()))
            return f"[{items}]" if kind == "LIST" else f"map_from_entries([{items}])" if items else "map {}"
        case "STRUCT":
            fields = (f"{quoted(n)} := {duck_constant(v, t)}" for n, v, t in _members(value, type_))
            return f"struct_pack({', '.join(fields)})"
        case "DATE":
            return f"date '1970-01-01' + {held:d}"
        case "TIMESTAMP" | "TIMESTAMP WITH TIME ZONE":
            return f"make_timestamp({held:d})"
        case "TIMESTAMP_S" | "TIMESTAMP_MS":
            return f"make_timestamp({held * (10**6 if kind == 'TIMESTAMP_S' else 1000):d})"
        case "TIMESTAMP_NS":
            return f"make_timestamp_ns({held:d})"
        case "TIME":
            return f"time '00:00' + to_microseconds({held:d})"
        case "INTERVAL":
            months, days, micros = (held.get(part, 0) for part in ("months", "days", "micros"))
            return f"to_months({months:d}) + to_days({days:d}) + to_microseconds({micros:d})"
        case "VARCHAR" | "BLOB":
            return " || chr(0) || ".join(map(literal, held.split("\0")))
    return literal(_plain(held, type_))
