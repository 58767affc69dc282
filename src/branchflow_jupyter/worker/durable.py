"""Makes a written file outlive a power cut, before any pointer names it, and tells whether it has changed since."""

import os
import sys
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path


def sync(path: Path) -> None:
    """Flush a file, or the list of a folder's entries."""
    if sys.platform == "win32" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush(paths: Sequence[Path]) -> None:
    """Side by side if they are many, since the disk then takes them in one go."""
    if len(paths) < 3:
        for path in paths:
            sync(path)
    else:
        list(_flushers(os.getpid()).map(sync, paths))


@cache
def _flushers(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads."""
    return ThreadPoolExecutor(8, "branchflow-flush")


def settle(path: str) -> int:
    """Flush a new file and its folder, and return its size."""
    return settle_all([Path(path)])[0]


def settle_all(files: Sequence[Path]) -> list[int]:
    """The same for several in one folder."""
    flush([*files, *(file.parent for file in files[:1])])
    return [file.stat().st_size for file in files]


def checksum(path: Path | str) -> int:
    crc = 0
    with Path(path).open("rb") as file:
        while chunk := file.read(2**20):
            crc = zlib.crc32(chunk, crc)
    return crc
