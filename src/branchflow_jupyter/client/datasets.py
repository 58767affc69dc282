"""A branch's datasets."""

import os
import shutil
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Unpack

from ..api import datasets as api
from ..api.rows import ColumnInfo, Query
from ..model.definitions import Sensitivity
from ..model.errors import Invalid, NotFound, nearest
from ..model.files import FileOptions
from .handle import Metadata, OnBranch, metadata_edit
from .link import Link
from .rows import QueryResult, Rows
from .run import Run


class StaleWarning(UserWarning):
    """The rows that were read are not those that the branch's code would give now."""


@dataclass(frozen=True)
class Dataset:
    """A dataset as a branch saw it at one moment. `info` has all that is known of it."""

    link: Link = field(repr=False)
    info: api.DatasetInfo

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def row_count(self) -> int:
        return self.info.row_count

    @property
    def columns(self) -> tuple[ColumnInfo, ...]:
        return self.info.columns

    @property
    def sensitivity(self) -> Sensitivity:
        return self.info.sensitivity

    @property
    def orphaned(self) -> bool:
        return self.info.orphaned


class DatasetVerbs(OnBranch):
    """Wherever a dataset is read, `name@branch` is another branch's and `dataflow.name` is the library's."""

    def datasets(self) -> tuple[api.DatasetSummary, ...]:
        return self.link.call(api.ListDatasets(self.ref))

    def dataset(self, name: str) -> Dataset:
        return Dataset(self.link, self.link.call(api.GetDataset(self.ref, name)))

    def rows(self, name: str, *, version: int | None = None) -> Rows:
        """A dataset's rows, and where they come from. None are fetched yet."""
        opened = self.link.call(api.OpenDataset(self.ref, name, version))
        return Rows(self.link, opened.rows, (opened.origin,))

    def read(self, name: str, library: str = "arrow", *, version: int | None = None) -> Any:
        """A dataset as an `arrow`, `pandas` or `polars` frame. A stale one comes with a `StaleWarning`."""
        rows = self.rows(name, version=version)
        if reason := rows.origins[0].stale:
            warnings.warn(f"{name!r} is stale: {reason}.", StaleWarning, stacklevel=2)
        return rows.to_frame(library)

    def query(self, sql: str) -> QueryResult:
        info = self.link.call(Query(self.ref, sql))
        return QueryResult(self.link, info.rows, info.origins)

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
