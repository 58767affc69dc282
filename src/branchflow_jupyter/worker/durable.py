"""Makes a written file outlive a power cut, before any pointer names it."""

import os
import sys
from collections.abc import Sequence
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


def settle(path: str) -> int:
    """Flush a new file and its folder, and return its size."""
    return settle_all([Path(path)])[0]


def settle_all(files: Sequence[Path]) -> list[int]:
    """The same for several in one folder."""
    for path in (*files, *(file.parent for file in files[:1])):
        sync(path)
    return [file.stat().st_size for file in files]
