"""A branch as a folder of plain files. The caller reads and writes the disk, and these carry the texts by path."""

from dataclasses import dataclass, field

from ..model.folders.faults import Fault
from .changes import Change, FieldChange, LostRows
from .operation import BranchRef, Operation
from .unit_tests import Verdict, Verdicts


@dataclass(frozen=True)
class FolderExport:
    branch: str
    version: int
    write: dict[str, str]
    remove: tuple[str, ...]
    unapplied: tuple[str, ...]
    """The files with edits that were never applied, which writing and removing would undo."""
    kept: tuple[str, ...]
    """Those with such edits that stay as they are."""
    unchanged: int


@dataclass(frozen=True)
class Applied:
    """What an apply did or, unless it is `done`, would do."""

    branch: str
    version: int
    done: bool = False
    faults: tuple[Fault, ...] = ()
    """With any, nothing below is filled in."""
    changes: tuple[Change, ...] = ()
    variables: tuple[FieldChange, ...] = ()
    columns: tuple[FieldChange, ...] = ()
    """The declared columns of sources that have no rows, by dataset."""
    descriptions: tuple[FieldChange, ...] = ()
    """By `dataset.column`."""
    overwritten: tuple[str, ...] = ()
    """What was edited in Branchflow since the folder's export, and is otherwise in the folder."""
    rows_lost: tuple[LostRows, ...] = ()
    """Those that no run can compute again."""
    notes: tuple[str, ...] = ()
    failing: tuple[Fault, ...] = ()
    """The steps and checks that are saved, and are sure to fail when they run."""
    updated: bool = False
    """Whether production's changes came in first. All else is counted from there."""

    @property
    def changes_anything(self) -> bool:
        return bool(self.changes or self.variables or self.columns or self.descriptions)


@dataclass(frozen=True)
class Tried:
    files: int
    """How many definitions were found."""
    faults: tuple[Fault, ...] = ()
    """Those of the files or, if they have none, the steps and checks that are sure to fail."""
    tests: tuple[Verdict, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.faults and Verdicts(self.tests).passed


class TryFolder(Operation[Tried], route="folder.try", access="execute"):
    """Validates a folder and runs its tests, with nothing of the project around it. It changes nothing."""

    on: BranchRef
    """An empty draft."""
    files: dict[str, str | None]


class ExportFolder(Operation[FolderExport], route="folder.export", access="read"):
    on: BranchRef
    files: dict[str, str | None] = field(default_factory=dict)
    """What the folder has now. None stands for a file that is not text."""
    overwrite: bool = False
    """The caller will write even if there are unapplied edits."""
    keep_edits: bool = False
    """What only the folder has edited stays as it is."""


class ApplyFolder(Operation[Applied], route="folder.apply", access="write"):
    """It is not done if it has faults, or would overwrite or lose what it is not allowed to."""

    on: BranchRef
    files: dict[str, str | None]
    dry_run: bool = False
    overwrite: bool = False
    lose_rows: bool = False
    message: str = "Apply a folder"
    update: bool = False
    """Production is merged in first, and the folder settles the conflicts."""
    on_disk: bool = True
    """If not, no folder will ever have what this changes, unless by an export."""


class GetDbtImports(Operation[dict[str, str]], route="folder.dbt_imports", access="read"):
    """The files of each definition as the last dbt import in the branch's past wrote it."""

    on: BranchRef
