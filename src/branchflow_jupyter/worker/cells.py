"""Reads a few rows whole, with every scalar as the engine prints it."""

import json

from ..model.types import Kind, Type, quoted
from . import duck
from .channel import Channel
from .protocol import CellsRead, ReadCells


def read_cells(job: ReadCells, _: Channel) -> CellsRead:
    columns = ", ".join(_as_json(quoted(field.name), field.type, 0) for field in job.table.schema)
    with duck.session(job.confinement) as connection:
        rows = connection.execute(
            f"select json_array({columns}) from (from {duck.scan(job.table)} limit {job.limit})"
        ).fetchall()
    return CellsRead([json.loads(row) for (row,) in rows])


def _as_json(value: str, type_: Type, depth: int) -> str:
    """All that is nested becomes lists: a struct one of its fields, and a map one of its pairs."""
    item = f"item{depth}"
    if type_.kind is Kind.STRUCT:
        members = (_as_json(f"({value}).{quoted(f.name)}", f.type, depth + 1) for f in type_.fields)
        return f"if({value} is null, null, json_array({', '.join(members)}))"
    if type_.kind is Kind.MAP:
        pair = _as_json(item, Type(Kind.STRUCT, type_.fields), depth + 1)
        return f"to_json(list_transform(map_entries({value}), lambda {item}: {pair}))"
    if type_.kind is Kind.ARRAY:
        return f"to_json(list_transform({value}, lambda {item}: {_as_json(item, type_.fields[0].type, depth + 1)}))"
    return f"{value}::varchar"
