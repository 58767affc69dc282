"""A user's line to a project, which every handle shares."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO, Protocol, TypeVar

from ..api import Operation
from ..api.cancellation import Cancellation
from ..api.requests import identity_shown
from ..api.runs import RunInfo
from .transport import Transport, Upload

R = TypeVar("R")


class Progress(Protocol):
    """Shows a run while its caller waits for it."""

    def update(self, info: RunInfo) -> None: ...

    def close(self) -> None: ...


class Link:
    def __init__(self, transport: Transport, user: str) -> None:
        self.transport = transport
        self.user = user
        self.show_progress: Callable[[RunInfo], Progress] | None = None
        """Called for a run that takes long enough to be worth showing."""
        self.requests_seen: dict[int, str] = {}
        """The identity of each request as this line last showed it."""

    def call(
        self, operation: Operation[R], upload: Upload | None = None, cancellation: Cancellation | None = None
    ) -> R:
        result = self.transport.call(operation, self.user, upload, cancellation)
        self.requests_seen |= identity_shown(operation, result)
        return result

    def download(self, operation: Operation[R]) -> AbstractContextManager[tuple[R, IO[bytes]]]:
        return self.transport.download(operation, self.user)
