"""What is wrong in a folder, and where."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..errors import BranchflowError, Invalid
from ..places import first_line_in, without_line_numbers


@dataclass(frozen=True)
class Fault:
    path: str
    """Empty if it lies in no one file."""
    line: int
    message: str
    hint: str | None = None

    def __str__(self) -> str:
        where = f"{self.path}:{self.line}: " if self.path else ""
        return where + self.message + (f"\n  Hint: {self.hint}" if self.hint else "")


class OnLine(Invalid):
    """An error that knows its line of the file."""

    def __init__(self, line: int, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.line = line


class Faults:
    """Collects errors, so that all are reported at once."""

    def __init__(self, found: Iterable[Fault] = ()) -> None:
        self.found = list(found)

    @contextmanager
    def at(self, path: str, line: int) -> Iterator[None]:
        """An error that points into a text counts its lines from `line`."""
        try:
            yield
        except OnLine as error:
            self.found.append(Fault(path, error.line, error.message, error.hint))
        except BranchflowError as error:
            line += (first_line_in(error.message) or 1) - 1
            self.found.append(Fault(path, line, without_line_numbers(error.message), error.hint))

    def in_order(self) -> tuple[Fault, ...]:
        return tuple(sorted(dict.fromkeys(self.found), key=lambda each: (each.path, each.line)))
