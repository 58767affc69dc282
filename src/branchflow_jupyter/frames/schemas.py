"""Arrow types as column types, and back."""

import pyarrow as pa

from ..model import limits
from ..model.contract import too_deep
from ..model.errors import Refused
from ..model.types import MAX_PRECISION, Field, Kind, Schema, Type, array_of, decimal, map_of
from .nanoseconds import FineTimestamp

_STORED = {
    Kind.INTEGER: pa.int32(),
    Kind.LONG: pa.int64(),
    Kind.FLOAT: pa.float32(),
    Kind.DOUBLE: pa.float64(),
    Kind.BOOLEAN: pa.bool_(),
    Kind.STRING: pa.string(),
    Kind.DATE: pa.date32(),
    Kind.TIMESTAMP: pa.timestamp("us"),
    Kind.TIMESTAMPTZ: pa.timestamp("us", "UTC"),
    Kind.BINARY: pa.binary(),
    Kind.NULL: pa.null(),
}
_OFFERED = {
    **{stored: kind for kind, stored in _STORED.items()},
    **dict.fromkeys((pa.int8(), pa.int16(), pa.uint8(), pa.uint16()), Kind.INTEGER),
    **dict.fromkeys((pa.uint32(), pa.uint64()), Kind.LONG),
    **dict.fromkeys((pa.large_string(), pa.string_view()), Kind.STRING),
    **dict.fromkeys((pa.large_binary(), pa.binary_view()), Kind.BINARY),
    pa.float16(): Kind.FLOAT,
    pa.date64(): Kind.DATE,
}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


def arrow_schema(schema: Schema, *, ids: bool = False) -> pa.Schema:
    return pa.schema([_arrow_field(field, ids) for field in schema])


def _arrow_field(field: Field, ids: bool) -> pa.Field:
    metadata = {"PARQUET:field_id": str(field.id)} if ids else None
    return pa.field(field.name, arrow_type(field.type, ids=ids), metadata=metadata)


def arrow_type(type_: Type, *, ids: bool = False) -> pa.DataType:
    members = [_arrow_field(field, ids) for field in type_.fields]
    match type_.kind:
        case Kind.DECIMAL:
            return pa.decimal128(type_.precision, type_.scale)
        case Kind.ARRAY:
            return pa.list_(members[0])
        case Kind.STRUCT:
            return pa.struct(members)
        case Kind.MAP:
            return pa.map_(members[0].with_nullable(False), members[1])
    return _STORED[type_.kind]


def is_list(type_: pa.DataType) -> bool:
    return isinstance(type_, _LISTS) and not pa.types.is_map(type_)


def offered_schema(schema: pa.Schema) -> Schema:
    return tuple(Field(field.name, offered_type(field.type, field.name)) for field in schema)


def offered_type(type_: pa.DataType, column: str, depth: int = 0) -> Type:
    """The column type that holds values of `type_`, or a refusal that says which cast to write."""

    def inner(member: pa.DataType) -> Type:
        return offered_type(member, column, depth + 1)

    if depth > limits.NESTING:
        raise too_deep(column)
    if isinstance(type_, pa.BaseExtensionType):
        return _extension_type(type_, column, depth)
    if pa.types.is_dictionary(type_) or pa.types.is_run_end_encoded(type_):
        return offered_type(type_.value_type, column, depth)
    if pa.types.is_map(type_):
        return map_of(inner(type_.key_type), inner(type_.item_type))
    if is_list(type_):
        return array_of(inner(type_.value_type))
    if pa.types.is_struct(type_):
        return Type(Kind.STRUCT, tuple(Field(member.name, inner(member.type)) for member in type_))
    if pa.types.is_timestamp(type_):
        return Type(Kind.TIMESTAMPTZ if type_.tz else Kind.TIMESTAMP)
    if pa.types.is_decimal(type_) and type_.scale <= MAX_PRECISION:
        scale = max(type_.scale, 0)
        return decimal(min(max(type_.precision - type_.scale, 0) + scale, MAX_PRECISION), scale)
    if pa.types.is_fixed_size_binary(type_):
        return Type(Kind.BINARY)
    if type_ in _OFFERED:
        return Type(_OFFERED[type_])
    raise unstorable(column, str(type_), duration=pa.types.is_duration(type_))


def _extension_type(type_: pa.BaseExtensionType, column: str, depth: int) -> Type:
    if isinstance(type_, FineTimestamp):
        return offered_type(type_.whole, column, depth)
    if type_.extension_name == "arrow.uuid":
        return Type(Kind.STRING)
    if type_.extension_name == "arrow.json":
        return offered_type(type_.storage_type, column, depth)
    raise unstorable(column, type_.extension_name)


def unstorable(column: str, type_name: str, *, duration: bool = False) -> Refused:
    as_number = "Make it a number of seconds, as in `.dt.total_seconds()`."
    as_text = "Make it text, as in `.astype(str)` in pandas or `.cast(pl.String)` in Polars."
    return Refused(
        f"Column {column!r} is of type {type_name}, which a dataset cannot hold. Nothing was written.",
        as_number if duration else as_text,
    ).quoting_nothing()
