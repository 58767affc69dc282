"""The immutable sets of files that results hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .codec import digest
from .partitions import Partition


@dataclass(frozen=True)
class DataFile:
    path: str
    """Relative to the warehouse, so that a project can be moved."""
    rows: int
    size: int
    checksum: int = 0
    partition: Partition = ()
    """The value that all of its rows have. It has a meaning only in a result with a `partitioning`."""


@dataclass(frozen=True)
class FileSet:
    """A set of files, told by how it differs from another. So making one costs only as much as the difference."""

    id: str
    base: str | None = None
    added: tuple[DataFile, ...] = ()
    removed: tuple[str, ...] = ()
    """The paths of those files of `base` that it does not have."""
    same_as: str | None = None
    """A set with the same rows, if it was made from that one by merging or moving files."""


@dataclass(frozen=True)
class FileChange:
    """The later rows are the earlier ones with those of `added`, and without those of `removed`."""

    added: tuple[DataFile, ...]
    removed: tuple[DataFile, ...]

    @classmethod
    def between(cls, earlier: Sequence[DataFile], later: Sequence[DataFile]) -> "FileChange":
        had, has = {file.path for file in earlier}, {file.path for file in later}
        return cls(
            tuple(file for file in later if file.path not in had),
            tuple(file for file in earlier if file.path not in has),
        )

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)

    @property
    def net_rows(self) -> int:
        return sum(file.rows for file in self.added) - sum(file.rows for file in self.removed)

    def over(self, base: str | None, set_id: str) -> FileSet:
        return FileSet(set_id, base, self.added, tuple(file.path for file in self.removed))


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
