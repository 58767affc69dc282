"""What users' Python lives among: its `ctx`, its modules, and file names under which its lines can be shown."""

import importlib.abc
import importlib.machinery
import json
import linecache
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..model.clusters import needs_spark

if TYPE_CHECKING:
    from .protocol import StepContext


def filename_of(kind: str, name: str) -> str:
    return f"<{kind} {name}>"


def is_users(filename: str) -> bool:
    return filename.startswith(("<transformation ", "<module "))


def execute(code: str, filename: str, namespace: dict[str, Any]) -> dict[str, Any]:
    linecache.cache[filename] = (len(code), None, [f"{line}\n" for line in code.split("\n")], filename)
    exec(compile(code, filename, "exec", dont_inherit=True), namespace)
    return namespace


@dataclass
class Context:
    """The `ctx` parameter of a transformation."""

    branch: str
    branch_id: str
    is_production: bool
    state: dict[str, Any]
    """Kept from one run to the next, together with the step's rows."""
    _spark: Callable[[], Any] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, told: "StepContext", spark: Callable[[], Any]) -> "Context":
        return cls(told.branch, told.branch_id, told.is_production, json.loads(told.state), spark)

    @property
    def spark(self) -> Any:
        """The session of the branch's Spark cluster."""
        if self._spark is None:
            raise needs_spark("This code").quoting_nothing()
        return self._spark()


class ModuleFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Lets `import` find a branch's modules."""

    def __init__(self, modules: Mapping[str, str], files: Mapping[str, str] | None = None) -> None:
        self.modules = modules
        self.files = files or {}

    def find_spec(
        self, name: str, path: object, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name in self.modules else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        execute(self.modules[name], self.files.get(name) or filename_of("module", name), vars(module))

    def install(self) -> None:
        self._forget()
        sys.meta_path.insert(0, self)

    def uninstall(self) -> None:
        sys.meta_path.remove(self)
        self._forget()

    def _forget(self) -> None:
        for name in self.modules:
            sys.modules.pop(name, None)


@contextmanager
def importable(modules: Mapping[str, str]) -> Iterator[None]:
    """Each use imports the modules afresh, so that no step sees what another left in them."""
    finder = ModuleFinder(modules)
    finder.install()
    try:
        yield
    finally:
        finder.uninstall()
