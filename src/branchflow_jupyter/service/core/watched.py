"""Looks at the folder that a source watches. In a team it sees nothing but the shared folders."""

import hashlib
import os
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import sleep, time_ns
from typing import IO

from ...engines.sandbox import Sandbox
from ...model.errors import BranchflowError, NotFound, Refused, Unavailable, counted, listed
from ...model.file_names import holds_lines
from ...model.ledgers import Ledgers
from ...model.modes import refresh_of
from ...model.parties import Party, either
from ...model.taken_files import Arrivals, FileState, Record, Seen, Stamp, sort_out
from ...model.watching import SETTLE_SECONDS, UNENDED_SECONDS, Watch, watch_of
from ...patterns import Pattern
from ...state import pointers, rights
from .access import owner_of
from .branch_views import BranchView
from .project import Project

_NOT_SHARED = "it leads out of the shared folders"
_BLOCK = 4096
"""Less than this is written in one go."""
_UNENDED = f"its last line has no end, so it gets {UNENDED_SECONDS // 60} minutes"


def root_of(project: Project) -> Path:
    """Where a watch's pattern starts, as a Python step's paths do."""
    return project.home.parent


def bounds_of(project: Project, view: BranchView) -> Sandbox | None:
    """What a branch's watches may read, in a team."""
    if not (project.sandbox and project.sandbox.private):
        return project.sandbox
    owner = owner_of(view)
    return project.sandbox.as_watched_by(
        [rights.person(view.tx, each) for each in (owner.user, *owner.givers)]
    )


def may_read(bounds: Sandbox | None, path: Path) -> bool:
    if bounds is None:
        return True
    real = Path(os.path.realpath(path))
    shared = (Path(os.path.realpath(each)) for each in bounds.shared)
    return not bounds.hides(real) and any(map(real.is_relative_to, shared))


def _not_named(view: BranchView, folder: Path, named: Sequence[Party]) -> Refused:
    only, owner = f"Only {either(named)} can watch {str(folder)!r}.", owner_of(view)
    if owner.givers and any(each.includes(rights.person(view.tx, owner.user)) for each in named):
        return Refused(
            f"{only} This dataflow was handed over, and {owner.user} has not run it since.",
            "They should read its code, and then run it. In a cell: `%run_transform`.",
        )
    return Refused(only, f"Ask an administrator to add {owner.user}, who owns this branch.")


def pattern_of(project: Project, view: BranchView, text: str, *, typed: bool) -> Pattern:
    """Refuses one whose folder cannot be watched."""
    pattern, bounds = Pattern.of(text, root_of(project), typed=typed), bounds_of(project, view)
    if bounds and not may_read(bounds, pattern.folder):
        for folder in (each for each, _ in bounds.private if pattern.folder.is_relative_to(each)):
            raise _not_named(view, folder, [to for at, to in bounds.private if at == folder])
        shared = listed(map(str, bounds.shared))
        raise Refused(
            f"In a team only shared folders can be watched, and {text!r} is not in one.",
            f"Choose from {shared}, or ask an administrator to share it."
            if shared
            else "Ask an administrator to share it, and run through the team's service.",
        )
    if not pattern.exists:
        raise NotFound(
            f"There is no folder {str(pattern.folder)!r} on the machine that has the project.",
            "Create or mount it, or watch another.",
        )
    return pattern


def record_id_of(view: BranchView, name: str) -> str | None:
    """What a source remembers of its files on a branch. One that has no rows yet may have skipped some."""
    reading = view.readings[name]
    held = reading.result or reading.earlier or pointers.rowless(view.tx, view.branch, name)
    return held.taken if held else None


def record_of(ledgers: Ledgers, record_id: str | None) -> Record:
    return Record(file for entry in ledgers(record_id).entries() for file in entry.taken)


def takes_unasked(view: BranchView, name: str) -> bool:
    """A branch leaves production's watch to production."""
    if view.branch.is_main:
        return True
    return watch_of(view.definitions.datasets[name]) != watch_of(view.main.definitions.datasets.get(name))


@dataclass(frozen=True)
class Folder:
    """A watched folder at one moment."""

    bounds: Sandbox | None
    watch: Watch
    key: str
    """By which the source remembers it."""
    paths: dict[str, Path]
    files: list[Seen]
    record: Record

    @classmethod
    def of(cls, project: Project, view: BranchView, name: str) -> "Folder":
        dataset = view.definitions.datasets[name]
        watch = watch_of(dataset)
        assert watch is not None
        pattern, bounds = pattern_of(project, view, watch.watch, typed=False), bounds_of(project, view)
        try:
            paths = {each.name: each.path for each in pattern.files(lambda path: may_read(bounds, path))}
        except OSError as error:
            raise Unavailable(
                f"The folder {str(error.filename)!r} cannot be listed: {error.strerror}.",
                "Let the account that runs Branchflow read it.",
            ) from None
        key = Pattern(pattern.folder, ()).written_from(root_of(project))
        record = record_of(view.readings.ledgers, record_id_of(view, name))
        folder, refresh = cls(bounds, watch, key, paths, [], record), refresh_of(dataset.mode)
        ordered = not refresh.accumulates or (
            refresh.keyed and (not dataset.latest_by or dataset.close_missing)
        )
        files = sort_out(list(map(folder._seen, paths)), key, record, folder.digest_of, ordered=ordered)
        return replace(folder, files=files)

    def _seen(self, name: str) -> Seen:
        path = self.paths[name]
        try:
            found = os.lstat(path)
            if stat.S_ISLNK(found.st_mode):
                found = path.stat() if may_read(self.bounds, path) else found
            if stat.S_ISREG(found.st_mode):
                return Seen(name, _stamp(found))
            why = _NOT_SHARED
        except OSError as error:
            why = _cause(error)
        skipped = self.record.watched.get((self.key, name))
        if skipped and skipped.stamp == Stamp(0):
            return Seen(name, Stamp(0), skipped.state)
        return Seen(name, Stamp(0), FileState.UNREADABLE, why)

    def among(self, *states: FileState) -> list[Seen]:
        return [each for each in self.files if each.state in states]

    @property
    def held(self) -> list[Seen]:
        return [each for each in self.files if each.state.held]

    @contextmanager
    def _opened(self, name: str) -> Iterator[IO[bytes]]:
        """What was opened is checked, and not its name, which may have been made to lead elsewhere since."""
        with open(self.paths[name], "rb", opener=_without_blocking) as file:
            inside = may_read(self.bounds, Path(f"/proc/self/fd/{file.fileno()}"))
            if not (inside and stat.S_ISREG(os.fstat(file.fileno()).st_mode)):
                raise PermissionError(0, _NOT_SHARED)
            yield file

    def digest_of(self, name: str) -> str:
        """Empty if it cannot be read."""
        with suppress(OSError), self._opened(name) as file:
            return digest_of(file, os.fstat(file.fileno()).st_size)
        return ""

    def copy(self, file: Seen, sink: IO[bytes]) -> str | None:
        """Its digest, or None if it is no longer as it was seen."""
        try:
            with self._opened(file.name) as source:
                digest = digest_of(source, file.stamp.size, sink)
                return digest if _stamp(os.fstat(source.fileno())) == file.stamp else None
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Unavailable(
                f"It cannot be read: {_cause(error)}.", "Let the account that runs Branchflow read it."
            ) from None

    def rows_kept(self, file: Seen) -> int:
        """How many of a changed file's first rows were appended as they are, if it has only gained lines since."""
        known = self.record.watched.get((self.key, file.name))
        if file.state is FileState.CHANGED and known and known.rows and known.stamp.size < file.stamp.size:
            with suppress(OSError), self._opened(file.name) as source:
                same = digest_of(source, known.stamp.size) == known.digest
                if same and (source.read(1) in b"\r\n" or _ends_a_line(source, known.stamp.size)):
                    return known.rows
        return 0

    def _may_have_stalled(self, file: Seen) -> bool:
        recent = self.watch.settle in (None, "") and _age(file.stamp) < UNENDED_SECONDS
        if recent and file.stamp.size >= _BLOCK and holds_lines(file.name):
            with suppress(OSError), self._opened(file.name) as source:
                return not _ends_a_line(source, file.stamp.size)
        return False

    def with_writers(self, *, patient: bool, vouched: bool = False) -> "Folder":
        """With the files that are not finished marked so.

        A `patient` look first gives the newest a moment. The owner has `vouched` for those taken by hand.
        """
        if not (new := self.among(FileState.NEW, FileState.LATE, *[FileState.CHANGED] * vouched)):
            return self
        left = {each.name: self.watch.settle_seconds - _age(each.stamp) for each in new}
        pause = max((each for each in left.values() if 0 < each <= SETTLE_SECONDS), default=0)
        sleep(pause * patient)
        open_now = _open_for_writing()

        def marked(file: Seen) -> Seen:
            if file.name not in left:
                return file
            moved = patient and left[file.name] > 0 and self._seen(file.name).stamp != file.stamp
            if moved or left[file.name] > SETTLE_SECONDS or _is_among(self.paths[file.name], open_now):
                return replace(file, state=FileState.WRITING)
            if file.state is FileState.NEW and not vouched and self._may_have_stalled(file):
                return replace(file, state=FileState.WRITING, why=_UNENDED)
            return (
                file if file.stamp.size else replace(file, state=FileState.WRITING, why="it has no bytes yet")
            )

        return replace(self, files=list(map(marked, self.files)))


def digest_of(file: IO[bytes], size: int, sink: IO[bytes] | None = None) -> str:
    """Of its next `size` bytes, which are also written to `sink`."""
    hasher = hashlib.sha256()
    while block := file.read(min(size, 2**20)):
        hasher.update(block)
        size -= len(block)
        if sink:
            sink.write(block)
    return hasher.hexdigest()[:32]


def _ends_a_line(file: IO[bytes], size: int) -> bool:
    """Whether its first `size` bytes do. UTF-16 pads the line's end, and DOS put a sign after it."""
    file.seek(start := max(size - 4, 0))
    return file.read(size - start).rstrip(b"\0\x1a").endswith((b"\n", b"\r"))


def _without_blocking(path: str, flags: int) -> int:
    """Opening a pipe would wait for its writer."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _stamp(found: os.stat_result) -> Stamp:
    return Stamp(found.st_size, found.st_mtime_ns, found.st_ctime_ns)


def _age(stamp: Stamp) -> float:
    """In seconds. A copy may have kept a time that lies ahead."""
    now = time_ns()
    return max(now - (stamp.modified if stamp.modified <= now else stamp.touched), 0) / 1e9


def _cause(error: OSError) -> str:
    return (error.strerror or type(error).__name__).lower()


def _open_for_writing() -> set[str]:
    """As far as the system shows it: on Linux, the files of this account's programs."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError), os.scandir(process / "fd") as links:
            for link in links:
                with suppress(OSError):
                    if link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR:
                        found.add(os.readlink(link))  # noqa: PTH115
    return found


def _is_among(path: Path, paths: Collection[str]) -> bool:
    return os.path.realpath(path) in paths


def look_at_folders(
    project: Project, view: BranchView, names: Collection[str] | None = None, *, asked: Collection[str] = ()
) -> BranchView:
    """Have the view's readings say what waits in the folders of its watched sources, or of some.

    `asked` are those that a run is about to be told to take files into.
    """
    watched = view.definitions.watched
    found = {
        name: _arrivals(project, view, name, takes=takes)
        for name in (watched if names is None else watched.intersection(names))
        if (takes := name in asked or takes_unasked(view, name)) or name in view.state.results
    }
    if found:
        view.readings.expect(found)
    return view


def _arrivals(project: Project, view: BranchView, name: str, *, takes: bool) -> Arrivals:
    try:
        folder = Folder.of(project, view, name)
    except BranchflowError as error:
        if isinstance(error, Refused) and not takes:
            return Arrivals()  # The watch is production's, and its folder is not for this branch to see.
        return Arrivals(held=f"its watch fails. {error.message}".removesuffix("."))
    new = _some(folder.among(FileState.NEW))
    held = next(
        (
            f"{each.name!r} is not taken, as {each.why}"
            for each in (*folder.held, *folder.among(FileState.UNREADABLE))
        ),
        None,
    )
    if new and not takes:
        return Arrivals(held=f"its folder has {new}, and the watch is production's", on_request=True)
    return Arrivals(new and f"its folder has {new}", held)


def _some(files: Sequence[Seen]) -> str | None:
    if len(files) == 1:
        return f"the new file {files[0].name!r}"
    return f"{counted(len(files), 'new file')}, from {files[0].name!r} on" if files else None
