"""Locks that keep the state database whole where SQLite's own would not.

SQLite's are POSIX record locks, and a process loses all of those on a file when it closes any descriptor of it:
a download by Jupyter does that, and so does a copy of the folder made in a kernel. The next process to close the
database then takes itself for the last, and deletes the write-ahead log that this one still commits to.

`Guard` doubles them with Linux's open-file-description locks, which other descriptors cannot release and which
SQLite respects. Their offsets are part of its file format: https://sqlite.org/walformat.html#locks
"""

import errno
import os
import struct
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import lock_descriptor, unlock_descriptor

if sys.platform != "win32":
    import fcntl

_POLL_SECONDS = 0.001
# A Python that was built against an old C library does not name it.
_F_OFD_SETLKW = 38


@contextmanager
def writers_turn(database: Path, seconds: float) -> Iterator[None]:
    """Excludes every other writer of Branchflow's, until after the checkpoint that may follow a commit.

    SQLite lets go before that checkpoint. Up to 3.51.2, a commit that starts the log afresh while another
    connection is beginning one can be lost: https://sqlite.org/wal.html#walresetbug
    """
    descriptor = os.open(f"{database}.writing", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + seconds
        while not lock_descriptor(descriptor, blocking=False):
            if time.monotonic() > deadline:
                raise TimeoutError("another process has been writing to it for too long")
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            # Closing is not enough where a fork has shared the descriptor.
            unlock_descriptor(descriptor)
    finally:
        os.close(descriptor)


class _Range(NamedTuple):
    suffix: str
    start: int
    length: int = 1


_IN_USE = (_Range("", 0x40000002, 510), _Range("-shm", 128))
"""While these are held, nobody deletes the log or empties its index."""
_WRITING = _Range("-shm", 120)
_READING = (_Range("-shm", 123), _Range("-shm", 127))
"""A checkpoint needs the first of these to itself, and starting the log afresh needs the second."""


class Guard:
    """This process's locks on one database that is open in WAL mode.

    Closing its descriptors would release the locks of other connections here, such as a catalog's in the same
    kernel. So it is kept, and used again, for as long as anything has the database open.
    """

    def __init__(self, database: Path) -> None:
        self._index = Path(f"{database}-shm")
        self._descriptors: dict[str, int] = {}
        self._close = weakref.finalize(self, _close_all, self._descriptors)
        self._close.atexit = False
        for each in _IN_USE:
            self._descriptors[each.suffix] = os.open(f"{database}{each.suffix}", os.O_RDONLY)
        self._users = self._readers = 0
        self._counting = threading.Lock()

    @classmethod
    def acquire(cls, database: Path) -> "Guard | None":
        """Call it with a connection open. None where the system has no such locks."""
        if sys.platform != "linux":
            return None
        with _registry:
            index = Path(f"{database}-shm").stat()
            key = index.st_dev, index.st_ino
            guard = _guards.get(key) or cls(database)
            guard._users += 1
            _guards[key] = guard
            try:
                guard._set(fcntl.F_RDLCK, *_IN_USE)
            except OSError as error:
                guard._users -= 1
                if error.errno != errno.EINVAL:
                    raise
                return None
            return guard

    @contextmanager
    def releasing(self) -> Iterator[None]:
        """Close the connections inside this. The last one anywhere can then fold the log into the database."""
        with _registry:
            self._users -= 1
            if not self._users:
                for each in _IN_USE:
                    with suppress(BlockingIOError):
                        self._take_as_sqlite(each)
                self._set(fcntl.F_UNLCK, *_IN_USE)
        yield
        with _registry:
            for key, guard in list(_guards.items()):
                if not guard._users and not guard._index.exists():
                    _guards.pop(key, None)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Keeps the pages that a transaction may read from being overwritten."""
        counted = False
        try:
            with self._counting:
                self._readers, counted = self._readers + 1, True
                if self._readers == 1:
                    self._set(fcntl.F_RDLCK, *_READING)
            yield
        finally:
            with self._counting:
                self._readers -= counted
                if not self._readers:
                    self._set(fcntl.F_UNLCK, *_READING)

    def begin_writing(self) -> None:
        """Keep other tools' writers out. Call it once SQLite has its write lock."""
        # The two kinds of lock conflict even within a process. A shared one excludes a writer just as well.
        self._take_as_sqlite(_WRITING)
        self._set(fcntl.F_RDLCK, _WRITING)

    def end_writing(self) -> None:
        self._set(fcntl.F_UNLCK, _WRITING)

    def _take_as_sqlite(self, where: _Range) -> None:
        if self._descriptors:
            descriptor = self._descriptors[where.suffix]
            fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, where.length, where.start)

    def _set(self, kind: int, *ranges: _Range) -> None:
        for each in ranges if self._descriptors else ():
            request = struct.pack("hhqqi4x", kind, os.SEEK_SET, each.start, each.length, 0)
            fcntl.fcntl(self._descriptors[each.suffix], _F_OFD_SETLKW, request)


_guards: dict[tuple[int, int], Guard] = {}
# Garbage collection can close a project in a thread that is opening another.
_registry = threading.RLock()


def _close_all(descriptors: dict[str, int]) -> None:
    while descriptors:
        os.close(descriptors.popitem()[1])


def _disown() -> None:
    """A forked child shares the locks. It could release them, or hold them after its parent has died."""
    global _registry
    _registry = threading.RLock()
    while _guards:
        _guards.popitem()[1]._close()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_disown)
