"""Every way in which Branchflow says no."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, Self

_MOST_NAMES_LISTED = 12

_IN_A_TERMINAL = "in a terminal on the project's machine, or ask its administrator to"
REPAIR = f"Run `branchflow verify --repair` {_IN_A_TERMINAL}."
"""Neither a cell nor a screen can repair, so a hint says where to."""


class BranchflowError(Exception):
    """A refusal or a failure, with its cause and what to do instead."""

    run: Any = None
    """The run that it ended, if it ended one, with its steps and outcomes."""
    report: Any = None
    """What the apply that it refused would have done, with each error's file and line."""
    quotes: tuple[str, ...] | None = None
    unabridged: "Problem | None" = None
    """The same with nothing withheld, once the client has fetched that."""

    def __init__(
        self, message: str, hint: str | None = None, discreet: str | None = None, detail: str | None = None
    ) -> None:
        """`Problem` says what `discreet` and `detail` are."""
        super().__init__(message, hint)
        self.detail = detail
        self.discreet = discreet
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\nHint: {self.hint}" if self.hint else self.message

    @property
    def whole(self) -> str:
        """Its text with whatever was withheld, which may quote sensitive rows."""
        return str(self.unabridged.error() if self.unabridged else self)

    def quoting_nothing(self) -> Self:
        """Vouch that the message holds no value of any row, so that it is saved whatever their sensitivity."""
        self.discreet = self.message
        return self

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback, and still fails the cell."""
        return f"\x1b[31m{type(self).__name__}\x1b[0m: {self}".splitlines()


class Invalid(BranchflowError):
    """What was given cannot be understood: an option, a name, some code or a file."""


class NotFound(BranchflowError):
    """A name that nothing bears."""

    @classmethod
    def among(cls, kind: str, name: str, known: Iterable[str], *, otherwise: str | None = None) -> "NotFound":
        return cls(f"There is no {kind} {name!r}.", suggest(name, known, otherwise=otherwise))


class Refused(BranchflowError):
    """A rule forbids it."""


class Unavailable(BranchflowError):
    """The project, its server or its disk cannot be reached."""


class RunFailed(BranchflowError):
    """A step failed, or the run was cancelled or interrupted."""


@dataclass(frozen=True)
class Problem:
    """An error as data, to store or to send."""

    kind: str
    message: str
    hint: str | None = None
    discreet: str | None = None
    """For a message that may quote values, as much as can be said without any, which may be nothing.

    Giving some vouches for the hint too. It is None again once the rows' sensitivity has been taken into account.
    """
    detail: str | None = None
    """Names the passages that were withheld from it, which a live screen fetches."""
    quotes: tuple[str, ...] | None = None
    """For a query's error, the datasets whose values it may hold."""

    @property
    def may_quote(self) -> bool:
        return self.discreet not in (None, self.message)

    def near_rows(self) -> "Problem":
        """As told by code that has values in hand. Unless its author vouched otherwise, all of it may quote them."""
        return replace(self, discreet=self.discreet or "")

    @classmethod
    def of(cls, error: BranchflowError) -> "Problem":
        return cls(
            type(error).__name__, error.message, error.hint, error.discreet, error.detail, error.quotes
        )

    def error(self) -> BranchflowError:
        kinds = {kind.__name__: kind for kind in BranchflowError.__subclasses__()}
        error = kinds.get(self.kind, BranchflowError)(self.message, self.hint, self.discreet, self.detail)
        error.quotes = self.quotes
        return error


def refusal_of(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except BranchflowError as error:
        return f"{error.message} {error.hint or ''}".strip()
    return None


def disk_trouble(error: OSError) -> Unavailable:
    return Unavailable(
        f"A file could not be read or written: {error}",
        f"Check the disk's free space. To find missing and damaged files, run `branchflow verify` {_IN_A_TERMINAL}.",
    )


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_folded = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str], *, otherwise: str | None = None) -> str | None:
    """A hint for a mistyped name: the nearest match, or else the choices."""
    names = sorted(known)
    if match := nearest(name, names):
        return f"Did you mean {match!r}?"
    choices = f"Choose from {listed(names)}." if names else None
    return " ".join(filter(None, (choices, otherwise))) or None


def listed(names: Iterable[str]) -> str:
    quoted = [repr(str(name)) for name in names]
    more = len(quoted) - _MOST_NAMES_LISTED
    return ", ".join(quoted[:_MOST_NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"
