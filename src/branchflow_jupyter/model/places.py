"""Places in users' code, as messages show them.

A line of the text in hand is counted in that text as it was given. A line of a saved definition is named, and counted
in the saved text, so a surface that shows more above that text can count it anew.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .errors import BranchflowError

_UNNAMED = re.compile(r"^  line (\d+):$", re.MULTILINE)
_NAMED = re.compile(r"^  (transformation|module|macro|test|check) (\S+), line (\d+):$", re.MULTILINE)


def place(line: int, text: str, *, of: str | None = None) -> str:
    """`of` is a definition's kind and name."""
    return f"  {f'{of}, ' if of else ''}line {line}:\n    {text}"


def pointing_at(code: str, line: int, column: int) -> str:
    """Line `line` of `code` with a caret under `column`. Both count from 1."""
    lines = code.split("\n")
    line = min(max(line, 1), len(lines))
    text, start = lines[line - 1].replace("\t", " "), max(0, column - 70)
    return place(line, f"{text[start : start + 110]}\n    {' ' * (column - 1 - start)}^")


def split_duckdbs(message: str, lines_above: int = 0) -> tuple[str, str]:
    """DuckDB's message, and the place that it ends with, if that is in the author's text."""
    words, _, rest = message.partition("\n\nLINE ")
    number, _, excerpt = rest.partition(": ")
    if not number.isdigit() or int(number) <= lines_above or "\n" not in excerpt:
        return words, ""
    text, caret = excerpt.split("\n")[:2]
    return words, place(int(number) - lines_above, f"{text}\n    {caret[len(f'LINE {number}: ') :]}")


def first_line_in(message: str) -> int | None:
    return int(found[1]) if (found := _UNNAMED.search(message)) else None


def without_line_numbers(message: str) -> str:
    """It keeps the text that they point at."""
    return re.sub(rf"{_UNNAMED.pattern}\n", "", message, flags=re.MULTILINE)


def without_places(message: str) -> str:
    return _UNNAMED.split(message)[0].rstrip()


def blank_lines_above(code: str) -> int:
    """How many lines at the start of a text are not saved with it."""
    return code[: len(code) - len(code.lstrip("\ufeff").lstrip())].count("\n") if code.strip() else 0


def recounted(message: str, lines_above: Callable[[str, str], int]) -> str:
    """`lines_above` says, for a definition's kind and name, how many lines the reader sees above its saved text."""
    return _NAMED.sub(
        lambda at: f"  {at[1]} {at[2]}, line {int(at[3]) + lines_above(at[1], at[2])}:", message
    )


def in_files(message: str, file_of: Callable[[str, str], tuple[str, int] | None]) -> str:
    """`file_of` gives, for a definition's kind and name, its file and the line on which its text starts there."""
    return _NAMED.sub(
        lambda at: f"  {file[0]}:{int(at[3]) + file[1] - 1}:" if (file := file_of(at[1], at[2])) else at[0],
        message,
    )


@contextmanager
def counting_as_in(given: str) -> Iterator[None]:
    """Errors about the text as it is saved count its lines as they were given."""
    with _rewording(lambda line: f"  line {line + blank_lines_above(given)}:"):
        yield


@contextmanager
def naming(kind: str, name: str) -> Iterator[None]:
    """Errors about the text in hand say which saved definition that is."""
    with _rewording(lambda line: f"  {kind} {name}, line {line}:"):
        yield


@contextmanager
def _rewording(heading: Callable[[int], str]) -> Iterator[None]:
    def reworded(text: str) -> str:
        return _UNNAMED.sub(lambda at: heading(int(at[1])), text)

    try:
        yield
    except BranchflowError as error:
        error.message, error.discreet = reworded(error.message), error.discreet and reworded(error.discreet)
        error.args = (error.message, error.hint)
        raise
