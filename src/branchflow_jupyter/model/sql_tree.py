"""SQL as DuckDB's own parser reads it. Every rule about a query's text starts from this tree."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

import duckdb

from .errors import BranchflowError, Invalid, Refused
from .places import split_duckdbs
from .sql_pivots import with_listed_values
from .types import literal

Node = dict[str, Any]
BRANCHES = (dict, list)
"""All else in a tree is a leaf."""
"""As `json_serialize_sql` writes it. An expression has a `class`, and a query or a table only a `type`."""

_SEVERAL = ("Only SELECT statements", "PIVOT statements with pivot elements extracted from the data")
_SERIALISE = "json_serialize_sql({}, skip_null := true, skip_default := true)"
_ahead: ContextVar[dict[str, str]] = ContextVar("ahead")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{}]|[^\s"\[\]{},:]+')


def tree_of(code: str) -> Node:
    """Refuses anything but one query."""
    answer = _serialised(code)
    if _is_several(answer):
        answer = _serialised(with_listed_values(code))
    if len(answer.get("statements", ())) != 1:
        raise _fault(code, answer)
    tree: Node = answer["statements"][0]["node"]
    return tree


def expands(code: str) -> bool:
    """Whether DuckDB makes several statements of a query, as it does for a PIVOT that lists no values."""
    return "pivot" in code.lower() and _is_several(_serialised(code))


def nodes_in(tree: Any, enter: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Every node at any depth, but for those inside one that `enter` turns down."""
    stack = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            stack += node
        elif isinstance(node, dict):
            yield node
            if enter is None or enter(node):
                stack += node.values()


def ctes_of(node: Node) -> list[tuple[str, Node]]:
    """The names that a query's `with` gives, in order, each with its query."""
    entries = node.get("cte_map", {}).get("map", ())
    return [(folded(entry["key"]), entry["value"]["query_node"]) for entry in entries]


def folded(name: str) -> str:
    """DuckDB ignores the case of ASCII letters only."""
    return name.encode().lower().decode()


def called(node: Node) -> str:
    """The name of the function that `node` calls, or nothing."""
    return folded(node["function_name"]) if "function_name" in node else ""


@cache
def built_in() -> frozenset[str]:
    """The names of DuckDB's own functions."""
    listing = duckdb.cursor().execute("select distinct function_name from duckdb_functions()").fetchall()
    return frozenset(name.lower() for (name,) in listing) | {"unlist"}


def column_of(node: Node) -> Sequence[str]:
    """The dotted name that `node` looks up, if any. A call can: `t.a.upper()` is `upper(t.a)`."""
    if node.get("class") == "COLUMN_REF":
        return tuple(node["column_names"])
    return tuple(node["qualified_name"]["path"][:-1]) if called(node) else ()


def not_a_query() -> Refused:
    return Refused(
        "SQL here must be a query: it can read datasets and write nothing.",
        "Write a `select`. In a transformation, its result becomes the dataset.",
    )


@contextmanager
def parsed_ahead(codes: Iterable[str]) -> Iterator[None]:
    """Asks DuckDB for many trees at once, since asking costs many times what parsing does."""
    answers = {}
    # If it will not have one of them, each is asked for by itself.
    with suppress(duckdb.Error):
        if rows := ", ".join(f"({literal(code)})" for code in codes):
            query = f"select code, {_SERIALISE.format('code')} from (values {rows}) codes(code)"
            answers = dict(duckdb.cursor().execute(query).fetchall())
    token = _ahead.set(answers)
    try:
        yield
    finally:
        _ahead.reset(token)


def _serialised(code: str) -> Node:
    if (text := _ahead.get({}).get(code)) is None:
        try:
            ((text,),) = duckdb.cursor().execute(f"select {_SERIALISE.format(literal(code))}").fetchall()
        except duckdb.Error as error:
            return {"error_message": str(error)}
    try:
        return dict(json.loads(text))
    except RecursionError:
        return _deep_json(text)


def _deep_json(text: str) -> Node:
    """DuckDB nests a sum of 500 terms more deeply than Python's own reader goes."""
    stack: list[list[Any]] = [[]]
    for token in _JSON_TOKEN.findall(text):
        if token in ("[", "{"):
            stack.append([])
        elif token in ("]", "}"):
            items = stack.pop()
            stack[-1].append(items if token == "]" else dict(zip(items[::2], items[1::2], strict=True)))
        else:
            stack[-1].append(json.loads(token))
    return dict(stack[0][0])


def _is_several(answer: Node) -> bool:
    return str(answer.get("error_message")).startswith(_SEVERAL)


def _fault(code: str, answer: Node) -> BranchflowError:
    try:
        statements = duckdb.cursor().extract_statements(code)
    except duckdb.Error as error:
        return syntax_error(code, str(error))
    if len(statements) != 1:
        found = f"{len(statements)} statements" if statements else "no query"
        return Invalid(f"The SQL holds {found}.", "Write one query. Use `with` for its parts.")
    if _is_several(answer) or statements[0].type not in (
        duckdb.StatementType.SELECT,
        duckdb.StatementType.MULTI,
    ):
        return not_a_query()
    return Invalid(
        "Branchflow cannot tell what this SQL reads.",
        "List each PIVOT's values with `in (…)`, or split the query into two transformations.",
    )


def syntax_error(code: str, message: str) -> Invalid:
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
