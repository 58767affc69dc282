"""Leaves out of a query's inputs the files of the partitions that its filters rule out."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from ..model.definitions import Macro, whole_text
from ..model.errors import BranchflowError
from ..model.partitions import Partition, Partitioning
from ..model.plans.operators import Operator, read_plan
from ..model.plans.skipping import needed
from ..model.types import literal
from ..model.variables import Value
from .planning import bound_plan, planner
from .protocol import Sql, Table


def narrowed(sql: Sql) -> tuple[Table, ...]:
    """A query that cannot be planned, or whose filter fails on a partition's bounds, is left to find that itself."""
    if any(table.partitions for table in sql.inputs):
        with suppress(BranchflowError):
            bare = tuple(Table(table.name, table.schema, ()) for table in sql.inputs)
            if plan := _plan(sql.code, bare, tuple(sql.variables.items()), sql.macros):
                return tuple(_narrowed(table, plan) for table in sql.inputs)
    return sql.inputs


def names_read(sql: Sql, inputs: tuple[Table, ...]) -> tuple[str, ...] | None:
    """Those of the files in the `narrowed` inputs, if any was left out."""
    if inputs == sql.inputs:
        return None
    return tuple(file.rpartition("/")[2] for table in inputs for file in table.files)


@lru_cache(maxsize=64)
def _plan(
    code: str, inputs: tuple[Table, ...], variables: tuple[tuple[str, Value], ...], macros: tuple[Macro, ...]
) -> Operator | None:
    bound = bound_plan(Sql(code, inputs, dict(variables), macros))
    return read_plan(bound.plan, bound.inputs, whole_text(code, macros))


def _narrowed(table: Table, plan: Operator) -> Table:
    if not table.partitions or (test := _needed(plan, table.name, table.partitioning)) is None:
        return table
    wanted = _passing(test, table.partitioning, tuple(dict.fromkeys(table.partitions)))
    kept = [at for at, partition in enumerate(table.partitions) if partition in wanted]
    return replace(
        table,
        files=tuple(table.files[at] for at in kept),
        partitions=tuple(table.partitions[at] for at in kept),
    )


_needed = lru_cache(maxsize=64)(needed)


@lru_cache(maxsize=64)
def _passing(test: str, partitioning: Partitioning, partitions: tuple[Partition, ...]) -> set[Partition]:
    values, bounds = [f"unnest(range({len(partitions)})) as place"], []
    for at, field in enumerate(partitioning):
        listed, type_ = (
            json.dumps([each[at] for each in partitions]),
            "varchar" if field.is_text else "bigint",
        )
        values.append(f"""unnest(from_json({literal(listed)}, '["{type_}"]')) as value{at}""")
        low, high = field.bounds_of(f"value{at}")
        bounds += [f"{low} as low{at}", f"{high} as high{at}"]
    with planner((), folding=False) as connection:
        found = connection.execute(
            f"select place from (select place, {', '.join(bounds)} from (select {', '.join(values)})) where {test}"
        ).fetchall()
    return {partitions[place] for (place,) in found}
