"""What alerts are sent for, and when a run is news."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal

from .errors import Invalid, suggest

REMINDER = timedelta(hours=20)
"""Less than a day, so that each failed night is told."""
_CALM = timedelta(hours=1)
_MOST_RELAPSES = 2
_FIRST_RETRY = timedelta(seconds=10)
_LONGEST_RETRY = timedelta(minutes=30)


class Occasion(StrEnum):
    FAILURE = "failure"
    WARNING = "warning"
    REQUEST = "request"
    DECISION = "decision"


def occasions_in(texts: Iterable[str]) -> tuple[Occasion, ...]:
    """Each text names one, or several with commas."""
    words = {word for text in texts for word in text.lower().replace(",", " ").split()}
    if unknown := sorted(words - set(Occasion)):
        # The word is not repeated, since it may be a URL in the wrong place.
        raise Invalid(
            "An alert is sent on failure, warning, request or decision.",
            suggest(unknown[0], map(str, Occasion)),
        )
    if not words:
        raise Invalid("The alert would never be sent.", "Choose failure, warning, request or decision.")
    return tuple(each for each in Occasion if each in words)


@dataclass(frozen=True)
class Subject:
    """What can go wrong, and later be well again."""

    kind: Literal["step", "import", "watch", "run", "schedule", "check"]
    """A run or a schedule is one only if it failed at no step."""
    name: str = ""
    """Of the step or the dataset."""
    check: str = ""


@dataclass(frozen=True)
class Trouble:
    """What an alert remembers of a subject that it has told of."""

    subject: Subject
    told: datetime
    seen: datetime
    """When it last went wrong."""
    over: bool = False
    relapses: int = 0
    """How often in a row it came back soon after it had cleared."""


@dataclass(frozen=True)
class Followed:
    troubles: tuple[Trouble, ...]
    news: tuple[Subject, ...]
    cleared: tuple[Subject, ...]


def follow(
    troubles: Iterable[Trouble], wrong: Collection[Subject], well: Collection[Subject], moment: datetime
) -> Followed:
    """What to tell after a run. A trouble that comes and goes clears only once it has stayed away for a while."""
    known = {each.subject: each for each in troubles if not each.over or moment - each.seen < _CALM}
    news, cleared = [], []
    for subject in wrong:
        if (before := known.get(subject)) and not before.over and moment - before.told < REMINDER:
            known[subject] = replace(before, seen=moment)
        else:
            relapses = before.relapses + before.over if before else 0
            known[subject] = Trouble(subject, moment, moment, relapses=relapses)
            news.append(subject)
    for subject, trouble in known.items():
        settled = trouble.relapses < _MOST_RELAPSES or moment - trouble.seen >= _CALM
        if subject in well and subject not in wrong and not trouble.over and settled:
            known[subject] = replace(trouble, over=True)
            cleared.append(subject)
    return Followed(tuple(known.values()), tuple(news), tuple(cleared))


def pause_after(failures: int) -> timedelta:
    """How long to wait before trying to send again."""
    return min(_FIRST_RETRY * (1 << min(failures - 1, 16)), _LONGEST_RETRY)


@dataclass(frozen=True)
class News:
    """What waits to be sent. It holds no cause: that is read when it is sent, by when more may be withheld."""

    kind: Literal["failed", "interrupted", "cleared", "gone", "warning", "request", "decision"]
    number: int
    """Of the run or the request."""
    subjects: tuple[Subject, ...] = ()
    user: str = ""
    """Who decided."""
