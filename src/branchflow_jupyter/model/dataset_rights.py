"""Who may do what to a dataset, and where."""

from dataclasses import dataclass
from functools import cached_property

from . import partitions
from .definitions import Dataset
from .errors import Refused
from .keying import VALID_FROM, VALID_TO
from .modes import refresh_of
from .names import is_among
from .permissions import Standing
from .types import Schema, by_name


@dataclass(frozen=True)
class DatasetRights:
    """Each method returns if the user may, and raises the refusal if not."""

    standing: Standing
    dataset: Dataset
    deployed: Schema | None
    """Production's columns, or None while production does not have the dataset."""

    def _must_answer_for_it(self, action: str) -> None:
        if not is_among(self.standing.user, self.dataset.owner or ""):
            self.standing.must_own_dataflow(action)

    def describe(self) -> None:
        if self.standing.role == "branch":
            raise Refused(
                "Column descriptions are not edited on a branch.",
                "Once the dataset is in production, go there with `%branch switch main` and describe it.",
            )
        self._must_answer_for_it("describe its columns")

    def reference(self) -> None:
        if self.deployed is not None or not is_among(self.standing.user, self.standing.branch_owner):
            self._must_answer_for_it("list its datasets in the library")

    def reset(self) -> None:
        if self.standing.role == "production":
            raise Refused(
                f"{self.dataset.name!r} is in production, where data is never reset.",
                "Reset it on a branch, go back to an earlier version with `%dataset restore`, "
                f"or replace it by a request, with `%dataset rebuild {self.dataset.name}`.",
            )
        self.standing.must_own_branch("reset its data")

    def change_copy(self, verb: str) -> None:
        """To clone or to discard."""
        if self.standing.role != "branch":
            raise Refused(
                f"Only a branch has a copy to {verb}, and this is main.", "Switch to a branch first."
            )
        self.standing.must_own_branch(f"{verb} its data")

    def clone(self) -> None:
        self.change_copy("clone")
        if self.deployed is None:
            raise Refused(
                f"Production has no {self.dataset.name!r} to clone.", "Fill it with a run or an import."
            )

    def restore(self) -> None:
        self.standing.must_own_branch("restore its data")
        if not self.dataset.source and not refresh_of(self.dataset.mode).accumulates:
            raise Refused(
                f"The rows of {self.dataset.name!r} follow from its code, so they cannot be restored by themselves.",
                "Restore the source that it reads, or undo the code with `%merge revert`.",
            )

    def delete_orphan(self) -> None:
        self._must_answer_for_it("delete its orphaned datasets")

    @cached_property
    def _deployed_columns(self) -> set[str]:
        return set(by_name(self.deployed or ()))

    def delete_column(self, column: str, out_of: int) -> None:
        if column.lower() in self._deployed_columns:
            raise Refused(
                f"Column {column!r} is in production, so it cannot be deleted.",
                f"Stop producing it and it stays empty, or be rid of it with `%dataset rebuild {self.dataset.name}`.",
            )
        if column.lower() in map(str.lower, self.dataset.key):
            raise Refused(
                f"Column {column!r} is in the dataset's key.",
                f"Change the key first, with `%dataset set {self.dataset.name} --no-key`.",
            )
        self._check_not_in_a_setting(column)
        if out_of == 1:
            raise Refused(f"Column {column!r} is the last one.", "Delete the dataset instead.")
        self.standing.must_own_either("delete its columns")

    def _check_not_in_a_setting(self, column: str) -> None:
        dataset = self.dataset
        settings = {
            "--partition-by": partitions.columns_in(dataset.partition_by),
            "--latest-by": [dataset.latest_by or ""],
            "--deleted-when": [dataset.deleted_when or ""],
        }
        for flag, names in settings.items():
            if column.lower() in map(str.lower, names):
                raise Refused(
                    f"The dataset's `{flag}` names the column {column!r}.",
                    f"Change that first, with `%dataset set {dataset.name}`.",
                )
        if refresh_of(dataset.mode).keeps_versions and column in (VALID_FROM, VALID_TO):
            raise Refused(
                f"Column {column!r} dates the versions of a history.", "Delete the dataset instead."
            )
