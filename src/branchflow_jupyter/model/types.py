"""The fourteen column types, and schemas made of them."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

DEFAULT_PRECISION = 19
MAX_PRECISION = 38


class Kind(StrEnum):
    INTEGER = "Integer"
    LONG = "Long"
    FLOAT = "Float"
    DOUBLE = "Double"
    DECIMAL = "Decimal"
    BOOLEAN = "Boolean"
    STRING = "String"
    DATE = "Date"
    TIMESTAMP = "Timestamp"
    TIMESTAMPTZ = "Timestamp with time zone"
    BINARY = "Binary"
    ARRAY = "Array"
    STRUCT = "Struct"
    MAP = "Map"
    NULL = "Null"
    """What a result offers for a column with no values. It is never stored."""


_SQL = {
    Kind.INTEGER: "integer",
    Kind.LONG: "bigint",
    Kind.FLOAT: "float",
    Kind.DOUBLE: "double",
    Kind.BOOLEAN: "boolean",
    Kind.STRING: "varchar",
    Kind.DATE: "date",
    Kind.TIMESTAMP: "timestamp",
    Kind.TIMESTAMPTZ: "timestamptz",
    Kind.BINARY: "blob",
    Kind.NULL: '"null"',
}


@dataclass(frozen=True)
class Type:
    kind: Kind
    fields: "tuple[Field, ...]" = ()
    """A struct's fields, an array's `element`, or a map's `key` and `value`."""
    precision: int = 0
    scale: int = 0

    def __str__(self) -> str:
        if self.kind is Kind.DECIMAL:
            return f"Decimal({self.precision},{self.scale})"
        if self.kind is Kind.STRUCT:
            return f"Struct<{', '.join(f'{field.name}: {field.type}' for field in self.fields)}>"
        inner = ", ".join(str(field.type) for field in self.fields)
        return f"{self.kind}<{inner}>" if inner else str(self.kind)

    @property
    def sql(self) -> str:
        """The type in DuckDB's spelling."""
        match self.kind:
            case Kind.DECIMAL:
                return f"decimal({self.precision},{self.scale})"
            case Kind.ARRAY:
                return f"{self.fields[0].type.sql}[]"
            case Kind.MAP:
                return f"map({self.fields[0].type.sql}, {self.fields[1].type.sql})"
            case Kind.STRUCT:
                return f"struct({', '.join(f'{quoted(f.name)} {f.type.sql}' for f in self.fields)})"
        return _SQL[self.kind]


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    id: int = 0
    """The Iceberg field id, or 0 until the contract gives one."""


Schema = tuple[Field, ...]


def widened(precision: int) -> int:
    """The digits that a new decimal column gets: all that fit in 64 bits, which engines handle much the quicker."""
    return max(precision, 18)


def decimal(precision: int = DEFAULT_PRECISION, scale: int = 2) -> Type:
    return Type(Kind.DECIMAL, precision=precision, scale=scale)


def array_of(element: Type) -> Type:
    return Type(Kind.ARRAY, (Field("element", element),))


def map_of(key: Type, value: Type) -> Type:
    return Type(Kind.MAP, (Field("key", key), Field("value", value)))


def by_name(schema: Schema) -> dict[str, Field]:
    """Fields by their lower-case name: case never tells two columns apart."""
    return {field.name.lower(): field for field in schema}


def walk(schema: Schema, prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Every field at every depth, with its dotted path."""
    for field in schema:
        yield prefix + field.name, field
        yield from walk(field.type.fields, f"{prefix}{field.name}.")


def field_ids(schema: Schema) -> set[int]:
    return {field.id for _, field in walk(schema)}


def with_ids(schema: Schema, ids: Collection[int]) -> Schema:
    """The fields of `schema` that have one of `ids`, less any that this leaves with none of its own fields."""
    found = []
    for field in schema:
        members = with_ids(field.type.fields, ids)
        whole = len(members) == len(field.type.fields)
        if field.id in ids and (whole or (members and field.type.kind is Kind.STRUCT)):
            found.append(replace(field, type=replace(field.type, fields=members)))
    return tuple(found)


def numbered(schema: Schema, ids: Iterator[int] | None = None) -> Schema:
    """`schema` with fresh field ids, for rows that belong to no dataset."""
    counter = ids or itertools.count(1)
    return tuple(
        Field(
            field.name,
            id=next(counter),
            type=replace(field.type, fields=numbered(field.type.fields, counter)),
        )
        for field in schema
    )


def quoted(name: str) -> str:
    """`name` as a SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """`text` as a SQL string."""
    return "'" + text.replace("'", "''") + "'"
