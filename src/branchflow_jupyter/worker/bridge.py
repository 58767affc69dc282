"""Lets DuckDB read parts of the present job's files in a store, and nothing else there."""

import threading
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import Any

from fsspec import AbstractFileSystem

from . import given
from .store import SCHEME

_fetching = [threading.Lock() for _ in range(64)]


def _job() -> given.Given:
    job = given.current()
    assert job
    return job


class _File:
    """DuckDB seeks and then reads on one handle from several threads, so each has a position of its own."""

    def __init__(self, uri: str) -> None:
        self._uri, self._job, self._at = uri, _job(), threading.local()
        self._turn = _fetching[hash(uri) % len(_fetching)] if self._job.is_small(uri) else nullcontext()

    def seek(self, position: int) -> None:
        self._at.position = position

    def tell(self) -> int:
        return int(getattr(self._at, "position", 0))

    def read(self, count: int) -> bytes:
        with self._turn:
            found = self._job.read(self._uri, count, self.tell())
        self.seek(self.tell() + len(found))
        return found

    def close(self) -> None:
        pass


class Bridge(AbstractFileSystem):  # type: ignore[misc]
    protocol = SCHEME.removesuffix("://")
    cachable = False

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        return [path]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": _job().size_of(self.unstrip_protocol(path))}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def open(self, path: str, *_: Any, **__: Any) -> _File:
        return _File(self.unstrip_protocol(path))
