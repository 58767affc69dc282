"""Puts a Python transformation in the kernel, where `%debug` and JupyterLab's debugger can reach it."""

import inspect
import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from ..api.transforms import DebugKit
from ..client import Branch, Rows
from ..model.codec import digest
from ..model.errors import Refused
from ..widgets.datasets import origin_text
from ..widgets.picture import Picture
from ..worker.code import Context, ModuleFinder, execute


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="branchflow-debug-")


def _as_file(name: str, code: str) -> str:
    """JupyterLab's debugger steps only through code that is in a file."""
    path = Path(_folder().name, digest(code)[:8], f"{name}.py")
    path.parent.mkdir(exist_ok=True)
    path.write_text(code + "\n", encoding="utf-8")
    return str(path)


def _as_cell(magic: str, code: str) -> str:
    """So that a traceback counts its lines as the cell does."""
    return f"# {magic}\n{code}"


def _make_importable(codes: dict[str, str]) -> None:
    modules = {name: _as_cell(f"%%module {name}", code) for name, code in codes.items()}
    for earlier in [finder for finder in sys.meta_path if isinstance(finder, ModuleFinder)]:
        earlier.uninstall()
    ModuleFinder(modules, {name: _as_file(name, code) for name, code in modules.items()}).install()


def put_in_kernel(branch: Branch, kit: DebugKit, names: dict[str, Any]) -> Picture:
    from ..worker.inputs import library_of
    from ..worker.spark.python_step import SPARK_LIBRARIES

    _make_importable(kit.modules)
    module = sys.modules["__transformation__"] = ModuleType("__transformation__")
    code = _as_cell(f"%%transform {kit.name}", kit.code)
    function = execute(code, _as_file(kit.name, code), vars(module))["transform"]
    given: dict[str, Any] = {"transform": function}
    call = []
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if name in kit.inputs:
            library = library_of(name, parameter.annotation)
            if library in SPARK_LIBRARIES:
                raise Refused(
                    f"{kit.name!r} takes Spark frames, which exist only in a run on the branch's cluster.",
                    f"Call `{name}.show()` in it and read the run's log, or `%dataset read` its inputs.",
                )
            rows = Rows(branch.link, kit.inputs[name])
            frame = rows.to_frame("polars" if library == "lazy" else library, exact=True)
            given[name] = frame.lazy() if library == "lazy" else frame
        elif name == "ctx":
            given[name] = Context(branch.name, kit.branch_id, False, json.loads(kit.state))
        elif name in kit.variables:
            given[name] = kit.variables[name].python
        elif name not in kit.withheld:
            continue
        call.append(f"{name}={name}" if parameter.kind is parameter.KEYWORD_ONLY else name)
    names.update(given)
    picture = (
        Picture()
        .title(f"{kit.name} is in this kernel", f"as {', '.join(given)}")
        .code(f"transform({', '.join(call)})")
    )
    picture.note(
        "Call it like that, then use %debug or the debugger. Nothing that it returns or puts in ctx is saved."
    )
    for origin in kit.origins:
        picture.note(
            f"{origin.dataset} is {origin_text(origin)}{f', and stale: {origin.stale}' if origin.stale else ''}."
        )
    return (
        picture.warning(f"Give {', '.join(kit.withheld)} a value yourself: it is secret, or not set.")
        if kit.withheld
        else picture
    )
