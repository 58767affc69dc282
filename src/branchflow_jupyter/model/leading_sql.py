"""Follows rows through a query's joins and unions."""

from collections.abc import Mapping
from functools import lru_cache

import sqlglot
from sqlglot import exp

from .leads import Leads, joined, together

Named = Mapping[str, Leads | None]


def leading_in_sql(sql: str, inputs: Named) -> Leads | None:
    """`inputs` are by their lower-case names."""
    return _of(_parsed(sql), inputs)


@lru_cache(maxsize=256)
def _parsed(sql: str) -> exp.Expr:
    return next(tree for tree in sqlglot.parse(sql, dialect="duckdb") if tree is not None)


def _of(node: exp.Expr | None, named: Named) -> Leads | None:
    if node is None or _is_a_grand_total(node):
        return None
    for clause in (child for child in node.iter_expressions() if isinstance(child, exp.With)):
        for cte in clause.expressions:
            named = {**named, cte.alias.lower(): _of(cte.this, named)}
    if isinstance(node, exp.SetOperation):
        left, right = _of(node.left, named), _of(node.right, named)
        if isinstance(node, exp.Union):
            return together(left, right, stacked=True)
        return {} if isinstance(node, exp.Intersect) and right == {} else left
    found = _start(node, named)
    for join in node.args.get("joins") or ():
        how = "full" if join.method == "POSITIONAL" else (join.side or join.kind).lower()
        found = joined(found, _of(join.this, named), how, matched=_is_matched(join))
    return found


def _start(node: exp.Expr, named: Named) -> Leads | None:
    if isinstance(node, exp.Select):
        source = next((child for child in node.iter_expressions() if isinstance(child, exp.From)), None)
        return _of(source and source.this, named)
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
        return named.get(".".join(part.name for part in node.parts).lower())
    wraps = isinstance(node, exp.Table | exp.Subquery | exp.Pivot | exp.Summarize | exp.Lateral)
    return _of(node.this, named) if wraps and isinstance(node.this, exp.Expr) else None


def _is_a_grand_total(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Select) or node.args.get("group"):
        return False
    aggregates = (each for column in node.expressions for each in column.find_all(exp.AggFunc))
    return any(each.find_ancestor(exp.Window, exp.Select) is node for each in aggregates)


def _is_matched(join: exp.Join) -> bool:
    if join.args.get("using") or join.method == "NATURAL":
        return True
    # `from a, b where a.k = b.k` matches rows as `on` does.
    tests = join.args.get("on") or (join.parent_select and join.parent_select.args.get("where"))
    equalities = tests.find_all(exp.EQ, exp.NullSafeEQ) if tests else ()
    return any(each.left.find(exp.Column) and each.right.find(exp.Column) for each in equalities)
