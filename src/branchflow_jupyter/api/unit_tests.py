"""Unit tests of transformations."""

from dataclasses import dataclass
from typing import Literal

from ..model.errors import Problem
from ..model.unit_tests.edits import UnitTestEdit
from ..model.unit_tests.findings import RowDiff
from .changes import Saved
from .operation import BranchRef, Operation
from .transforms import CodeInfo


@dataclass(frozen=True)
class Verdict:
    """How one test went. It quotes no rows but the test's own, and what its step made of them."""

    name: str
    step: str
    outcome: Literal["passed", "failed", "blocked", "waiting"]
    """It is blocked if its step may act on the outside world, and waiting until it is asked for. Neither fails."""
    problem: Problem | None = None
    """Why there were no rows to compare."""
    diff: RowDiff | None = None
    log: str = ""
    """What the step of a failed test printed."""

    @property
    def summary(self) -> str:
        if self.diff:
            return self.diff.summary
        return self.problem.message.splitlines()[0] if self.problem else ""


@dataclass(frozen=True)
class Verdicts:
    verdicts: tuple[Verdict, ...]

    @property
    def failed(self) -> tuple[Verdict, ...]:
        return tuple(each for each in self.verdicts if each.outcome == "failed")

    @property
    def passed(self) -> bool:
        """Whether none failed."""
        return not self.failed


@dataclass(frozen=True)
class Drafted:
    """A test that passes, and is not saved yet."""

    name: str
    step: str
    code: str
    cell: str
    notes: tuple[str, ...]


class SaveTest(Operation[Saved], route="test.save", access="write"):
    on: BranchRef
    name: str
    edit: UnitTestEdit
    overwrite: bool = False


class ListTests(Operation[tuple[CodeInfo, ...]], route="test.list", access="read"):
    on: BranchRef


class DeleteTest(Operation[Saved], route="test.delete", access="write"):
    on: BranchRef
    name: str


class RunTests(Operation[Verdicts], route="test.run", access="execute"):
    """Those named and those of `steps`, or else all. It changes nothing, so anyone may."""

    on: BranchRef
    names: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    reuse: bool = False
    """A test is not run again unless something that it rests on has changed."""


class TryTest(Operation[Verdict], route="test.try", access="execute"):
    """Runs a text that is not saved."""

    on: BranchRef
    name: str
    edit: UnitTestEdit
    glance: bool = False
    """As for a request's tests."""


class RunRequestTests(Operation[Verdicts], route="request.tests", access="execute"):
    """Those that approval will run, on the merged code."""

    id: int
    glance: bool = False
    """For one who only looks. Earlier verdicts that still hold are reused, and Python runs only in a sandbox."""


class DraftTest(Operation[Drafted], route="test.draft", access="execute"):
    on: BranchRef
    step: str
