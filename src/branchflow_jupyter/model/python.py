"""Reads Python code for its inputs, variables and imports, without running it."""

import ast
import builtins
from collections.abc import Callable, Mapping

from pyflakes import checker, messages

from .codec import digest
from .definitions import Analysis
from .errors import BranchflowError, Invalid, nearest, suggest
from .places import pointing_at

ENTRY = "transform"
CONTEXT = "ctx"
_USUAL_IMPORTS = {"pd": "pandas", "pl": "polars", "pa": "pyarrow", "np": "numpy"}


def analyse_module(code: str) -> Analysis:
    tree = _parse(code)
    return Analysis(
        variables=tuple(sorted(_environment_names(tree))),
        imports=_imports(tree),
        fingerprint=_fingerprint(tree),
    )


def analyse_python(code: str, bindings: Mapping[str, str], resolve: Callable[[str], str]) -> Analysis:
    """`resolve` gives the proper spelling of a dataset's name, or refuses an unknown one."""
    tree = _parse(code)
    arguments = _entry(tree).args
    if arguments.vararg or arguments.kwarg:
        raise Invalid(
            f"{ENTRY}() cannot take *args or **kwargs.", "Name each input and each variable as a parameter."
        )
    positional = [arg for arg in (*arguments.posonlyargs, *arguments.args) if arg.arg != CONTEXT]
    keywords = {
        arg.arg: default
        for arg, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        if arg.arg != CONTEXT
    }
    from_environment = _environment_names(tree) - keywords.keys()
    return Analysis(
        inputs=tuple(_resolved(arg, bindings.get(arg.arg, arg.arg), code, resolve) for arg in positional),
        parameters=tuple(arg.arg for arg in positional),
        variables=tuple(sorted({*keywords, *from_environment})),
        optional=tuple(sorted({name for name, default in keywords.items() if default} | from_environment)),
        imports=_imports(tree),
        fingerprint=_fingerprint(tree),
    )


def _environment_names(tree: ast.Module) -> set[str]:
    """What the code looks up in its environment by name. A variable of such a name is one that it uses."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(owner, ast.Constant(str(name))) | ast.Call(
                owner, [ast.Constant(str(name)), *_]
            ):
                if ast.unparse(owner).removeprefix("os.") in ("environ", "environ.get", "getenv"):
                    names.add(name)
    return {name for name in names if name.isidentifier() and not name.startswith("BRANCHFLOW_")}


def takes_context(code: str) -> bool:
    return any(
        isinstance(node, ast.arg) and node.arg == CONTEXT for node in ast.walk(_entry(ast.parse(code)).args)
    )


def _parse(code: str) -> ast.Module:
    try:
        tree = ast.parse(code)
        compile(tree, "<cell>", "exec", dont_inherit=True)
        _check_names(tree, code)
    except SyntaxError as error:
        line = error.lineno or 1
        magic = (error.text or "").lstrip().startswith(("%", "!"))
        raise Invalid(
            f"The Python has a syntax error: {error.msg}.\n{pointing_at(code, line, error.offset or 1)}",
            "Magics and shell commands work only in the notebook." if magic else "Correct it and save again.",
        ) from None
    except (RecursionError, MemoryError, ValueError) as error:
        raise Invalid(f"The Python cannot be read: {error}.", "Simplify it and save again.") from None
    return tree


def _check_names(tree: ast.Module, code: str) -> None:
    found = checker.Checker(tree, withDoctest=False).messages
    for message in sorted(found, key=lambda message: (message.lineno, message.col)):
        if isinstance(message, messages.UndefinedName):
            (name,) = message.message_args
            raise Invalid(
                f"The name {name!r} is not defined.\n{pointing_at(code, message.lineno, message.col + 1)}",
                _remedy(name, tree),
            )


def _remedy(name: str, tree: ast.Module) -> str:
    if name in _USUAL_IMPORTS:
        return f"Add `import {_USUAL_IMPORTS[name]} as {name}` to the code. It sees none of the notebook's names."
    defined = {
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    defined |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    defined |= {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    if match := nearest(name, defined | set(dir(builtins))):
        return f"Did you mean {match!r}? The code sees none of the notebook's names."
    return "The code sees none of the notebook's names. Define or import it here, or take it as a variable."


def _entry(tree: ast.Module) -> ast.FunctionDef:
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    if ENTRY not in functions:
        near = f"Rename {match!r}. " if (match := nearest(ENTRY, functions)) else ""
        raise Invalid(
            f"The Python defines no function called {ENTRY}().",
            f"{near}Write `def {ENTRY}(orders):`, with a parameter for each input dataset.",
        )
    return functions[ENTRY]


def _resolved(arg: ast.arg, name: str, code: str, resolve: Callable[[str], str]) -> str:
    try:
        return resolve(name)
    except BranchflowError as error:
        raise type(error)(
            f"{error.message}\n{pointing_at(code, arg.lineno, arg.col_offset + 1)}",
            f"{error.hint or ''} Parameters are datasets (or use `--input {arg.arg}=DATASET`), "
            "and those after `*` are variables.".strip(),
        ) from None


def unknown_parameter(name: str, analysis: Analysis) -> Invalid:
    return Invalid(
        f"`--input` names {name!r}, which {ENTRY}() does not take.", suggest(name, analysis.parameters)
    )


def _imports(tree: ast.Module) -> tuple[str, ...]:
    names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module]
    return tuple(sorted({name.partition(".")[0] for name in names}))


def _fingerprint(tree: ast.Module) -> str:
    """Docstrings count as comments. This empties them in `tree`."""
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef)
            and ast.get_docstring(node) is not None
        ):
            node.body = node.body[1:]
    return digest(ast.dump(tree))
