"""A three-way merge of lines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

_Span = tuple[int, int, int, int]
"""Where the base and the changed text differ: the start and end in one, then in the other."""


class _Edit(NamedTuple):
    """Replaces the base's lines from `start` up to `end`. It could as well stand anywhere in `reach`."""

    start: int
    end: int
    lines: tuple[str, ...]
    reach: tuple[int, int]


def merge_text(base: str, mine: str, theirs: str) -> str | None:
    """Both sides' edits together, or None if any two of them touch the same line or the same gap.

    Among repeated lines, an edit can be read in several ways. Only a merge on which they all agree is clean.
    """
    lines = base.split("\n")
    ours, others = (
        {
            frozenset(_edits(lines, text.split("\n"), align))
            for align in (_from_top, _from_bottom, differences)
        }
        for text in (mine, theirs)
    )
    merges = {_combined(lines, one, other) for one in ours for other in others}
    return merges.pop() if len(merges) == 1 else None


@dataclass(frozen=True)
class Overlap:
    """How two edited texts stand to each other. Lines count from 1."""

    my_lines: tuple[int, ...]
    their_lines: tuple[int, ...]
    """The lines of each text that are in conflict."""
    combined: str
    """My text, with those of their edits that are not in conflict."""


def overlap(base: str, mine: str, theirs: str) -> Overlap:
    lines = base.split("\n")
    ours, others = (frozenset(_edits(lines, text.split("\n"), _line_by_line)) for text in (mine, theirs))
    pairs = [(one, other) for one in ours - others for other in others - ours if _collide(one, other)]
    my_clashes, their_clashes = {one for one, _ in pairs}, {other for _, other in pairs}
    return Overlap(
        _lines_of(my_clashes, ours),
        _lines_of(their_clashes, others),
        _applied(lines, ours | (others - their_clashes)),
    )


def _lines_of(wanted: set[_Edit], edits: frozenset[_Edit]) -> tuple[int, ...]:
    """Where some of a side's edits stand in its own text."""
    numbers, shift = list[int](), 1
    for edit in sorted(edits):
        if edit in wanted:
            numbers += range(edit.start + shift, edit.start + shift + len(edit.lines))
        shift += len(edit.lines) - (edit.end - edit.start)
    return tuple(numbers)


def _line_by_line(base: list[str], changed: list[str]) -> list[_Span]:
    """Neighbouring lines that were rewritten in place are separate edits, of which only some may conflict."""
    spans = []
    for a, b, c, d in differences(base, changed):
        in_place = [(a + n, a + n + 1, c + n, c + n + 1) for n in range(b - a)]
        spans += in_place if b - a == d - c else [(a, b, c, d)]
    return spans


def _combined(base: list[str], ours: frozenset[_Edit], others: frozenset[_Edit]) -> str | None:
    if any(_collide(one, other) for one in ours - others for other in others - ours):
        return None
    return _applied(base, ours | others)


def _applied(base: list[str], edits: frozenset[_Edit]) -> str:
    lines = list(base)
    for edit in sorted(edits, reverse=True):
        lines[edit.start : edit.end] = edit.lines
    return "\n".join(lines)


def _from_top(base: list[str], changed: list[str]) -> list[_Span]:
    matcher = SequenceMatcher(None, base, changed, autojunk=len(base) > 2000)
    return [
        (start, end, new_start, new_end)
        for tag, start, end, new_start, new_end in matcher.get_opcodes()
        if tag != "equal"
    ]


def _from_bottom(base: list[str], changed: list[str]) -> list[_Span]:
    old, new = len(base), len(changed)
    return [(old - b, old - a, new - d, new - c) for a, b, c, d in _from_top(base[::-1], changed[::-1])]


def differences(base: list[str], changed: list[str]) -> list[_Span]:
    """Where two sequences differ, once what they both begin and end with is set aside."""
    head = _equal_run(base, changed)
    tail = _equal_run(base[head:][::-1], changed[head:][::-1])
    spans = _from_top(base[head : len(base) - tail], changed[head : len(changed) - tail])
    return [(a + head, b + head, c + head, d + head) for a, b, c, d in spans]


def _equal_run(one: list[str], other: list[str]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


def _edits(
    base: list[str], changed: list[str], align: Callable[[list[str], list[str]], list[_Span]]
) -> Iterator[_Edit]:
    for start, end, new_start, new_end in align(base, changed):
        before = after = 0
        if new_start == new_end:
            before, after = _slack(base, start, end)
        elif start == end:
            before, after = _slack(changed, new_start, new_end)
        yield _Edit(start, end, tuple(changed[new_start:new_end]), (start - before, end + after))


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
