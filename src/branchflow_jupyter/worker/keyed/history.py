"""Each version of a key is a row, which lasts until the key's next event.

The events of the keys that a batch changes are laid out in time again, so a late row takes its place among them.
An event that changes nothing is `idle`, and no version. With `--latest-by` it is kept as a mark.
"""

from ...model.types import field_ids
from . import marks
from .news import compared, sort_batch
from .tables import Tables, alike, listed, named

_NEW = "(1::bigint << 62)"
_WAS_GONE = "lag(gone, 1, true) over turns"


def record_versions(tables: Tables, *, repeats: bool) -> None:
    key, (since, until) = tables.key, tables.validity
    sort_batch(tables, repeats=repeats)
    tables.make("old", f"from recent semi join news using ({key})")
    tables.make("events", _judged(tables, _completed(tables, _events(tables))))
    tables.make(
        "versions",
        f"select *, lead(moment) over (partition by {key} order by turn) as ending from events where not idle",
    )
    tables.view(
        "fresh",
        f"select *, moment as {since}, ending as {until} from versions where not gone and file is null "
        f"union all by name select *, moment as {since} from founding",
    )
    tables.make(
        "edits",
        "select file, place, versions.turn is null as dropped, ending from old left join versions using (file, place) "
        f"where versions.turn is null or ending is distinct from old.{until}",
    )
    if tables.keying.latest_by:
        tables.make("new_marks", marks.to_add(tables))


def _row(tables: Tables, table: str = "") -> str:
    return f"struct_pack({listed(tables.telling, table)})"


def _turns(tables: Tables) -> str:
    return f"turns as (partition by {tables.key} order by moment, rank)"


def _events(tables: Tables) -> str:
    """`rank` orders those of one moment: a mark, the versions, and then the batch."""
    key, (since, until) = tables.key, tables.validity
    tables.make("remembered", marks.as_events(tables) if tables.keying.latest_by else "from news limit 0")
    tables.make("ranked", _ranked(tables))
    shown = f"(select {key}, {since} as moment from ranked where not staying)"
    return " union all by name ".join(
        [
            f"select {listed(tables.values)}, {since} as moment, false as gone, rank, staying, file, place from ranked",
            f"select {key}, {until} as moment, true as gone, rank + 1 as rank from ranked "
            f"where {until} is distinct from following and {until} is not null",
            f"select *, 0 as rank from remembered anti join {shown} using ({key}, moment)",
            f"select *, {_NEW} as rank from news",
        ]
    )


def _ranked(tables: Tables) -> str:
    """The held versions, in order. One is `staying` if no late row can make it idle.

    That is all but the first event of a moment, which a mark names where there are several. It is also a version
    that equals the one before it, since they differed in a column that is now deleted.
    """
    keying, key, (since, until) = tables.keying, tables.key, tables.validity
    row = _row(tables, "old")
    leading = (
        f"select old.*, (mark.moment is null or (not mark.gone and {_row(tables, 'mark')} is not distinct from {row})) "
        f"and (prior.file is null or {_row(tables, 'prior')} is distinct from {row}) as leads from old "
        f"left join remembered as mark on {alike(keying.key, 'old', 'mark')} and mark.moment = old.{since} "
        f"left join (from old where {since} < {until}) as prior "
        f"on {alike(keying.key, 'old', 'prior')} and prior.{until} = old.{since}"
    )
    # A row that came back is dated later than it says, and never the first of its moment.
    order = [
        "leads desc",
        *(f"{named(each)} desc" for each in filter(None, [keying.latest_by])),
        "file, place",
    ]
    return (
        f"select *, 2 * row_number() over turns as rank, lead({since}) over turns as following, "
        f"not leads or lag({since}) over turns is not distinct from {since} as staying from ({leading}) "
        f"window turns as (partition by {key} order by {since}, {until} nulls last, {', '.join(order)})"
    )


def _completed(tables: Tables, events: str) -> str:
    """A new row that repeats the one before it, in the columns that its batch has, has that one's others."""
    given = field_ids(tables.job.batch.schema)
    if not (lacking := [named(each) for each in tables.telling if each.id not in given]):
        return events
    row = f"struct_pack({listed(compared(tables))})"
    repeats = f"rank = {_NEW} and not gone and {_repeats(row)}"
    taken = ", ".join(
        f"(last_value(if(repeats, null, [{each}]) ignore nulls) over turns)[1] as {each}" for each in lacking
    )
    return (
        f"select * replace ({taken}) from (select *, {repeats} as repeats from ({events}) window {_turns(tables)}) "
        f"window {_turns(tables)}"
    )


def _judged(tables: Tables, events: str) -> str:
    idle = f"staying is not true and if(gone, {_WAS_GONE}, {_repeats(_row(tables))})"
    return (
        f"select *, row_number() over turns as turn, {idle} as idle from ({events}) window {_turns(tables)}"
    )


def _repeats(row: str) -> str:
    return f"not {_WAS_GONE} and {row} is not distinct from lag({row}) over turns"
