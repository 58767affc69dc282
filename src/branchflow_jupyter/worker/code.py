"""Executes users' Python text so that tracebacks and debuggers can show its lines."""

import importlib.abc
import importlib.machinery
import linecache
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any


def filename_of(kind: str, name: str) -> str:
    return f"<{kind} {name}>"


def is_users(filename: str) -> bool:
    return filename.startswith(("<transformation ", "<module "))


def execute(code: str, filename: str, namespace: dict[str, Any]) -> dict[str, Any]:
    linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
    exec(compile(code, filename, "exec", dont_inherit=True), namespace)
    return namespace


class ModuleFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Lets `import` find a branch's modules."""

    def __init__(self, modules: Mapping[str, str]) -> None:
        self.modules = modules

    def find_spec(
        self, name: str, path: object, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name in self.modules else None

    def exec_module(self, module: ModuleType) -> None:
        execute(self.modules[module.__name__], filename_of("module", module.__name__), vars(module))


@contextmanager
def importable(modules: Mapping[str, str]) -> Iterator[None]:
    """Each use imports the modules afresh, so that no step sees what another left in them."""
    finder = ModuleFinder(modules)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for name in modules:
            sys.modules.pop(name, None)
