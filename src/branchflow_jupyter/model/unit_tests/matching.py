"""Compares a step's rows with those that a test expects. Order is ignored, and repeats count."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from ..definitions import UnitTest
from ..masking import cut
from ..types import Kind, Schema, Type, walk
from .cases import Rows
from .findings import DiffRow, RowDiff
from .text import placing_in, read_script, rows_of
from .values import Cell, cell_as_yaml, inferred_schema, read_fields

_NOISE = {Kind.FLOAT: 1e-6, Kind.DOUBLE: 1e-12}
"""The share by which two floats may differ, since a sum depends on its order."""
_ROWS_SHOWN = 20
_LONGEST_VALUE = 500

Wanted = Mapping[int, Cell]
"""The values that an expected row names, by their columns' places."""


def difference(test: UnitTest, got: Rows) -> RowDiff | None:
    nodes = rows_of(read_script(test.code).expect)
    schema = got.schema or inferred_schema(nodes)
    with placing_in(test.code):
        wanted = [read_fields(row, schema, f"the result of {test.on!r}") for row in nodes]
    partner = _pairing(_candidates(wanted, got.rows, schema))
    found = set(partner.values())
    missing = [row for place, row in enumerate(wanted) if place not in found]
    unexpected = [row for place, row in enumerate(got.rows) if place not in partner]
    if not (missing or unexpected):
        return None
    shown = sorted({place for row in wanted for place in row}) or list(range(len(schema)))
    return RowDiff(
        tuple(schema[place].name for place in shown),
        tuple(_lines(missing[:_ROWS_SHOWN], unexpected[:], schema, shown)),
        len(missing),
        len(unexpected),
        len(partner),
    )


def same(one: Cell, other: Cell, type_: Type) -> bool:
    if one == other or one is None or other is None:
        return one == other
    if isinstance(one, str) or isinstance(other, str):
        noise = _NOISE.get(type_.kind)
        return noise is not None and math.isclose(float(str(one)), float(str(other)), rel_tol=noise)
    if type_.kind is Kind.STRUCT:
        return all(map(same, one, other, (field.type for field in type_.fields)))
    member = type_.fields[0].type if type_.kind is Kind.ARRAY else Type(Kind.STRUCT, type_.fields)
    return len(one) == len(other) and all(same(a, b, member) for a, b in zip(one, other, strict=True))


def _candidates(wanted: Sequence[Wanted], rows: Sequence[Sequence[Cell]], schema: Schema) -> list[list[int]]:
    """For each expected row, the rows that it would accept."""
    noisy = {n for n, field in enumerate(schema) if any(f.type.kind in _NOISE for _, f in walk((field,)))}
    indexes: dict[tuple[int, ...], dict[tuple[Cell, ...], list[int]]] = {}
    found = []
    for row in wanted:
        exact, floats = tuple(sorted(row.keys() - noisy)), row.keys() & noisy
        if exact not in indexes:
            indexes[exact] = {}
            for place, each in enumerate(rows):
                indexes[exact].setdefault(tuple(each[n] for n in exact), []).append(place)
        alike = indexes[exact].get(tuple(row[n] for n in exact), [])
        found.append([at for at in alike if all(same(row[n], rows[at][n], schema[n].type) for n in floats)])
    return found


def _pairing(candidates: Sequence[Sequence[int]]) -> dict[int, int]:
    """As many rows as can be, each with an expected row of its own. One that names few columns may have to give way."""
    partner: dict[int, int] = {}
    held: dict[int, int] = {}
    reached_from: dict[int, int] = {}
    for start in range(len(candidates)):
        waiting = deque([start])
        free: int | None = None
        while waiting and free is None:
            for row in candidates[asking := waiting.popleft()]:
                if row not in reached_from:
                    reached_from[row] = asking
                    if row not in partner:
                        free = row
                        break
                    waiting.append(partner[row])
        if free is None:
            continue  # The rows that it reached lead to no free one, so the next search skips them.
        while free is not None:
            asking = partner[free] = reached_from[free]
            given_up = held.get(asking)
            held[asking], free = free, given_up
        reached_from.clear()
    return partner


def _lines(
    missing: Sequence[Wanted], unexpected: list[tuple[Cell, ...]], schema: Schema, shown: Sequence[int]
) -> Iterator[DiffRow]:
    def cells(row: Wanted) -> tuple[str, ...]:
        return tuple(
            cut(cell_as_yaml(row[n], schema[n].type), _LONGEST_VALUE) if n in row else "" for n in shown
        )

    def apart(row: Wanted, other: Sequence[Cell]) -> tuple[int, ...]:
        return tuple(
            at for at, n in enumerate(shown) if n in row and not same(row[n], other[n], schema[n].type)
        )

    room = _ROWS_SHOWN
    for row in missing:
        near = min(((len(apart(row, other)), at) for at, other in enumerate(unexpected)), default=None)
        if near and (near[0] < len(row) or len(missing) == len(unexpected) == 1):
            other, room = unexpected.pop(near[1]), room - 1
            yield DiffRow("missing", cells(row), apart(row, other))
            yield DiffRow("unexpected", cells(dict(enumerate(other))), apart(row, other))
        else:
            yield DiffRow("missing", cells(row))
    yield from (DiffRow("unexpected", cells(dict(enumerate(other)))) for other in unexpected[:room])
