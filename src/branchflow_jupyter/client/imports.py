"""Importing files and frames into a branch's sources."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from ..api import datasets as api
from ..api.rows import DatasetRef
from ..model.definitions import Sensitivity
from ..model.errors import BranchflowError, Invalid, NotFound, nearest
from ..model.files import FileOptions
from ..model.options import with_options
from ..patterns import Found, Pattern, names_several, printable
from .handle import OnBranch
from .run import Run

FilePath = str | os.PathLike[str]


class ImportVerbs(OnBranch):
    def import_file(
        self,
        name: str,
        path: FilePath | Sequence[FilePath],
        *,
        options: FileOptions | None = None,
        **more: Any,
    ) -> Run:
        """Import a file of this machine into a source, with the options of `%dataset import`.

        A pattern, a folder or a list makes several files one import. The bytes are sent, so the project may be
        elsewhere.
        """
        if not isinstance(path, str | os.PathLike):
            return self._import_files(name, _among([Path(each).expanduser() for each in path]), options, more)
        if names_several(Path(path).expanduser()):
            return self._import_files(name, _matching(os.fspath(path)), options, more)
        bare = api.ImportDataset(self.ref, name, Path(path).name, options or FileOptions())
        operation = with_options(bare, more)
        with _open(Path(path).expanduser()) as file:
            queued = self.link.call(operation, lambda sink: shutil.copyfileobj(file, sink, 2**20))
        return Run(self.link, queued).wait()

    def _import_files(
        self, name: str, files: Sequence[Found], options: FileOptions | None, more: dict[str, Any]
    ) -> Run:
        states = [_state(each.path) for each in files]
        label = f"{len(files):,} files" if files[1:] else files[0].name
        sizes = tuple((each.name, size) for each, (size, _) in zip(files, states, strict=True))
        operation = with_options(
            api.ImportDataset(self.ref, name, label, options or FileOptions(), files=sizes), more
        )

        def send(sink: IO[bytes]) -> None:
            for each, state in zip(files, states, strict=True):
                with _open(each.path) as file:
                    shutil.copyfileobj(file, sink, 2**20)
                if _state(each.path) != state:
                    raise Invalid(f"{each.name!r} is still being written.", "Import again once it is whole.")

        return Run(self.link, self.link.call(operation, send)).wait()

    def import_frame(self, name: str, frame: Any, **more: Any) -> Run:
        """Import a pandas, Polars or Arrow frame into a source, with the options of `%dataset import`."""
        import pyarrow as pa

        from ..frames.convert import batches_of
        from ..frames.schemas import offered_schema

        operation, notes = with_options(api.ImportDataset(self.ref, name), more), list[str]()
        if operation.options != FileOptions():
            raise Invalid("A frame takes none of the options for reading a file.", "Remove them.")
        expected = self.link.call(api.GetExpectedTypes(self.ref, name, operation.types))
        level = Sensitivity(operation.metadata.sensitivity or Sensitivity.INTERNAL)

        def send(sink: IO[bytes]) -> None:
            with pa.ipc.new_stream(sink, batches.schema.with_metadata({"notes": "\n".join(notes)})) as stream:
                for batch in _computed(batches):
                    stream.write_batch(batch)

        with self.link.guarding(level, (DatasetRef(self.ref, name),)):
            batches = batches_of(frame, expected, notes, what="What was given is", everyday=True)
            offered_schema(batches.schema)
            queued = self.link.call_unguarded(operation, send)
        return Run(self.link, queued).wait()


def _matching(text: str) -> list[Found]:
    pattern = Pattern.of(text, Path.cwd())
    try:
        found = pattern.files() if pattern.exists else []
    except OSError as error:
        raise Invalid(f"{str(error.filename)!r} cannot be listed: {error.strerror}.") from None
    if not found:
        raise NotFound(f"No file matches {text!r}.", f"Paths start from {str(Path.cwd())!r}.")
    return found


def _among(paths: Sequence[Path]) -> list[Found]:
    """Named from the folder that they have in common."""
    if not (whole := list(dict.fromkeys(Path(os.path.normpath(each.absolute())) for each in paths))):
        raise Invalid("No file was given.")
    folder = os.path.commonpath([each.parent for each in whole])
    return [Found(printable(each.relative_to(folder).as_posix()), each) for each in whole]


def _state(path: Path) -> tuple[int, int]:
    with _open(path) as file:
        found = os.fstat(file.fileno())
    return found.st_size, found.st_mtime_ns


def _computed(batches: Iterable[Any]) -> Iterator[Any]:
    """A lazy frame fails only as it is sent, and its library's message may quote values."""
    try:
        yield from batches
    except BranchflowError:
        raise
    except Exception as error:
        fault = f"The frame could not be computed, so nothing was loaded. {type(error).__name__}"
        raise Invalid(f"{fault}: {error}", "Correct the code that makes it.", f"{fault}.") from error


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except FileNotFoundError:
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        match = nearest(path.name, beside)
        hint = (
            f"Did you mean {str(path.with_name(match))!r}?"
            if match
            else f"Paths start from {str(Path.cwd())!r}."
        )
        raise NotFound(f"There is no file {str(path)!r}.", hint) from None
    except OSError as error:
        raise Invalid(
            f"{str(path)!r} cannot be read: {error.strerror}.", "Name one file that you can read."
        ) from None
