"""Tells the inputs whose rows a step passes on from those in which it only looks things up.

An append step executes once for each batch. Whatever it passes on from another input than its feed would be
appended every time.
"""

import ast
from collections.abc import Callable, Mapping
from functools import lru_cache

import sqlglot
from sqlglot import exp

from .definitions import Language, Transformation

Leads = dict[str, bool]
"""The datasets whose rows can come out with no row of the feed, and for each whether it is stacked beside others."""

_STACKING = frozenset(
    {"concat", "concat_tables", "vstack", "union", "unionAll", "unionByName", "merge_sorted", "combine_first"}
)


def leading(step: Transformation, of_input: Callable[[str], Leads]) -> Leads:
    """`of_input` gives the same for each input: nothing for the feed, and itself for a dataset of its own."""
    if step.language is Language.PYTHON:
        found = [of_input(name) for name in step.inputs]
        # Python cannot be followed row by row. Unless it stacks frames, it is taken to look the others up.
        if not _stacks(step.code) and not all(found):
            return {}
        return _together(*found)
    inputs = {name.lower(): name for name in step.inputs}
    tree = _parsed(step.sql)
    return _Query(lambda name: of_input(inputs[name]) if name in inputs else None).of(tree, {}) or {}


def _together(*sides: Leads | None, stacked: bool = False) -> Leads:
    names = [pair for side in sides for pair in (side or {}).items()]
    return {name: stacked or (name, True) in names for name, _ in names}


@lru_cache(maxsize=256)
def _stacks(code: str) -> bool:
    calls = (node.func for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call))
    return any(getattr(called, "attr", getattr(called, "id", None)) in _STACKING for called in calls)


@lru_cache(maxsize=256)
def _parsed(sql: str) -> exp.Expr:
    return next(tree for tree in sqlglot.parse(sql, dialect="duckdb") if tree is not None)


class _Query:
    """`of` gives None for rows that come from no dataset, as those of `range` do."""

    def __init__(self, of_dataset: Callable[[str], Leads | None]) -> None:
        self._of_dataset = of_dataset

    def of(self, node: exp.Expr | None, named: Mapping[str, Leads | None]) -> Leads | None:
        if node is None:
            return None
        for clause in (child for child in node.iter_expressions() if isinstance(child, exp.With)):
            for cte in clause.expressions:
                named = {**named, cte.alias.lower(): self.of(cte.this, named)}
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, named)
        found = self._start(node, named)
        for join in node.args.get("joins") or ():
            found = _joined(found, self.of(join.this, named), join)
        return found

    def _start(self, node: exp.Expr, named: Mapping[str, Leads | None]) -> Leads | None:
        if isinstance(node, exp.Select):
            source = next((child for child in node.iter_expressions() if isinstance(child, exp.From)), None)
            return self.of(source and source.this, named)
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            name = ".".join(part.name for part in node.parts).lower()
            return named[name] if name in named else self._of_dataset(name)
        wraps = isinstance(node, exp.Table | exp.Subquery | exp.Pivot | exp.Summarize | exp.Lateral)
        return self.of(node.this, named) if wraps and isinstance(node.this, exp.Expr) else None

    def _set_operation(self, node: exp.SetOperation, named: Mapping[str, Leads | None]) -> Leads | None:
        left, right = self.of(node.left, named), self.of(node.right, named)
        if isinstance(node, exp.Union):
            return None if left is right is None else _together(left, right, stacked=True)
        return {} if isinstance(node, exp.Intersect) and right == {} else left


def _joined(left: Leads | None, right: Leads | None, join: exp.Join) -> Leads | None:
    if left is None or right is None:
        return right if left is None else left
    if join.side == "FULL":
        return _together(left, right, stacked=True)
    if join.side == "RIGHT":
        return right
    if join.side == "LEFT" or join.kind == "ANTI" or not left:
        return left
    matched = bool(join.args.get("on") or join.args.get("using") or join.method == "NATURAL")
    # `from a, b where a.k = b.k` matches rows as `on` does.
    where = join.parent_select.args.get("where") if join.parent_select else None
    matched |= where is not None and any(
        isinstance(test.left, exp.Column) and isinstance(test.right, exp.Column)
        for test in where.find_all(exp.EQ)
    )
    return {} if matched and not right else _together(left, right)
