"""Local copies of a store's files, which never change. Several processes share it, with no lock."""

import os
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .durable import sync

_LEAST_BYTES = 64 * 2**10
"""What a file counts for at least, which bounds their number too."""
_TRIMS = 50
"""How often a process looks at the whole, while it adds as much as that may hold."""
_AWAITED = "awaited-"

_room: Counter[Path] = Counter()


@dataclass(frozen=True)
class Cache:
    """A reader takes a link of its own, so no file goes from under it. Files go by their names, which are random."""

    folder: Path
    most_bytes: int

    def path(self, file: str) -> Path:
        return self.folder / file.rpartition("/")[2]

    def lend(self, file: str, link: Path) -> bool:
        """Whether it has the file. Linking changes a file's `ctime`, which so tells when it was last used."""
        try:
            os.link(self.path(file), link)
        except OSError:
            return False
        return True

    @contextmanager
    def awaiting(self, copy: Path) -> Iterator[None]:
        """Keeps `copy` once it has been fetched, unless an erasure has cleared the cache meanwhile."""
        token = self.folder / f"{_AWAITED}{secrets.token_hex(8)}"
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            token.touch()
        try:
            yield
            sync(copy)
            self.keep(copy)
        finally:
            try:
                token.unlink()
            except OSError:
                self.drop(copy.name)

    def keep(self, copy: Path) -> None:
        """`copy` is whole and flushed, and bears the file's name."""
        if (size := max(copy.stat().st_size, _LEAST_BYTES)) > self.most_bytes:
            return
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            os.link(copy, self.path(copy.name))
        _room[self.folder] -= size
        if _room[self.folder] < 0:
            _room[self.folder] = self.most_bytes // _TRIMS
            self._trim()

    def _trim(self) -> None:
        found = []
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                found.append(((stat := path.stat()).st_ctime_ns, max(stat.st_size, _LEAST_BYTES), path))
        total = 0
        for _, size, path in sorted(found, reverse=True):
            if (total := total + size) > self.most_bytes:
                path.unlink(missing_ok=True)

    def drop(self, file: str) -> None:
        self.path(file).unlink(missing_ok=True)

    def clear(self) -> None:
        for token in self.folder.glob(f"{_AWAITED}*"):
            token.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
