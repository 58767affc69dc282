"""Importing files and frames into a branch's sources."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, Unpack

from ..api import datasets as api
from ..model.errors import Invalid, NotFound, nearest
from ..model.files import FileOptions
from .handle import Metadata, OnBranch, metadata_edit
from .run import Run


class ImportVerbs(OnBranch):
    def import_file(
        self,
        name: str,
        path: str | os.PathLike[str],
        *,
        options: FileOptions | None = None,
        types: Mapping[str, str] | None = None,
        again: bool = False,
        overwrite: bool = False,
        **metadata: Unpack[Metadata],
    ) -> Run:
        """Import a file of this machine into a source. Its bytes are sent, so the project may be elsewhere."""
        with _open(Path(path).expanduser()) as file:
            operation = api.ImportDataset(
                self.ref,
                name,
                Path(path).name,
                options or FileOptions(),
                dict(types or {}),
                metadata_edit(metadata),
                again,
                overwrite,
            )
            queued = self.link.call(operation, lambda sink: shutil.copyfileobj(file, sink, 2**20))
        return Run(self.link, queued).wait()

    def import_frame(
        self,
        name: str,
        frame: Any,
        *,
        types: Mapping[str, str] | None = None,
        again: bool = False,
        overwrite: bool = False,
        **metadata: Unpack[Metadata],
    ) -> Run:
        """Import a pandas, Polars or Arrow frame into a source."""
        import pyarrow as pa

        from ..frames.convert import batches_of
        from ..frames.schemas import offered_schema

        declared, notes = dict(types or {}), list[str]()
        expected = self.link.call(api.GetExpectedTypes(self.ref, name, declared))
        batches = batches_of(frame, expected, notes, what="What was given is")
        offered_schema(batches.schema)

        def send(sink: IO[bytes]) -> None:
            with pa.ipc.new_stream(sink, batches.schema.with_metadata({"notes": "\n".join(notes)})) as stream:
                for batch in batches:
                    stream.write_batch(batch)

        operation = api.ImportDataset(
            self.ref, name, None, FileOptions(), declared, metadata_edit(metadata), again, overwrite
        )
        return Run(self.link, self.link.call(operation, send)).wait()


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
