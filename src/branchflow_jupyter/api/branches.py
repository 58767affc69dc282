"""Branches, their versions and their variables."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from ..model.left_out import LeftOut
from ..model.variables import Value, VariableType
from .changes import Change, Saved
from .datasets import DatasetSummary
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class BranchInfo:
    dataflow: str
    name: str
    owner: str
    role: Literal["draft", "production", "branch"]
    version: int
    created: datetime


@dataclass(frozen=True)
class BranchStatus:
    branch: BranchInfo
    changes: tuple[Change, ...]
    """What this branch has changed since it last had production's definitions."""
    behind: tuple[Change, ...]
    """What production has changed since then."""
    datasets: tuple[DatasetSummary, ...]
    left_out: tuple[LeftOut, ...] = ()


@dataclass(frozen=True)
class VersionInfo:
    number: int
    branch: str
    author: str
    created: datetime
    message: str


@dataclass(frozen=True)
class VariableInfo:
    name: str
    type: VariableType
    shown: str
    scope: Literal["global", "local"]
    hides: str | None = None
    """The value of the global that a local variable hides."""
    secret: bool = False
    text: str = ""
    """The value as it is typed. It is empty for a secret."""


class CreateBranch(Operation[BranchInfo], route="branch.create", access="write"):
    dataflow: str
    name: str
    parent: str | None = None
    again: bool = False


class GetBranch(Operation[BranchInfo], route="branch.get", access="read"):
    on: BranchRef


class ListBranches(Operation[tuple[BranchInfo, ...]], route="branch.list", access="read"):
    dataflow: str


class GetBranchStatus(Operation[BranchStatus], route="branch.status", access="read"):
    on: BranchRef


class DeleteBranch(Operation[None], route="branch.delete", access="write"):
    on: BranchRef


class ListVersions(Operation[tuple[VersionInfo, ...]], route="version.list", access="read"):
    on: BranchRef
    limit: int = 50


class GetVersionChanges(Operation[tuple[Change, ...]], route="version.changes", access="read"):
    on: BranchRef
    number: int


class RestoreVersion(Operation[Saved], route="version.restore", access="write"):
    on: BranchRef
    number: int


class SetVariable(Operation[VariableInfo], route="variable.set", access="write"):
    on: BranchRef
    name: str
    value: Value
    as_it_looks: bool = False
    """Whether to take the type that its text looks like, in place of the value's own."""


class SetSecret(Operation[VariableInfo], route="variable.set_secret", access="write"):
    on: BranchRef
    name: str
    secret: str = field(repr=False)


class UnsetVariable(Operation[None], route="variable.unset", access="write"):
    on: BranchRef
    name: str


class ListVariables(Operation[tuple[VariableInfo, ...]], route="variable.list", access="read"):
    on: BranchRef
