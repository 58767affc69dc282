"""The ways in which a replace step gets its new rows, and what a run says of each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

from .definitions import Language, Transformation
from .errors import counted, listed
from .filesets import DataFile
from .partitions import Partition, PartitionField, PartitionValue
from .results import Recipe, Result
from .types import Schema, quoted


@dataclass(frozen=True)
class Whole:
    why: str

    def __str__(self) -> str:
        return f"whole, because {self.why}"


@dataclass(frozen=True)
class Kept:
    base: Result

    def __str__(self) -> str:
        return "kept, because nothing that it reads has changed"


@dataclass(frozen=True)
class Partial:
    """The rows of `base`, less some partitions, and what the query gives for those or for some files alone."""

    base: Result
    sql: str
    only: Mapping[str, Sequence[DataFile]] = field(default_factory=dict)
    touched: Mapping[PartitionField, Collection[PartitionValue]] = field(default_factory=dict)

    @property
    def one_partition(self) -> Partition | None:
        """That which all of its new rows are in, if that is known."""
        values = tuple(
            value for each in self.base.partitioning for value in self.touched.get(each, (None, None))
        )
        return values if values and len(values) == len(self.base.partitioning) else None

    def replaces(self, partition: Partition) -> bool:
        values = dict(zip(self.base.partitioning, partition, strict=False))
        return bool(self.touched) and all(values[each] in touched for each, touched in self.touched.items())

    def query(self, whole: str) -> str:
        """`whole` is in parentheses."""
        tests = (each.among(f"{quoted(each.column.name)}", values) for each, values in self.touched.items())
        return f"from {whole} where {' and '.join(tests) or 'true'}"

    @property
    def _named_partitions(self) -> set[Partition] | None:
        """Those that are computed, whether or not they come to have rows. None if only the rows can tell."""
        values = [self.touched.get(each, ()) for each in self.base.partitioning]
        known = all(values) and sum(len(each) > 1 for each in values) <= 1
        return set(product(*values)) if self.touched and known else None

    def described(self, held: Sequence[DataFile], written: Sequence[DataFile] | None = None) -> str:
        """`held` are the files of `base`. A dry run has none `written`."""
        before = {file.partition for file in held}
        changed = set(filter(self.replaces, before)) | {file.partition for file in written or ()}
        if (named := self._named_partitions) is not None:
            changed |= named
        share = f"{len(changed):,} of {counted(len(before | changed), 'partition')}"
        if self.touched:
            return f"{share}, and any new ones" if named is None and written is None else share
        rows = counted(sum(file.rows for files in self.only.values() for file in files), "new row")
        gained = f"only the {rows} of {listed(name for name, files in self.only.items() if files)}"
        return f"{gained}, in {share}" if self.base.partitioning and written else gained


Way = Whole | Kept | Partial


def why_no_base(held: Result, recipe: Recipe, engine: str) -> str | None:
    """Why a step cannot start from a result, if it cannot."""
    if held.recipe is None or held.voided:
        return held.voided or "it has no earlier result"
    if (held.recipe.code, held.recipe.variables) != (recipe.code, recipe.variables):
        return recipe.change_since(held.recipe)
    if not held.read:
        return "its earlier result does not say what it was made from"
    return None if held.engine == engine else "its earlier result is from another engine or cluster"


def why_never_in_part(step: Transformation) -> str | None:
    if step.language is Language.PYTHON:
        return "it is Python"
    return None if step.pure else "it reads the clock or is random"


def differing_columns(before: Result, after: Result) -> set[str]:
    """Those that their sketches prove to differ."""
    was, now = dict(before.sketch), dict(after.sketch)
    return {
        each.name for each in after.visible if each.id in was.keys() & now and was[each.id] != now[each.id]
    }


def derived_alike(before: Result, after: Result, columns: Schema) -> bool:
    """Whether some columns were computed in the same way from the same rows."""
    was, now = dict(before.derivation), dict(after.derivation)
    return bool(columns) and all(each.id in was and was[each.id] == now.get(each.id) for each in columns)
