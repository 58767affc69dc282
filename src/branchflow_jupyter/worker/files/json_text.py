"""JSON to values and back, with every number keeping the digits that it was written with."""

import json
from collections import Counter
from typing import Any

from ...model import limits
from ...model.errors import Invalid, Refused
from .cells import Native
from .report import excerpt


class RepeatedKey(ValueError):
    """An object has this key twice, so one of its values would be lost."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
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


def not_json(place: str, near: str, cause: str) -> Invalid:
    """With nothing `near` the fault, the text ended too soon."""
    if not near:
        return Invalid(
            f"{place} is cut short: it ends within a JSON value. Nothing was loaded.",
            "Save or download it again.",
        )
    return Invalid(
        f"{place} is not valid JSON at {excerpt(near)}: {cause.rstrip('.')}. Nothing was loaded.",
        "Correct it. JSON has no comments, code fences or single quotes, and no comma after a last item.",
    )


def too_deep() -> Refused:
    return Refused(f"A value is nested more than {limits.NESTING} levels deep.", "Flatten it.")


def half_a_character(text: str) -> Invalid:
    return Invalid(
        f"The text {excerpt(text)} holds half of a character, as a lone `\\u` escape. Nothing was loaded.",
        "It was probably cut in the middle of an emoji. Complete or remove the escape.",
    )
