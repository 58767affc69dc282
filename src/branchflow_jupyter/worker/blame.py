"""Finds the author's lines behind a failure, also where a lazy frame fails after their code has returned."""

import ast
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

from ..model.places import place
from .code import is_users

Line = tuple[str, int]
"""The name under which some code was compiled, and a line of it."""

_MOST_LINES = 3
_LAZY_LIBRARIES = ("polars", "duckdb", "_duckdb", "pyspark")
# Spark and Polars hand on as text the traceback of a function that they called, and Spark where a column was made.
_QUOTED_LINE = re.compile(r'(<(?:transformation|module) [^>\n]+>)(?:", line |:)(\d+)')
_COLUMN = re.compile(
    r"""\bcolumn(?: with)?(?: name)?:? (?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|(\w+)$)""", re.I | re.M
)


class Blame:
    def __init__(self, codes: Mapping[str, str]) -> None:
        """`codes` are the author's texts, by the names under which they are compiled."""
        self._codes = codes
        self.returned_at: Line | None = None

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call a transformation's function, and note which of its lines returned."""
        entered: list[FrameType] = []
        earlier = sys.getprofile()

        def note(frame: FrameType, event: str, _: object) -> None:
            if event == "call" and frame.f_code.co_name == "transform" and is_users(frame.f_code.co_filename):
                entered.append(frame)
                sys.setprofile(earlier)

        sys.setprofile(note)
        try:
            result = function(*args, **kwargs)
        finally:
            sys.setprofile(earlier)
        if entered:
            # The frame holds the function's inputs, so it must not be kept.
            self.returned_at = entered[0].f_code.co_filename, entered.pop().f_lineno
        return result

    def places(self, error: BaseException) -> list[str]:
        lines = [
            (frame.filename, frame.lineno or 1)
            for frame in traceback.extract_tb(error.__traceback__)
            if is_users(frame.filename)
        ][-_MOST_LINES:]
        if not lines or type(error).__module__.startswith(_LAZY_LIBRARIES):
            causes = (
                self._quoted_by(str(error))[-_MOST_LINES:]
                or self._naming(column_in(str(error)))[:_MOST_LINES]
            )
            lines = [*causes, *(lines or filter(None, [self.returned_at]))]
        return [
            place(number, linecache.getline(filename, number).strip(), of=filename.strip("<>"))
            for filename, number in dict.fromkeys(lines)
        ]

    def _quoted_by(self, message: str) -> list[Line]:
        return [(name, int(number)) for name, number in _QUOTED_LINE.findall(message) if name in self._codes]

    def _naming(self, column: str | None) -> list[Line]:
        """The lines that name a column: in a text, which may be SQL, or as an attribute."""
        if column is None:
            return []
        word = re.compile(rf"(?<!\w){re.escape(column)}(?!\w)")
        return [
            (filename, number)
            for filename, code in self._codes.items()
            for number in sorted(set(_lines_with(word, code)))
        ]


def column_in(message: str) -> str | None:
    """The column that a library's message is about."""
    found = _COLUMN.search(message.partition("\n\n")[0])
    return found and found[found.lastindex or 0]


def _lines_with(word: re.Pattern[str], code: str) -> Iterator[int]:
    lines, tree = code.split("\n"), ast.parse(code)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and word.fullmatch(node.attr):
            yield node.end_lineno or node.lineno
        elif isinstance(node, ast.Constant) and node not in docstrings and word.search(str(node.value)):
            spanned = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            yield from (number for number in spanned if word.search(lines[number - 1]))
