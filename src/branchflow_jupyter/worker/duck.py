"""A DuckDB connection that can reach the project's rows and nothing else."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import duckdb

from ..model.errors import BranchflowError, Invalid, Unavailable
from ..model.names import Address
from ..model.places import split_duckdbs
from ..model.types import Field, Kind, Schema, literal, quoted
from . import given
from .protocol import Confinement, Table

Connection = duckdb.DuckDBPyConnection
T = TypeVar("T")


SEALED: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
}


def _open(confinement: Confinement, job: given.Given | None = None, **settings: Any) -> Connection:
    """With a `job`, for that one alone."""
    scratch = str(job.folder) if job else confinement.scratch
    connection = duckdb.connect(
        config={
            **SEALED,
            **settings,
            **({"memory_limit": f"{confinement.megabytes}MiB"} if confinement.megabytes else {}),
            **({"threads": confinement.threads} if confinement.threads else {}),
            "temp_directory": str(Path(scratch, f"spill-{os.getpid()}")),
        }
    )
    folders = [scratch] if job else [scratch, confinement.warehouse]
    if confinement.store:
        from .bridge import Bridge

        connection.register_filesystem(Bridge())
        folders.append(f"{confinement.store.uri}/")
    allowed = (
        f"set allowed_{kind} = [{', '.join(map(literal, each))}];"
        for kind, each in (("directories", folders), ("paths", job.named if job else ()))
    )
    connection.execute(
        f"set TimeZone = 'UTC'; set enable_progress_bar = false; {' '.join(allowed)}"
        "set enable_external_access = false; set lock_configuration = true"
    )
    return connection


_connect = lru_cache(maxsize=1)(_open)
_connect_apart = lru_cache(maxsize=1)(_open)


def _only_for(confinement: Confinement) -> given.Given | None:
    return given.current() if confinement.strict else None


def unoptimised(confinement: Confinement) -> Connection:
    """For our own expressions over thousands of columns, on which the optimizer would spend minutes."""
    return _connect_apart(confinement, _only_for(confinement), enable_optimizer=False).cursor()


def spill_folder(confinement: Confinement) -> TemporaryDirectory[str]:
    """Named for this process, as DuckDB's is, so that the service clears it away if the process is killed."""
    return TemporaryDirectory(prefix=f"spill-{os.getpid()}-", dir=given.scratch(confinement))


@contextmanager
def session(confinement: Confinement, tables: Iterable[Table] = ()) -> Iterator[Connection]:
    """A connection on which `tables` are the only ones. Nothing that is made in it outlasts it."""
    connection = _connect(confinement, _only_for(confinement))
    connection.begin()
    try:
        for table in tables:
            create_view(connection, table.name, scan(table))
        yield connection
    except duckdb.Error as error:
        raise explained(error) from None
    finally:
        try:
            connection.rollback()
        except duckdb.Error:
            _connect.cache_clear()


def create_view(connection: Connection, dataset: str, source: str) -> None:
    address, name = Address.parse(dataset), quoted(dataset)
    if address.dataflow:
        connection.execute(f"create schema if not exists {quoted(address.dataflow)}")
        name = f"{quoted(address.dataflow)}.{quoted(address.dataset)}"
    connection.execute(f"create or replace view {name} with (defer_binding) as from {source}")


def scan(table: Table) -> str:
    """A table expression that reads by field id, so that a deleted column's values can never come back."""
    if table.query:
        return table.query
    if not table.files:
        nulls = ", ".join(f"null::{field.type.sql} as {quoted(field.name)}" for field in table.schema)
        return f"(select {nulls} where false)"
    files = ", ".join(map(literal, given.paths(table.files)))
    return (
        f"read_parquet([{files}], schema={_by_id(table.schema)}, can_have_nan=true, hive_partitioning=false)"
    )


def _by_id(schema: Schema) -> str:
    def describe(field: Field) -> str:
        children = _by_id(field.type.fields) if field.type.fields else "null"
        name, type_ = literal(field.name), literal(field.type.sql)
        return f"{field.id}: {{name: {name}, type: {type_}, default_value: null, children: {children}}}"

    return f"map {{{', '.join(map(describe, schema))}}}"


def copy_statement(select: str, schema: Schema, path: str, *more: str) -> str:
    """Its second column is the number of rows. Without `return_stats`, a copy of a PIVOT reports nothing."""
    options = f"format parquet, compression zstd, compression_level 1, field_ids {{{_field_ids(schema)}}}"
    # Small pages let a preview unpack only the start of each column.
    options = ", ".join([options, "data_page_size_limit 262144", *(more or ["use_tmp_file false"])])
    return f"copy ({select}) to {literal(path)} ({options}, return_stats)"


def _field_ids(schema: Schema) -> str:
    def ids(field: Field) -> str:
        if field.type.kind not in (Kind.STRUCT, Kind.ARRAY, Kind.MAP):
            return str(field.id)
        return f"{{__duckdb_field_id: {field.id}, {_field_ids(field.type.fields)}}}"

    return ", ".join(f"{quoted(field.name)}: {ids(field)}" for field in schema)


def _is_of_decoding(error: Exception) -> bool:
    """What DuckDB's Parquet reader raises has no class of its own."""
    told = (
        r"Invalid Input Error: (?:Failed to read file|No magic bytes|File '.*' too small|Invalid string enc)"
    )
    return type(error) is duckdb.Error or re.match(told, str(error)) is not None


def explained(error: Exception) -> BranchflowError:
    """DuckDB's message, cut to what the author of the query needs."""
    # The author's text starts on the second line of every statement that wraps it.
    message, place = split_duckdbs(str(error), lines_above=1)
    if isinstance(error, duckdb.OutOfMemoryException):
        return Unavailable(
            "The query ran out of memory.",
            "Work on fewer rows or columns at once, or on a cluster with more `--memory`.",
        ).quoting_nothing()
    if _is_of_decoding(error):
        return Unavailable(
            f"A file cannot be decoded: {message.removeprefix('Invalid Input Error: ')}",
            "`branchflow verify` finds damaged files, and says how to recover.",
        )
    if isinstance(error, duckdb.IOException):
        return Unavailable(
            message, "Check the disk's free space. `branchflow verify` finds missing and damaged files."
        )
    message, _, candidates = re.sub(r"^[\w ]+ Error: ", "", message).partition("\nCandidate bindings: ")
    hint = (
        f"Did you mean {candidates.strip().lstrip(': ')}?"
        if candidates
        else "Correct the SQL and run it again."
    )
    message = "\n".join(message.strip().splitlines()[:6])
    if place and "\n    )" not in place:
        message = f"{message}\n{place}"
    if isinstance(error, duckdb.BinderException | duckdb.ParserException | duckdb.CatalogException):
        return Invalid(message, hint).quoting_nothing()
    kind = re.match(r"[\w ]+ Error", str(error))
    return Invalid(message, hint, discreet=f"A value made the query fail{f' ({kind[0]})' if kind else ''}.")


@contextmanager
def fed(connection: Connection, batches: Any) -> Iterator[str]:
    """The name of a table of these Arrow batches, to be read once. Their own failure is raised as it was."""
    failures: list[BaseException] = []

    def watched() -> Iterator[Any]:
        try:
            yield from batches
        except BaseException as error:
            failures.append(error)
            raise

    connection.register("fed", type(batches).from_batches(batches.schema, watched()))
    try:
        yield "fed"
    except duckdb.Error:
        if failures:
            raise failures[0] from None
        raise


def guarded(batches: Iterable[T]) -> Iterator[T]:
    """A query's batches. Arrow hands on a failure in the query as an error of its own."""
    try:
        yield from batches
    except OSError as error:
        raise explained(error) from None


def parse_type(connection: Connection, text: str) -> Any:
    return connection.sqltype(text)
