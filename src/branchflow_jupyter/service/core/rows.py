"""Hands rows to workers, and gives callers tokens for them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from ...api import rows as api
from ...engines.pool import RunWorkers
from ...model import contract
from ...model.access import joined
from ...model.codec import decode, digest, encode
from ...model.connections import plain_variables
from ...model.definitions import Analysis, Key, Sensitivity
from ...model.errors import BranchflowError, Invalid, NotFound, Problem, Refused, nearest
from ...model.filesets import DataFile
from ...model.places import naming
from ...model.results import Result, Trail
from ...model.types import Schema
from ...model.variables import Value, VariableType
from ...state import results
from ...state.database import Tx
from ...worker.protocol import Materialise, Materialised, Sql, Table
from .access import admit_now, admit_rows
from .gate import judged
from .project import Project
from .workers import ask

_ALWAYS_KEPT = 4
_KEPT_QUERIES = 200
_KEPT_QUERY_BYTES = 2 * 2**30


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
    for name in plain_variables(analysis.variables):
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
            near = (
                f"Did you mean {match!r}? "
                if (match := nearest(name, set(plain_variables(variables)) - {name}))
                else ""
            )
            how = (
                f"Set it with `%variable set {name} VALUE`. "
                "Secrets are not copied to branches. In a cell: `--secret` sets one."
            )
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


def keep_rows(path: Path, schema: Schema, count: int, level: Sensitivity, trail: Trail) -> api.RowSet:
    """Keep rows in scratch for a while, so that their pages fit together."""
    path.with_suffix(".table").write_bytes(encode(Table("the query", schema, (str(path),), trail=trail)))
    _forget_old_queries(path.parent)
    return api.RowSet(f"query-{path.stem}", columns_of(schema), count, level)


def lend_table(project: Project, result: Result, table: Table, count: int, level: Sensitivity) -> api.RowSet:
    """A token for some of a result's files and columns."""
    path = project.scratch_file(".table")
    path.write_bytes(encode(table))
    return api.RowSet(f"result-{result.id}-{path.stem}", columns_of(table.schema), count, level)


def materialise(
    project: Project,
    sql: Sql,
    level: Sensitivity,
    workers: RunWorkers | None = None,
    of: Key | None = None,
    over: Result | None = None,
) -> api.RowSet:
    """`of` is the saved definition whose text the query is. One that only selects from `over` is not stored."""
    trail = joined(*(table.trail for table in sql.inputs))
    with scratch_rows(project) as path:
        try:
            with naming(*of) if of else nullcontext():
                found = ask(
                    project,
                    Materialise(project.confinement, sql, str(path), over is not None),
                    Materialised,
                    workers,
                )
        except BranchflowError as error:
            raise judged(project.db, Problem.of(error), level, trail=trail).error() from None
    if over and found.deferred:
        table = Table("the query", found.schema, (), found.deferred, found.inputs, trail=trail)
        return lend_table(project, over, table, found.rows, level)
    return keep_rows(path, found.schema, found.rows, level, trail)


def materialise_unless_kept(
    project: Project, sql: Sql, level: Sensitivity, kept: str | None, over: Result | None = None
) -> api.RowSet:
    """The rows with the token `kept` if they came from this very code, inputs and values, and otherwise new ones.

    A screen whose query has come to fail asks again after every event, so the failure is kept for it too.
    """
    question = encode(sql).decode()
    earlier, attempt = project.answers.find(digest(question, kept)), digest(question, kept, level)
    if isinstance(earlier, api.RowSet) and is_kept(project, earlier):
        return replace(earlier, sensitivity=level)
    if isinstance(failure := project.answers.find(attempt), Problem):
        raise failure.error()
    try:
        rows = materialise(project, sql, level, over=over)
    except Invalid as error:
        if kept:
            project.answers.keep(attempt, Problem.of(error))
        raise
    project.answers.keep(digest(question, rows.token), rows)
    return rows


def is_kept(project: Project, rows: api.RowSet) -> bool:
    try:
        table_behind(project, rows.token)
    except NotFound:
        return False
    return True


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
    """A token only names rows. Whoever brings it must have the right to them at that moment."""

    def noted(key: str) -> Table:
        try:
            table = decode(Table, (project.lease.scratch / f"{key}.table").read_bytes())
        except FileNotFoundError:
            raise results.no_longer_kept() from None
        admit_now(project, table.trail)
        return table

    if match := re.fullmatch(r"query-([0-9a-f]+)", token):
        return noted(match[1])
    if match := re.fullmatch(r"result-([0-9a-f]+)(?:-([0-9a-f]+))?", token):
        with project.db.read() as tx:
            if results.is_kept(tx, match[1]):
                result = results.load(tx, [match[1]])[match[1]]
                return (
                    noted(match[2])
                    if match[2]
                    else table_of(project, tx, "the dataset", result, for_people=True)
                )
    raise results.no_longer_kept()


def table_of(
    project: Project,
    tx: Tx,
    name: str,
    result: Result,
    *,
    for_people: bool = False,
    files: Sequence[DataFile] | None = None,
) -> Table:
    """A result as a worker reads it: whole, or only some of its `files`."""
    admit_rows(tx, result)
    partitioning, files = (
        (result.partitioning, results.files_of(tx, result)) if files is None else ((), files)
    )
    return Table(
        name,
        result.schema if for_people else result.visible,
        project.warehouse.paths(files),
        partitioning=partitioning,
        partitions=tuple(file.partition for file in files) if partitioning else (),
        trail=result.trail,
    )
