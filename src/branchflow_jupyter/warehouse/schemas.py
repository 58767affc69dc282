"""Column types as Iceberg's."""

from functools import lru_cache

from pyiceberg import types
from pyiceberg.schema import Schema as IcebergSchema

from ..model import contract
from ..model.types import Field, Kind, Schema, Type

_PRIMITIVES: dict[Kind, types.IcebergType] = {
    Kind.INTEGER: types.IntegerType(),
    Kind.LONG: types.LongType(),
    Kind.FLOAT: types.FloatType(),
    Kind.DOUBLE: types.DoubleType(),
    Kind.BOOLEAN: types.BooleanType(),
    Kind.STRING: types.StringType(),
    Kind.DATE: types.DateType(),
    Kind.TIMESTAMP: types.TimestampType(),
    Kind.TIMESTAMPTZ: types.TimestamptzType(),
    Kind.BINARY: types.BinaryType(),
}


@lru_cache(maxsize=1024)
def iceberg_schema(schema: Schema, schema_id: int) -> IcebergSchema:
    try:
        return IcebergSchema(*map(_field, schema), schema_id=schema_id)
    except ValueError:
        # The contract admits no such columns, but a saved draft may have them.
        if paths := contract.clashes(schema):
            raise contract.clashing_paths(paths[0]) from None
        raise


def _field(field: Field) -> types.NestedField:
    return types.NestedField(field.id, field.name, _type(field.type), required=False)


def _type(type_: Type) -> types.IcebergType:
    match type_.kind, type_.fields:
        case Kind.DECIMAL, _:
            return types.DecimalType(type_.precision, type_.scale)
        case Kind.STRUCT, members:
            return types.StructType(*map(_field, members))
        case Kind.ARRAY, (element,):
            return types.ListType(element.id, _type(element.type), element_required=False)
        case Kind.MAP, (key, value):
            return types.MapType(key.id, _type(key.type), value.id, _type(value.type), value_required=False)
    return _PRIMITIVES[type_.kind]
