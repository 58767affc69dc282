"""How two branches differ, with counts and no value of any row, so that it can leave the project."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..api.branches import VariableInfo
from ..api.changes import Change, FieldChange
from ..api.diffs import BranchDiff, DiffInfo
from .definitions import draw_changes, draw_fields
from .drawing import draw
from .picture import Picture

_MOST_CHARACTERS = 60_000
"""GitHub takes a comment of 65,536."""
_HEADER = ("Dataset", "Added", "Removed", "Changed", "Unchanged", "Columns")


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

    @classmethod
    def of(cls, info: DiffInfo) -> "Counts":
        return cls(
            info.dataset,
            info.added,
            info.removed,
            info.changed,
            info.unchanged,
            tuple(each.name for each in info.added_columns),
            tuple(each.name for each in info.removed_columns),
            {each.name: each.changed for each in info.columns if each.changed},
            bool(info.before.stale or info.after.stale),
        )

    @property
    def row(self) -> tuple[str | int, ...]:
        columns = [f"added {name}" for name in self.added_columns]
        columns += (f"removed {name}" for name in self.removed_columns)
        columns += (f"{name} differs in {count:,}" for name, count in self.changed_columns.items())
        name = self.dataset + " (stale)" * self.stale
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

    @classmethod
    def of(cls, info: BranchDiff, theirs: Iterable[VariableInfo], mine: Iterable[VariableInfo]) -> "Summary":
        was, now = ({each.name: each.shown for each in side if not each.secret} for side in (theirs, mine))
        names = (name for name in sorted(was.keys() | now.keys()) if was.get(name) != now.get(name))
        return cls(
            info.on.dataflow,
            info.on.branch,
            info.against,
            info.changes,
            tuple(FieldChange(name, was.get(name), now.get(name)) for name in names),
            tuple(map(Counts.of, info.datasets)),
            info.identical,
            info.not_run,
        )

    @property
    def remarks(self) -> Iterator[str]:
        if not (self.changes or self.variables):
            yield "The definitions are the same."
        if self.not_run:
            yield f"Not run on one side, so not compared: {', '.join(self.not_run)}."
        if self.identical:
            yield f"Datasets with the same rows on both: {len(self.identical):,}."


@draw.register
def _summary(summary: Summary) -> Picture:
    picture = Picture().title(f"{summary.branch} against {summary.against}", summary.dataflow)
    picture.extend(draw_changes(summary.changes))
    if summary.variables:
        picture.line("Variables").extend(draw_fields(summary.variables))
    if summary.datasets:
        picture.table(_HEADER, (each.row for each in summary.datasets))
    for remark in summary.remarks:
        picture.note(remark)
    return picture


def as_markdown(summary: Summary) -> str:
    """What does not fit in a comment is left off the end, and counted."""
    kept, room, parts = [], _MOST_CHARACTERS, list(_parts(summary))
    for part in parts:
        if len(part) < room:
            kept.append(part)
            room -= len(part) + 1
    left = len(parts) - len(kept)
    return "\n".join(kept) + f"\n\nLeft out for want of room: {left:,} more." * bool(left)


def _parts(summary: Summary) -> Iterator[str]:
    yield f"### {_text(summary.dataflow)}: {_text(summary.branch)} against {_text(summary.against)}"
    yield from (f"\n{_text(each)}" for each in summary.remarks)
    if summary.datasets:
        yield f"\n| {' | '.join(_HEADER)} |\n|---|--:|--:|--:|--:|---|"
    for counts in summary.datasets:
        yield f"| {' | '.join(f'{x:,}' if isinstance(x, int) else _text(x) for x in counts.row)} |"
    if summary.variables:
        yield "\n**Variables**\n"
    yield from map(_field, summary.variables)
    steps = {(each.name, each.action) for each in summary.changes if each.kind == "transformation"}
    for change in summary.changes:
        again = change.kind == "dataset" and (change.name, change.action) in steps
        heading = f"**{change.action.capitalize()} {change.kind}** {_text(change.name)}"
        if change.fields or not again:
            yield "\n".join(["", heading, *[""] * bool(change.fields), *map(_field, change.fields)])
        if change.diff and change.action != "deleted":
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", change.diff)))
            yield f"\n{fence}diff\n{change.diff}\n{fence}"


def _field(change: FieldChange) -> str:
    was = "" if change.before is None else f"{_text(change.before)} → "
    return f"- {_text(change.field)}: {was}{'(none)' if change.after is None else _text(change.after)}"


def _text(text: str) -> str:
    """It makes no markup, and mentions nobody."""
    escaped = re.sub(r"[\\`*\[\]<>|~&#$!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("@", "@\u2060")
