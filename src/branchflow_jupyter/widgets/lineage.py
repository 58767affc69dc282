"""Pictures of lineage, and of what a request reaches."""

from collections.abc import Sequence

from ..api.requests import ReachedInfo
from ..client import Lineage
from ..model.lineage.findings import Link, TracedColumn
from .drawing import draw
from .picture import Picture

_ROWS_KEPT = 40
_THROUGH = {
    Link.VALUE: "values",
    Link.ROWS: "a filter, join or grouping",
    Link.CHECK: "a check",
    Link.PYTHON: "Python",
    Link.ASSUMED: "SQL that was not read",
}


@draw.register
def _lineage(lineage: Lineage) -> Picture:
    info = lineage.info
    subject = info.dataset if info.column is None else f"{info.dataset}.{info.column}"
    picture = Picture().title(f"Lineage of {subject}", f"on {info.on.branch}")
    picture.heading("Comes from").extend(_columns(info.upstream, "upstream", "No other dataset."))
    picture.heading("Reaches").extend(_columns(info.downstream, "downstream", "No other dataset."))
    for label, names in (("Checks", info.checks), ("Writers", info.writers)):
        if names:
            picture.line(f"{label}: {', '.join(names)}")
    if info.python:
        picture.note(f"Python counts as using all of its inputs' columns: {', '.join(info.python)}.")
    for note in info.notes:
        picture.warning(note)
    return picture


def _columns(columns: Sequence[TracedColumn], attribute: str, empty: str) -> Picture:
    grouped: dict[tuple[str, Link], list[str]] = {}
    for each in columns:
        grouped.setdefault((each.dataset, each.link), []).append(each.column)
    rows = [(dataset, ", ".join(names), _THROUGH[link]) for (dataset, link), names in grouped.items()]
    if not rows:
        return Picture().note(empty)
    picture = Picture().table(("dataset", "columns", "through"), rows[:_ROWS_KEPT])
    more = len(rows) - _ROWS_KEPT
    return (
        picture.note(f"… and {more:,} more. The result's `{attribute}` has them all.")
        if more > 0
        else picture
    )


def draw_reach(reached: Sequence[ReachedInfo], *, pending: bool) -> Picture:
    """It leaves out what is in the same dataflow and not broken, since the plan lists those steps."""

    def title(each: ReachedInfo) -> str:
        return f"{'the check ' * (each.kind == 'check')}{each.name}{f' ({each.owner})' * bool(each.owner)}"

    picture, elsewhere = Picture(), [each for each in reached if each.owner]
    if elsewhere:
        names = ", ".join(map(title, elsewhere[:_ROWS_KEPT]))
        more = len(elsewhere) - _ROWS_KEPT
        picture.line(f"In other dataflows it reaches {names}{f' and {more:,} more' * (more > 0)}")
    for each in [each for each in reached if each.problem][:_ROWS_KEPT]:
        picture.warning(f"It {'may break' if each.presumed else 'breaks'} {title(each)}. {each.problem}")
    if pending and any(each.problem for each in elsewhere):
        picture.warning("Approving it needs `--break-readers`, which tells their owners.")
    elif pending and (undecided := [each.name for each in elsewhere if each.undecided]):
        picture.note(f"Only a run can tell whether it breaks {', '.join(undecided[:_ROWS_KEPT])}.")
    return picture
