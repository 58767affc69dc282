"""Values as JSON, for storing, sending and hashing."""

import hashlib
import json
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def adapter(shape: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # Loading the magics must not pay for this.

    return TypeAdapter(shape)


def encode(value: object, shape: Any = None) -> bytes:
    """One line of JSON."""
    return adapter(shape or cast(Any, type(value))).dump_json(value)


def decode(shape: type[T], text: str | bytes) -> T:
    value: T = adapter(cast(Any, shape)).validate_json(text)
    return value


def converted(value: object, shape: type[T]) -> T:
    """A value as another type that has the same fields, or some of them."""
    return decode(shape, encode(value))


def digest(*parts: object) -> str:
    """The SHA-256 of plain values. Stored identities depend on this never changing."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
