"""A warehouse in a folder: the project's own, or a shared one."""

import contextlib
import filecmp
import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from ..model.claims import CLAIM, Claim
from ..model.filesets import DataFile
from ..worker.durable import flush, settle, sync
from .checksums import summed
from .files import StoredFile, Warehouse

FOLDER = "warehouse"
"""Its name in a project's folder."""

SCHEME = "file://"
_FITS_A_URI = re.compile(r"/[^#?\t\r\n]*")


class Folder(Warehouse):
    def __init__(self, root: Path, claim: Claim | None = None) -> None:
        super().__init__(claim)
        self.root = root

    def location(self, relative: str = "") -> str:
        """Readers undo no escapes, and pyiceberg cuts a URI at `#` or `?`.

        So nothing is escaped, and a path that no URI can carry stays a plain path.
        """
        path = self.path(relative)
        return SCHEME + path if _FITS_A_URI.fullmatch(path) else path

    def relative(self, location: str) -> str:
        return Path(location.removeprefix(SCHEME)).relative_to(self.root).as_posix()

    def path(self, relative: str = "") -> str:
        return str(self.root / relative)

    def paths(self, files: Iterable[DataFile]) -> tuple[str, ...]:
        return tuple(f"{self.root}/{file.path}" for file in files)

    def ensure_folder(self, relative: str, unflushed: list[Path] | None = None) -> None:
        self.check_claim()  # Each time, since a share that was unmounted leaves a folder in its place.
        if (self.root / relative).is_dir():
            return
        levels = (self.root / each for each in (*reversed(Path(relative).parents[:-1]), Path(relative)))
        missing = [level for level in levels if not level.is_dir()]
        for level in missing:
            level.mkdir(exist_ok=True)
        for level in missing:  # Only now, so that the disk takes them in one go.
            (sync if unflushed is None else unflushed.append)(level.parent)

    def flush(self, written: Sequence[Path]) -> None:
        flush(written)

    def sealed(self, file: DataFile) -> DataFile:
        return file if file.checksum else replace(file, checksum=summed(self.path(file.path)))

    def nearby(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    def fetched(self, relative: str) -> contextlib.AbstractContextManager[Path]:
        return contextlib.nullcontext(self.root / relative)

    def put(self, path: Path, relative: str) -> None:
        self.ensure_folder(str(PurePosixPath(relative).parent))
        sync(partial := Path(shutil.copyfile(path, self.root / f"{relative}.partial")))
        sync(partial.replace(self.root / relative).parent)

    def top_level(self) -> list[str]:
        return [path.name for path in self.root.glob("*")]

    def files_in(self, folder: str) -> Iterator[StoredFile]:
        behind = self._seconds_behind() if self.claim else 0
        for path in (self.root / folder).rglob("*.*"):
            with contextlib.suppress(FileNotFoundError):
                if path.is_file():
                    stat, relative = path.stat(), path.relative_to(self.root).as_posix()
                    modified = time.time() if behind is None else stat.st_mtime + behind
                    yield StoredFile(relative, stat.st_size, datetime.fromtimestamp(modified, UTC))

    def _seconds_behind(self) -> float | None:
        """A share dates its files by a clock of its own. One that is full or read-only does not tell."""
        try:
            with tempfile.TemporaryFile(dir=self.root) as probe:
                dated = os.fstat(probe.fileno()).st_mtime
        except OSError:
            return None
        return time.time() - dated

    def parts_beside(self, relative: str) -> list[str]:
        whole = PurePosixPath(relative)
        parts = (self.root / whole.parent).glob(f"{whole.stem}-*")
        return [str(whole.with_name(part.name)) for part in parts]

    def sizes(self, relatives: Sequence[str]) -> list[int | None]:
        def size(relative: str) -> int | None:
            try:
                return os.stat(f"{self.root}/{relative}").st_size  # noqa: PTH116
            except OSError:
                return None

        return list(map(size, relatives))

    def same_bytes(self, a: str, b: str) -> bool:
        try:
            return filecmp.cmp(self.root / a, self.root / b, shallow=False)
        except FileNotFoundError:
            return False

    def remove_files(self, relatives: Collection[str]) -> None:
        if relatives:
            self.check_claim()
        for relative in relatives:
            (self.root / relative).unlink(missing_ok=True)

    def remove_folder(self, relative: str) -> None:
        self.check_claim()
        shutil.rmtree(folder := self.root / relative, ignore_errors=True)
        if folder.exists():  # All that can go has gone. This tells why the rest cannot.
            shutil.rmtree(folder)

    def claim_here(self) -> bytes | None:
        try:
            return (self.root / CLAIM).read_bytes()
        except FileNotFoundError:
            return None

    def claimed_above(self) -> str | None:
        """A project's own warehouse bears no claim."""
        levels = self.root.parents
        own = (
            each
            for each in (self.root, *levels)
            if each.name == FOLDER and (each.parent / "state.db").exists()
        )
        return next((str(each) for each in (*(x for x in levels if (x / CLAIM).exists()), *own)), None)

    def write_claim(self, text: bytes, *, replacing: bool) -> None:
        self.root.mkdir(mode=0o770, parents=True, exist_ok=True)
        with (
            contextlib.suppress(FileExistsError),
            (self.root / CLAIM).open("wb" if replacing else "xb") as file,
        ):
            file.write(text)
        settle(str(self.root / CLAIM))
