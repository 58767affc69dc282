"""Previews, queries and reads. They take no turn in any queue, and never wait for a run's workers."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ..api import rows as api
from ..api.datasets import Exported, ExportRows
from ..engines.pool import Crew
from ..model import contract, limits
from ..model.authoring import tidy
from ..model.codec import decode, encode
from ..model.definitions import Analysis, Sensitivity
from ..model.errors import BranchflowError, Invalid, NotFound, Refused, nearest
from ..model.names import find
from ..model.paging import ColumnProfile
from ..model.results import Result
from ..model.sql import analyse_sql
from ..model.types import Schema
from ..model.variables import Value, VariableType
from ..state import results
from ..worker import protocol
from ..worker.protocol import (
    CutPage,
    Materialise,
    Materialised,
    PageCut,
    Profile,
    Profiled,
    Sql,
    Table,
    WriteStream,
    Written,
)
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


def values_for(
    analysis: Analysis, variables: Mapping[str, Value], secrets: Mapping[str, str] | None = None
) -> dict[str, Value]:
    """The values of the variables that some code uses. Without `secrets`, it may use none of those."""
    values = {}
    for name in analysis.variables:
        value = variables.get(name)
        if value and value.secret and secrets is None:
            raise Refused(
                f"{name!r} is a secret, and a query or a check could show it.",
                "Only a transformation can use it.",
            )
        if value and not value.secret:
            values[name] = value
        elif secrets and name in secrets:
            values[name] = Value(VariableType.TEXT, secrets[name])
        elif name not in analysis.optional:
            near = f"Did you mean {match!r}? " if (match := nearest(name, variables.keys() - {name})) else ""
            how = f"Set it with `%variable set {name} VALUE`, or with `--secret`: secrets are not copied to branches."
            raise NotFound(f"The variable {name!r} is not set.", near + how)
    return values


@contextmanager
def scratch_rows(project: Project, suffix: str = ".query") -> Iterator[Path]:
    """A place for a worker to write rows, which is cleared if it fails."""
    path = project.scratch_file(suffix)
    try:
        yield path
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def keep_rows(path: Path, schema: Schema, count: int, level: Sensitivity) -> api.RowSet:
    """Keep rows in scratch for a while, so that their pages fit together."""
    path.with_suffix(".table").write_bytes(encode(Table("the query", schema, (str(path),))))
    _forget_old_queries(path.parent)
    return api.RowSet(f"query-{path.stem}", columns_of(schema), count, level)


def lend_table(project: Project, table: Table, count: int, level: Sensitivity) -> api.RowSet:
    """A token for some of a dataset's files and columns."""
    path = project.scratch_file(".table")
    path.write_bytes(encode(table))
    return api.RowSet(f"query-{path.stem}", columns_of(table.schema), count, level)


def materialise(project: Project, sql: Sql, level: Sensitivity, crew: Crew | None = None) -> api.RowSet:
    with scratch_rows(project) as path:
        try:
            found = ask(project, Materialise(project.confinement, sql, str(path)), Materialised, crew)
        except BranchflowError as error:
            raise error.for_rows_of(level, storable=level.storable) from None
    return keep_rows(path, found.schema, found.rows, level)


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
def profile_columns(call: Call, op: api.ProfileColumns) -> tuple[ColumnProfile, ...]:
    if len(op.columns) > limits.PROFILED_COLUMNS:
        raise Invalid(f"At most {limits.PROFILED_COLUMNS} columns are profiled at a time.")
    tables = tuple(table_behind(call.project, token) for token in (op.token, op.beside) if token)
    names = [field.name for table in tables for field in table.schema]
    columns = tuple(find("column", column, names) for column in op.columns)
    return ask(call.project, Profile(call.project.confinement, tables, columns), Profiled).columns


@handles
def read_rows(call: Call, op: api.ReadRows) -> Download:
    with scratch_rows(call.project, ".download") as path:
        ask(call.project, WriteStream(table_behind(call.project, op.token), str(path)), Written)
    return Download(None, path)


@handles
def export_rows(call: Call, op: ExportRows) -> Download:
    table = table_behind(call.project, op.token)
    with scratch_rows(call.project, ".download") as path:
        written = ask(
            call.project,
            protocol.ExportRows(call.project.confinement, table, str(path), op.filename),
            Written,
        )
    return Download(Exported(written.rows, written.notes), path)
