"""Transformations, modules, macros and checks."""

from dataclasses import dataclass, field
from typing import Literal

from ..model.check_edits import CheckEdit
from ..model.definitions import Language, Mode
from ..model.edits import TransformationEdit
from ..model.options import OptionValue
from ..model.status import Freshness
from ..model.variables import Value
from .changes import Saved
from .operation import BranchRef, Operation
from .rows import Origin, RowSet


@dataclass(frozen=True)
class TransformationInfo:
    name: str
    language: Language
    code: str
    cell: str
    """The `%%transform` cell that would save it as it is."""
    options: dict[str, OptionValue]
    """Those that are set, by name."""
    inputs: tuple[str, ...]
    variables: tuple[str, ...]
    mode: Mode
    pure: bool
    writer: bool
    fetches: bool
    freshness: Freshness
    reason: str | None
    blocked: str | None
    sql: str | None
    """What low-code compiles to."""
    rows_lost_with_it: int = 0
    """The appended rows that deleting it would destroy."""


@dataclass(frozen=True)
class CodeInfo:
    """A module, a macro or a check."""

    name: str
    code: str
    cell: str
    used_by: tuple[str, ...]
    """Those that import a module or call a macro, or the dataset that a check is on."""
    options: dict[str, OptionValue] = field(default_factory=dict)
    """Those that are set, by name."""
    generated: bool = False
    """Whether its options write its code, so that an edit gives those and no code."""


@dataclass(frozen=True)
class DebugKit:
    """What a Python transformation would be given if it ran now, but for secrets."""

    name: str
    code: str
    modules: dict[str, str]
    inputs: dict[str, RowSet]
    """By parameter."""
    origins: tuple[Origin, ...]
    variables: dict[str, Value]
    withheld: tuple[str, ...]
    """Variables that are secret or not set."""
    branch_id: str
    state: str


class SaveTransformation(Operation[Saved], route="transformation.save", access="write"):
    on: BranchRef
    name: str
    edit: TransformationEdit
    overwrite: bool = False
    rebuild: bool = False
    """Its next run computes the dataset anew, under a fresh contract."""
    erase: bool = False
    exempt: tuple[str, ...] = ()


class GetTransformation(Operation[TransformationInfo], route="transformation.get", access="read"):
    on: BranchRef
    name: str


class ListTransformations(
    Operation[tuple[TransformationInfo, ...]], route="transformation.list", access="read"
):
    on: BranchRef


class DeleteTransformation(Operation[Saved], route="transformation.delete", access="write"):
    on: BranchRef
    name: str


class MarkSafe(Operation[TransformationInfo], route="transformation.mark_safe", access="write"):
    on: BranchRef
    name: str
    safe: bool = True


class GetDebugKit(Operation[DebugKit], route="transformation.debug", access="read"):
    on: BranchRef
    name: str


class NameSharedCode(Operation[str], route="shared.name", access="read"):
    """The name as an existing one spells it, or else as it is given. One that cannot be saved is refused."""

    on: BranchRef
    kind: Literal["test", "check", "macro", "module"]
    name: str


class SaveModule(Operation[Saved], route="module.save", access="write"):
    on: BranchRef
    name: str
    code: str
    overwrite: bool = False


class ListModules(Operation[tuple[CodeInfo, ...]], route="module.list", access="read"):
    on: BranchRef


class DeleteModule(Operation[Saved], route="module.delete", access="write"):
    on: BranchRef
    name: str


class SaveMacro(Operation[Saved], route="macro.save", access="write"):
    on: BranchRef
    name: str
    code: str
    overwrite: bool = False


class ListMacros(Operation[tuple[CodeInfo, ...]], route="macro.list", access="read"):
    on: BranchRef


class DeleteMacro(Operation[Saved], route="macro.delete", access="write"):
    on: BranchRef
    name: str


class SaveCheck(Operation[Saved], route="check.save", access="write"):
    on: BranchRef
    name: str
    """May be empty for one of the four that options write, which is then named after them."""
    edit: CheckEdit
    overwrite: bool = False


class ListChecks(Operation[tuple[CodeInfo, ...]], route="check.list", access="read"):
    on: BranchRef


class DeleteCheck(Operation[Saved], route="check.delete", access="write"):
    on: BranchRef
    name: str
