"""How two branches differ, with counts and no value of any row, so that it can leave the project."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..api.branches import BranchStatus, VariableInfo
from ..api.changes import Change, FieldChange
from ..api.diffs import BranchDiff, DiffInfo
from .definitions import draw_changes, draw_fields
from .drawing import draw
from .picture import Picture

_MOST_CHARACTERS = 60_000
"""GitHub takes a comment of 65,536."""
_MOST_NAMED = 50
_HEADER = ("Dataset", "Added", "Removed", "Changed", "Unchanged", "Columns")
Shown = Callable[[str], str]
"""Writes a piece of the users' text."""


@dataclass(frozen=True)
class Counts:
    dataset: str
    added: int
    removed: int
    changed: int
    unchanged: int
    added_columns: tuple[str, ...]
    removed_columns: tuple[str, ...]
    changed_columns: dict[str, int]
    stale: bool
    unnamed_columns: int
    """How many of a sensitive dataset's differ. They are in none of the above, since a PIVOT makes names of values."""

    @classmethod
    def of(cls, info: DiffInfo) -> "Counts":
        added, removed = (tuple(x.name for x in side) for side in (info.added_columns, info.removed_columns))
        changed = {each.name: each.changed for each in info.columns if each.changed}
        named = all(
            each.sensitivity.storable for each in (info.rows, info.before_rows, info.after_rows) if each
        )
        return cls(
            info.dataset,
            info.added,
            info.removed,
            info.changed,
            info.unchanged,
            added if named else (),
            removed if named else (),
            changed if named else {},
            bool(info.before.stale or info.after.stale),
            0 if named else len(added) + len(removed) + len(changed),
        )

    def row(self, shown: Shown) -> tuple[str | int, ...]:
        columns = [f"added {shown(name)}" for name in self.added_columns]
        columns += (f"removed {shown(name)}" for name in self.removed_columns)
        columns += (f"{shown(name)} differs in {count:,}" for name, count in self.changed_columns.items())
        if self.unnamed_columns:
            columns.append(f"{self.unnamed_columns:,} not named, as it is sensitive")
        name = shown(self.dataset) + " (stale)" * self.stale
        return name, self.added, self.removed, self.changed, self.unchanged, ", ".join(columns)


@dataclass(frozen=True)
class Summary:
    dataflow: str
    branch: str
    against: str
    changes: tuple[Change, ...]
    variables: tuple[FieldChange, ...]
    datasets: tuple[Counts, ...]
    identical: tuple[str, ...]
    not_run: tuple[str, ...]
    behind: tuple[str, ...]
    """What production has changed since the branch last had its definitions and variables. A merge leaves those."""
    closed: tuple[str, ...]

    @classmethod
    def of(
        cls,
        info: BranchDiff,
        theirs: Sequence[VariableInfo],
        mine: Sequence[VariableInfo],
        status: BranchStatus | None,
    ) -> "Summary":
        """Against production, the branch's `status` tells its own changes from those that it only lacks."""
        secrets = {each.name for each in (*theirs, *mine) if each.secret}
        was, now = ({x.name: x.shown for x in side if x.name not in secrets} for side in (theirs, mine))
        names = [name for name in sorted(was.keys() | now.keys()) if was.get(name) != now.get(name)]
        changes, behind = info.changes, list[str]()
        if status:
            differing, local = {x.name for x in changes}, {x.name for x in mine if x.scope == "local"}
            changes = tuple(x for x in status.changes if x.name in differing) if status.behind else changes
            behind = [
                *dict.fromkeys(x.name for x in status.behind),
                *(f"${x}" for x in names if x not in local),
            ]
            names = [name for name in names if name in local]
        return cls(
            info.on.dataflow,
            info.on.branch,
            info.against,
            changes,
            tuple(FieldChange(name, was.get(name), now.get(name)) for name in names),
            tuple(map(Counts.of, info.datasets)),
            info.identical,
            info.not_run,
            tuple(behind),
            info.closed,
        )

    def remarks(self, shown: Shown) -> Iterator[str]:
        if self.behind:
            yield (
                f"This branch lacks production's changes to {_some(self.behind, shown)}. A merge does not undo "
                "them, but they count among the rows that differ. Update the branch to see only its own."
            )
        if not (self.changes or self.variables):
            yield "It changes no definition." if self.behind else "The definitions are the same."
        if self.not_run:
            yield f"Not run on one side, so not compared: {_some(self.not_run, shown)}."
        if self.closed:
            yield f"Not granted to the caller, so not compared: {_some(self.closed, shown)}."
        if self.identical:
            yield f"Datasets with the same rows on both: {len(self.identical):,}."


def _some(names: Sequence[str], shown: Shown) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(map(shown, names[:_MOST_NAMED])) + f" and {more:,} more" * (more > 0)


@draw.register
def _summary(summary: Summary) -> Picture:
    picture = Picture().title(f"{summary.branch} against {summary.against}", summary.dataflow)
    picture.extend(draw_changes(summary.changes))
    if summary.variables:
        picture.line("Variables").extend(draw_fields(summary.variables))
    if summary.datasets:
        picture.table(_HEADER, (each.row(str) for each in summary.datasets))
    for remark in summary.remarks(str):
        picture.note(remark)
    return picture


def as_markdown(summary: Summary) -> str:
    """What does not fit in a comment is left out, and counted. Code gives way first, so that each change is named."""
    parts, room = list(_parts(summary)), _MOST_CHARACTERS
    kept = set()
    for place in sorted(range(len(parts)), key=lambda place: parts[place].startswith("\n```")):
        if len(parts[place]) < room:
            kept.add(place)
            room -= len(parts[place]) + 1
    left = len(parts) - len(kept)
    text = "\n".join(parts[place] for place in sorted(kept))
    return text + f"\n\nLeft out for want of room: {left:,} more." * bool(left)


def _parts(summary: Summary) -> Iterator[str]:
    yield f"### {_code(summary.dataflow)}: {_code(summary.branch)} against {_code(summary.against)}"
    yield from (f"\n{each}" for each in summary.remarks(_code))
    if summary.datasets:
        yield f"\n| {' | '.join(_HEADER)} |\n|---|--:|--:|--:|--:|---|"
    for counts in summary.datasets:
        yield f"| {' | '.join(f'{x:,}' if isinstance(x, int) else x for x in counts.row(_in_a_cell))} |"
    if summary.variables:
        yield "\n**Variables**\n"
    yield from map(_field, summary.variables)
    steps = {(each.name, each.action) for each in summary.changes if each.kind == "transformation"}
    for change in summary.changes:
        again = change.kind == "dataset" and (change.name, change.action) in steps
        heading = f"**{change.action.capitalize()} {change.kind}** {_code(change.name)}"
        if change.fields or not again:
            yield "\n".join(["", heading, *[""] * bool(change.fields), *map(_field, change.fields)])
        if change.diff and change.action != "deleted":
            fence = _ticks(change.diff, 3)
            yield f"\n{fence}diff\n{change.diff}\n{fence}"


def _field(change: FieldChange) -> str:
    was = "" if change.before is None else f"{_code(change.before)} → "
    return f"- {_code(change.field)}: {was}{'(none)' if change.after is None else _code(change.after)}"


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, *(len(run) + 1 for run in re.findall("`*", text)))


def _code(text: str) -> str:
    """Anywhere else, GitHub makes links, mentions and emoji of text, however it is escaped."""
    line, ticks = "↵".join(text.splitlines()) or " ", _ticks(text, 1)
    space = " " * (line != line.strip("` ") and not line.isspace())
    return f"{ticks}{space}{line}{space}{ticks}"


def _in_a_cell(text: str) -> str:
    """A backslash would undo the escape of a bar after it."""
    return _code(text).replace("\\|", "\\\u2060|").replace("|", "\\|")
