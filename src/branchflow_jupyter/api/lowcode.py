"""What the form for low-code needs. It saves through `SaveTransformation`, with the preview's `code`."""

from dataclasses import dataclass

from ..model.errors import Problem
from ..model.lowcode.steps import LowCodeStep
from .operation import BranchRef, Operation
from .rows import ColumnInfo, RowSet


@dataclass(frozen=True)
class StepsForm:
    on: BranchRef
    name: str
    steps: tuple[LowCodeStep, ...]
    """Empty for a new transformation."""


@dataclass(frozen=True)
class StepsPreview:
    code: str
    """All the steps, as YAML."""
    sql: str
    """The steps that work, compiled."""
    columns: tuple[tuple[ColumnInfo, ...], ...]
    """The columns after each step that works. The step after the last of these is the one with the `problem`."""
    problem: Problem | None
    rows: RowSet | None
    """The first thousand rows after the step that was asked for, or after the last that works before it."""


class OpenSteps(Operation[StepsForm], route="steps.open", access="read"):
    on: BranchRef
    name: str


class PreviewSteps(Operation[StepsPreview], route="steps.preview", access="execute"):
    """`upto` counts from 1. By default it is the last step."""

    on: BranchRef
    steps: tuple[LowCodeStep, ...]
    upto: int | None = None
    kept: str | None = None
    """As in `Query`."""
