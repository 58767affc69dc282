"""DuckDB's types as column types."""

from typing import Any

from ..model import limits
from ..model.contract import too_deep
from ..model.errors import Refused
from ..model.types import Field, Kind, Type, array_of, decimal, map_of, quoted

_KINDS = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "utinyint", "usmallint"), Kind.INTEGER),
    # A sum of integers is a hugeint. DuckDB's cast to bigint fails if a value does not fit.
    **dict.fromkeys(("bigint", "uinteger", "ubigint", "hugeint", "uhugeint", "bignum"), Kind.LONG),
    **dict.fromkeys(("varchar", "enum", "uuid"), Kind.STRING),
    **dict.fromkeys(("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"), Kind.TIMESTAMP),
    **dict.fromkeys(("timestamp with time zone", "timestamptz_ns"), Kind.TIMESTAMPTZ),
    "float": Kind.FLOAT,
    "double": Kind.DOUBLE,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
    "blob": Kind.BINARY,
    "null": Kind.NULL,
}
_NANOSECONDS = ("timestamp_ns", "timestamptz_ns")


def offered_type(type_: Any, column: str, *, for_display: bool = False, depth: int = 0) -> Type:
    """With `for_display`, whatever a dataset could not hold is text."""

    def inner(member: Any) -> Type:
        return offered_type(member, column, for_display=for_display, depth=depth + 1)

    if depth > limits.NESTING:
        raise too_deep(column)
    if type_.id in _KINDS and not (for_display and type_.id == "null"):
        return Type(_KINDS[type_.id])
    if type_.id == "decimal":
        return decimal(*(number for _, number in type_.children))
    if type_.id in ("list", "array"):
        return array_of(inner(type_.children[0][1]))
    if type_.id == "map":
        return map_of(*(inner(member) for _, member in type_.children))
    if type_.id == "struct" and type_.children:
        return Type(Kind.STRUCT, tuple(Field(name, inner(member)) for name, member in type_.children))
    if for_display:
        return Type(Kind.STRING)
    hints = {
        "interval": "Make it a number of seconds, as in `epoch(x)`.",
        "tuple": "Name its fields, as in `{a: 1, b: 2}`.",
    }
    raise Refused(
        f"Column {column!r} is of type {type_}, which a dataset cannot hold. Nothing was written.",
        hints.get(type_.id, "Make it text, as in `cast(x as varchar)`."),
    ).quoting_nothing()


def has_nanoseconds(type_: Any) -> bool:
    return type_.id in _NANOSECONDS or any(map(has_nanoseconds, _members(type_)))


def keeping_nanoseconds(type_: Any, offered: Type) -> str:
    """`offered` in DuckDB's spelling, but with the nanoseconds of `type_`, which a cast would round."""
    if not has_nanoseconds(type_):
        return offered.sql
    members = [
        keeping_nanoseconds(mine, f.type) for mine, f in zip(_members(type_), offered.fields, strict=True)
    ]
    match offered.kind:
        case Kind.ARRAY:
            return f"{members[0]}[]"
        case Kind.MAP:
            return f"map({', '.join(members)})"
        case Kind.STRUCT:
            named = (
                f"{quoted(field.name)} {sql}" for field, sql in zip(offered.fields, members, strict=True)
            )
            return f"struct({', '.join(named)})"
    return str(type_.id)


def _members(type_: Any) -> list[Any]:
    nested = type_.id in ("list", "array", "map", "struct")
    return [member for _, member in type_.children if hasattr(member, "id")] if nested else []


def casts_exactly(offered: Type, wanted: Type) -> bool:
    """Whether DuckDB's own cast either keeps every value or fails. It would round decimals."""
    if offered.kind is Kind.NULL:
        return True
    if offered.kind is not wanted.kind or offered.scale > wanted.scale:
        return False
    if offered.precision - offered.scale > wanted.precision - wanted.scale:
        return False
    names = [[field.name.lower() for field in each.fields] for each in (offered, wanted)]
    return names[0] == names[1] and all(
        casts_exactly(mine.type, theirs.type)
        for mine, theirs in zip(offered.fields, wanted.fields, strict=True)
    )
