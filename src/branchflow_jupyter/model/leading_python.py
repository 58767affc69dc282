"""Follows frames through the body of `transform`. Rows that go where it cannot follow are taken to come out."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from . import frame_calls
from .leads import Leads, joined, together
from .python import ENTRY

_parsed = lru_cache(maxsize=256)(ast.parse)


def leading_in_python(code: str, modules: Sequence[str], inputs: Mapping[str, Leads]) -> Leads | None:
    bodies = (node for text in (*modules, code) for node in _parsed(text).body)
    flow = _Flow(dict(inputs), {node.name: node for node in bodies if isinstance(node, ast.FunctionDef)})
    return together(flow.result_of(flow.functions[ENTRY]), *filter(None, flow.lost))


@dataclass
class _Flow:
    """One execution of a function."""

    names: dict[str, Leads | None]
    functions: dict[str, ast.FunctionDef]
    lost: list[Leads | None] = field(default_factory=list)
    """What was put where it cannot be followed. Every function shares it."""
    grouped: set[str] = field(default_factory=set)
    mappings: set[str] = field(default_factory=set)
    returned: list[Leads | None] = field(default_factory=list)

    def result_of(self, function: ast.FunctionDef | ast.Lambda) -> Leads | None:
        if isinstance(function, ast.Lambda):
            return self._of(function.body)
        # A function that calls itself is then unknown, and so passes on all that it is given.
        self.functions = {name: each for name, each in self.functions.items() if each is not function}
        for statement in function.body:
            self._execute(statement, surely=True)
        return together(*self.returned)

    def _execute(self, node: ast.AST, *, surely: bool) -> None:
        match node:
            case ast.Return(value):
                self.returned.append(self._of(value))
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value, surely=surely)
            case ast.AnnAssign(target, value=ast.expr() as value):
                self._assign(target, value, surely=surely)
            case ast.AugAssign(ast.Name(name), value=value):
                self.lost.append(added := self._of(value))
                self.names[name] = together(self.names.get(name), added)
            case ast.AugAssign(target, value=value):
                self._assign(target, value, surely=False)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name))) as call) if frame_calls.stacks(call):
                self.names[name] = self._of(call)
                self.lost.append(self.names[name])
            case ast.Expr(ast.Call() as call) if any(map(self._of, _arguments(call))):
                self.lost.append(self._of(call))
            case ast.Expr(value):
                self._of(value)
            case ast.FunctionDef(name):
                self.functions[name] = node
            case ast.For(target, source, body, otherwise):
                self._assign(target, ast.Starred(source), surely=False)
                self._perhaps(*body, *body, *otherwise)
            case ast.While(test, body, otherwise):
                self._perhaps(ast.Expr(test), *body, *body, *otherwise)
            case ast.If(test, body, otherwise):
                self._perhaps(ast.Expr(test), *body, *otherwise)
            case ast.ClassDef():
                self.lost += (
                    self.names.get(each.id) for each in ast.walk(node) if isinstance(each, ast.Name)
                )
            case ast.Assert() | ast.Raise():
                pass
            case ast.expr():
                self.lost.append(self._of(node))
            case _:
                self._perhaps(*ast.iter_child_nodes(node))

    def _perhaps(self, *nodes: ast.AST) -> None:
        for node in nodes:
            self._execute(node, surely=False)

    def _assign(self, target: ast.expr, value: ast.expr, *, surely: bool) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = together(self._of(value), None if surely else self.names.get(name))
                if self._is_grouped(value):
                    self.grouped.add(name)
                if _is_a_mapping(value) or getattr(value, "id", None) in self.mappings:
                    self.mappings.add(name)
            case ast.Tuple(parts) | ast.List(parts):
                # Each gets all of it, unless they are written out in pairs that do not swap.
                values = getattr(value, "elts", ())
                paired = len(values) == len(parts) and not any(isinstance(each, ast.Name) for each in values)
                for part, each in zip(parts, values if paired else [value] * len(parts), strict=True):
                    self._assign(part, each, surely=False)
            case ast.Subscript(ast.Name(name), ast.Constant(str())) if (
                self.names.get(name) is not None and name not in self.mappings
            ):
                self._of(value)  # A new column adds no rows.
            case _:
                self.lost.append(self._of(value))

    def _of(self, node: ast.AST | None) -> Leads | None:
        match node:
            case None:
                return None
            case ast.Name(name) if name in self.functions and name not in self.names:
                return self._apply(self.functions[name], None)
            case ast.Name(name):
                return self.names.get(name)
            case ast.Attribute(attr=name) if name in frame_calls.DESCRIBING:
                return None
            case ast.Subscript(value, ast.Slice() | ast.Tuple([ast.Slice(), *_])):
                return self._of(value)
            case ast.Subscript(value, key):
                return _indexed(self._of(value), self._of(key))
            case ast.IfExp(body=body, orelse=other):
                return together(self._of(body), self._of(other))
            case ast.Compare(left, [ast.In() | ast.NotIn()]):
                return self._of(left)
            case ast.ListComp(generators=loops) | ast.GeneratorExp(generators=loops):
                return self._collected(node, loops)
            case ast.SetComp(generators=loops) | ast.DictComp(generators=loops):
                return self._collected(node, loops)
            case ast.NamedExpr(target, value):
                self._assign(target, value, surely=False)
                return self._of(value)
            case ast.Yield(value) | ast.YieldFrom(value):
                self.returned.append(self._of(value))
                return None
            case ast.Call():
                return self._called(node)
        return together(*map(self._of, ast.iter_child_nodes(node)))

    def _collected(self, node: ast.expr, loops: Sequence[ast.comprehension]) -> Leads | None:
        inner, found = replace(self, names=dict(self.names)), None
        for loop in loops:
            found = joined(found, source := inner._of(loop.iter), "inner", matched=bool(loop.ifs))
            inner.names |= {each.id: source for each in ast.walk(loop.target) if isinstance(each, ast.Name)}
        items = together(
            *(inner._of(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        )
        return found if found == {} else together(found, items)

    def _called(self, call: ast.Call) -> Leads | None:
        name, arguments = frame_calls.name_of(call), _arguments(call)
        function = self.functions.get(name)
        own = None if function and isinstance(call.func, ast.Name) else self._of(call.func)
        if function and own is None:
            return self._enter(function, call)
        given = [self._argument(each, own) for each in arguments]
        frames = [each for each in (own, *given) if each is not None]
        if name in frame_calls.JOINING and len(frames) > 1:
            how = frame_calls.how(call)
            return joined(frames[0], frames[1], how, matched=how != "cross")
        if frame_calls.stacks(call):
            return together(*frames, stacked=True)
        if name in frame_calls.BY_NAME and (own is None or name != "query"):
            return together(*frames, *self.names.values())
        # Without a frame before it, `map`, `filter` or `where` is another function of that name.
        if name in frame_calls.LOOKING_UP and (own is not None or name in ("is_in", "isin", "print")):
            return own
        if name in frame_calls.INDEXING and given:
            return together(_indexed(own, given[0]), *given[1:])
        if name in frame_calls.TOTALS and len(arguments) == (own is None) and not self._is_grouped(call):
            return None
        return together(*frames)

    def _argument(self, node: ast.expr, own: Leads | None) -> Leads | None:
        """A function that is handed to a method gets that frame's rows."""
        function = node if isinstance(node, ast.Lambda) else self.functions.get(getattr(node, "id", ""))
        return self._apply(function, own) if function else self._of(node)

    def _apply(self, function: ast.FunctionDef | ast.Lambda, value: Leads | None) -> Leads | None:
        return self._within(function, dict.fromkeys(_parameters(function), value))

    def _enter(self, function: ast.FunctionDef, call: ast.Call) -> Leads | None:
        spread = any(isinstance(each, ast.Starred) for each in call.args) or any(
            not k.arg for k in call.keywords
        )
        if spread or function.args.vararg or function.args.kwarg or function.decorator_list:
            return self._apply(function, together(*map(self._of, _arguments(call))))
        given = dict(zip(_parameters(function), map(self._of, call.args), strict=False))
        return self._within(function, given | {str(each.arg): self._of(each.value) for each in call.keywords})

    def _within(
        self, function: ast.FunctionDef | ast.Lambda, given: Mapping[str, Leads | None]
    ) -> Leads | None:
        self.lost += map(self._of, (*function.args.defaults, *function.args.kw_defaults))
        inner = replace(self, names={**self.names, **given}, returned=[])
        found = inner.result_of(function)
        for node in ast.walk(function):
            if isinstance(node, ast.Global | ast.Nonlocal):
                self.lost += map(inner.names.get, node.names)
        return found

    def _is_grouped(self, node: ast.expr) -> bool:
        return any(
            getattr(each, "attr", None) in frame_calls.GROUPING or getattr(each, "id", None) in self.grouped
            for each in ast.walk(node)
        )


def _indexed(rows: Leads | None, key: Leads | None) -> Leads | None:
    """Indexing by the feed's values looks rows up."""
    return {} if key == {} and rows is not None else rows


def _is_a_mapping(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return frame_calls.name_of(node).lower().endswith("dict")
    return isinstance(node, ast.Dict | ast.DictComp)


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(each.value for each in call.keywords)]


def _parameters(function: ast.FunctionDef | ast.Lambda) -> list[str]:
    return [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]
