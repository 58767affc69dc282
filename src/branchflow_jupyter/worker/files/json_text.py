"""JSON to values and back, with every number keeping the digits that it was written with."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model import limits
from ...model.errors import BranchflowError, Refused
from .cells import Cells, Native, Wholes
from .report import excerpt, unreadable

BARE = "\x7f"
"""In Arrow's arrays it starts a number or a boolean. A text that starts with it has it twice."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError(f"has the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} twice")
    return members


DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=Native, parse_int=Native, parse_constant=Native, strict=False
)


def json_text(value: Any) -> Native | str:
    if isinstance(value, bool):
        return Native("true" if value else "false")
    if isinstance(value, dict):
        return "{" + ",".join(f"{json_text(key)}:{json_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    return value if isinstance(value, Native) else json.dumps(value, ensure_ascii=False)


def marked(value: Any) -> str:
    text = value if isinstance(value, str) else json_text(value)
    return BARE + text if type(text) is Native or text.startswith(BARE) else text


def unmarked(array: pa.Array, lines: Wholes) -> Cells:
    if pa.types.is_nested(array.type):
        return Cells(array, lines)
    texts = array.cast(pa.string())
    once, twice = (pc.starts_with(texts, start).fill_null(False) for start in (BARE, 2 * BARE))
    texts = pc.if_else(once, pc.utf8_slice_codeunits(texts, 1), texts) if once.true_count else texts
    return Cells(texts, lines, np.asarray(pc.and_not(once, twice)))


def not_json(place: str, near: str, cause: str) -> BranchflowError:
    """With nothing `near` the fault, the text ended too soon."""
    if not near:
        return unreadable(f"{place} is cut short: it ends within a JSON value", "Save or download it again.")
    hint = "Correct it. JSON has no comments, code fences or single quotes, and no comma after a last item."
    return unreadable(f"{place} is not valid JSON at {excerpt(near)}: {cause.rstrip('.')}", hint)


def too_deep() -> Refused:
    return Refused(f"A value is nested more than {limits.NESTING} levels deep.", "Flatten it.")


def half_a_character(text: str) -> BranchflowError:
    hint = "It was probably cut in the middle of an emoji. Complete or remove the escape."
    return unreadable(f"The text {excerpt(text)} holds half of a character, as a lone `\\u` escape", hint)
