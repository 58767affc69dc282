"""SQL for values as the text that an export writes, and that an import reads back."""

import json
from functools import partial

from ...model.types import Kind, Type, literal


def printed(value: str, type_: Type, depth: int = 0) -> str:
    """Nested values become JSON, and bytes become hexadecimal after `0x`."""
    item, members, text = f"item{depth}", [field.type for field in type_.fields], f"{value}::varchar"
    inner = partial(_json, depth=depth + 1)
    match type_.kind:
        case Kind.BINARY:
            return f"('0x' || lower(hex({value})))"
        case Kind.TIMESTAMPTZ:
            return f"if(isfinite({value}), make_timestamp(epoch_us({value}))::varchar || 'Z', {text})"
        case Kind.FLOAT | Kind.DOUBLE:
            return f"if(isfinite({value}), {text}, if(isnan({value}), 'NaN', replace({text}, 'inf', 'Infinity')))"
        case Kind.DECIMAL if type_.scale == type_.precision:
            return f"replace({text}, '.', '0.')"
        case Kind.ARRAY:
            items = f"list_transform({value}, lambda {item}: {inner(item, members[0])})"
        case Kind.MAP:
            key, entry = printed(f"{item}.key", members[0], depth + 1), inner(f"{item}.value", members[1])
            items = f"list_transform(map_entries({value}), lambda {item}: to_json({key}) || ':' || {entry})"
        case Kind.STRUCT:
            keys = (literal(json.dumps(field.name, ensure_ascii=False) + ":") for field in type_.fields)
            values = (inner(f"struct_extract_at({value}, {at})", each) for at, each in enumerate(members, 1))
            items = f"[{', '.join(map('{} || {}'.format, keys, values))}]"
        case _:
            return text
    opening, closing = "[]" if type_.kind is Kind.ARRAY else "{}"
    # `array_to_string` is a macro that repeats its argument, which would multiply the work at each level.
    joined = f"concat('{opening}', list_aggr({items}, 'string_agg', ','), '{closing}')"
    return f"if({value} is null, null, {joined})"


def _json(value: str, type_: Type, depth: int) -> str:
    text = printed(value, type_, depth)
    if type_.kind in (Kind.FLOAT, Kind.DOUBLE):
        text = f"if(isfinite({value}), {value}::varchar, to_json({text})::varchar)"
    elif not type_.fields and type_.kind not in (Kind.BOOLEAN, Kind.INTEGER, Kind.LONG, Kind.DECIMAL):
        text = f"to_json({text})::varchar"
    return f"coalesce({text}, 'null')"
