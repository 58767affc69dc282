"""Outputs that say in the notebook only that there is more, which their live views fetch."""

from dataclasses import dataclass

from ..client.link import Link
from ..model.errors import Problem
from .drawing import draw
from .picture import Picture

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


@draw.register
def _log(log: LiveLog) -> Picture:
    return Picture().note(
        f"The log of {log.step} could quote sensitive rows, so it is shown live and never saved in a notebook. "
        f"`connect().run({log.run}).log({log.step!r})` gives its text."
    )


@draw.register
def _problem(_: LiveProblem) -> Picture:
    return Picture().note("The whole message is shown live, and never saved in a notebook.")
