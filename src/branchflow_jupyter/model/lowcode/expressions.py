"""The pieces of SQL that a low-code step holds. They reach DuckDB as they were written."""

from functools import lru_cache

from ..errors import BranchflowError, Invalid
from ..sql_tokens import without_comments
from ..sql_tree import Node, column_of, folded, nodes_in, tree_of

# Each holds the text twice. One that closes a bracket fails where it is bare, and a further clause where it is not.
_EXPRESSION = "select ({0}) where {0}"
_ORDERING = "select rank() over (order by {0}, 1) where true order by {0}, 1"


def expression(text: str) -> str:
    return _read(text, _EXPRESSION)[0]


def ordering(text: str) -> str:
    return _read(text, _ORDERING)[0]


def reads_column(text: str, name: str) -> bool:
    return _mentions(_read(text, _EXPRESSION)[1], folded(name))


def _mentions(tree: Node, name: str) -> bool:
    def is_free(node: Node) -> bool:
        """`j -> 'key'` is parsed as a lambda too, but its right side does not use its left."""
        if node.get("class") != "LAMBDA" or not _mentions(node["lhs"], name):
            return True
        return node.get("syntax_type") != "LAMBDA_KEYWORD" and not _mentions(node["expr"], name)

    return any(folded(part) == name for node in nodes_in(tree, is_free) for part in column_of(node)[:1])


@lru_cache(maxsize=1024)
def _read(text: str, form: str) -> tuple[str, Node]:
    sql = without_comments(text)
    try:
        query = tree_of(form.format(sql))
    except BranchflowError:
        raise _not_an_expression(text) from None
    # `(select 1) limit 1` parses in both places.
    if "where_clause" not in query or (form == _EXPRESSION and query.get("modifiers")):
        raise _not_an_expression(text)
    return sql, query["where_clause"]


def _not_an_expression(text: str) -> Invalid:
    if text.count("'") % 2:
        return Invalid(
            f"{text!r} has a quote that is not closed.",
            'Close it. YAML ends a line at ` #`, so an expression that holds one goes in "double quotes".',
        )
    return Invalid(
        f"{text!r} is not an expression.",
        "Write it as in SQL: text in 'single quotes', and a column with a space in \"double quotes\".",
    )
