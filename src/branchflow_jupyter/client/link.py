"""A user's line to a project, which every handle shares."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO, Protocol, TypeVar

from ..api import Operation
from ..api.cancellation import Cancellation
from ..api.requests import identity_shown
from ..api.rows import DatasetRef, FindSensitive
from ..api.runs import RunInfo
from ..model.definitions import Sensitivity
from ..model.errors import BranchflowError, Problem
from .transport import Transport, Upload
from .withheld import fit_to_save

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
        with self.guarding():
            return self.call_unguarded(operation, upload, cancellation)

    def call_unguarded(
        self, operation: Operation[R], upload: Upload | None = None, cancellation: Cancellation | None = None
    ) -> R:
        """Its errors may quote any rows, so it is for live screens and for use inside `guarding`."""
        result = self.transport.call(operation, self.user, upload, cancellation)
        self.requests_seen |= identity_shown(operation, result)
        return result

    def download(self, operation: Operation[R]) -> AbstractContextManager[tuple[R, IO[bytes]]]:
        """Unguarded, too."""
        return self.transport.download(operation, self.user)

    @contextmanager
    def guarding(
        self, level: Sensitivity | None = None, sources: tuple[DatasetRef, ...] = ()
    ) -> Iterator[None]:
        """Withhold what an error could quote, unless `level` may be saved and none of `sources` is sensitive now."""
        try:
            yield
        except BranchflowError as error:
            # What a step raises passes its run's gate.
            if self.transport.in_step or (Problem.of(error).may_quote and self._storable(level, sources)):
                raise
            raise fit_to_save(error, self.call_unguarded) from None

    def _storable(self, level: Sensitivity | None, sources: tuple[DatasetRef, ...]) -> bool:
        return bool(level and level.storable and not self.call(FindSensitive(sources)))
