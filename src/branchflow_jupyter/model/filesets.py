"""The immutable sets of files that results hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .codec import digest


@dataclass(frozen=True)
class DataFile:
    path: str
    """Relative to the warehouse, so that a project can be moved."""
    rows: int
    size: int
    checksum: int = 0
    partition: tuple[str | None, ...] = ()
    """The partition value that all of its rows have. It is empty in a dataset without partitions."""


@dataclass(frozen=True)
class FileSet:
    """A set of files, told by how it differs from another. So making one costs only as much as the difference."""

    id: str
    base: str | None = None
    added: tuple[DataFile, ...] = ()
    removed: tuple[str, ...] = ()
    """The paths of those files of `base` that it does not have."""


def files_in(line: Iterable[FileSet]) -> list[DataFile]:
    """The files of the last of `line`, in which each set is the base of the next. They are in the order added."""
    files: dict[str, DataFile] = {}
    for each in line:
        for path in each.removed:
            files.pop(path, None)
        files.update((file.path, file) for file in each.added)
    return list(files.values())


def signature(files: Sequence[DataFile]) -> str:
    """Equal for files with the same bytes, wherever they lie. The same rows in another order give another."""
    return digest([(file.rows, file.size, file.checksum) for file in files])
