"""A three-way merge of lines."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple


class _Edit(NamedTuple):
    """Replaces the base's lines from `start` up to `end`. It could as well stand anywhere in `reach`."""

    start: int
    end: int
    lines: tuple[str, ...]
    reach: tuple[int, int]


def merge_text(base: str, mine: str, theirs: str) -> str | None:
    """Both sides' edits together, or None if any two of them touch the same line or the same gap."""
    lines = base.split("\n")
    ours, others = (set(_edits(lines, text.split("\n"))) for text in (mine, theirs))
    shared = ours & others
    if any(_collide(one, other) for one in ours - shared for other in others - shared):
        return None
    for edit in sorted(ours | others, reverse=True):
        lines[edit.start : edit.end] = edit.lines
    return "\n".join(lines)


def _edits(base: list[str], changed: list[str]) -> Iterator[_Edit]:
    for tag, start, end, new_start, new_end in SequenceMatcher(
        None, base, changed, autojunk=False
    ).get_opcodes():
        if tag != "equal":
            new = changed[new_start:new_end]
            before, after = (
                _slack(base, start, end) if tag == "delete" else _slack(changed, new_start, new_end)
            )
            yield _Edit(
                start, end, tuple(new), (start, end) if tag == "replace" else (start - before, end + after)
            )


def _slack(lines: list[str], start: int, end: int) -> tuple[int, int]:
    """How far a run of added or removed lines could slide among repeated ones and still give the same text."""
    before = after = 0
    while start - before > 0 and lines[start - before - 1] == lines[end - before - 1]:
        before += 1
    while end + after < len(lines) and lines[start + after] == lines[end + after]:
        after += 1
    return before, after


def _collide(one: _Edit, other: _Edit) -> bool:
    (start, end), (other_start, other_end) = one.reach, other.reach
    if all(edit.end - edit.start == len(edit.lines) for edit in (one, other)):
        # Lines rewritten in place are each side's own, even when they are neighbours.
        return start < other_end and other_start < end
    return start <= other_end and other_start <= end
