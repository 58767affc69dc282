"""The files that a worker was given for its present job, and where it finds them."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..model.errors import BranchflowError, Refused
from . import store
from .cache import Cache
from .protocol import LOOKING, Confinement, Store, confinement_of, files_named_by

_SMALL_BYTES = 4 * 2**20
"""Up to here, one request for a whole file beats several for its parts."""


@dataclass(eq=False)
class Given:
    confinement: Confinement
    job: object
    failure: BranchflowError | None = None
    """That of a read which DuckDB made, and of which it would tell only a garbled text."""
    _remote: dict[str, Any] = field(default_factory=dict)
    _local: dict[str, str] = field(default_factory=dict)

    @cached_property
    def folder(self) -> Path:
        """Named for this process, so that the service clears it away if the process is killed."""
        return Path(tempfile.mkdtemp(prefix=f"spill-{os.getpid()}-", dir=self.confinement.scratch))

    @cached_property
    def named(self) -> frozenset[str]:
        return frozenset(files_named_by(self.job))

    @property
    def _store(self) -> Store:
        assert self.confinement.store
        return self.confinement.store

    @property
    def _cache(self) -> Cache | None:
        return Cache(Path(self._store.cache), self._store.cache_bytes) if self._store.cache else None

    def paths(self, files: Sequence[str], *, all_local: bool = False) -> tuple[str, ...]:
        """A job that reads the files through first fetches them, if they fit the cache well. Others stay URIs."""
        if self.confinement.store:
            self.folder.mkdir(exist_ok=True)  # Before DuckDB's threads ask for it.
        absent = [each for each in dict.fromkeys(files) if store.is_in_store(each) and not self._has(each)]
        if absent and (all_local or (self._cache and not isinstance(self.job, LOOKING))):
            with ThreadPoolExecutor(store.AT_ONCE) as threads:
                size = sum(file.size() for file in threads.map(self._opened, absent))
                if all_local or size <= self._store.cache_bytes // 2:
                    list(threads.map(partial(self._fetch, folder=self.folder), absent))
        return tuple(self._local.get(each, each) for each in files)

    def _has(self, uri: str) -> bool:
        if uri not in self._local and (cache := self._cache):
            link = self.folder / cache.path(uri).name
            if cache.lend(uri, link):
                self._local[uri] = str(link)
        return uri in self._local

    def _opened(self, uri: str) -> Any:
        if uri not in self._remote:
            with self._asking(uri):
                self._remote[uri] = store.opened(self._store, uri)
        return self._remote[uri]

    def _fetch(self, uri: str, folder: Path) -> None:
        path, cache = folder / uri.rpartition("/")[2], self._cache
        with cache.awaiting(path) if cache else nullcontext(), self._asking(uri):
            store.download(self._opened(uri), path)
        self._local[uri] = str(path)

    def size_of(self, uri: str) -> int:
        return int(self._opened(self._own(uri)).size())

    def read(self, uri: str, count: int, offset: int) -> bytes:
        """One thread at a time, for each file that `is_small`."""
        if uri not in self._local and self.is_small(uri):
            self._fetch(uri, self.folder)
        if uri in self._local:
            with Path(self._local[uri]).open("rb") as file:
                file.seek(offset)
                return file.read(count)
        with self._asking(uri):
            return store.read_exactly(self._opened(uri), count, offset)

    def is_small(self, uri: str) -> bool:
        return self.size_of(uri) <= _SMALL_BYTES

    def _own(self, uri: str) -> str:
        if uri not in self.named:
            self.failure = Refused(f"Cannot access {uri}, which is none of this job's files.")
            raise self.failure
        return uri

    @contextmanager
    def _asking(self, uri: str) -> Iterator[None]:
        try:
            try:
                with store.asking(self._store):
                    yield
            except FileNotFoundError:
                raise store.missing(uri) from None
        except BranchflowError as error:
            self.failure = error
            raise


_current: Given | None = None


def current() -> Given | None:
    """None where the warehouse is a folder, all of which a worker may read."""
    return _current


@contextmanager
def serving(job: object) -> Iterator[None]:
    global _current
    confinement = confinement_of(job)
    if not (confinement and (confinement.store or confinement.strict)):
        yield
        return
    given = _current = Given(confinement, job)
    try:
        yield
        if given.failure:  # The job took DuckDB's error for one in the query.
            raise given.failure
    except Exception as error:
        raise given.failure or error from None
    finally:
        _current = None
        if "folder" in vars(given):
            shutil.rmtree(given.folder, ignore_errors=True)


def paths(files: Sequence[str], *, all_local: bool = False) -> tuple[str, ...]:
    return _current.paths(files, all_local=all_local) if _current else tuple(files)


def scratch(confinement: Confinement) -> str:
    """Where the job may make files."""
    return str(_current.folder) if _current and confinement.strict else confinement.scratch


@contextmanager
def writable(path: str) -> Iterator[str]:
    """Where DuckDB is to write a file that was named only after its reach was fixed."""
    if _current and _current.confinement.strict:
        yield str(own := _current.folder / "rows")
        shutil.move(own, path)
    else:
        yield path
