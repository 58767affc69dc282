"""Opens a connection, gives up on one that falls silent, and words what goes wrong."""

import contextlib
import importlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...model.connections import Connection
from ...model.errors import BranchflowError, Invalid, Problem, Unavailable
from ...model.masking import Masker, cut
from ..channel import Channel
from ..protocol import Hitch, PassingFault
from .sessions import Session

_TICK = 0.1


class Patience:
    """No driver can be relied on to stop waiting. So this answers the service, and ends the process."""

    def __init__(self, session: Session, channel: Channel) -> None:
        self._session = session
        self._channel = channel
        self._lock = threading.Lock()
        self._waiting: tuple[float, int, str] | None = None
        threading.Thread(target=self._watch, daemon=True).start()

    def wait(self, seconds: int, option: str) -> None:
        self._waiting = time.monotonic() + seconds, seconds, option

    def renew(self) -> None:
        """The database has just been heard from."""
        if self._waiting:
            self.wait(*self._waiting[1:])

    def end(self) -> None:
        with self._lock:
            self._waiting = None

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK)
            with self._lock:
                if self._waiting and time.monotonic() > self._waiting[0]:
                    self._give_up(*self._waiting[1:])

    def _give_up(self, seconds: int, option: str) -> None:
        silent = Unavailable(
            f"The database of {self._session.connection.name!r} did not answer for {seconds:,} s.",
            f"Check that it is up. To wait longer, add the connection again with ?{option}=SECONDS in its URL.",
        )
        stopping = threading.Thread(target=_cancel, args=[self._session], daemon=True)
        stopping.start()
        stopping.join(1)
        self._channel.finish(Hitch(Problem.of(silent.quoting_nothing())))
        os._exit(0)


def _cancel(session: Session) -> None:
    with contextlib.suppress(Exception):
        session.cancel()


@contextmanager
def talking(connection: Connection, role: str, channel: Channel) -> Iterator[tuple[Any, Patience]]:
    """An open session of the class that the dialect's module has under the name `role`."""
    module = importlib.import_module(f"{__package__}.{connection.dialect.lower()}_{role}")
    session: Session = module.SESSION(connection)
    patience, opened = Patience(session, channel), False
    channel.at_parting.append(cancel := session.cancel)
    try:
        patience.wait(connection.connect_timeout, "connect_timeout")
        session.open()
        opened = True
        patience.wait(connection.read_timeout, "read_timeout")
        yield session, patience
    except BranchflowError:
        _cancel(session)
        raise
    except Exception as error:
        if (found := session.explain(error)) is None:
            raise
        raise _worded(connection, *found, opened=opened) from None
    finally:
        patience.end()
        channel.at_parting.remove(cancel)


def _worded(connection: Connection, said: str, passing: bool, *, opened: bool) -> BranchflowError:
    said = "\n".join(cut(Masker(connection.passwords)(said), 1000).strip().splitlines()[:6])
    kind: Callable[..., BranchflowError] = PassingFault if passing else Invalid
    if not opened:
        message = f"The connection {connection.name!r} to {connection.dialect} could not be made: {said}"
        hint = f"Check that the database is up, or give another URL with `%connection add {connection.name}`."
        return kind(message, hint).quoting_nothing()
    what = f"{connection.dialect} {'broke off' if passing else 'refused it'}, through {connection.name!r}"
    return kind(f"{what}: {said}", "Run it again." if passing else "Correct it and run again.", f"{what}.")


def answering(work: Callable[[], object]) -> object:
    """Its reply, or the fault that the service may try again after."""
    try:
        return work()
    except PassingFault as fault:
        return Hitch(Problem.of(fault))
