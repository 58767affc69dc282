"""Rows that can be paged through or fetched whole."""

import contextlib
import io
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from ..api import rows as api
from ..api.datasets import Exported, ExportRows
from ..model.codec import decode
from ..model.errors import Invalid
from ..model.paging import ColumnProfile, Filter, Sort
from ..model.types import Schema
from .link import Link


@dataclass(frozen=True)
class Rows:
    link: Link = field(repr=False)
    row_set: api.RowSet
    origins: tuple[api.Origin, ...] = ()
    sources: tuple[api.DatasetRef, ...] = field(default=(), repr=False)
    """The datasets whose sensitivity the rows share."""

    @property
    def row_count(self) -> int:
        return self.row_set.row_count

    @property
    def columns(self) -> tuple[api.ColumnInfo, ...]:
        return self.row_set.columns

    def _guarding(self) -> contextlib.AbstractContextManager[None]:
        return self.link.guarding(self.row_set.sensitivity, self.sources)

    def page(
        self, offset: int = 0, limit: int = 10, *, sort: Sort | None = None, filters: Iterable[Filter] = ()
    ) -> api.Page:
        with self._guarding():
            return self.link.call_unguarded(
                api.ReadPage(self.row_set.token, offset, limit, sort, tuple(filters))
            )

    def profile(self, *columns: str) -> tuple[ColumnProfile, ...]:
        with self._guarding():
            return self.link.call_unguarded(api.ProfileColumns(self.row_set.token, columns))

    def export(self, path: str | os.PathLike[str]) -> Exported:
        """Write the rows to a CSV, Excel or Parquet file. A file of that name is replaced only by a whole new one."""
        target = Path(path).expanduser()
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            partial.touch()  # A path that cannot be written fails before the work is done.
            with (
                self._guarding(),
                self.link.download(ExportRows(self.row_set.token, target.name)) as (result, stream),
            ):
                _save(stream, partial)
            partial.replace(target)
        except OSError as error:
            raise Invalid(
                f"{str(target)!r} cannot be written: {error.strerror}.",
                "Name a file in a folder that exists.",
            ) from None
        finally:
            with contextlib.suppress(OSError):
                partial.unlink()
        return result

    @contextlib.contextmanager
    def _fetched(self) -> Iterator[tuple[Schema, list[str] | list[bytes]]]:
        with self._guarding(), self.link.download(api.ReadRows(self.row_set.token)) as (files, stream):
            schema, path = decode(Schema, files.schema), _path_of(stream)
            yield schema, [path] if path and len(files.sizes) == 1 else list(map(stream.read, files.sizes))

    def to_arrow(self) -> Any:
        return self.to_frame("arrow")

    def to_frame(self, library: str, *, exact: bool = False) -> Any:
        """pandas gets dates as datetimes and short decimals as floats, unless `exact` or inside a step."""
        from ..frames.convert import as_frame
        from ..frames.stored import read_table, scan_polars

        with self._fetched() as (schema, files):
            if library == "polars":
                return scan_polars(schema, files).collect()
            table = read_table(schema, files)
        return as_frame(table, library, everyday=not (exact or self.link.transport.in_step))

    def to_pandas(self, *, exact: bool = False) -> Any:
        return self.to_frame("pandas", exact=exact)

    def to_polars(self) -> Any:
        return self.to_frame("polars")


def _path_of(stream: IO[bytes]) -> str | None:
    """In process, a download is a file on this machine, and need not be copied."""
    return stream.name if isinstance(stream, io.BufferedReader) else None


def _save(stream: IO[bytes], path: Path) -> None:
    path.unlink()
    if source := _path_of(stream):
        with contextlib.suppress(OSError):  # It may be on another disk.
            return path.hardlink_to(source)
    with path.open("wb") as file:
        return shutil.copyfileobj(stream, file, 2**20)


@dataclass(frozen=True)
class QueryResult(Rows):
    """The rows of an ad hoc query."""

    question: api.Query = field(kw_only=True, repr=False)
    """What was asked, so that a screen can ask it again."""
