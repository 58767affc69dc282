"""A run of the JSON values of one column or field, as Python decoded them or as Arrow parsed them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.types import Kind
from .cells import Cells, Wholes
from .json_text import json_text

BARE = "\x7f"
"""Starts a text that Arrow was given in place of a number or a boolean."""

FORMS: dict[type, Kind] = {dict: Kind.STRUCT, list: Kind.ARRAY}


@dataclass(frozen=True)
class Decoded:
    """Each value is None, text, a boolean, a dict or a list."""

    values: Sequence[Any]
    lines: Sequence[int]

    def cells(self) -> Cells:
        texts = [each if each is None or isinstance(each, str) else json_text(each) for each in self.values]
        return Cells.of(texts, self.lines)

    def forms(self) -> set[Kind]:
        return {FORMS.get(type_, Kind.STRING) for type_ in set(map(type, self.values)) - {type(None)}}

    def missing(self) -> pa.Array:
        return pa.array([value is None for value in self.values], pa.bool_())

    def lengths(self) -> Wholes:
        return np.array([len(value or ()) for value in self.values], np.int64)

    def keys(self) -> Iterable[str]:
        return dict.fromkeys(key for value in self.values if value for key in value)

    def member(self, key: str) -> "Decoded":
        return Decoded([value.get(key) if value else None for value in self.values], self.lines)

    def items(self, part: str) -> "Decoded":
        """Each `element` of the lists, or each `key` or `value` of the dicts."""
        items = [
            item for each in self.values if each for item in (each.values() if part == "value" else each)
        ]
        return Decoded(items, np.repeat(np.array(self.lines, np.int64), self.lengths()).tolist())


@dataclass(frozen=True)
class Parsed:
    """The array's type has only nulls, strings, structs and lists."""

    array: pa.Array
    lines: Wholes

    def cells(self) -> Cells:
        texts = self.array.cast(pa.string())
        bare = pc.starts_with(texts, BARE).fill_null(False)
        texts = pc.ascii_ltrim(texts, BARE) if bare.true_count else texts
        return Cells(texts, self.lines, bare.to_numpy(zero_copy_only=False))

    def missing(self) -> pa.Array:
        return self.array.is_null()

    def lengths(self) -> Wholes:
        if not pa.types.is_list(self.array.type):
            return np.zeros(len(self.array), np.int64)
        return np.asarray(pc.list_value_length(self.array).fill_null(0), np.int64)

    def keys(self) -> Iterable[str]:
        return list(self.array.type.names) if pa.types.is_struct(self.array.type) else ()

    def member(self, key: str) -> "Parsed":
        place = self.array.type.get_field_index(key) if pa.types.is_struct(self.array.type) else -1
        return Parsed(
            pc.struct_field(self.array, place) if place >= 0 else pa.nulls(len(self.array)), self.lines
        )

    def items(self, _: str) -> "Parsed":
        items = self.array.flatten() if pa.types.is_list(self.array.type) else pa.nulls(0)
        return Parsed(items, np.repeat(self.lines, self.lengths()))


Values = Decoded | Parsed
