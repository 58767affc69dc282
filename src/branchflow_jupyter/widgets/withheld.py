"""Outputs that say in the notebook only that there is more, which their live views fetch."""

from dataclasses import dataclass, replace
from uuid import uuid4

from ..client.link import Link
from ..model.errors import Problem
from ..model.withholding import IN_JUPYTERLAB, Passage, rows_at, withhold_problem
from .drawing import draw
from .picture import Picture

HELD: dict[str, list[Passage]] = {}
"""What this kernel has itself withheld. The bridge answers for these ids in the service's place."""
QUERIES: dict[str, str] = {}
"""The SQL of shown queries, by the stand-in that their widgets hold. A program may have written values into it."""


@dataclass(frozen=True)
class LiveLog:
    link: Link
    run: int
    step: str


@dataclass(frozen=True)
class LiveProblem:
    link: Link
    problem: Problem


def fit_to_save(problem: Problem) -> Problem:
    """The service judges what it knows the rows of. Whatever else could quote values counts as sensitive."""
    if not problem.may_quote:
        return problem
    detail = uuid4().hex
    saved, HELD[detail] = withhold_problem(problem, rows_at(None), IN_JUPYTERLAB)
    return replace(saved, detail=detail)


@draw.register
def _log(log: LiveLog) -> Picture:
    return Picture().note(
        f"The log of {log.step} could quote sensitive rows, so it is shown live and never saved in a notebook. "
        f"`connect().run({log.run}).log({log.step!r})` gives its text."
    )


@draw.register
def _problem(_: LiveProblem) -> Picture:
    return Picture().note("The whole message is shown live, and never saved in a notebook.")
