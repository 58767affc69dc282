"""Reads a small file by the name that Iceberg's metadata has for it."""

from pathlib import Path

from ..worker.store import is_in_store
from . import requests
from .folders import SCHEME


def read_at(location: str) -> bytes:
    return (
        requests.read(location) if is_in_store(location) else Path(location.removeprefix(SCHEME)).read_bytes()
    )
