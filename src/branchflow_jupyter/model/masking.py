"""Keeps secrets out of whatever is shown or stored."""

import base64
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

MASK = "********"
_SHORTEST_LINE = 4


class Masker:
    """Replaces each secret, also as Python, JSON, a URL or Base64 would spell it."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        spellings = {spelling for secret in secrets for spelling in _spellings(secret) if spelling}
        longest_first = sorted(spellings, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if spellings else None

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text


def _spellings(secret: str) -> list[str]:
    raw = secret.encode()
    # A log is masked a line at a time, so a key of several lines is known by each of them.
    lines = [line.strip() for line in secret.splitlines() if len(line.strip()) >= _SHORTEST_LINE]
    escaped = [repr(secret)[1:-1], repr(raw)[2:-1], json.dumps(secret)[1:-1], secret.replace("'", "''")]
    encoded = [
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
        base64.b64encode(raw).decode().rstrip("="),
    ]
    return [secret, *lines, *escaped, *encoded]
