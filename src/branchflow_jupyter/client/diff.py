"""Data diffs."""

from dataclasses import dataclass, field
from typing import Any

from ..api.diffs import BranchDiff, DiffDataset, DiffInfo, DiffRehearsal
from .link import Link
from .rows import Rows


@dataclass(frozen=True)
class Diff:
    """How one dataset differs between two branches. `info` has the changes per column and in the schema."""

    link: Link = field(repr=False)
    info: DiffInfo
    question: DiffDataset | DiffRehearsal = field(repr=False)
    """What was asked, so that a screen can ask it again."""

    @property
    def added(self) -> int:
        return self.info.added

    @property
    def removed(self) -> int:
        return self.info.removed

    @property
    def changed(self) -> int:
        return self.info.changed

    @property
    def rows(self) -> Rows:
        """The rows that differ."""
        return Rows(self.link, self.info.rows)

    def to_pandas(self, *, exact: bool = False) -> Any:
        return self.rows.to_pandas(exact=exact)


@dataclass(frozen=True)
class WholeDiff:
    """How two branches differ, in definitions and in rows."""

    link: Link = field(repr=False)
    info: BranchDiff

    @property
    def datasets(self) -> dict[str, Diff]:
        on, against = self.info.on, self.info.against
        return {
            each.dataset: Diff(
                self.link, each, DiffDataset(on, each.dataset, against, tolerance=each.tolerance)
            )
            for each in self.info.datasets
        }
