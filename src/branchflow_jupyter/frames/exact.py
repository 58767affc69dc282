"""Converts Arrow data to a dataset's types, refusing whatever would round, wrap or drop a value."""

import uuid
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from ..model.contract import Registry
from ..model.errors import Refused
from ..model.types import Field, Kind, Schema, Type
from . import cuts
from .nanoseconds import Digits, FineTimestamp, has_digits, split
from .schemas import arrow_schema, arrow_type, is_list, offered_type

_WHOLE = (Kind.INTEGER, Kind.LONG)
_NUMBERS = (*_WHOLE, Kind.FLOAT, Kind.DOUBLE, Kind.DECIMAL)
_TIMES = (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)
_CANNOT = (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError)


class Conformer:
    """Gives batches the types of `schema`, column by column in order.

    A column named in `declared` is converted from any type, so long as every value survives.
    `infinite` is for DuckDB's batches, whose timestamps can be.
    """

    def __init__(
        self, schema: Schema, registry: Registry, declared: Collection[str] = (), *, infinite: bool = False
    ) -> None:
        self.schema = schema
        self.arrow_schema = arrow_schema(schema, ids=True)
        self.registry = registry
        self.declared = {name.lower() for name in declared}
        self.notes: dict[str, None] = {}
        self.cut = ""
        """A digest of the digits below a microsecond that the batches so far have lost."""
        self._infinite = infinite
        self._digits: dict[int, Digits] = {}

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [
            self._convert(array, field, field.name, field.name.lower() in self.declared)
            for array, field in zip(batch.columns, self.schema, strict=True)
        ]
        conformed = pa.RecordBatch.from_arrays(columns, schema=self.arrow_schema)
        if self._digits:
            self.cut = cuts.combined([self.cut, cuts.digest_of(conformed, self.schema, self._digits)])
            self._digits = {}
        return conformed

    def _convert(self, array: pa.Array, field: Field, path: str, declared: bool) -> pa.Array:
        array, target = _plain(array), arrow_type(field.type, ids=True)
        if array.null_count == len(array):
            return pa.nulls(len(array), target)
        offered = offered_type(array.type, path)
        kinds = (offered.kind, field.type.kind)
        if kinds == (Kind.STRUCT, Kind.STRUCT):
            return self._struct(array, field, path, declared)
        if kinds == (Kind.ARRAY, Kind.ARRAY):
            (element,) = field.type.fields
            values = self._convert(array.flatten(), element, f"{path}.{element.name}", declared)
            return pa.ListArray.from_arrays(offsets_of(array), values, target, mask=array.is_null())
        if field.type.kind is Kind.MAP and (offered.kind is Kind.MAP or _holds_entries(array)):
            return self._map(array, field, path, declared)
        if offered.kind is not field.type.kind and not declared:
            raise self.registry.mismatch(path, field, str(offered)).quoting_nothing()
        if has_digits(array.type):
            array = self._to_microseconds(array, field, path)
        try:
            return (
                array.cast(target)
                if offered.kind is field.type.kind
                else _declared_cast(array, offered, field.type)
            )
        except _CANNOT:
            raise self._unfit(path, offered, field) from None

    def _struct(self, array: pa.Array, field: Field, path: str, declared: bool) -> pa.Array:
        children = {
            member.name.lower(): child for member, child in zip(array.type, array.flatten(), strict=True)
        }
        absent = pa.nulls(len(array))
        converted = [
            self._convert(
                children.pop(member.name.lower(), absent), member, f"{path}.{member.name}", declared
            )
            for member in field.type.fields
        ]
        if any(child.null_count < len(child) for child in children.values()):
            raise self._unfit(path, offered_type(array.type, path), field)
        members = list(arrow_type(field.type, ids=True))
        return pa.StructArray.from_arrays(converted, fields=members, mask=array.is_null())

    def _map(self, array: pa.Array, field: Field, path: str, declared: bool) -> pa.Array:
        if pa.types.is_map(array.type):
            array = array.view(pa.list_(array.type.field(0)))
        entries = array.flatten()
        keys, values = (
            self._convert(child, member, f"{path}.{member.name}", declared)
            for child, member in zip(
                entries.flatten() if len(entries) else [entries] * 2, field.type.fields, strict=True
            )
        )
        if keys.null_count or _repeats_a_key(array, keys):
            raise Refused(
                f"A map in column {path!r} has a null or a repeated key. Nothing was written.",
                "Remove those entries, or store an array of structs.",
            ).quoting_nothing()
        target = arrow_type(field.type, ids=True)
        return pa.MapArray.from_arrays(offsets_of(array), keys, values, target, mask=array.is_null())

    def _to_microseconds(self, array: pa.Array, field: Field, path: str) -> pa.Array:
        whole, digits = split(array, infinite=self._infinite)
        if digits.any():
            self.notes[f"Digits below a microsecond were cut from {path!r}."] = None
            self._digits[field.id] = digits
        return whole

    def _unfit(self, path: str, offered: Type, field: Field) -> Refused:
        holder, wanted = self.registry.holder_of(path), field.type
        return Refused(
            f"Column {path!r} of {self.registry.dataset!r} is {wanted}{f' on {holder}' if holder else ''}, and "
            f"some of the {offered} values given for it do not fit exactly. Nothing was written.",
            f"Round or cast them yourself{self.registry.how_to_cast(path, field)}, "
            "or put them in a column of a wider type.",
        ).quoting_nothing()


def _plain(array: pa.Array) -> pa.Array:
    """The same values, without an encoding or a layout that few kernels accept."""
    type_ = array.type
    if isinstance(type_, pa.BaseExtensionType) and not isinstance(type_, FineTimestamp):
        if type_.extension_name != "arrow.uuid":
            return _plain(array.storage)
        return pa.array([raw and str(uuid.UUID(bytes=raw)) for raw in array.storage.to_pylist()], pa.string())
    if pa.types.is_dictionary(type_):
        return _plain(array.dictionary).take(array.indices)
    if pa.types.is_run_end_encoded(type_):
        return _plain(pc.run_end_decode(array))
    if pa.types.is_string_view(type_):
        return array.cast(pa.large_string())
    return array.cast(pa.large_binary()) if pa.types.is_binary_view(type_) else array


def offsets_of(lists: pa.Array) -> pa.Array:
    """Those of `lists` within `lists.flatten()`."""
    ends = pc.cumulative_sum_checked(pc.list_value_length(lists).fill_null(0).cast(pa.int32()))
    return pa.concat_arrays([pa.array([0], pa.int32()), ends])


def _holds_entries(array: pa.Array) -> bool:
    if not is_list(array.type):
        return False
    element = array.type.value_type
    return not len(array.flatten()) or (pa.types.is_struct(element) and element.names == ["key", "value"])


def _repeats_a_key(lists: pa.Array, keys: pa.Array) -> bool:
    if not len(keys):
        return False
    offsets = offsets_of(lists)
    rows = pc.list_parent_indices(pa.ListArray.from_arrays(offsets, keys))
    if pa.types.is_nested(keys.type):
        keys = pa.array(map(repr, keys.to_pylist()))
    return bool(
        pa.table({"row": rows, "key": keys}).group_by(["row", "key"]).aggregate([]).num_rows < len(keys)
    )


def _declared_cast(array: pa.Array, offered: Type, wanted: Type) -> pa.Array:
    """Numbers are compared as people write them, so the double 1.1 is the decimal 1.10 and 1.005 is not."""
    target = arrow_type(wanted)
    if Kind.STRING in (offered.kind, wanted.kind) and not (offered.fields or wanted.fields):
        if wanted.kind is Kind.FLOAT:
            return _declared_cast(array.cast(pa.float64()), Type(Kind.DOUBLE), wanted)
        return array.cast(target)
    if offered.kind in _NUMBERS and wanted.kind in _NUMBERS:
        return _number(array, offered, wanted)
    if {offered.kind, wanted.kind} <= {*_TIMES} or {offered.kind, wanted.kind} <= {Kind.BOOLEAN, *_WHOLE}:
        if offered.kind is Kind.TIMESTAMPTZ:
            array = array.cast(pa.timestamp("us", "UTC"))
        converted = array.cast(target)
        if converted.cast(array.type).equals(array):
            return converted
    raise pa.ArrowInvalid("inexact")


def _number(array: pa.Array, offered: Type, wanted: Type) -> pa.Array:
    target = arrow_type(wanted)
    if wanted.kind in _WHOLE or (offered.kind in _WHOLE and wanted.kind is not Kind.DECIMAL):
        return array.cast(target)
    converted = array.cast(pa.string()).cast(target)
    if wanted.kind is Kind.DECIMAL or offered.kind is Kind.FLOAT:
        return converted
    back = converted.cast(pa.string()).cast(array.type)
    if not back.cast(pa.string()).equals(array.cast(pa.string())):
        raise pa.ArrowInvalid("inexact")
    return converted
