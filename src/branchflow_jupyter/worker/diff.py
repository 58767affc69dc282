"""Compares two tables in the engine. Null equals null, NaN equals NaN, and a map's order does not matter."""

from collections.abc import Iterable

from ..model.types import Field, Kind, Schema, Type, numbered, quoted, walk
from . import duck
from .channel import Channel
from .protocol import Compare, Compared, Table

_CHANGE = Field("change", Type(Kind.STRING))


def compare(job: Compare, _: Channel) -> Compared:
    fields = job.after.schema
    key = [n for n, field in enumerate(fields) if field.name in job.key]
    before, after = (_side(table) for table in (job.before, job.after))
    with duck.session(job.confinement) as connection:
        keyed = bool(key) and not any(_repeats(connection, side, key) for side in (before, after))
        select, layout, places = (
            _by_key(before, after, fields, key) if keyed else _as_multisets(before, after, fields)
        )
        schema = numbered(_distinctly_named(layout))
        names = ", ".join(f"#{n} as {quoted(field.name)}" for n, field in enumerate(schema, 1))
        connection.execute(duck.copy_statement(f"select {names} from ({select})", schema, job.path))
        changes = [
            f"count_if(#1 = 'changed' and #{old + 1} is distinct from #{new + 1})" for old, new in places
        ]
        kinds = [f"count_if(#1 = '{kind}')" for kind in ("added", "removed", "changed")]
        differing = duck.scan(Table("", schema, (job.path,)))
        (counts,) = connection.execute(f"select {', '.join(kinds + changes)} from {differing}").fetchall()
    added, removed, changed, *by_column = (count or 0 for count in counts)
    columns = tuple((count, *place) for count, place in zip(by_column, places, strict=True))
    return Compared(schema, keyed, added, removed, changed, columns)


def _side(table: Table) -> str:
    columns = (
        f"{_comparable(quoted(field.name), field.type)} as c{n}" for n, field in enumerate(table.schema)
    )
    return f"(select {', '.join(['true as present', *columns])} from {duck.scan(table)})"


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


def _by_key(before: str, after: str, fields: Schema, key: list[int]) -> _Layout:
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
        ["a.present is null", "b.present is null", *(f"a.c{n} is distinct from b.c{n}" for n in others)]
    )
    order = ", ".join(str(n + 2) for n in range(len(key)))
    joined = f"{before} a full join {after} b on {same_key}"
    select = f"select {', '.join(columns)} from {joined} where {differs} order by {order}"
    return select, layout, [places[n] for n in range(len(fields))]


def _as_multisets(before: str, after: str, fields: Schema) -> _Layout:
    columns = "".join(f", c{n}" for n in range(len(fields)))
    signed = f"select -1 as sign{columns} from {before} union all select 1{columns} from {after}"
    surplus = f"select sum(sign)::bigint as surplus{columns} from ({signed}) group by all having surplus <> 0"
    order = ", ".join([*(f"c{n}" for n in range(len(fields))), "surplus"])
    select = (
        f"select if(surplus > 0, 'added', 'removed'){columns} "
        f"from (select *, unnest(range(abs(surplus))) from ({surplus})) order by {order}"
    )
    return select, [_CHANGE, *fields], [(n + 1, n + 1) for n in range(len(fields))]


def _distinctly_named(fields: Iterable[Field]) -> Schema:
    """The dataset may itself have a column `change`, or both `x` and `x_after`."""
    taken: dict[str, Field] = {}
    for field in fields:
        name = field.name
        while name.lower() in taken:
            name += "_"
        taken[name.lower()] = Field(name, field.type)
    return tuple(taken.values())
