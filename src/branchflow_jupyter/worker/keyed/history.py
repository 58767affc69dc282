"""Each version of a key is a row, which lasts until the key's next event.

The events of the keys that a batch changes are laid out in time again, so a late row takes its place among them.
An event that changes nothing is no version. The last such of a run is kept as a mark, since a late row may yet come
before it. A mark's `valid_to` is set where it is of a deletion.
"""

from ...model.keying import VALID_FROM, VALID_TO
from ...model.types import Field, by_name, field_ids
from .tables import Tables, alike, listed, named


def record_versions(tables: Tables) -> bool:
    """Returns whether the marks change."""
    keying, key = tables.keying, tables.key
    start, end = (by_name(tables.schema)[name] for name in (VALID_FROM, VALID_TO))
    since, until = named(start), named(end)
    values = [field for field in tables.schema if field not in (start, end)]
    tables.make("news", _news(tables, values, since, until))
    tables.make("old", f"from held semi join news using ({key})")
    tables.make("events", _judged(tables, values, _events(tables, values, since, until)))
    tables.make(
        "versions",
        f"select *, lead(moment) over (partition by {key} order by turn) as ending from events where not idle",
    )
    tables.connection.execute(
        f"create view fresh as select *, moment as {since}, ending as {until} from versions "
        "where not gone and file is null"
    )
    tables.make(
        "edits",
        "select file, place, versions.turn is null as dropped, ending from old left join versions using (file, place) "
        f"where versions.turn is null or ending is distinct from old.{until}",
    )
    if not keying.latest_by:
        return False
    last = (
        f"select {_as_in_its_version(tables, values)}, moment as {since}, if(gone, moment, null) as {until} "
        "from events window turns as "
        f"(partition by {key} order by turn) qualify idle and not lead(idle, 1, false) over turns "
        "and (moment > max(if(idle, null, moment)) over turns) is not false"
    )
    seen = f"select {tables.only((*keying.key, start, end), 'last', 'gone')} from ({last}) as last"
    if not (tables.any_in(seen) or tables.any_in(f"from marks semi join news using ({key})")):
        return False
    tables.make("new_marks", f"from marks anti join news using ({key}) union all {seen}")
    return True


def _compared(tables: Tables, values: list[Field]) -> list[Field]:
    """A row is unchanged whatever its time, and whatever the columns that its batch lacks once held."""
    given, keying = field_ids(tables.job.batch.schema), tables.keying
    return [
        each for each in values if each.id in given and each not in (keying.latest_by, keying.deleted_when)
    ]


def _as_in_its_version(tables: Tables, values: list[Field]) -> str:
    """An idle event's columns. Those that its batch lacks are its version's, or a later batch would find it changed."""
    given = field_ids(tables.job.batch.schema)
    taken = [
        f"(last_value(if(idle, null, [{named(each)}]) ignore nulls) over turns)[1] as {named(each)}"
        for each in values
        if each.id not in given
    ]
    return f"* replace ({', '.join(taken)})" if taken else "*"


def _news(tables: Tables, values: list[Field], since: str, until: str) -> str:
    """The batch's events, less the rows that the dataset plainly has."""
    keying, key, latest = tables.keying, tables.key, tables.keying.latest_by
    moment = f"new.{named(latest)}" if latest else f"make_timestamp({tables.job.born})::timestamptz"
    gone, same = (
        tables.deleted("new"),
        alike([*_compared(tables, values), *filter(None, [latest])], "new", "held"),
    )
    rows = f"select {listed(values, 'new')}, {moment} as moment, {gone} as gone from batch as new"
    # A version that was corrected at its own time no longer stands for that time.
    standing = f"held.{until} is distinct from held.{since}" if latest else f"held.{until} is null"
    known = f"{rows} anti join held on {same} and not {gone} and {standing}"
    if not keying.close_missing or _is_an_earlier_snapshot(tables):
        return known
    # The batch is all that there is. So a key that it lacks ends, and one that it has is current, whatever their times.
    marked = f"select {key}, {since}, false as open from marks"
    tables.make(
        "standing",
        f"select {key}, greatest(max({since}), max({until})) as last, bool_or(open) as open from "
        f"(select {key}, {since}, {until}, {until} is null as open from held union all by name {marked}) group by all",
    )
    now = f"(select max(moment) from ({rows}))" if latest else moment
    missing = (
        f"select {key}, greatest(last, {now}) as moment, true as gone "
        f"from standing anti join batch using ({key}) where open"
    )
    newest = f"from ({rows}) qualify row_number() over (partition by {key} order by moment desc) = 1"
    tables.make(
        "back",
        f"select new.* replace (greatest(moment, last) as moment) from ({newest}) as new "
        f"join standing using ({key}) where not open and not gone",
    )
    same_key = alike(keying.key, "new", "back")
    staying = f"from ({known}) as new anti join back on {same_key} and new.moment <= back.moment"
    return f"{staying} union all by name from back union all by name {missing}"


def _is_an_earlier_snapshot(tables: Tables) -> bool:
    """One that only lacks the newest rows may be a later one, in which they were deleted. This has older ones too."""
    if not (latest := tables.keying.latest_by and named(tables.keying.latest_by)):
        return False
    key = tables.key
    known = f"(select {key}, {latest} from held union all select {key}, {latest} from marks)"
    was, now = (
        f"(select {key}, max({latest}) as moment from {rows} group by all)" for rows in (known, "batch")
    )
    return tables.any_in(
        f"from {was} as was join {now} as now using ({key}) where now.moment < was.moment "
        f"and (select max({latest}) from batch) < (select max({latest}) from {known})"
    )


def _events(tables: Tables, values: list[Field], since: str, until: str) -> str:
    """`rank` orders those of one moment: what was there, and then the batch."""
    key, columns, row = tables.key, listed(values), f"struct_pack({listed(_compared(tables, values))})"
    # Where a version follows an equal one with no gap, its key was deleted and came back, or a column was.
    numbered = (
        f"(select *, 2 * row_number() over turns as rank, lead({since}) over turns as following, "
        f"{row} is not distinct from lead({row}) over turns as repeated from old "
        f"window turns as (partition by {key} order by {since}, {until} nulls last, file, place))"
    )
    return " union all by name ".join(
        [
            f"select {columns}, {since} as moment, false as gone, rank, file, place from {numbered}",
            f"select {key}, {until} as moment, true as gone, rank + 1 as rank from {numbered} "
            f"where ({until} is distinct from following or repeated) and {until} is not null",
            f"select {columns}, {since} as moment, {until} is not null as gone, 0 as rank "
            f"from marks semi join news using ({key})",
            "select *, 1::bigint << 62 as rank from news",
        ]
    )


def _judged(tables: Tables, values: list[Field], events: str) -> str:
    """An event is `idle` if it leaves its key as it was."""
    row = f"struct_pack({listed(_compared(tables, values))})"
    # Versions that differ in a column which this batch lacks must both stay.
    lacks_columns = not field_ids(tuple(values)) <= field_ids(tables.job.batch.schema)
    same = f"{row} is not distinct from lag({row}) over turns{' and file is null' * lacks_columns}"
    was_gone = "lag(gone, 1, true) over turns"
    return (
        f"select *, row_number() over turns as turn, if(gone, {was_gone}, not {was_gone} and {same}) as idle "
        f"from ({events}) window turns as (partition by {tables.key} order by moment, rank)"
    )
