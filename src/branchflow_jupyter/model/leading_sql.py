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
        unnested = (each for column in node.expressions for each in column.find_all(exp.Explode))
        return _of(source.this, named) if source else together(*(_inside(each, named) for each in unnested))
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
        return named.get(".".join(part.name for part in node.parts).lower())
    wraps = isinstance(node, exp.Table | exp.Subquery | exp.Pivot | exp.Summarize | exp.Lateral)
    return _of(node.this, named) if wraps and isinstance(node.this, exp.Expr) else _inside(node, named)


def _inside(function: exp.Expr, named: Named) -> Leads | None:
    """`unnest` and its like make rows of what their subqueries give."""
    return together(*(_of(each, named) for each in function.find_all(exp.Subquery)))


def _is_a_grand_total(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Select) or node.args.get("group"):
        return False
    aggregates = (each for column in node.expressions for each in column.find_all(exp.AggFunc, exp.List))
    own = [each for each in aggregates if each.find_ancestor(exp.Window, exp.Select) is node]
    # A list of all the rows can be unnested again.
    return bool(own) and not any(isinstance(each, exp.ArrayAgg | exp.List) for each in own)


def _is_matched(join: exp.Join) -> bool:
    if join.args.get("using") or join.method == "NATURAL":
        return True
    # `from a, b where a.k = b.k` matches rows as `on` does.
    tests = join.args.get("on") or (join.parent_select and join.parent_select.args.get("where"))
    equalities = tests.find_all(exp.EQ, exp.NullSafeEQ) if tests else ()
    return any(each.left.find(exp.Column) and each.right.find(exp.Column) for each in equalities)
