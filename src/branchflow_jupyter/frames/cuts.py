"""A digest of the digits that timestamps lose, which tells apart batches that are stored alike."""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..model.types import Field, Kind, Schema
from .nanoseconds import Digits

Hashes = NDArray[np.uint64]

_BYTES_AT_ONCE = 2**18


def digest_of(batch: pa.RecordBatch, schema: Schema, digits: Mapping[int, Digits]) -> str:
    """A sum over the rows of a hash of each, with the `digits` that were cut from it, by field id.

    Stored identities hold these, so they use no library's hash, which could change with its version.
    """
    members = [_hashed(array, field, digits) for array, field in zip(batch.columns, schema, strict=True)]
    rows, cut = _of_struct(members, schema)
    return f"{int(rows[cut].sum()):016x}" if cut.any() else ""


def combined(digests: Iterable[str]) -> str:
    """The digest of several batches' rows."""
    numbers = [int(digest, 16) for digest in digests if digest]
    return f"{sum(numbers) % 2**64:016x}" if numbers else ""


_Hashed = tuple[Hashes, NDArray[np.bool_]]
"""A hash of each value, and whether anything was cut from it."""


def _hashed(array: pa.Array, field: Field, digits: Mapping[int, Digits]) -> _Hashed:
    kind, fields = field.type.kind, field.type.fields
    if array.null_count == len(array):
        return np.zeros(len(array), np.uint64), np.zeros(len(array), np.bool_)
    if fields:
        if kind is Kind.MAP:
            array = array.view(pa.list_(array.type.field(0)))
        items = array if kind is Kind.STRUCT else array.flatten()
        children = [items] if kind is Kind.ARRAY else items.flatten()
        members = [_hashed(child, member, digits) for child, member in zip(children, fields, strict=True)]
        hashes, cut = _of_struct(members, fields)
        if kind is not Kind.STRUCT:
            lengths = pc.list_value_length(array).fill_null(0).to_numpy()
            hashes, cut = _of_runs(hashes, lengths), _sums(cut.astype(np.uint64), lengths) > 0
    else:
        lost = digits.get(field.id, np.zeros(len(array), np.int64))
        hashes, cut = _mixed(_of_plain(array)) + lost.astype(np.uint64), lost > 0
    return _mixed(hashes) * array.is_valid().to_numpy(zero_copy_only=False), cut


def _of_struct(members: list[_Hashed], fields: Schema) -> _Hashed:
    salts = (int.from_bytes(hashlib.sha256(field.name.lower().encode()).digest()[:8]) for field in fields)
    named = [_mixed(hashes ^ np.uint64(salt)) for (hashes, _), salt in zip(members, salts, strict=True)]
    return _mixed(np.sum(named, axis=0)), np.logical_or.reduce([cut for _, cut in members])


def _of_plain(array: pa.Array) -> Hashes:
    if pa.types.is_floating(array.type):
        numbers = array.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)
    if pa.types.is_string(array.type) or pa.types.is_binary(array.type):
        return _of_bytes(array.cast(pa.large_binary()).fill_null(b""))
    if pa.types.is_decimal(array.type):
        words = np.frombuffer(array.buffers()[1], np.uint64, 2 * len(array), 16 * array.offset)
        return _mixed(words[::2]) + words[1::2]
    whole = array.cast(pa.int32()) if pa.types.is_date(array.type) else array
    return np.asarray(whole.cast(pa.int64()).fill_null(0)).view(np.uint64)


def _of_bytes(array: pa.Array) -> Hashes:
    ends = np.frombuffer(array.buffers()[1], np.int64, len(array) + 1, 8 * array.offset)
    # Each byte becomes several words on the way.
    if ends[-1] - ends[0] > _BYTES_AT_ONCE and (half := len(array) // 2):
        return np.concatenate([_of_bytes(array[:half]), _of_bytes(array[half:])])
    raw = np.frombuffer(array.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]]
    return _of_runs(raw.astype(np.uint64), np.diff(ends))


def _of_runs(items: Hashes, lengths: NDArray[np.int64]) -> Hashes:
    """One hash for each run of items, in which their order counts."""
    places = np.arange(len(items)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return _sums(_mixed(items + (places.astype(np.uint64) << np.uint64(8))), lengths)


def _sums(items: Hashes, lengths: NDArray[np.int64]) -> Hashes:
    totals, ends = np.concatenate([np.zeros(1, np.uint64), np.cumsum(items)]), np.cumsum(lengths)
    return np.asarray(totals[ends] - totals[ends - lengths])


def _mixed(words: Hashes) -> Hashes:
    """SplitMix64's step."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
