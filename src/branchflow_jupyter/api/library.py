"""The library of datasets that other dataflows may read, and the project's labels."""

from dataclasses import dataclass

from ..model.definitions import Classification, Sensitivity
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class LibraryEntry:
    name: str
    """As `dataflow.dataset`."""
    title: str | None
    description: str | None
    owner: str
    classification: Classification | None
    sensitivity: Sensitivity
    labels: tuple[str, ...]
    row_count: int
    orphaned: bool
    referenced: bool
    """False for an orphan that is listed only so that it is not forgotten. Other dataflows cannot read it."""


@dataclass(frozen=True)
class LabelInfo:
    name: str
    datasets: tuple[str, ...]


class SearchLibrary(Operation[tuple[LibraryEntry, ...]], route="library.search", access="read"):
    """Finds the entries that have every word and every label."""

    words: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


class ReferenceDatasets(Operation[tuple[str, ...]], route="library.reference", access="write"):
    """The result names those that are in the library now. The rest will be once they are in production."""

    on: BranchRef
    names: tuple[str, ...]


class ListLabels(Operation[tuple[LabelInfo, ...]], route="label.list", access="read"):
    pass


class ChangeLabel(Operation[LabelInfo], route="label.change", access="write"):
    """Renames a label across the project or, with no `new`, removes it. The result is the label as it was."""

    old: str
    new: str | None = None
