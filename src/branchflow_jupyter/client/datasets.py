"""A branch's datasets."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..api import Operation
from ..api import datasets as api
from ..api.access import AccessInfo, GetAccess, GrantAccess, RevokeAccess
from ..api.changes import Saved
from ..api.diffs import DiffBranch, DiffDataset
from ..api.library import ReferenceDatasets
from ..api.rows import ColumnInfo, DatasetRef, Query
from ..api.runs import RunInfo
from ..model.definitions import Sensitivity
from ..model.edits import MetadataEdit
from ..model.options import several, with_options
from .diff import Diff, WholeDiff
from .handle import OnBranch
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
        return Rows(self.link, opened.rows, (opened.origin,), (DatasetRef(self.ref, opened.origin.dataset),))

    def read(
        self, name: str, library: str = "arrow", *, version: int | None = None, exact: bool = False
    ) -> Any:
        """A dataset as an `arrow`, `pandas` or `polars` frame. A stale one comes with a `StaleWarning`."""
        rows = self.rows(name, version=version)
        if reason := rows.origins[0].stale:
            warnings.warn(f"{name!r} is stale: {reason}.", StaleWarning, stacklevel=2)
        return rows.to_frame(library, exact=exact)

    def export(self, name: str, path: str | os.PathLike[str]) -> api.Exported:
        """Write a dataset to a CSV, Excel or Parquet file of this machine."""
        return self.rows(name).export(path)

    def history(self, name: str, limit: int = 100) -> tuple[api.DatasetVersion, ...]:
        return self.link.call(api.ListHistory(self.ref, name, limit))

    def diff(
        self,
        name: str,
        *,
        against: str | None = None,
        key: Iterable[str] | None = None,
        tolerance: float = 0.0,
    ) -> Diff:
        """How a dataset's rows differ from those on another branch, by default main.

        `key` is by default the dataset's own, and `()` for none. Floats within `tolerance` count as equal.
        """
        question = DiffDataset(self.ref, name, against, None if key is None else several(key), tolerance)
        return Diff(self.link, self.link.call(question), question)

    def diff_all(self, *, against: str | None = None, tolerance: float = 0.0) -> WholeDiff:
        return WholeDiff(self.link, self.link.call(DiffBranch(self.ref, against, tolerance)))

    def set_metadata(self, name: str, **metadata: Any) -> Saved:
        """What is left out keeps its value, and None removes it."""
        return self.link.call(api.SetMetadata(self.ref, name, with_options(MetadataEdit(), metadata)))

    def access(self, name: str) -> AccessInfo:
        """Who may read a dataset, in a team."""
        return self.link.call(GetAccess(self.ref, name))

    def grant(self, name: str, *to: str) -> AccessInfo:
        """Let users and Hub groups read a dataset, as far as its rows come from your own sources."""
        return self.link.call(GrantAccess(self.ref, name, to))

    def revoke(self, name: str, *to: str) -> AccessInfo:
        return self.link.call(RevokeAccess(self.ref, name, to))

    def describe(self, name: str, column: str, text: str) -> None:
        self.link.call(api.DescribeColumn(self.ref, name, column, text))

    def reference(self, *names: str) -> tuple[str, ...]:
        """List datasets in the library, for good. Returns those that are in production, and so listed now."""
        return self.link.call(ReferenceDatasets(self.ref, names))

    def drop_column(self, name: str, column: str) -> Run:
        return self._wait(api.DropColumn(self.ref, name, column))

    def reset(self, name: str) -> Run:
        """Empty a dataset's rows and state, and keep its columns."""
        return self._wait(api.ResetDataset(self.ref, name))

    def clone(self, name: str) -> Run:
        """Give this branch production's rows and state, copying no data."""
        return self._wait(api.CloneDataset(self.ref, name))

    def discard(self, name: str) -> Run:
        """Drop this branch's own copy, so that it inherits again."""
        return self._wait(api.DiscardDataset(self.ref, name))

    def restore_dataset(self, name: str, version: int, *, overwrite: bool = False) -> Run:
        return self._wait(api.RestoreDataset(self.ref, name, version, overwrite))

    def drop_batch(self, feed: str, number: int) -> tuple[str, ...]:
        """Give up a kept batch, by the number that a run which failed on it gave. Returns whom it was kept for."""
        return self.link.call(api.DropBatch(self.ref, feed, number))

    def delete_dataset(self, name: str) -> Run:
        return self._wait(api.DeleteDataset(self.ref, name))

    def rebuild(
        self,
        name: str,
        query: str | None = None,
        *,
        erase: bool = False,
        exempt: Iterable[str] = (),
        again: bool = False,
        **metadata: Any,
    ) -> Run:
        """Replace a dataset by a new one of the same name: from its inputs, or by a `query` over its own rows.

        It may choose another `mode`, `key` and the like. With `erase`, approval removes every trace of what it drops.
        """
        edit = with_options(MetadataEdit(), metadata)
        return self._wait(api.RebuildDataset(self.ref, name, query, edit, erase, several(exempt), again))

    def undo_rebuild(self, name: str) -> Run:
        """Take back the last rebuild, if production does not have it yet."""
        return self._wait(api.UndoRebuild(self.ref, name))

    def rename(self, name: str, new_name: str) -> Run:
        """Rename a dataset and its transformation, and rewrite the references to it."""
        return self._wait(api.RenameDataset(self.ref, name, new_name))

    def _wait(self, operation: Operation[RunInfo]) -> Run:
        return Run(self.link, self.link.call(operation)).wait()

    def query(self, sql: str) -> QueryResult:
        info = self.link.call(question := Query(self.ref, sql))
        sources = tuple(DatasetRef(self.ref, origin.dataset) for origin in info.origins)
        return QueryResult(self.link, info.rows, info.origins, sources, question=question)
