"""What may be saved of a text that could quote rows. The rest is only shown live."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from .errors import Problem, counted

IN_THE_ERROR = "The error keeps all of it. In Python: `import sys; print(sys.last_value.whole)`."


@dataclass(frozen=True)
class Passage:
    """A piece of a saved text, and what a live screen shows in its place."""

    saved: str
    whole: str


def rows_at(level: str | None) -> str:
    return f"{level or 'sensitive'} rows"


def in_the_log(run: int, step: str) -> str:
    return f"`%runs log {run} {step}` shows all of it."


def withhold_problem(problem: Problem, what: str, where: str) -> tuple[Problem, list[Passage]]:
    """`problem` with only the words that its author vouched for. `what` is what the others could quote."""
    rest = f"{problem.discreet}\nThe rest of the message" if problem.discreet else "The message"
    message = f"{rest} could quote {what}, so it is only shown live."
    hint = f"{problem.hint} {where}" if problem.discreet and problem.hint else where
    passages = [Passage(message, problem.message), Passage(hint, problem.hint or "")]
    return replace(problem, message=message, hint=hint, discreet=None), passages


def restored(problem: Problem, passages: Sequence[Passage]) -> Problem:
    """Undoes `withhold_problem`."""
    message, hint = problem.message, problem.hint or ""
    for passage in passages:
        message, hint = (text.replace(passage.saved, passage.whole) for text in (message, hint))
    return replace(problem, message=message, hint=hint or None, detail=None)


def withhold_notes(
    notes: Sequence[str], quoting: Collection[str], what: str
) -> tuple[tuple[str, ...], list[Passage]]:
    """`notes`, with one in place of all those that are `quoting`."""
    if not (left_out := [note for note in notes if note in quoting]):
        return tuple(notes), []
    instead = f"Only shown live: {counted(len(left_out), 'note')} that could quote {what}."
    return (instead, *(note for note in notes if note not in quoting)), [
        Passage(instead, "\n".join(left_out))
    ]
