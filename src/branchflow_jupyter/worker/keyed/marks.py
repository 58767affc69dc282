"""What a history with `--latest-by` remembers and no version shows, since a late row may yet come before it.

Marks have the dataset's columns, and are only ever added. Each is of the first event of its key at the time in
`valid_from`, since no late row can come between the events of one time.

| A mark of | Has its key, `valid_from`, and |
|---|---|
| a deletion | `valid_to`, which is the same |
| a row that was seen again | `--deleted-when`. It is *bare*: its values are those of the version around it. |
| any row that was corrected at that time | all of its values, `--latest-by` among them |
"""

from ...model.types import Field
from .tables import Tables, alike, listed, named


def as_events(tables: Tables) -> str:
    """Those of the keys in `news`. A bare mark with no version around it is one itself, or has a fuller mark."""
    keying, key, (since, until) = tables.keying, tables.key, tables.validity
    latest, own = _latest(tables), _in_a_bare_mark(tables)
    tables.make(
        "marked",
        f"select *, {_is_bare(tables)} as bare from recent_marks semi join news using ({key}) "
        f"qualify row_number() over (partition by {key}, {since} order by bare) = 1",
    )
    values = ", ".join(
        f"marked.{since} as {latest}"
        if each == keying.latest_by
        else f"{'marked' if each in own else 'old'}.{named(each)}"
        for each in tables.values
    )
    around = f"old.{since} < marked.{since} and (old.{until} is null or marked.{since} < old.{until})"
    return (
        f"select {listed(tables.values)}, {since} as moment, {until} is not null as gone from marked where not bare "
        f"union all select {values}, marked.{since}, false "
        f"from marked join old on {alike(keying.key, 'marked', 'old')} and {around} where bare"
    )


def to_add(tables: Tables) -> str:
    """For `events` and `sightings`, but for those that are there."""
    key, (since, until), own = tables.key, tables.validity, _in_a_bare_mark(tables)
    moments = f"(partition by {key}, moment)"
    firsts = (
        f"(select *, moment as {since}, if(gone, moment, null) as {until}, "
        f"count(*) filter (not idle) over {moments} > (not idle)::integer as corrected from events "
        f"qualify turn = min(turn) over {moments} and staying is not true and (idle or corrected))"
    )
    wanted = (
        f"select {tables.only((*own, *tables.own_columns), 'firsts', 'gone or not corrected')} "
        f"from {firsts} as firsts union all by name select {listed(own)}, moment as {since} from sightings"
    )
    return (
        f"from ({wanted}) as new anti join recent_marks as kept on {alike(tables.keying.key, 'new', 'kept')} "
        f"and new.{since} = kept.{since} and ({_is_bare(tables, 'new.')} or not {_is_bare(tables, 'kept.')})"
    )


def _latest(tables: Tables) -> str:
    return listed(filter(None, [tables.keying.latest_by]))


def _in_a_bare_mark(tables: Tables) -> tuple[Field, ...]:
    return (*tables.keying.key, *filter(None, [tables.keying.deleted_when]))


def _is_bare(tables: Tables, table: str = "") -> str:
    _, until = tables.validity
    return f"({table}{_latest(tables)} is null and {table}{until} is null)"
