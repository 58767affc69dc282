"""A worker's line to the service."""

import contextlib
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from ..model.errors import Problem
from ..model.types import Schema
from .protocol import END_OF_OUTPUT, Accept, Offer, from_line, to_line


class Channel:
    """Takes the standard streams for itself, so that nothing users' code reads or prints can disturb it."""

    def __init__(self) -> None:
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        self._log = os.dup(2)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._heard = threading.Event()
        self.at_parting: list[Callable[[], None]] = []
        """What to undo, from another thread, when the service hangs up."""
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self._incoming:
            self._lines.put(line)
            self._heard.set()
        # The service has gone. Whatever this process and its children are doing is of no use to anyone.
        for undo in self.at_parting:
            with contextlib.suppress(Exception):
                undo()
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(0)

    def hears_within(self, seconds: float) -> bool:
        """Whether the first message has come by then."""
        return self._heard.wait(seconds)

    def receive(self) -> Any:
        return from_line(self._lines.get())

    def send(self, message: object) -> None:
        self._outgoing.write(to_line(message))
        self._outgoing.flush()

    def finish(self, reply: object) -> None:
        os.write(self._log, END_OF_OUTPUT)
        self.send(reply)

    def offer(self, schema: Schema) -> Accept:
        self.send(Offer(schema))
        answer: Accept | Problem = self.receive()
        if isinstance(answer, Problem):
            raise answer.error()
        return answer
