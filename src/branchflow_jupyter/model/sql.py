"""Reads a SQL query for its inputs, variables and purity, and refuses what it may not do."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from .definitions import Analysis
from .errors import BranchflowError, Invalid, Refused
from .places import pointing_at
from .sql_fingerprint import fingerprint
from .sql_purity import is_random, reads_clock
from .sql_tables import TableName, table_call, tables_in
from .sql_tokens import tokens_of
from .sql_tree import called, nodes_in, tree_of
from .sql_variables import variables_in

_FILE = re.compile(r"[/\\*]|\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|gz|zst|txt|db|duckdb)$", re.IGNORECASE)


def analyse_sql(code: str, resolve: Callable[[str], str]) -> Analysis:
    """`resolve` gives the proper spelling of a dataset's name, or refuses an unknown one."""
    analysis, tables = read_sql(code)
    inputs = {resolved(table, code, resolve) for table in tables}
    return replace(analysis, inputs=tuple(sorted(inputs)))


@lru_cache(maxsize=256)
def read_sql(code: str) -> tuple[Analysis, tuple[TableName, ...]]:
    """All that follows from the text alone. An edit reads the earlier text again, to compare the two."""
    tree, tokens = tree_of(code), tokens_of(code)
    tables = tuple(sorted(tables_in(tree), key=lambda table: table.near))
    nodes = list(nodes_in(tree))
    variables = variables_in(tokens) | {n["identifier"] for n in nodes if n.get("class") == "PARAMETER"}
    if not all(name.isidentifier() for name in variables):
        raise Invalid("A SQL parameter has no name.", "Write a variable as `$name`.")
    analysis = Analysis(
        fingerprint=fingerprint(tree, tokens),
        variables=tuple(sorted(variables)),
        reads_clock=reads_clock(nodes),
        random=is_random(nodes),
        calls=tuple(sorted({name.lower() for node in nodes if (name := called(node)).isidentifier()})),
        table_calls=tuple(sorted({name.lower() for node in nodes if (name := table_call(node))})),
    )
    return analysis, tables


def resolved(table: TableName, code: str, resolve: Callable[[str], str]) -> str:
    name = ".".join(table.parts)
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
        start = _start(table, code)
        line, column = code.count("\n", 0, start) + 1, start - code.rfind("\n", 0, start)
        where = f"{error.message}\n{pointing_at(code, line, column)}"
        raise type(error)(where, error.hint) from None


def _start(table: TableName, code: str) -> int:
    """The tree counts in bytes, and not in the author's own text if that has a PIVOT."""
    near = len(code.encode()[: table.near].decode(errors="ignore"))
    starts = (token.start for token in tokens_of(code) if token.name.strip("'") == table.parts[0])
    return min(starts, key=lambda start: abs(start - near), default=near)
