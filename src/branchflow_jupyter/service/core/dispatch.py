"""Takes an operation to the function that handles it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .project import Call

F = TypeVar("F", bound=Callable[..., Any])


HANDLERS: dict[type, Callable[[Call, Any], Any]] = {}


def handles(function: F) -> F:
    """Registers `function(call, operation)` for the operation type that it is annotated with."""
    _, operation = inspect.signature(function).parameters.values()
    HANDLERS[operation.annotation] = function
    return function


@dataclass(frozen=True)
class Download:
    """A result that comes with bytes. Whoever receives it deletes the file."""

    result: Any
    path: Path
