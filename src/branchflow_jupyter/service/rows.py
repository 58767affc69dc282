"""Previews, queries and reads. They take no turn in any queue, and never wait for a run's workers."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from ..api import rows as api
from ..engines.pool import Crew
from ..model import contract, limits
from ..model.authoring import tidy
from ..model.codec import decode, encode
from ..model.definitions import Analysis, Sensitivity
from ..model.errors import Invalid, NotFound, suggest
from ..model.results import Result
from ..model.sql import analyse_sql
from ..model.types import Schema
from ..model.variables import Value
from ..state import results
from ..worker.protocol import CutPage, Materialise, Materialised, PageCut, Sql, Table, WriteStream, Written
from .dispatch import Download, handles
from .places import locate, origin_of
from .project import Call, Project
from .writing import table_of

R = TypeVar("R")

_ALWAYS_KEPT = 4
_KEPT_QUERIES = 200
_KEPT_QUERY_BYTES = 2 * 2**30


def ask(project: Project, task: object, reply: type[R], crew: Crew | None = None) -> R:
    with (crew or Crew(project.pool)).worker() as worker:
        return worker.ask(task, reply)


def columns_of(schema: Schema, visible: Schema | None = None) -> tuple[api.ColumnInfo, ...]:
    retired = set() if visible is None else set(contract.missing(schema, visible))
    return tuple(api.ColumnInfo(f.name, str(f.type), f.type.kind, retired=f.name in retired) for f in schema)


def row_set(result: Result, level: Sensitivity) -> api.RowSet:
    return api.RowSet(
        f"result-{result.id}", columns_of(result.schema, result.visible), result.row_count, level
    )


def values_for(analysis: Analysis, variables: Mapping[str, Value]) -> dict[str, Value]:
    for name in analysis.variables:
        if name not in variables and name not in analysis.optional:
            near = f"{hint} " if (hint := suggest(name, variables)) else ""
            raise NotFound(
                f"The variable {name!r} is not set.", f"{near}Set it with `%variable set {name} VALUE`."
            )
    return {name: variables[name] for name in analysis.variables if name in variables}


def materialise(project: Project, sql: Sql, level: Sensitivity, crew: Crew | None = None) -> api.RowSet:
    """Run a query once and keep its rows in scratch, so that its pages fit together."""
    path = project.scratch_file(".query")
    try:
        found = ask(project, Materialise(project.confinement, sql, str(path)), Materialised, crew)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    path.with_suffix(".table").write_bytes(encode(Table("the query", found.schema, (str(path),))))
    _forget_old_queries(path.parent)
    return api.RowSet(f"query-{path.stem}", columns_of(found.schema), found.rows, level)


def _forget_old_queries(scratch: Path) -> None:
    sized = []
    for path in scratch.glob("*.query"):
        try:
            sized.append((path.stat(), path))
        except FileNotFoundError:
            continue
    total = 0
    for age, (stat, path) in enumerate(sorted(sized, key=lambda each: -each[0].st_mtime)):
        total += stat.st_size
        if (age >= _KEPT_QUERIES or total > _KEPT_QUERY_BYTES) and age >= _ALWAYS_KEPT:
            path.with_suffix(".table").unlink(missing_ok=True)
            path.unlink(missing_ok=True)


def table_behind(project: Project, token: str) -> Table:
    if match := re.fullmatch(r"(result|query)-([0-9a-f]+)", token):
        kind, key = match.groups()
        if kind == "query" and (path := project.lease.scratch / f"{key}.table").exists():
            return decode(Table, path.read_bytes())
        with project.db.read() as tx:
            if result := results.load(tx, [key]).get(key):
                return table_of(project, tx, "the dataset", result, for_people=True)
    raise NotFound("These rows are no longer kept.", "Run the cell again.")


@handles
def query(call: Call, op: api.Query) -> api.QueryInfo:
    with call.project.db.read() as tx:
        place, code = locate(tx, op.on), tidy(op.sql)
        analysis, readings = analyse_sql(code, place.resolve), place.readings
        tables = tuple(
            table_of(call.project, tx, name, readings.rows(name), for_people=True) for name in analysis.inputs
        )
        sql = Sql(code, tables, values_for(analysis, place.holdings.variables))
    level = Sensitivity.highest(readings[name].sensitivity for name in analysis.inputs)
    origins = tuple(origin_of(name, readings[name]) for name in analysis.inputs)
    return api.QueryInfo(materialise(call.project, sql, level), origins)


@handles
def read_page(call: Call, op: api.ReadPage) -> api.Page:
    if not 0 <= op.limit <= limits.PAGE_ROWS or not 0 <= op.offset < 2**62:
        raise Invalid(f"A page has at most {limits.PAGE_ROWS} rows, from an offset of 0 or more.")
    table = table_behind(call.project, op.token)
    if not table.schema:
        return api.Page((), op.offset, 0)
    page = ask(
        call.project,
        CutPage(call.project.confinement, table, op.offset, op.limit, op.sort, op.filters),
        PageCut,
    )
    return api.Page(page.rows, op.offset, page.total)


@handles
def read_rows(call: Call, op: api.ReadRows) -> Download:
    path = call.project.scratch_file()
    try:
        ask(call.project, WriteStream(table_behind(call.project, op.token), str(path)), Written)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return Download(None, path)
