"""How a call learns that nobody is waiting for its answer any more."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..model.errors import BranchflowError, Unavailable

Stop = Callable[[BranchflowError], None]

_SECONDS_TO_STOP = 10


class Cancellation:
    """Belongs to one call. Any thread may cancel it."""

    def __init__(self) -> None:
        self.reason: BranchflowError | None = None
        self._stops: list[Stop] = []
        self._changed = threading.Condition()

    def cancel(self, reason: BranchflowError) -> None:
        with self._changed:
            if self.reason is None:
                self.reason = reason
                self._changed.notify_all()
                for stop in self._stops:
                    stop(reason)

    def check(self) -> None:
        if self.reason:
            raise self.reason

    def wait(self, seconds: float) -> bool:
        """Sleep, and say whether the call has been cancelled."""
        with self._changed:
            return self._changed.wait_for(lambda: self.reason is not None, seconds)

    @contextmanager
    def stopping(self, stop: Stop) -> Iterator[None]:
        """Have `stop` called if the call is cancelled during the block. Raises if it was cancelled before."""
        with self._changed:
            self.check()
            self._stops.append(stop)
        try:
            yield
        finally:
            with self._changed:
                self._stops.remove(stop)


class OpenCalls:
    """The calls that are being answered, which a shutdown must not leave behind."""

    def __init__(self) -> None:
        self._calls: set[Cancellation] = set()
        self._changed = threading.Condition()
        self._closed = False

    @contextmanager
    def including(self, call: Cancellation) -> Iterator[None]:
        with self._changed:
            if self._closed:
                call.cancel(_shut_down())
            self._calls.add(call)
        try:
            yield
        finally:
            with self._changed:
                self._calls.discard(call)
                self._changed.notify_all()

    def close(self) -> None:
        """Cancel them and any that come later, and wait for them to end."""
        with self._changed:
            self._closed = True
            for call in self._calls:
                call.cancel(_shut_down())
            self._changed.wait_for(lambda: not self._calls, _SECONDS_TO_STOP)


def _shut_down() -> Unavailable:
    return Unavailable("Branchflow was shut down before it could answer.", "Try again once it is running.")
