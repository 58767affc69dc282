"""Compares two tables in the engine. Null equals null, NaN equals NaN, and a map's order does not matter."""

from collections.abc import Iterable
from dataclasses import replace

from ..model.types import Field, Kind, Schema, Type, numbered, quoted, walk
from . import duck
from .channel import Channel
from .protocol import Compare, Compared, Table

_CHANGE = Field("change", Type(Kind.STRING))
_ABSENT = Field("absent", Type(Kind.INTEGER), 2**31 - 1)
"""What is scanned where the two sides have no column in common."""
_FLOATS = (Kind.FLOAT, Kind.DOUBLE)


def compare(job: Compare, _: Channel) -> Compared:
    fields = job.after.schema
    key = [n for n, field in enumerate(fields) if field.name in job.key]
    before, after = (_side(table) for table in (job.before, job.after))
    with duck.session(job.confinement) as connection:
        keyed = bool(key) and not any(_repeats(connection, side, key) for side in (before, after))
        select, layout, places = (
            _by_key(before, after, fields, key, job.tolerance)
            if keyed
            else _as_multisets(before, after, fields, job.tolerance)
        )
        schema = numbered(_distinctly_named(layout))
        names = ", ".join(f"#{n} as {quoted(field.name)}" for n, field in enumerate(schema, 1))
        connection.execute(duck.copy_statement(f"select {names} from ({select})", schema, job.path))
        changes = [
            f"count_if(#1 = 'changed' and {_differ(f'#{old + 1}', f'#{new + 1}', field, job.tolerance)})"
            for field, (old, new) in zip(fields, places, strict=True)
        ]
        kinds = [f"count_if(#1 = '{kind}')" for kind in ("added", "removed", "changed")]
        differing = duck.scan(Table("", schema, (job.path,)))
        (counts,) = connection.execute(f"select {', '.join(kinds + changes)} from {differing}").fetchall()
    added, removed, changed, *by_column = (count or 0 for count in counts)
    columns = tuple((count, *place) for count, place in zip(by_column, places, strict=True))
    return Compared(schema, keyed, added, removed, changed, columns)


def _differ(one: str, other: str, field: Field, tolerance: float) -> str:
    exactly = f"{one} is distinct from {other}"
    if not tolerance or field.type.kind not in _FLOATS:
        return exactly
    a, b = f"{one}::double", f"{other}::double"
    near = f"isfinite({a}) and isfinite({b}) and abs({a} - {b}) <= {tolerance:.17e} * greatest(1, abs({a}), abs({b}))"
    return f"({exactly} and ({near}) is not true)"


def _side(table: Table) -> str:
    scanned = replace(table, schema=table.schema or (_ABSENT,))
    columns = (
        f"{_comparable(quoted(field.name), field.type)} as c{n}" for n, field in enumerate(table.schema)
    )
    return f"(select {', '.join(['true as present', *columns])} from {duck.scan(scanned)})"


def _comparable(value: str, type_: Type, depth: int = 0) -> str:
    """`value` with the entries of its maps in the order of their keys."""
    if not any(field.type.kind is Kind.MAP for _, field in walk((Field("", type_),))):
        return value
    item, inner = f"item{depth}", depth + 1
    if type_.kind is Kind.ARRAY:
        return f"list_transform({value}, lambda {item}: {_comparable(item, type_.fields[0].type, inner)})"
    if type_.kind is Kind.STRUCT:
        members = (
            f"{quoted(f.name)} := {_comparable(f'({value}).{quoted(f.name)}', f.type, inner)}"
            for f in type_.fields
        )
        return f"if({value} is null, null, struct_pack({', '.join(members)}))"
    entry = f"{{key: {item}.key, value: {_comparable(f'{item}.value', type_.fields[1].type, inner)}}}"
    return f"map_from_entries(list_sort(list_transform(map_entries({value}), lambda {item}: {entry})))"


def _repeats(connection: duck.Connection, side: str, key: list[int]) -> bool:
    columns = ", ".join(f"c{n}" for n in key)
    return bool(
        connection.execute(f"select 1 from {side} group by {columns} having count(*) > 1 limit 1").fetchall()
    )


_Layout = tuple[str, list[Field], list[tuple[int, int]]]
"""The query for the differing rows, its columns, and where each compared column's two values stand in it."""


def _by_key(before: str, after: str, fields: Schema, key: list[int], tolerance: float) -> _Layout:
    columns = [
        "case when a.present is null then 'added' when b.present is null then 'removed' else 'changed' end"
    ]
    layout, places = [_CHANGE], {}
    for n in key:
        places[n] = (len(layout), len(layout))
        columns.append(f"if(b.present, b.c{n}, a.c{n})")
        layout.append(fields[n])
    others = [n for n in range(len(fields)) if n not in key]
    for n in others:
        places[n] = (len(layout), len(layout) + 1)
        columns += [f"a.c{n}", f"b.c{n}"]
        layout += [Field(f"{fields[n].name}_{when}", fields[n].type) for when in ("before", "after")]
    same_key = " and ".join(f"a.c{n} is not distinct from b.c{n}" for n in key)
    differs = " or ".join(
        [
            "a.present is null",
            "b.present is null",
            *(_differ(f"a.c{n}", f"b.c{n}", fields[n], tolerance) for n in others),
        ]
    )
    order = ", ".join(str(n + 2) for n in range(len(key)))
    joined = f"{before} a full join {after} b on {same_key}"
    select = f"select {', '.join(columns)} from {joined} where {differs} order by {order}"
    return select, layout, [places[n] for n in range(len(fields))]


def _as_multisets(before: str, after: str, fields: Schema, tolerance: float) -> _Layout:
    columns = "".join(f", c{n}" for n in range(len(fields)))
    signed = f"select -1 as sign{columns} from {before} union all select 1{columns} from {after}"
    surplus = f"select sum(sign)::bigint as surplus{columns} from ({signed}) group by all having surplus <> 0"
    order = ", ".join([*(f"c{n}" for n in range(len(fields))), "surplus"])
    rows = f"select *, unnest(range(abs(surplus))) as copy from ({surplus})"
    if tolerance and any(field.type.kind in _FLOATS for field in fields):
        rows = _without_near_pairs(rows, fields, tolerance)
    select = f"select if(surplus > 0, 'added', 'removed'){columns} from ({rows}) order by {order}"
    return select, [_CHANGE, *fields], [(n + 1, n + 1) for n in range(len(fields))]


def _without_near_pairs(rows: str, fields: Schema, tolerance: float) -> str:
    """Leaves out each removed row together with an added one from which only noise sets it apart.

    Rounding would part two near values that lie either side of a step. So each float column's values are gathered
    into runs with no gap above the tolerance, and rows in the same runs are paired in order. A run can be wider than
    the tolerance, which is why each pair is then compared.
    """
    floats = [n for n, field in enumerate(fields) if field.type.kind in _FLOATS]
    group = ["true", *(f"c{n}" for n in range(len(fields)) if n not in floats)]
    for n in floats:
        along = f"over (partition by {', '.join(group)} order by c{n})"
        gap = _differ(f"c{n}", f"previous{n}", fields[n], tolerance)
        rows = f"select *, lag(c{n}) {along} as previous{n} from ({rows})"
        rows = f"select *, count_if({gap}) {along} as run{n} from ({rows})"
        group.append(f"run{n}")
    alike, values = ", ".join(group), ", ".join(f"c{n}" for n in floats)
    rows = f"select *, row_number() over (partition by {alike}, surplus > 0 order by {values}) as turn from ({rows})"
    pair = f"over (partition by {alike}, turn)"
    apart = (_differ(f"(min(c{n}) {pair})", f"(max(c{n}) {pair})", fields[n], tolerance) for n in floats)
    return f"from ({rows}) qualify count(*) {pair} = 1 or {' or '.join(apart)}"


def _distinctly_named(fields: Iterable[Field]) -> Schema:
    """The dataset may itself have a column `change`, or both `x` and `x_after`."""
    taken: dict[str, Field] = {}
    for field in fields:
        name = field.name
        while name.lower() in taken:
            name += "_"
        taken[name.lower()] = Field(name, field.type)
    return tuple(taken.values())
