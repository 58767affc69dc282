"""Rows that can be paged through or fetched whole."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..api import rows as api
from ..model.paging import Filter, Sort
from .link import Link


@dataclass(frozen=True)
class Rows:
    link: Link = field(repr=False)
    row_set: api.RowSet
    origins: tuple[api.Origin, ...] = ()

    @property
    def row_count(self) -> int:
        return self.row_set.row_count

    @property
    def columns(self) -> tuple[api.ColumnInfo, ...]:
        return self.row_set.columns

    def page(
        self, offset: int = 0, limit: int = 10, *, sort: Sort | None = None, filters: Iterable[Filter] = ()
    ) -> api.Page:
        return self.link.call(api.ReadPage(self.row_set.token, offset, limit, sort, tuple(filters)))

    def to_arrow(self) -> Any:
        import pyarrow as pa

        with self.link.download(api.ReadRows(self.row_set.token)) as (_, stream):
            return pa.ipc.open_stream(stream).read_all()

    def to_frame(self, library: str) -> Any:
        from ..frames.convert import as_frame

        return as_frame(self.to_arrow(), library)

    def to_pandas(self) -> Any:
        return self.to_frame("pandas")

    def to_polars(self) -> Any:
        return self.to_frame("polars")


class QueryResult(Rows):
    """The rows of an ad hoc query."""
