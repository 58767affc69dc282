"""An error may end up in a notebook, so one that could quote sensitive rows keeps them out of its text."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

from ..api import Operation
from ..api.runs import ReadDetail
from ..model.errors import BranchflowError, Problem
from ..model.withholding import IN_THE_ERROR, Passage, restored, rows_at, withhold_problem

HELD: dict[str, list[Passage]] = {}
"""What this process has itself withheld. It answers for these ids in the service's place."""


def fit_to_save(error: BranchflowError, call: Callable[[Operation[Any]], Any]) -> BranchflowError:
    """The service judges what it knows the rows of. Whatever else could quote values counts as sensitive."""
    if (problem := Problem.of(error)).may_quote:
        detail = uuid4().hex
        saved, HELD[detail] = withhold_problem(problem, rows_at(None), IN_THE_ERROR)
        told = replace(saved, detail=detail).error()
        told.run, told.unabridged = error.run, problem
        return told
    if error.detail and not error.unabridged:
        with suppress(BranchflowError):
            error.unabridged = restored(problem, call(ReadDetail(error.detail)))
    return error
