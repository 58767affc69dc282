"""Typed values that a branch gives its transformations."""

import ast
import datetime
import json
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any

from . import limits
from .codec import digest
from .errors import Invalid


class VariableType(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    LIST = "list"


@dataclass(frozen=True)
class Value:
    type: VariableType
    text: str
    """The one spelling of the value. For a secret, the name under which the vault keeps it."""
    secret: bool = False

    @property
    def identity(self) -> str:
        return digest(self.type, self.text, self.secret)

    @property
    def python(self) -> Any:
        if self.type is VariableType.TEXT:
            return self.text
        if self.type is VariableType.DATE:
            return datetime.date.fromisoformat(self.text)
        return json.loads(self.text)

    def __str__(self) -> str:
        if self.secret:
            return "(secret)"
        return repr(self.text) if self.type is VariableType.TEXT else self.text


_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# Unless a type is given, digits that a number would not keep are an identifier: 007, +4412, 12e45.
_PLAIN_NUMBER = re.compile(r"-?((0|[1-9]\d{0,17})(\.\d+)?|\.\d+|[1-9](\.\d+)?[eE][-+]?\d\d?)", re.ASCII)
_EXAMPLES = {
    VariableType.NUMBER: "15 or 0.25, with no more digits than a double keeps",
    VariableType.BOOLEAN: "true or false",
    VariableType.DATE: "2024-01-31",
    VariableType.LIST: '["JFK", "LGA"] or [1, 2], with items all of one type',
}


def parse_value(text: str, type_: VariableType | None = None) -> Value:
    """Read `text` as `type_`, or as the type that it looks like."""
    if len(text) > limits.VARIABLE_CHARACTERS:
        raise Invalid(
            f"A variable can hold at most {limits.VARIABLE_CHARACTERS:,} characters.",
            "Import it as a dataset.",
        )
    wanted = type_ or guess_type(text)
    try:
        return Value(wanted, _spelling(text, wanted))
    except (ValueError, SyntaxError, RecursionError):
        hint = f"Write it like {_EXAMPLES[wanted]}, or use `--type text`."
        raise Invalid(f"{text[:80]!r} is not a {wanted}.", hint) from None


def value_of(value: object) -> Value:
    """The variable value for a Python one."""
    if isinstance(value, str):
        return parse_value(value, VariableType.TEXT)
    if isinstance(value, list | tuple):
        return parse_value(repr(list(value)), VariableType.LIST)
    if isinstance(value, bool):
        return parse_value(str(value), VariableType.BOOLEAN)
    return parse_value(
        str(value), VariableType.DATE if isinstance(value, datetime.date) else VariableType.NUMBER
    )


def guess_type(text: str) -> VariableType:
    if text.lower() in ("true", "false"):
        return VariableType.BOOLEAN
    if _PLAIN_NUMBER.fullmatch(text):
        return VariableType.NUMBER
    if _DATE.fullmatch(text):
        return VariableType.DATE
    return VariableType.LIST if text.startswith("[") and text.endswith("]") else VariableType.TEXT


def _spelling(text: str, type_: VariableType) -> str:
    match type_:
        case VariableType.TEXT:
            return text
        case VariableType.DATE if _DATE.fullmatch(text):
            return datetime.date.fromisoformat(text).isoformat()
        case VariableType.BOOLEAN if text.lower() in ("true", "false"):
            return text.lower()
        case VariableType.NUMBER if _NUMBER.fullmatch(text) and _fits(text):
            return json.dumps(int(text) if text.lstrip("+-").isdigit() else float(text), allow_nan=False)
        case VariableType.LIST:
            return json.dumps(_items(text), ensure_ascii=False)
    raise ValueError(text)


def _fits(number: str) -> bool:
    """A fraction is kept as a double, which must not round what was typed."""
    return number.lstrip("+-").isdigit() or Decimal(repr(float(number))) == Decimal(number)


def _items(text: str) -> list[Any]:
    """A list as JSON or Python writes it, or as plain words between commas."""

    inner = text.removeprefix("[").removesuffix("]")
    if "'" in inner or '"' in inner or not inner.strip():
        items = ast.literal_eval(f"[{inner}]")
    else:
        words = [word.strip() for word in inner.split(",")]
        typed = {guess_type(word) for word in words} in ({VariableType.NUMBER}, {VariableType.BOOLEAN})
        items = [parse_value(word).python for word in words] if typed else words
    kinds = {float if type(item) is int else type(item) for item in items}
    if (
        len(kinds) > 1
        or not kinds <= {str, float, bool}
        or (kinds == {float} and not all(map(math.isfinite, items)))
    ):
        raise ValueError(text)
    return list(items)
