"""Walks a JSON text of any size, holding only the value at hand."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from ...model import limits
from ...model.errors import Invalid, Refused
from .json_text import DECODER, RepeatedKey
from .report import excerpt

_BLOCK = 2**18
_LOOKAHEAD = 64
"""A number or a keyword that ends closer than this to the end of a block may go on in the next."""
_SPACE = re.compile("[ \t\r\n\x1e]*")


class JsonStream:
    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self._ended = False
        self.line = 1
        self.consumed = 0
        """Characters so far."""

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self._advance(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unclosed = error.msg.startswith("Unterminated")
                if (unclosed or len(self._text) - error.pos < _LOOKAHEAD) and self._read_more():
                    continue
                self._advance(error.pos)
                raise self.broken(error.msg.removesuffix(" starting at").lower(), cut=unclosed) from None
            except RepeatedKey as repeated:
                raise Invalid(
                    f"The record on line {self.line:,} has the key {repeated.args[0]!r} twice. Nothing was loaded.",
                    "Remove or rename one of them.",
                ) from None
            except RecursionError:
                raise Refused(
                    f"The value on line {self.line:,} is nested more than {limits.NESTING} levels deep.",
                    "Flatten it.",
                ) from None
            if len(self._text) - end >= _LOOKAHEAD or not self._read_more():
                self._advance(end)
                return value

    def items(self) -> Iterator[None]:
        """Stops before each item of the array or the object that starts here. The caller takes the item."""
        closing = "]" if self.peek() == "[" else "}"
        self._advance(self._at + 1)
        if self.peek() != closing:
            yield
            while self.peek() != closing:
                self._take(",")
                self.peek()
                yield
        self._take(closing)

    def keys(self) -> Iterator[str]:
        """The keys of the object that starts here. The caller takes each one's value."""
        for _ in self.items():
            if self.peek() != '"':
                raise self.broken("expecting a key in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def broken(self, cause: str, *, cut: bool = False) -> Invalid:
        rest = self._text[self._at :]
        if cut or not rest.strip():
            return Invalid(
                f"The JSON is cut short: it ends within a value, on line {self.line:,}. Nothing was loaded.",
                "Save or download it again.",
            )
        return Invalid(
            f"Line {self.line:,} is not valid JSON at {excerpt(rest.splitlines()[0])}: {cause}. Nothing was loaded.",
            "Correct it. JSON has no comments, code fences or single quotes, and no comma after a last item.",
        )

    def _take(self, symbol: str) -> None:
        if self.peek() != symbol:
            raise self.broken(f"expecting {symbol!r}")
        self._advance(self._at + 1)

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self.consumed += to - self._at
        self._at = to

    def _read_more(self) -> bool:
        """Doubles what is held, so that one huge value is parsed only a few times."""
        more = "" if self._ended else self._file.read(max(_BLOCK, len(self._text) - self._at))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        self._ended = not more
        return bool(more)
