"""What files' names say about them."""

import re
from collections.abc import Iterable

_TEMPORARY = re.compile(
    r"^(\.|~\$)|(~|\.(part|partial|filepart|crdownload|download|tmp|temp|swp|lock|_copying_))$"
    r"|^(thumbs\.db|desktop\.ini|_success|_temporary|__macosx)$",
    re.IGNORECASE,
)
_LINES = re.compile(r"\.(csv|tsv|psv|tab|txt|dat|log)$|^[^.]*$", re.IGNORECASE)
_DIGITS = re.compile(r"([0-9]+)")


def is_temporary(name: str) -> bool:
    """Hidden files, and those that programs keep beside the real ones while they work."""
    return bool(_TEMPORARY.search(name))


def holds_lines(name: str) -> bool:
    """Whether any part of it can be read as a table. Other formats show that they are cut short."""
    return bool(_LINES.search(base_name(name)))


def natural_key(name: str) -> tuple[list[str | int], str]:
    """`day9` comes before `day10`."""
    pieces = _DIGITS.split(name.casefold())
    return [int(each) if place % 2 else each for place, each in enumerate(pieces)], name


def in_natural_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=natural_key)


def base_name(name: str) -> str:
    return name.rpartition("/")[2]
