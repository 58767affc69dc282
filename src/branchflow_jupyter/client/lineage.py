"""A column's lineage."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..api.lineage import LineageInfo
from ..model.lineage.findings import TracedColumn
from .link import Link


@dataclass(frozen=True)
class Lineage:
    """Where a column comes from and what it reaches. `info` says how each is linked to it."""

    link: Link = field(repr=False)
    info: LineageInfo

    @property
    def upstream(self) -> set[str]:
        """Each as `dataset.column`, or in another dataflow as `dataflow.dataset.column`."""
        return _named(self.info.upstream)

    @property
    def downstream(self) -> set[str]:
        return _named(self.info.downstream)

    @property
    def checks(self) -> set[str]:
        """Those that use the column, or one that it reaches."""
        return set(self.info.checks)

    @property
    def python(self) -> set[str]:
        """The Python steps on the way, which count as using all of their inputs' columns."""
        return set(self.info.python)


def _named(columns: Iterable[TracedColumn]) -> set[str]:
    return {f"{each.dataset}.{each.column}" for each in columns}
