"""Whether a change takes back an earlier one."""

import re
from collections import Counter
from dataclasses import fields

from .definitions import Dataset, Definition
from .textmerge import differences

_WORD = re.compile(r"\w+|\n[ \t]*|\S")


def lost_edits(before: str, after: str, text: str) -> tuple[str, ...]:
    """The lines in which `text` lacks an edit that made `after` of `before`.

    Words are compared, so a line that keeps the edit and changes in another place has lost nothing.
    """
    old, new, now = (_WORD.findall(each) for each in (before, after, text))
    later, lost = differences(new, now), []
    for a, b, c, d in differences(old, new):
        if c < d:
            gone = any(max(start, c) < min(end, d) for start, end, _, _ in later)
        else:
            # Among repeated words, what was deleted can be read as coming back a little to either side.
            near = (now[x:y] for start, end, x, y in later if start - (b - a) <= c <= end + (b - a))
            gone = Counter(old[a:b]) <= Counter(word for words in near for word in words)
        if gone or now == old:
            lost += _lines_at(after, new, c, d) if c < d else _lines_at(before, old, a, b)
    return tuple(dict.fromkeys(lost))


def _lines_at(text: str, words: list[str], start: int, end: int) -> list[str]:
    number, breaks = 0, [word.startswith("\n") for word in words[:end]]
    with_words, any_line = [], []
    for position, is_break in enumerate(breaks):
        number += is_break
        if position >= start:
            any_line.append(number)
            with_words += [] if is_break else [number]
    lines = text.split("\n")
    return [lines[each].strip() for each in with_words or any_line]


def undoes(
    before: Definition | None, after: Definition | None, now: Definition | None, merged: Definition | None
) -> bool:
    """Whether `merged` loses a part of the change from `before` to `after` that the target has `now`."""
    if after is None or now is None:
        return after is None and now is None and merged is not None
    if merged is None:
        return True
    for field in fields(after):
        was, made, has, gets = (
            getattr(side, field.name, field.default) for side in (before, after, now, merged)
        )
        if field.name not in ("code", "analysis", "rebuilds") and was != made == has != gets:
            return True
    if isinstance(after, Dataset):
        return False
    earlier, in_target, in_merge = (getattr(side, "code", "") for side in (before, now, merged))
    return bool(
        set(lost_edits(earlier, after.code, in_merge)) - set(lost_edits(earlier, after.code, in_target))
    )
