"""What the handles need from a way of reaching the service."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO, Protocol, TypeVar

from ..api import Operation
from ..api.cancellation import Cancellation

R = TypeVar("R")

Upload = Callable[[IO[bytes]], None]
"""Writes the bytes that go with an operation."""


class Transport(Protocol):
    in_step: bool
    """Whether the caller is a step, and reaches only its own inputs."""

    def call(
        self,
        operation: Operation[R],
        user: str,
        upload: Upload | None = None,
        cancellation: Cancellation | None = None,
    ) -> R: ...

    def download(self, operation: Operation[R], user: str) -> AbstractContextManager[tuple[R, IO[bytes]]]: ...
