"""JSON to values and back, with every number keeping the digits that it was written with."""

import json
from collections import Counter
from typing import Any

from .cells import Native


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
