"""Values as JSON, for storing, sending and hashing."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def adapter(shape: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # Loading the magics must not pay for this.

    return TypeAdapter(shape)


def encode(value: object, shape: Any = None, *, without: Any = None) -> bytes:
    """One line of JSON."""
    return adapter(shape or cast(Any, type(value))).dump_json(value, exclude=without)


def decode(shape: type[T], text: str | bytes) -> T:
    value: T = adapter(cast(Any, shape)).validate_json(text)
    return value


def converted(value: object, shape: type[T]) -> T:
    """A value as another type that has the same fields, or some of them."""
    return decode(shape, encode(value))


def all_converted(values: Sequence[object], shape: type[T]) -> tuple[T, ...]:
    """The same for values of one type, in one pass."""
    if not values:
        return ()
    found: tuple[T, ...] = _many(shape).validate_json(_many(type(values[0])).dump_json(tuple(values)))
    return found


def _many(shape: Any) -> "TypeAdapter[Any]":
    return adapter(tuple[shape, ...])


def digest(*parts: object) -> str:
    """The SHA-256 of plain values. Stored identities depend on this never changing."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
