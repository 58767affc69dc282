"""Records the error of a run that has a single step."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...api.runs import StepInfo
from ...model.errors import BranchflowError, Problem
from ...model.status import Outcome
from .checks import CheckFailed
from .queue import Job


@contextmanager
def failing_as(job: Job, step: StepInfo) -> Iterator[None]:
    """The error is the step's too, since marking a dataset finds what quotes it by the steps."""
    try:
        yield
    except CheckFailed as failed:
        job.report(
            replace(step, outcome=Outcome.FAILED, problem=Problem.of(failed.error), offending=failed.rows)
        )
        raise failed.error from None
    except BranchflowError as error:
        job.report(told := job.broken_off(step, error))
        raise (told.problem.error() if told.problem else error) from None
