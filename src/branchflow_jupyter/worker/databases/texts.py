"""Spells values for a server a column at a time, which is many times as fast as a driver's value at a time."""

import pyarrow as pa
import pyarrow.compute as pc


def as_text(values: pa.Array) -> pa.Array:
    """With every digit. Bytes are in hex, and a time with a zone is in UTC and does not say so."""
    if is_binary(values):
        return pa.array([None if each is None else each.hex() for each in values.to_pylist()], pa.string())
    if pa.types.is_floating(values.type):
        values = values.cast(pa.float64())
    elif pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("us"))
    texts = values.cast(pa.string())
    if pa.types.is_decimal(values.type) and pc.match_substring(texts, "E").true_count:
        return pa.array([None if each is None else f"{each:f}" for each in values.to_pylist()], pa.string())
    return texts


def is_binary(values: pa.Array) -> bool:
    return bool(pa.types.is_binary(values.type) or pa.types.is_large_binary(values.type))


def joined(*parts: pa.Array | str, by: str = "") -> pa.Array:
    """Null where a part is."""
    return pc.binary_join_element_wise(*parts, by)


def quoted(texts: pa.Array, mark: str, escape: str) -> pa.Array:
    """Between two of `mark`, with `escape` before that and before itself."""
    for special in dict.fromkeys((escape, mark)):
        texts = pc.replace_substring(texts, special, escape + special)
    return joined(mark, texts, mark)
