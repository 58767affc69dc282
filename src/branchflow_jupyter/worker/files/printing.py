"""Values as the text that an export writes, and that an import reads back."""

import json
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def printed(array: pa.Array) -> pa.Array:
    """Nested values become JSON, and bytes become hexadecimal after `0x`."""
    type_ = array.type
    if pa.types.is_nested(type_):
        return pc.if_else(array.is_valid(), pa.array(_as_json(array), pa.string()), None)
    if pa.types.is_binary(type_):
        return pa.array([None if raw is None else f"0x{raw.hex()}" for raw in array.to_pylist()], pa.string())
    if pa.types.is_decimal(type_) and type_.scale > 6:
        # Arrow would write the small ones with an exponent.
        return pa.array([None if value is None else f"{value:f}" for value in array.to_pylist()], pa.string())
    if pa.types.is_timestamp(type_):
        texts = pc.replace_substring(array.cast(pa.timestamp("us")).cast(pa.string()), ".000000", "")
        return pc.binary_join_element_wise(texts, "Z", "") if type_.tz else texts
    texts = array.cast(pa.string())
    if pa.types.is_floating(type_):
        whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
        texts = pc.if_else(whole, pc.binary_join_element_wise(texts, ".0", ""), texts)
        for arrows, usual in _NOT_FINITE.items():
            texts = pc.if_else(pc.equal(texts, arrows), usual, texts)
    return texts


def _as_json(array: pa.Array) -> list[str]:
    type_ = array.type
    if pa.types.is_struct(type_):
        keys = [_quoted(name) for name in type_.names]
        members = zip(*map(_as_json, array.flatten()), strict=True)
        texts = ["{" + ",".join(map("{}:{}".format, keys, values)) + "}" for values in members]
    elif pa.types.is_map(type_):
        lists = array.view(pa.list_(type_.field(0)))
        names, values = lists.flatten().flatten()
        keys = [_quoted(name) for name in printed(names).to_pylist()]
        texts = _joined(lists, list(map("{}:{}".format, keys, _as_json(values))), "{}")
    elif pa.types.is_list(type_):
        texts = _joined(array, _as_json(array.flatten()), "[]")
    else:
        bare = pa.types.is_boolean(type_) or pa.types.is_integer(type_) or pa.types.is_decimal(type_)
        floating = pa.types.is_floating(type_)
        texts = [
            text if bare or (floating and text not in _NOT_FINITE.values()) else _quoted(text)
            for text in printed(array).to_pylist()
        ]
    return [
        text if valid else "null" for text, valid in zip(texts, array.is_valid().to_pylist(), strict=True)
    ]


def _joined(lists: pa.Array, items: list[str], brackets: str) -> list[str]:
    rest = iter(items)
    lengths = pc.list_value_length(lists).fill_null(0).to_pylist()
    return [brackets[0] + ",".join(islice(rest, length)) + brackets[1] for length in lengths]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
