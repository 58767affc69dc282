"""Pictures of datasets and of query results."""

from collections.abc import Iterable

from ..api.datasets import DatasetInfo, DatasetSummary
from ..api.rows import DatasetRef, Origin, ReadPage
from ..client import Dataset, Rows
from ..model.definitions import Mode
from ..model.errors import BranchflowError, Problem, counted
from ..model.modes import refresh_of
from ..model.status import Freshness
from ..model.types import Kind
from .drawing import Listing, draw
from .picture import Picture, shortened

_ROWS_KEPT = 10
_COLUMNS_KEPT = 30
_NUMBERS = (Kind.INTEGER, Kind.LONG, Kind.FLOAT, Kind.DOUBLE, Kind.DECIMAL)


def origin_text(origin: Origin) -> str:
    return f"inherited from {origin.branch}" if origin.inherited else f"from {origin.branch}"


def settled(freshness: Freshness, fetches: bool) -> str:
    """Nobody knows that an extractor is up to date."""
    return "as last fetched" if fetches and freshness is Freshness.UP_TO_DATE else freshness


def dataset_listing(datasets: Iterable[DatasetSummary]) -> Listing[DatasetSummary]:
    def row(each: DatasetSummary) -> tuple[object, ...]:
        kind = (
            "watched"
            if each.watch
            else "source"
            if each.source
            else "orphaned"
            if each.orphaned
            else "output"
        )
        origin = "" if each.freshness is Freshness.NOT_RUN else origin_text(each.origin)
        state = f"{each.freshness}: {each.reason}" if each.reason else settled(each.freshness, each.fetches)
        return (
            each.name,
            kind if each.mode is Mode.REPLACE else f"{kind}, {each.mode}",
            each.row_count,
            origin,
            state,
        )

    header = ("dataset", "kind", "rows", "origin", "state")
    return Listing(
        datasets, header, row, empty="No datasets yet. Bring one in with `%dataset import NAME FILE`."
    )


def draw_first_rows(rows: Rows, *, reveal: bool = False, closed: Problem | None = None) -> Picture:
    """A picture is saved with its notebook, so it has rows only where their sensitivity allows."""
    picture, level, columns = Picture(), rows.row_set.sensitivity, rows.columns[:_COLUMNS_KEPT]
    header = [f"{column.name}\n({column.type})" for column in columns]
    if closed:
        return picture.table(header, []).note(f"{closed.message} {closed.hint}")
    if not level.storable:
        return picture.table(header, []).note(
            f"The rows are {level}, so they are shown live and never saved in a notebook."
        )
    picture.quoting(rows.sources)
    try:
        first = rows.link.call(ReadPage(rows.row_set.token, 0, _ROWS_KEPT, reveal=reveal)).rows
    except BranchflowError as error:
        return picture.warning(str(error))
    numbers = (n for n, column in enumerate(columns) if column.kind in _NUMBERS)
    picture.table(header, (tuple(map(shortened, row[:_COLUMNS_KEPT])) for row in first), right=numbers)
    more = {"row": rows.row_count - len(first), "column": len(rows.columns) - len(columns)}
    left_out = " and ".join(counted(count, f"more {noun}") for noun, count in more.items() if count)
    return picture.note(f"… {left_out}") if left_out else picture


def _matching(info: DatasetInfo) -> str:
    """How upsert and history match a batch's rows. It is empty in the other modes."""
    if not refresh_of(info.mode).keyed:
        return ""
    parts = (
        f"Key {', '.join(info.key)}",
        info.latest_by and f"latest by {info.latest_by}",
        info.deleted_when and f"deleted when {info.deleted_when}",
        "closes missing keys" if info.close_missing else None,
    )
    return f"{'; '.join(filter(None, parts))}."


@draw.register
def _dataset(dataset: Dataset) -> Picture:
    info = dataset.info
    size = "not run" if info.rows is None else f"{counted(info.row_count, 'row')}, {origin_text(info.origin)}"
    tags = [
        size,
        info.mode is not Mode.REPLACE and info.mode,
        info.partitions and f"{counted(info.partitions, 'partition')} by {', '.join(info.partitioned_by)}",
        info.classification,
        info.sensitivity,
        info.orphaned and "orphaned",
        info.referenced and "in the library",
        *info.labels,
    ]
    picture = Picture().title(
        f"{info.name}: {info.title}" if info.title else info.name, ", ".join(str(tag) for tag in tags if tag)
    )
    if info.description:
        picture.line(info.description)
    if matching := _matching(info):
        picture.note(matching)
    if info.watch:
        picture.note(f"It watches {info.watch}.")
    if info.rows is None:
        command = (
            f"%dataset import {info.name} FILE"
            if info.source and not info.watch
            else f"%run_transform {info.name.partition('@')[0]}"
        )
        picture.warning(f"Not run: {info.origin.stale}. Fill it with `{command}`.")
        return (
            picture.table([f"{column.name}\n({column.type})" for column in info.columns], [])
            if info.columns
            else picture
        )
    if info.origin.stale:
        picture.warning(f"Stale: {info.origin.stale}.")
    elif info.reason:
        picture.warning(f"Waiting: {info.reason}.")
    if ",".join(info.partition_by).lower() != ",".join(info.partitioned_by).lower():
        by = ", ".join(info.partition_by)
        picture.note(
            f"Its rows have yet to move {f'into partitions by {by}' if by else 'out of their partitions'}."
        )
    rows = Rows(dataset.link, info.rows, sources=(DatasetRef(info.on, info.name),))
    picture.extend(draw_first_rows(rows, closed=info.closed))
    for column in info.columns:
        if column.description or column.retired:
            picture.note(f"{column.name}: {'(retired) ' * column.retired}{column.description or ''}".rstrip())
    return picture


@draw.register
def _rows(rows: Rows) -> Picture:
    origins = ", ".join(f"{origin.dataset} {origin_text(origin)}" for origin in rows.origins)
    picture = Picture().title(counted(rows.row_count, "row"), origins)
    for origin in rows.origins:
        if origin.stale:
            picture.warning(f"{origin.dataset} is stale: {origin.stale}.")
    return picture.extend(draw_first_rows(rows))
