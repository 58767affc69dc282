"""The columns that hold the rows of several files, each of which was given types of its own."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from .types import MAX_PRECISION, Field, Kind, Schema, Type, by_name, decimal

_TEXT, _UNKNOWN = Type(Kind.STRING), Type(Kind.NULL)
_WHOLE = {Kind.INTEGER, Kind.LONG}
_NUMBERS = {*_WHOLE, Kind.FLOAT, Kind.DOUBLE, Kind.DECIMAL}
_DIGITS_OF_A_DOUBLE = 15


def without_guesses(schema: Schema, blank: Collection[tuple[str, ...]], path: tuple[str, ...] = ()) -> Schema:
    """The fields at the paths `blank` had no values, and so say nothing about their type."""

    def type_of(field: Field) -> Type:
        if (own := (*path, field.name)) in blank:
            return _UNKNOWN
        return replace(field.type, fields=without_guesses(field.type.fields, blank, own))

    return tuple(replace(field, type=type_of(field)) for field in schema) if blank else schema


def common_schema(schemas: Iterable[Schema]) -> Schema:
    """Every column of any, by name. One that has no values anywhere is text, as in a single file."""
    found: Schema = ()
    for schema in dict.fromkeys(schemas):
        found = _joined(found, schema)
    return _settled(found)


def _joined(one: Schema, other: Schema) -> Schema:
    rest = by_name(other)
    both = [
        replace(field, type=common_type(field.type, twin.type))
        if (twin := rest.pop(field.name.lower(), None))
        else field
        for field in one
    ]
    return (*both, *rest.values())


def _settled(schema: Schema) -> Schema:
    return tuple(
        Field(
            each.name,
            _TEXT if each.type == _UNKNOWN else replace(each.type, fields=_settled(each.type.fields)),
        )
        for each in schema
    )


def common_type(one: Type, other: Type) -> Type:
    """Whether each value fits it exactly shows when they are converted."""
    kinds = {one.kind, other.kind}
    if one == other or _UNKNOWN in (one, other):
        return other if one == _UNKNOWN else one
    if kinds <= _NUMBERS and Kind.DECIMAL in kinds:
        floating = _DIGITS_OF_A_DOUBLE * bool(kinds & {Kind.FLOAT, Kind.DOUBLE})
        return decimal(MAX_PRECISION, max(one.scale, other.scale, floating))
    if kinds <= _NUMBERS:
        return Type(Kind.LONG if kinds <= _WHOLE else Kind.DOUBLE)
    if kinds == {Kind.DATE, Kind.TIMESTAMP}:
        return Type(Kind.TIMESTAMP)
    return replace(one, fields=_joined(one.fields, other.fields)) if len(kinds) == 1 else _TEXT


def has_types_of(schema: Schema, common: Schema) -> bool:
    """Whether each of its fields has the common type already."""
    known = by_name(common)

    def agrees(own: Type, shared: Type) -> bool:
        alike = replace(own, fields=()) == replace(shared, fields=())
        return alike and has_types_of(own.fields, shared.fields)

    return all(agrees(field.type, known[field.name.lower()].type) for field in schema)
