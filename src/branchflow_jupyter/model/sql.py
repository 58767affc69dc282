"""Reads a SQL query for its inputs, variables and purity, and refuses what it may not do."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import duckdb
import sqlglot
from sqlglot import exp

from .definitions import Analysis
from .errors import BranchflowError, Invalid, Refused
from .places import pointing_at, split_duckdbs
from .sql_fingerprint import fingerprint
from .sql_purity import is_random, reads_clock

_DUCKDB = sqlglot.Dialect.get_or_raise("duckdb")
_TABLE_FUNCTIONS = frozenset(
    {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree"}
)
_QUERIES = (exp.Query, exp.Pivot, exp.Values, exp.Summarize, exp.Describe)
_FILE = re.compile(r"[/\\*]|\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|gz|zst|txt|db|duckdb)$", re.IGNORECASE)


class _Named(NamedTuple):
    """A table, as a query names it."""

    parts: tuple[str, ...]
    start: int

    @classmethod
    def of(cls, table: exp.Table) -> "_Named":
        return cls(tuple(part.name for part in table.parts), table.parts[0].meta.get("start", 0))


def analyse_sql(code: str, resolve: Callable[[str], str]) -> Analysis:
    """`resolve` gives the proper spelling of a dataset's name, or refuses an unknown one."""
    analysis, tables = _read(code)
    inputs = {_resolved(table, code, resolve) for table in tables}
    return replace(analysis, inputs=tuple(sorted(inputs)))


@lru_cache(maxsize=256)
def _read(code: str) -> tuple[Analysis, tuple[_Named, ...]]:
    """All that follows from the text alone. An edit reads the earlier text again, to compare the two."""
    _check_syntax(code)
    try:
        tokens = _DUCKDB.tokenize(code)
        tree = next(tree for tree in _DUCKDB.parser().parse(tokens, code) if tree is not None)
        _check_reads_only(tree)
        tables = tuple(map(_Named.of, _tables(tree, frozenset())))
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise _not_followed(code, error) from None
    analysis = Analysis(
        fingerprint=fingerprint(code, tokens),
        variables=_variables(tree),
        reads_clock=reads_clock(tree, tokens),
        random=is_random(tree, tokens),
    )
    return analysis, tables


def _check_syntax(code: str) -> None:
    """DuckDB, which runs the query, is the judge of its syntax: sqlglot forgives too much."""
    try:
        statements = duckdb.cursor().extract_statements(code)
    except duckdb.Error as error:
        raise _syntax_error(code, str(error)) from None
    if len(statements) != 1:
        found = f"{len(statements)} statements" if statements else "no query"
        raise Invalid(f"The SQL holds {found}.", "Write one query. Use `with` for its parts.")
    if statements[0].type not in (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI):
        raise _not_a_query()


def _syntax_error(code: str, message: str) -> Invalid:
    message = "\n".join(filter(None, split_duckdbs(message.removeprefix("Parser Error: "))))
    if 'near "@"' in message:
        hint = 'Put another branch\'s dataset in double quotes, as in `from "orders@fix/dates"`.'
    elif re.search(r"^\s*(def transform|import \w+|from [\w.]+ import)", code, re.MULTILINE):
        hint = "This looks like Python. Use `--python`."
    else:
        hint = "Look at that place and just before it. The dialect is DuckDB's."
    return Invalid(
        f"The SQL has a {message}" if message.startswith("syntax") else f"Bad SQL: {message}", hint
    )


def _not_a_query() -> Refused:
    return Refused(
        "SQL here must be a query: it can read datasets and write nothing.",
        "Write a `select`. In a transformation, its result becomes the dataset.",
    )


def _not_followed(code: str, error: Exception) -> Invalid:
    places = error.errors if isinstance(error, sqlglot.ParseError) else []
    where = "".join(f"\n{pointing_at(code, place['line'], place['col'])}" for place in places[:1])
    return Invalid(
        f"Branchflow cannot tell what this SQL reads.{where}",
        "Write that part another way, or split the query into two transformations.",
    )


def _check_reads_only(tree: exp.Expr) -> None:
    # DuckDB lets a `with` clause hold a COPY or a DELETE.
    nodes = list(tree.find_all(exp.CTE, exp.Into, exp.Table, exp.Lateral))
    bodies = [tree, *(node.this for node in nodes if isinstance(node, exp.CTE))]
    if not all(isinstance(body, _QUERIES) for body in bodies) or any(
        isinstance(node, exp.Into) for node in nodes
    ):
        raise _not_a_query()
    for source in (node for node in nodes if isinstance(node, exp.Table | exp.Lateral)):
        call = source.this.expression if isinstance(source.this, exp.Dot) else source.this
        if isinstance(call, exp.Func) and (name := _function_name(call)) not in _TABLE_FUNCTIONS:
            raise Refused(
                f"SQL can read nothing but datasets, so {name}() is not allowed.",
                "Bring a file in with `%dataset import NAME FILE`, or fetch it in a Python transformation.",
            )


def _function_name(call: exp.Func) -> str:
    return call.sql(dialect="duckdb").partition("(")[0].lower()


def _tables(node: exp.Expr, ctes: frozenset[str]) -> Iterator[exp.Table]:
    """The tables that are not names from a `with`. A CTE may bear a dataset's name and read that dataset."""
    stack = [(node, ctes)]
    while stack:
        node, ctes = stack.pop()
        children = list(node.iter_expressions())
        for clause in (child for child in children if isinstance(child, exp.With)):
            for cte in clause.expressions:
                itself = ctes | {cte.alias.lower()}
                body = cte.this.unnest()
                if clause.recursive and isinstance(body, exp.Union):
                    stack += [(body.left, ctes), (body.right, itself)]
                else:
                    stack.append((cte.this, ctes))
                ctes = itself
        named = isinstance(node, exp.Table) and not isinstance(node.this, exp.Func | exp.Subquery | None)
        if (
            isinstance(node, exp.Table)
            and named
            and not (node.name.lower() in ctes and node.db in ("", "recurring"))
        ):
            yield node
        stack += [(child, ctes) for child in children if not isinstance(child, exp.With)]


def _resolved(table: _Named, code: str, resolve: Callable[[str], str]) -> str:
    name, start = ".".join(table.parts), table.start
    try:
        if _FILE.search(table.parts[-1].partition("@")[0]):
            raise Refused(
                f"SQL can read nothing but datasets, and {name!r} is a file.",
                "Bring it in with `%dataset import NAME FILE`.",
            )
        if "." in table.parts[-1].partition("@")[0]:
            raise Invalid(
                f"{name!r} is quoted as one name.", "Write a library dataset as `dataflow.dataset`."
            )
        return resolve(name)
    except BranchflowError as error:
        line, column = code.count("\n", 0, start) + 1, start - code.rfind("\n", 0, start)
        where = f"{error.message}\n{pointing_at(code, line, column)}"
        raise type(error)(where, error.hint) from None


def _variables(tree: exp.Expr) -> tuple[str, ...]:
    names = {placeholder.name for placeholder in tree.find_all(exp.Placeholder)}
    for name in names:
        if not name.isidentifier():
            raise Invalid("A SQL parameter has no name.", "Write a variable as `$name`.")
    return tuple(sorted(names))
