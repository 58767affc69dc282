"""The pieces of SQL that a low-code step holds. They reach DuckDB as they were written."""

from functools import lru_cache

from ..errors import BranchflowError, Invalid
from ..sql_tokens import without_comments
from ..sql_tree import Node, column_of, folded, nodes_in, tree_of


def expression(text: str) -> str:
    return _checked(text, "select 1 where {}", "select ({})")


def ordering(text: str) -> str:
    return _checked(text, "select 1 order by {}, 1", "select rank() over (order by {}, 1)")


def reads_column(text: str, name: str) -> bool:
    return _mentions(tree_of(f"select ({expression(text)})"), folded(name))


def _mentions(tree: Node, name: str) -> bool:
    def is_free(node: Node) -> bool:
        """`j -> 'key'` is parsed as a lambda too, but its right side does not use its left."""
        if node.get("class") != "LAMBDA" or not _mentions(node["lhs"], name):
            return True
        return node.get("syntax_type") != "LAMBDA_KEYWORD" and not _mentions(node["expr"], name)

    return any(folded(part) == name for node in nodes_in(tree, is_free) for part in column_of(node)[:1])


@lru_cache(maxsize=1024)
def _checked(text: str, bare: str, enclosed: str) -> str:
    """Text that closes a bracket does not parse in the `bare` query, nor does a further clause in the `enclosed`."""
    sql = without_comments(text)
    try:
        tree_of(enclosed.format(sql))
        query = tree_of(bare.format(sql))
    except BranchflowError:
        raise _not_an_expression(text) from None
    # `(select 1) limit 1` parses in both.
    if query["type"] != "SELECT_NODE" or ("where_clause" in query and query.get("modifiers")):
        raise _not_an_expression(text)
    return sql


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
