"""Reads a small file by the name that Iceberg's metadata has for it."""

from pathlib import Path

from ..worker.store import is_in_store
from . import requests
from .folders import SCHEME

_MOST_FILES = 2_048
_MOST_BYTES = 32 * 2**10
_sent: dict[str, bytes] = {}


def read_at(location: str) -> bytes:
    return (
        requests.read(location) if is_in_store(location) else Path(location.removeprefix(SCHEME)).read_bytes()
    )


def remember(location: str, path: Path) -> None:
    """A file that is going to a store, where the next commit would have to ask for it."""
    if is_in_store(location) and path.stat().st_size <= _MOST_BYTES:
        if len(_sent) >= _MOST_FILES:
            _sent.clear()
        _sent[location] = path.read_bytes()


def recall_at(location: str) -> bytes:
    """For a reader that keeps what it has read, and that is not looking for damage."""
    return _sent.pop(location, None) or read_at(location)
