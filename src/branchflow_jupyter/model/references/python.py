"""Renames the datasets that a Python step takes."""

import ast
import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate

from ..definitions import Transformation
from ..names import spelled
from ..python import CONTEXT, ENTRY

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_READING = frozenset({"read", "rows", "export"})
"""The client's methods that work inside a step, and take a dataset's name."""
_SEEING_NAMES = frozenset({"locals", "vars", "eval", "exec", "f_locals", ENTRY})
_RUNNING_TEXT = frozenset({"duckdb", "sql", "query", "eval", "execute", "SQLContext", "sqldf", "numexpr"})


def renamed_in_python(
    step: Transformation, names: Mapping[str, str]
) -> tuple[str, tuple[tuple[str, str], ...]]:
    """The code and the bindings."""
    code = (
        _with_reads_renamed(step.code, names) if "branchflow_jupyter" in step.analysis.imports else step.code
    )
    bindings, wanted = dict(step.bindings), {}
    for parameter, old in zip(step.analysis.parameters, step.inputs, strict=True):
        if new := names.get(old):
            if parameter not in bindings:
                wanted[parameter] = new
            elif parameter == new and not _with_parameters_renamed(step.code, {new: old})[1]:
                # Renaming back takes away the binding that a rename added.
                del bindings[parameter]
            else:
                bindings[parameter] = new
    code, done = _with_parameters_renamed(code, wanted)
    bindings |= {parameter: new for parameter, new in wanted.items() if parameter not in done}
    return code, tuple(sorted(bindings.items()))


def _with_reads_renamed(code: str, names: Mapping[str, str]) -> str:
    """`connect()` knows a step's inputs by their datasets' names."""
    swaps: dict[ast.expr | ast.arg, str] = {}
    for node in _reads(ast.parse(code)):
        old, text = str(node.value), ast.get_source_segment(code, node) or ""
        if (new := names.get(spelled(old, names) or "")) and (
            quotes := re.fullmatch(rf"(\w?['\"]+){re.escape(old)}(['\"]+)", text)
        ):
            swaps[node] = quotes[1] + new + quotes[2]
    return _swapped(code, swaps)


def _reads(tree: ast.Module) -> Iterator[ast.Constant]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(_, method), arguments, keywords) if method in _READING:
                given = [*arguments[:1], *(each.value for each in keywords if each.arg == "name")]
                yield from (each for each in given if isinstance(each, ast.Constant))


def _with_parameters_renamed(code: str, wanted: Mapping[str, str]) -> tuple[str, set[str]]:
    """Also gives the parameters that it was safe to rename."""
    tree = ast.parse(code)
    entry = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == ENTRY][-1]
    uses: dict[str, list[ast.expr | ast.arg]] = {
        old: [
            *(arg for arg in _parameters(entry) if arg.arg == old),
            *_in_scope(entry.body, old, nested=True),
        ]
        for old, new in wanted.items()
        if _can_be_a_parameter(new) and _is_plain(tree, entry, old, new)
    }
    while True:
        moving = {node: wanted[old] for old in uses for node in uses[old]}
        taken = [name for node in ast.walk(tree) if node not in moving for name in _names(node)]
        taken += [wanted[old] for old in uses]
        if not (clashing := [old for old in uses if taken.count(wanted[old]) > 1]):
            break
        del uses[clashing[-1]]
    # `f"{orders=}"` prints the name, and Python 3.11 misplaces some of what is inside an f-string.
    with suppress(SyntaxError, ValueError):
        renamed = _swapped(code, moving)
        for node, new in moving.items():
            setattr(node, "id" if isinstance(node, ast.Name) else "arg", new)
        if ast.dump(ast.parse(renamed)) == ast.dump(tree):
            return renamed, set(uses)
    return code, set()


def _can_be_a_parameter(name: str) -> bool:
    special = keyword.iskeyword(name) or hasattr(builtins, name) or name == CONTEXT or name.startswith("__")
    return not special and unicodedata.is_normalized("NFKC", name)


def _is_plain(tree: ast.Module, entry: ast.FunctionDef, old: str, new: str) -> bool:
    """Whether only variables reach the parameter, and nothing would come to reach it by its new name."""
    nodes = list(ast.walk(tree))
    variables = {node.id for node in nodes if isinstance(node, ast.Name)}
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    if entry.decorator_list or variables & _SEEING_NAMES or "f_locals" in attributes:
        return False
    for node in ast.walk(entry):
        if not isinstance(node, ast.Name | ast.arg) and old in _names(node):
            return False
        if isinstance(node, ast.ClassDef) and _binds(node.body, old):
            return False
    either = rf"(?:{re.escape(old)}|{re.escape(new)})\b"
    runs_text = _RUNNING_TEXT & (attributes | {name for node in nodes for name in _names(node)})
    reach = rf"\b{either}" if runs_text else rf"(@|\b(from|join)\s+\"?){either}|~.*\b{either}"
    inert = {*_reads(tree), *(node.value for node in nodes if isinstance(node, ast.Expr))}
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in inert)
    return not any(isinstance(text, str) and re.search(reach, text, re.IGNORECASE) for text in texts)


def _names(node: ast.AST) -> list[str]:
    """The variables, functions and modules that the node itself names."""
    if isinstance(node, ast.Attribute | ast.keyword | ast.Constant):
        return []
    values = (
        each for _, value in ast.iter_fields(node) for each in (value if type(value) is list else [value])
    )
    return [value.partition(".")[0] for value in values if isinstance(value, str)]


def _parameters(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.arg]:
    return [node for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)]


def _in_scope(body: Sequence[ast.AST], name: str, *, nested: bool) -> Iterator[ast.Name]:
    """The variables called `name` that are those of `body`. `nested` looks inside functions too."""
    stack = list(body)
    while stack:
        node = stack.pop()
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Name) and node.id == name:
            yield node
        elif isinstance(node, _FUNCTIONS):
            inner = node.body if isinstance(node.body, list) else [node.body]
            if not nested or any(arg.arg == name for arg in _parameters(node)) or _binds(inner, name):
                children = [child for child in children if child not in inner]
        elif isinstance(node, _COMPREHENSIONS) and _binds([each.target for each in node.generators], name):
            children = [node.generators[0].iter]
        stack += children


def _binds(body: Sequence[ast.AST], name: str) -> bool:
    return any(not isinstance(node.ctx, ast.Load) for node in _in_scope(body, name, nested=False))


def _swapped(code: str, swaps: Mapping[ast.expr | ast.arg, str]) -> str:
    raw = code.encode()
    lines = [0, *accumulate(map(len, raw.splitlines(keepends=True)))]
    for node in sorted(swaps, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        start = lines[node.lineno - 1] + node.col_offset
        # A parameter's node takes in its annotation.
        size = (
            len(node.arg.encode())
            if isinstance(node, ast.arg)
            else (node.end_col_offset or 0) - node.col_offset
        )
        raw = raw[:start] + swaps[node].encode() + raw[start + size :]
    return raw.decode()
