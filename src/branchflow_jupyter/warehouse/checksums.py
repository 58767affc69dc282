"""Remembers the checksums of files on this machine, so that a chain of steps reads each only once for its sum."""

import os
import time

from ..worker.durable import checksum

_SECONDS = 24 * 3600
"""A disk that spoils a file does not change its date."""
_MOST = 200_000

_Key = tuple[str, int, int]
_known: dict[_Key, tuple[int, float]] = {}


def summed(path: str) -> int:
    """The file's checksum as it is now."""
    key, found = _key(path), checksum(path)
    if len(_known) >= _MOST:
        _known.clear()
    _known[key] = found, time.time()
    return found


def has_checksum(path: str, wanted: int) -> bool:
    """A file that lately had it, and has not been written to since, is not read."""
    found, when = _known.get(_key(path), (None, 0))
    return (found == wanted and time.time() - when <= _SECONDS) or summed(path) == wanted


def _key(path: str) -> _Key:
    """The same for a link to the file in another folder."""
    stat = os.stat(path)  # noqa: PTH116
    return os.path.basename(path), stat.st_ino, stat.st_mtime_ns  # noqa: PTH119
