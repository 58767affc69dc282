"""What a source remembers of the files that it has had, and what that makes of those in its folder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from .file_names import base_name, natural_key

DigestOfStart = Callable[[str, int], str]
"""Of so many first bytes of the file with that name."""


class FileState(StrEnum):
    TAKEN = "taken"
    EMPTY = "empty"
    """It had no rows."""
    REPEAT = "repeat"
    """It has the rows of an earlier batch. Only its owner knows whether it was sent twice, or they happened twice."""
    SKIPPED = "skipped"
    NEW = "new"
    WRITING = "being written"
    CHANGED = "changed"
    LATE = "late"
    UNREADABLE = "unreadable"

    @property
    def landed(self) -> bool:
        """Whether the source has had its rows."""
        return self in (FileState.TAKEN, FileState.REPEAT)

    @property
    def settled(self) -> bool:
        return self in (FileState.TAKEN, FileState.EMPTY, FileState.SKIPPED)

    @property
    def held(self) -> bool:
        """Whether it waits for its owner's word, while the others go on."""
        return self in (FileState.CHANGED, FileState.LATE, FileState.REPEAT)


@dataclass(frozen=True)
class Stamp:
    """While it stays the same, so do a file's bytes."""

    size: int
    modified: int = 0
    touched: int = 0
    """When its inode last changed, which no program can set back. Both are in nanoseconds."""


@dataclass(frozen=True)
class TakenFile:
    name: str
    stamp: Stamp
    digest: str
    """Of its bytes. It is empty for a skipped file that could not be read."""
    folder: str | None = None
    """The watched one. None for a file that was imported."""
    state: FileState = FileState.TAKEN
    content: str = ""
    """The hash of its rows, if they were a batch by themselves."""
    selection: str = ""
    """Stands for the sheet, or the like, that was read of it."""
    rows: int = 0
    """How many a watch has appended of it."""


@dataclass(frozen=True)
class Seen:
    """A file in the folder."""

    name: str
    stamp: Stamp
    state: FileState = FileState.NEW
    why: str = ""
    noted: TakenFile | None = None
    """What to remember of it though it brings no rows, so that it need not be read again."""


class Record:
    """Of two files with one name in one folder, the later counts."""

    def __init__(self, files: Iterable[TakenFile]) -> None:
        self.watched: dict[tuple[str, str], TakenFile] = {}
        self.imported: list[TakenFile] = []
        for each in files:
            if each.folder is None:
                self.imported.append(each)
            else:
                self.watched[each.folder, each.name] = each

    def had_before(self, names: Sequence[str], files: Callable[[], Iterable[TakenFile]]) -> set[str]:
        """The names of those of an import's files that a comparison of whole batches would not know again.

        `files` waits for their digests, so it is called only if a name is familiar.
        """
        known = {
            (base_name(each.name), each.digest, each.selection)
            for each in (*self.imported, *self.watched.values())
            if each.state.landed and (names[1:] or not each.content)
        }
        if {name for name, _, _ in known}.isdisjoint(map(base_name, names)):
            return set()
        return {each.name for each in files() if (base_name(each.name), each.digest, each.selection) in known}

    def changed_among(
        self, sizes: Mapping[str, int], digest_of_start: DigestOfStart, *, same_folder: bool
    ) -> list[str]:
        """Of files whose bytes are not known, those that have given rows before.

        Unless they are known to be of the same folder, a name may be another month's, and must start as it did.
        """
        known = (each for each in (*self.imported, *self.watched.values()) if each.state.landed)
        found = {
            each.name
            for each in known
            if each.name in sizes
            and (
                same_folder
                or (
                    each.stamp.size < sizes[each.name]
                    and digest_of_start(each.name, each.stamp.size) == each.digest
                )
            )
        }
        return [name for name in sizes if name in found]


def repeats(content: str, files: Iterable[TakenFile]) -> str:
    """Why a file with these rows is held."""
    first = next((x.name for x in files if x.content == content and x.state is FileState.TAKEN), None)
    return f"it has exactly the rows of {repr(first) if first else 'an earlier import'}"


def sort_out(
    listed: Sequence[Seen], folder: str, record: Record, digest_of: Callable[[str], str], *, ordered: bool
) -> list[Seen]:
    """Give each of a folder's files its state. `ordered` says that a file's rows take the place of earlier ones."""
    sorter = _Sorter(listed, folder, record, digest_of)
    found = [sorter.judged(each) if each.state is FileState.NEW else each for each in listed]
    if not ordered or all(each.state is not FileState.NEW for each in found):
        return found
    had = (
        *(each for (where, _), each in record.watched.items() if where == folder),
        *(x.noted for x in found),
    )
    last = max((each.name for each in had if each and each.state.landed), key=natural_key, default="")
    why = f"it comes before {last!r}, and would put older rows over newer ones"
    return [
        replace(each, state=FileState.LATE, why=why)
        if each.state is FileState.NEW and natural_key(each.name) < natural_key(last)
        else each
        for each in found
    ]


class _Sorter:
    def __init__(
        self, listed: Sequence[Seen], folder: str, record: Record, digest_of: Callable[[str], str]
    ) -> None:
        self._folder, self._record, self._digest_of = folder, record, digest_of
        self._imported_names = {each.name for each in record.imported}
        self._elsewhere: dict[tuple[int, str | int], list[TakenFile]] = {}
        """The files that are not at their place, by their size and by what a move would have kept."""
        present = {each.name for each in listed}
        for each in (*record.imported, *record.watched.values()):
            if each.folder != folder:
                self._elsewhere.setdefault((each.stamp.size, base_name(each.name)), []).append(each)
            if each.folder is not None and (each.folder != folder or each.name not in present):
                self._elsewhere.setdefault((each.stamp.size, each.stamp.modified), []).append(each)

    def _as_before(self, file: Seen, known: TakenFile, why: str = "") -> Seen:
        if known.state is FileState.REPEAT:
            why = repeats(known.content, (*self._record.imported, *self._record.watched.values()))
        return Seen(file.name, file.stamp, known.state, why)

    def judged(self, file: Seen) -> Seen:
        known = self._record.watched.get((self._folder, file.name))
        if known and known.stamp == file.stamp:
            return self._as_before(file, known)
        size = file.stamp.size
        twins = [
            *([known] if known and known.stamp.size == size else []),
            *self._elsewhere.get((size, base_name(file.name)), ()),
            *self._elsewhere.get((size, file.stamp.modified), ()),
        ]
        digest = self._digest_of(file.name) if twins else ""
        if twin := next((each for each in twins if digest and each.digest == digest), None):
            noted = replace(twin, name=file.name, stamp=file.stamp, folder=self._folder)
            why = f"it was called {twin.name!r}" * (base_name(twin.name) != base_name(file.name))
            return replace(self._as_before(file, twin, why), noted=noted)
        if known.state is FileState.TAKEN if known else file.name in self._imported_names:
            return replace(file, state=FileState.CHANGED, why="it has changed since it was taken")
        return file


@dataclass(frozen=True)
class Arrivals:
    """What a look at a source's folder found."""

    new: str | None = None
    """What the next run will take."""
    held: str | None = None
    """What no plain run will."""
    on_request: bool = False
    """Whether naming the source takes that."""
