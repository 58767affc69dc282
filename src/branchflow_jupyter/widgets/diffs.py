"""Pictures of data diffs."""

from ..api import BranchRef
from ..api.diffs import DiffDataset, DiffInfo
from ..api.requests import ShowRequest
from ..api.rows import DatasetRef
from ..client import Diff, Rows, WholeDiff
from .datasets import draw_first_rows
from .definitions import draw_changes
from .drawing import draw
from .picture import Picture


def _summary(info: DiffInfo) -> Picture:
    counts = f"{info.added:,} added, {info.removed:,} removed, {info.changed:,} changed, {info.unchanged:,} unchanged"
    picture = (
        Picture()
        .title(
            info.dataset,
            " → ".join(
                f"inherited from {o.branch}" if o.inherited else o.branch for o in (info.before, info.after)
            ),
        )
        .line(f"Rows: {counts}")
    )
    picture.note(info.note or f"Matched by {', '.join(info.key)}.")
    if info.tolerance:
        picture.note(f"Floats within {info.tolerance:g} count as equal.")
    for origin in (info.before, info.after):
        if origin.stale:
            picture.warning(f"It is stale on {origin.branch}: {origin.stale}.")
    for verb, columns in (("added", info.added_columns), ("removed", info.removed_columns)):
        if columns:
            picture.line(
                f"Columns {verb}: {', '.join(f'{column.name} ({column.type})' for column in columns)}"
            )
    changed = [f"{column.name} in {column.changed:,}" for column in info.columns if column.changed]
    return picture.line(f"Changed: {', '.join(changed)}") if changed else picture


@draw.register
def _diff(diff: Diff) -> Picture:
    picture, rows = _summary(diff.info), Rows(diff.link, diff.info.rows, sources=_sides(diff))
    return (
        picture.extend(draw_first_rows(rows, reveal=True, closed=diff.info.closed))
        if rows.row_count
        else picture
    )


def _sides(diff: Diff) -> tuple[DatasetRef, ...]:
    if isinstance(diff.question, DiffDataset):
        on, against = diff.question.on, diff.info.before.branch
    else:
        request = diff.link.call(ShowRequest(diff.question.id, glance=True))
        on, against = BranchRef(request.dataflow, request.source), request.target
    return tuple(DatasetRef(side, diff.info.dataset) for side in (on, BranchRef(on.dataflow, against)))


@draw.register
def _whole(diff: WholeDiff) -> Picture:
    info = diff.info
    picture = Picture().title(f"{info.on.branch} against {info.against}").extend(draw_changes(info.changes))
    for dataset in info.datasets:
        picture.heading("").extend(_summary(dataset))
    if info.not_run:
        picture.warning(
            f"Not run on one side, so not compared: {', '.join(info.not_run)}. `%run_transform` fills them."
        )
    if info.closed:
        picture.warning(f"Not compared, since you may not read them: {', '.join(info.closed)}.")
    if info.identical:
        within = f" Floats within {info.tolerance:g} count as equal." if info.tolerance else ""
        picture.note(f"The same rows on both: {', '.join(info.identical)}.{within}")
    return picture
