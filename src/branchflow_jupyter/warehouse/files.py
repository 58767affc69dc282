"""The warehouse's files, which the rest of Branchflow knows only by their relative paths."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..model.claims import Claim, check_holds, holder, is_ours
from ..model.errors import Unavailable
from ..model.filesets import DataFile
from ..worker.protocol import Store
from .checksums import has_checksum, summed


@dataclass(frozen=True)
class StoredFile:
    path: str
    size: int
    modified: datetime
    """By this machine's clock, and no earlier than it was."""


@dataclass(frozen=True)
class Upload(StoredFile):
    id: str


class Warehouse(ABC):
    """Folders and files have random names, so users' text is never part of a path. A file never changes.

    A new file is written on this machine, at its `path`, and is in the warehouse once it is `sealed` or flushed.
    """

    def __init__(self, claim: Claim | None) -> None:
        self.claim = claim
        """What one that is apart from its project must bear, to be written to."""

    @property
    def store(self) -> Store | None:
        """How workers reach it, if it is no folder."""
        return None

    @abstractmethod
    def location(self, relative: str = "") -> str:
        """What Iceberg's metadata and the catalog call a file."""

    @abstractmethod
    def relative(self, location: str) -> str:
        """The reverse of `location`. Raises ValueError for a file that is somewhere else."""

    @abstractmethod
    def path(self, relative: str = "") -> str:
        """Where a new file is written."""

    @abstractmethod
    def paths(self, files: Iterable[DataFile]) -> tuple[str, ...]:
        """What a worker reads."""

    @abstractmethod
    def nearby(self, relative: str) -> str:
        """Where this machine has the file, if it does."""

    @abstractmethod
    def ensure_folder(self, relative: str, unflushed: list[Path] | None = None) -> None:
        """Before writing in it. Durably, unless the caller is to flush `unflushed`."""

    @abstractmethod
    def flush(self, written: Sequence[Path]) -> None:
        """Make new files and their folders durable."""

    @abstractmethod
    def sealed(self, file: DataFile) -> DataFile:
        """A file that has just been written, with the checksum by which damage to it will show.

        One that Spark's executors wrote has that already.
        """

    @abstractmethod
    def fetched(self, relative: str) -> AbstractContextManager[Path]:
        """The file as the warehouse has it, on this machine. Raises FileNotFoundError."""

    @abstractmethod
    def put(self, path: Path, relative: str) -> None:
        """Copy a file in, durably. It appears only when whole."""

    @abstractmethod
    def top_level(self) -> list[str]:
        """The names of all that is directly in the warehouse, whoever put it there."""

    @abstractmethod
    def files_in(self, folder: str) -> Iterator[StoredFile]:
        """At every depth. Files may come and go meanwhile."""

    @abstractmethod
    def parts_beside(self, relative: str) -> list[str]:
        """The files that were written in place of one."""

    @abstractmethod
    def sizes(self, relatives: Sequence[str]) -> list[int | None]:
        """None for one that is missing."""

    @abstractmethod
    def same_bytes(self, a: str, b: str) -> bool:
        """False if either is missing, or if it cannot be told at little cost."""

    @abstractmethod
    def remove_files(self, relatives: Collection[str]) -> None: ...

    @abstractmethod
    def remove_folder(self, relative: str) -> None: ...

    def forget_traces(self, folders: Collection[str]) -> None:  # noqa: B027
        """Whatever is left of the files that were removed from these folders. An empty name means all."""

    def unfinished_uploads(self, folder: str = "") -> list[Upload]:
        return []

    def abort(self, uploads: Iterable[Upload]) -> None:  # noqa: B027
        """Free what a store has been sent of these."""

    @abstractmethod
    def claim_here(self) -> bytes | None: ...

    @abstractmethod
    def claimed_above(self) -> str | None:
        """The location of another warehouse that this lies in."""

    @abstractmethod
    def write_claim(self, text: bytes, *, replacing: bool) -> None:
        """Without `replacing`, one that is there stays."""

    def check_claim(self) -> None:
        if self.claim:
            check_holds(self.claim, self.claim_here(), self.location())

    def check_present(self) -> None:
        """Before calling a file missing. A copy of the project may hold the claim."""
        if self.claim:
            holder(self.claim, self.claim_here(), self.location())

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Around work with its files, so that a share that has gone away is not taken for a trouble of the disk."""
        try:
            yield
        except (Unavailable, OSError):
            if not self.store:
                self.check_present()
            raise

    def own_folders(self) -> list[str]:
        return list(filter(is_ours, self.top_level()))

    def occupants(self) -> list[str]:
        """Some of what is in it, if anything is."""
        return [each for each in self.top_level() if each != "lost+found"]

    def new_data_file(self, dataset_folder: str) -> str:
        """The relative path of a file that is yet to be written."""
        self.ensure_folder(dataset_folder)
        return f"{dataset_folder}/{secrets.token_hex(12)}.parquet"

    def has_all(self, files: Sequence[DataFile]) -> bool:
        """At a glance: by their sizes."""
        return self.sizes([file.path for file in files]) == [file.size for file in files]

    def name_of(self, relative: str) -> str:
        """For a message."""
        return self.location(relative).removeprefix("file://")

    def fault(self, file: DataFile, *, copying_to: "Warehouse | None" = None) -> str | None:
        """How a file differs from its record, if it does. Only a sound one is copied."""
        try:
            with self.fetched(file.path) as path:
                fault = _fault_in(path, file)
                if copying_to and not fault:
                    copying_to.put(path, file.path)
        except FileNotFoundError:
            fault = "is missing"
        if fault:
            self.check_present()  # A share that has gone away is no damage.
        return fault and f"{self.name_of(file.path)} {fault}"

    def fault_nearby(self, files: Iterable[DataFile]) -> str | None:
        """The first fault in what this machine has of some files. It costs little for those that it has lately seen."""
        for file in files:
            with suppress(FileNotFoundError):
                if not has_checksum(self.nearby(file.path), file.checksum):
                    return (
                        self.fault(file) or f"a copy of {file.path} on this machine was not as it was written"
                    )
        return None

    def copy_file(self, relative: str, to: "Warehouse") -> None:
        with self.fetched(relative) as path:
            to.put(path, relative)


def _fault_in(path: Path, file: DataFile) -> str | None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        if (size := path.stat().st_size) != file.size:
            return f"has {size:,} bytes, and should have {file.size:,}"
        if summed(str(path)) != file.checksum:
            return "is not as it was written"
        rows = pq.read_metadata(path).num_rows
    except FileNotFoundError:
        return "is missing"
    except (OSError, pa.ArrowException) as error:
        return f"cannot be read ({error})"
    return None if rows == file.rows else f"has {rows:,} rows, and should have {file.rows:,}"


def metadata_folder(dataset_folder: str) -> str:
    return f"{dataset_folder}/metadata"
