"""Follows frames through the body of `transform`, as far as reading it can."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from .leads import Leads, joined, together
from .python import ENTRY

_STACKING = frozenset(
    {"concat", "concat_tables", "vstack", "extend", "append", "merge_sorted", "combine_first"}
    | {"union", "unionAll", "unionByName"}
)
_JOINING = frozenset({"merge", "join", "merge_asof", "join_asof"})


def leading_in_python(code: str, modules: Sequence[str], inputs: Mapping[str, Leads]) -> Leads | None:
    tree = _parsed(code)
    helpers = [*(node for node in tree.body if getattr(node, "name", None) != ENTRY), *map(_parsed, modules)]
    calls = (node for helper in helpers for node in ast.walk(helper) if isinstance(node, ast.Call))
    flow = _Flow(dict(inputs), helpers_stack=any(map(_stacks, calls)))
    entry = next(
        node for node in reversed(tree.body) if isinstance(node, ast.FunctionDef) and node.name == ENTRY
    )
    return together(*flow.returned(entry))


_parsed = lru_cache(maxsize=256)(ast.parse)


def _name_of(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _option(call: ast.Call, *names: str) -> object:
    given = (each.value for each in call.keywords if each.arg in names)
    return next((value.value for value in given if isinstance(value, ast.Constant)), None)


def _how(call: ast.Call) -> str:
    """`left outer` and `left_anti` as `left`, and `full outer` as `full`."""
    return str(_option(call, "how", "join_type") or "inner").replace("_", " ").split()[0]


def _stacks(call: ast.Call) -> bool:
    if _name_of(call) in _JOINING:
        return _how(call) in ("outer", "full")
    return _name_of(call) in _STACKING and _option(call, "axis", "how") not in (1, "columns", "horizontal")


class _Flow:
    def __init__(self, names: dict[str, Leads | None], *, helpers_stack: bool) -> None:
        self._names = names
        self._helpers_stack = helpers_stack

    def returned(self, node: ast.AST) -> Iterator[Leads | None]:
        """Goes through the statements in order, into every branch and loop."""
        for child in ast.iter_child_nodes(node):
            match child:
                case ast.Return(value=ast.expr() as value):
                    yield self._of(value)
                case ast.Assign(targets=[ast.Name(name)], value=value):
                    self._names[name] = self._of(value)
                case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value):
                    self._names[name] = self._of(value)
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend")) as call):
                    self._names[name] = self._of(call)
                case ast.FunctionDef() | ast.ClassDef() | ast.expr():
                    pass
                case _:
                    yield from self.returned(child)

    def _of(self, node: ast.expr) -> Leads | None:
        match node:
            case ast.Name(name):
                return self._names.get(name)
            case ast.Attribute(value) | ast.Subscript(value) | ast.Starred(value):
                return self._of(value)
            case ast.List(items) | ast.Tuple(items):
                return together(*map(self._of, items))
            case ast.IfExp(body=body, orelse=other):
                return together(self._of(body), self._of(other))
            case ast.Call():
                return self._called(node)
        return None

    def _called(self, call: ast.Call) -> Leads | None:
        own = self._of(call.func)
        given = map(self._of, (*call.args, *(each.value for each in call.keywords)))
        frames = [each for each in (own, *given) if each is not None]
        if _name_of(call) in _JOINING and len(frames) > 1:
            return joined(frames[0], frames[1], _how(call), matched=_how(call) != "cross")
        if _stacks(call) or (own is None and self._helpers_stack and len(frames) > 1):
            return together(*frames, stacked=True)
        # A method works on its own frame. Any other function that gets the feed is taken to look the others up.
        return own if own is not None else {} if {} in frames else together(*frames)
