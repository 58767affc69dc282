"""Keeps secrets out of whatever is shown or stored."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from urllib.parse import quote, quote_plus

from .errors import Problem

MASK = "********"
FRAGMENT = 12
"""So many characters of a secret in a row are masked wherever they stand. Fewer would blot out ordinary words."""

_SHORTEST = 4
_ANCHOR = 6
_INDEXED_AT_EACH_END = 4096
_ELLIPSIS = re.compile(r"…|\.\.\.")

Span = tuple[int, int]


class Masker:
    """Replaces each secret and its fragments, also as Python, JSON, HTML, a URL, hex or Base64 would spell them."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = tuple(filter(None, secrets))

    def __call__(self, text: str) -> str:
        if not self._secrets:
            return text
        whole = (found.span() for found in self._whole.finditer(text))
        parts, done = list[str](), 0
        for start, end in sorted([*whole, *self._fragments_in(text), *self._stumps_in(text)]):
            if start > done or not parts:
                parts += (text[done:start], MASK)
            done = max(done, end)
        return "".join(parts) + text[done:]

    def problem(self, problem: Problem) -> Problem:
        hint, discreet = (text and self(text) for text in (problem.hint, problem.discreet))
        return replace(problem, message=self(problem.message), hint=hint, discreet=discreet)

    def finds_whole(self, text: str) -> bool:
        """A fragment does not count: it may be the public part of an address."""
        return bool(self._secrets and self._whole.search(text))

    @cached_property
    def _spellings(self) -> set[str]:
        return {spelling for secret in self._secrets for spelling in _spellings(secret) if spelling}

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True))))

    @cached_property
    def _fragments(self) -> set[str]:
        ends = {
            end
            for each in self._spellings
            for end in (each[:_INDEXED_AT_EACH_END], each[-_INDEXED_AT_EACH_END:])
        }
        return {end[at : at + FRAGMENT] for end in ends for at in range(len(end) - FRAGMENT + 1)}

    @cached_property
    def _anchors(self) -> set[str]:
        return {half for each in self._fragments for half in (each[:_ANCHOR], each[-_ANCHOR:])}

    @cached_property
    def _beginnings(self) -> set[str]:
        return {each[:length] for each in self._spellings for length in range(_SHORTEST, FRAGMENT)}

    @cached_property
    def _endings(self) -> set[str]:
        return {each[-length:] for each in self._spellings for length in range(_SHORTEST, FRAGMENT)}

    def _fragments_in(self, text: str) -> Iterator[Span]:
        """Every fragment covers one of the places that are looked at, so most of a text is stepped over."""
        anchors, fragments, reach = self._anchors, self._fragments, FRAGMENT - _ANCHOR
        for at in range(0, len(text), reach + 1):
            if text[at : at + _ANCHOR] in anchors:
                for start in range(max(0, at - reach), at + 1):
                    if text[start : start + FRAGMENT] in fragments:
                        yield start, start + FRAGMENT

    def _stumps_in(self, text: str) -> Iterator[Span]:
        """What a library has left of a secret on either side of its cut."""
        for cut in _ELLIPSIS.finditer(text):
            start, end = cut.span()
            for length in range(_SHORTEST, FRAGMENT):
                if length <= start and text[start - length : start] in self._beginnings:
                    yield start - length, start
                if text[end : end + length] in self._endings:
                    yield end, end + length


def cut(text: str, length: int) -> str:
    """The ellipsis tells a `Masker` where a secret may have been cut."""
    return text if len(text) <= length else f"{text[:length]}…"


def _spellings(secret: str) -> list[str]:
    raw = secret.encode()
    # A log is masked a line at a time, so a key of several lines is known by each of them.
    lines = [line.strip() for line in secret.splitlines() if len(line.strip()) >= _SHORTEST]
    escaped = [repr(secret)[1:-1], repr(raw)[2:-1], json.dumps(secret)[1:-1], secret.replace("'", "''")]
    escaped.append(escaped[-1].replace("\\", "\\\\"))  # As PostgreSQL is sent it.
    encoded = [
        html.escape(secret),
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
        base64.b64encode(raw).decode().rstrip("="),
    ]
    if len(raw) >= _SHORTEST:
        encoded += [raw.hex(), raw.hex().upper(), *_inside_base64(raw)]
    return [secret, *lines, *escaped, *encoded]


def _inside_base64(raw: bytes) -> Iterator[str]:
    """In a longer text, such as `user:secret`, the characters depend on how many bytes come before."""
    for before in range(3):
        own = slice((before * 4 + 2) // 3, (before + len(raw)) * 4 // 3)
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(before) + raw).decode()[own]
