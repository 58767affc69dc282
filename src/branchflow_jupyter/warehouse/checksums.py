"""Remembers the checksums of files on this machine, so that a chain of steps reads each only once for its sum."""

import os
import time

from ..worker.durable import checksum

_SECONDS = 24 * 3600
"""A disk that spoils a file does not change its date."""
_MOST = 200_000

_known: dict[tuple[str, int, int], tuple[int, float]] = {}


def recent_checksum(path: str) -> int:
    """It holds for a link to the file in another folder too, and until the file is written to."""
    stat, now = os.stat(path), time.time()  # noqa: PTH116
    found = _known.get(key := (os.path.basename(path), stat.st_ino, stat.st_mtime_ns))  # noqa: PTH119
    if found is None or now - found[1] > _SECONDS:
        if len(_known) >= _MOST:
            _known.clear()
        found = _known[key] = checksum(path), now
    return found[0]
