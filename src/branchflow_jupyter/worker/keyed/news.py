"""Sorts a batch for a history by the work that its rows need.

| Rows | Are |
|---|---|
| `founding` | those of an empty history, if each is its key's only one. They are versions as they stand. |
| `sightings` | those that only show a version to have still held at some time, where their key has no news |
| `news` | the events that may change a key |
"""

from ...model.types import Field, field_ids, literal
from .tables import Tables, alike, listed, named


def sort_batch(tables: Tables, *, repeats: bool) -> None:
    """It also makes the views `recent` and `recent_marks`, without what was over before the batch's earliest row."""
    keying, key, (since, until) = tables.keying, tables.key, tables.validity
    latest = keying.latest_by and named(keying.latest_by)
    # As a constant, it spares reading the files that are older.
    earliest = _earliest(tables, keying.latest_by) if keying.latest_by else _birth(tables)
    is_empty = f"{earliest} is null"
    tables.view("recent", f"from held where {until} is null or {until} >= {earliest} or {is_empty}")
    tables.view("recent_marks", f"from marks where {since} >= {earliest} or {is_empty}")
    event = f"{latest or earliest} as moment, {tables.deleted('batch')} as gone"
    rows = f"select {listed(tables.values)}, {event} from batch"
    founding = "false" if repeats or tables.job.held.files or tables.job.marks else "not gone"
    tables.view("founding", f"from ({rows}) where {founding}")
    tables.view("given", f"from ({rows}) where not ({founding})")
    same = f"{alike(compared(tables), 'given', 'recent')} and not gone"
    if latest:
        # A version that was corrected at its own time no longer stands for that time.
        known = f"(recent.{latest} = moment and {until} is distinct from {since})"
        within = f"({since} < moment and ({until} is null or moment < {until}))"
        flag = listed(filter(None, [keying.deleted_when]), "given")
        tables.make(
            "unchanged",
            f"select {listed(keying.key, 'given')}, moment, {f'{flag}, ' * bool(flag)}{known} is true as known "
            f"from given join recent on {same} and ({known} or {within})",
        )
        tables.view("known", f"select {key}, moment from unchanged where known")
        # Keys first, so that the batch's other columns are read for few rows or none.
        tables.make("changed", f"select {key} from given anti join unchanged using ({key}, moment)")
        news = f"from given semi join changed using ({key}) anti join known using ({key}, moment)"
    else:
        news = f"from given anti join (from recent where {until} is null) as recent on {same}"
    closes = keying.close_missing and not (latest and _is_an_earlier_snapshot(tables, latest))
    tables.make("news", _as_all_there_is(tables, news) if closes else news)
    if latest:
        tables.view(
            "sightings", f"from unchanged anti join news using ({key}) anti join known using ({key}, moment)"
        )


def compared(tables: Tables) -> list[Field]:
    """A row is unchanged whatever the columns that its batch lacks once held."""
    given = field_ids(tables.job.batch.schema)
    return [each for each in tables.telling if each.id in given]


def _birth(tables: Tables) -> str:
    return f"make_timestamp({tables.job.born})::timestamptz"


def _earliest(tables: Tables, latest: Field) -> str:
    ((text,),) = tables.connection.execute(f"select min({named(latest)})::varchar from batch").fetchall()
    return f"{'null' if text is None else literal(text)}::{latest.type.sql}"


def _as_all_there_is(tables: Tables, news: str) -> str:
    """A key that the batch lacks ends, and one that it has is current, whatever their times."""
    keying, key, (since, until) = tables.keying, tables.key, tables.validity
    tables.make("open_keys", f"select {key} from recent where {until} is null")
    missing = f"from open_keys anti join batch using ({key})"
    if not keying.latest_by:
        return f"{news} union all by name select *, {_birth(tables)} as moment, true as gone from ({missing})"
    times = f"select {key}, greatest({since}, {until}) as last"
    known = f"({times} from recent union all {times} from recent_marks)"
    now = "(select max(moment) from given)"
    ending = (
        f"select {key}, greatest(max(last), {now}) as moment, true as gone "
        f"from {known} semi join ({missing}) using ({key}) group by {key}"
    )
    tables.make("other_keys", f"select {key} from given anti join open_keys using ({key})")
    tables.make(
        "newest",
        f"from given semi join other_keys using ({key}) "
        f"qualify row_number() over (partition by {key} order by moment desc) = 1 and not gone",
    )
    lasts = f"(select {key}, max(last) as last from {known} semi join newest using ({key}) group by all)"
    back = (
        "select newest.* replace (greatest(moment, last) as moment) "
        f"from newest left join {lasts} using ({key})"
    )
    staying = f"from ({news}) anti join newest using ({key}, moment)"
    return f"{staying} union all by name {back} union all by name {ending}"


def _is_an_earlier_snapshot(tables: Tables, latest: str) -> bool:
    """One that only lacks the newest rows may be a later one, in which they were deleted. This has older ones too."""
    key, (since, until) = tables.key, tables.validity
    seen = f"select {key}, {since} from recent_marks where {until} is null"
    known = f"(select {key}, {latest} from recent union all {seen})"
    was, now = (
        f"(select {key}, max({latest}) as moment from {rows} group by all)" for rows in (known, "batch")
    )
    return tables.any_in(
        f"from {known} where {latest} > (select max({latest}) from batch)"
    ) and tables.any_in(f"from {was} as was join {now} as now using ({key}) where now.moment < was.moment")
