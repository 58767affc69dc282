"""The warehouse's files, which the rest of Branchflow knows only by their relative paths."""

import contextlib
import filecmp
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO

from ..model.filesets import DataFile
from ..worker.durable import settle, sync

FOLDER = "warehouse"
"""Its name in a project's folder."""

_SCHEME = "file://"
_FITS_A_URI = re.compile(r"/[^#?\t\r\n]*")


@dataclass(frozen=True)
class StoredFile:
    path: str
    size: int
    modified: datetime


@dataclass(frozen=True)
class Warehouse:
    """Folders and files have random names, so users' text is never part of a path."""

    root: Path

    @classmethod
    def of_project(cls, home: Path) -> "Warehouse":
        return cls(home / FOLDER)

    @classmethod
    def at(cls, location: str) -> "Warehouse":
        """The warehouse whose own `location()` this is, or once was."""
        return cls(Path(location.removeprefix(_SCHEME)))

    @property
    def home(self) -> Path:
        """The folder of the project that it belongs to."""
        return self.root.parent

    def path(self, relative: str = "") -> str:
        """What a worker opens."""
        return str(self.root / relative)

    def paths(self, files: Iterable[DataFile]) -> tuple[str, ...]:
        return tuple(f"{self.root}/{file.path}" for file in files)

    def location(self, relative: str = "") -> str:
        """What Iceberg's metadata and the catalog call a file.

        Readers undo no escapes, and pyiceberg cuts a URI at `#` or `?`. So nothing is escaped, and a
        path that no URI can carry stays a plain path.
        """
        path = self.path(relative)
        return _SCHEME + path if _FITS_A_URI.fullmatch(path) else path

    def relative(self, location: str) -> str:
        """The reverse of `location`. Raises ValueError for a file that is somewhere else."""
        return Path(location.removeprefix(_SCHEME)).relative_to(self.root).as_posix()

    def text_at(self, location: str) -> str:
        return (self.root / self.relative(location)).read_text(encoding="utf-8")

    def create(self) -> None:
        self.root.mkdir(exist_ok=True)

    def shares_files_with(self, other: "Warehouse") -> bool:
        return self.root.exists() and self.root.samefile(other.root)

    def new_data_file(self, dataset_folder: str) -> str:
        """The relative path of a file that is yet to be written."""
        self.ensure_folder(dataset_folder)
        return f"{dataset_folder}/{secrets.token_hex(12)}.parquet"

    def ensure_folder(self, relative: str, unflushed: list[Path] | None = None) -> None:
        """Durably, unless the caller is to flush `unflushed`."""
        folder = self.root / relative
        missing = (
            [] if folder.is_dir() else [level for level in (folder.parent, folder) if not level.is_dir()]
        )
        for level in missing:
            level.mkdir(exist_ok=True)
        for level in missing:  # Only now, so that the disk takes both in one go.
            (sync if unflushed is None else unflushed.append)(level.parent)

    def top_level(self) -> list[str]:
        """The names of all that is directly in the warehouse, whoever put it there."""
        return [path.name for path in self.root.glob("*")]

    def files_in(self, folder: str) -> Iterator[StoredFile]:
        """At every depth. Files may come and go meanwhile."""
        for path in (self.root / folder).rglob("*.*"):
            with contextlib.suppress(FileNotFoundError):
                if path.is_file():
                    stat, relative = path.stat(), path.relative_to(self.root).as_posix()
                    yield StoredFile(relative, stat.st_size, datetime.fromtimestamp(stat.st_mtime, UTC))

    def parts_beside(self, relative: str) -> list[str]:
        """The files that were written in place of one."""
        whole = PurePosixPath(relative)
        parts = (self.root / whole.parent).glob(f"{whole.stem}-*")
        return [str(whole.with_name(part.name)) for part in parts]

    def sealed(self, file: DataFile) -> DataFile:
        """A file that has just been written, with the checksum by which damage to it will show."""
        return replace(file, checksum=self.checksum(file.path))

    def checksum(self, relative: str) -> int:
        crc = 0
        with (self.root / relative).open("rb") as file:
            while chunk := file.read(2**20):
                crc = zlib.crc32(chunk, crc)
        return crc

    def fault(self, file: DataFile) -> str | None:
        """How a file differs from its record, if it does."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        path = self.root / file.path
        try:
            if (size := path.stat().st_size) != file.size:
                return f"{path} has {size:,} bytes, and should have {file.size:,}"
            if self.checksum(file.path) != file.checksum:
                return f"{path} is not as it was written"
            rows = pq.read_metadata(path).num_rows
        except FileNotFoundError:
            return f"{path} is missing"
        except (OSError, pa.ArrowException) as error:
            return f"{path} cannot be read ({error})"
        return None if rows == file.rows else f"{path} has {rows:,} rows, and should have {file.rows:,}"

    def has_all(self, files: Sequence[DataFile]) -> bool:
        """At a glance: by their sizes."""
        try:
            return list(map(os.path.getsize, self.paths(files))) == [file.size for file in files]
        except OSError:
            return False

    def same_bytes(self, a: str, b: str) -> bool:
        """False if either is missing."""
        try:
            return filecmp.cmp(self.root / a, self.root / b, shallow=False)
        except FileNotFoundError:
            return False

    def receive(self, rows: IO[bytes], path: str) -> int:
        """Write, durably, a file that a worker was given `path` for and could not reach. Returns its size."""
        with Path(path).open("xb") as copy:
            shutil.copyfileobj(rows, copy, 2**20)
        return settle(path)

    def copy_file(self, relative: str, to: "Warehouse") -> None:
        (to.root / relative).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.root / relative, to.root / relative)

    def remove_file(self, relative: str) -> None:
        (self.root / relative).unlink(missing_ok=True)

    def remove_folder(self, relative: str) -> None:
        shutil.rmtree(self.root / relative, ignore_errors=True)


def metadata_folder(dataset_folder: str) -> str:
    return f"{dataset_folder}/metadata"
