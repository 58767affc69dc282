"""Finds all the ways in which a folder's definitions do not fit together, where a commit stops at the first."""

from collections.abc import Callable

from .. import graph, macros, validity
from ..definitions import Check, Dataset, Definitions, Macro, Module, Transformation
from ..errors import Refused, refusal_of
from ..reading import Outside
from ..results import Result
from .building import Built
from .faults import Fault
from .reading import Folder


def check_fit(
    folder: Folder,
    before: Definitions,
    built: Built,
    check_dataset: Callable[[Dataset], None],
    held: Callable[[str], Result | None],
    outside: Outside,
    *,
    alone: bool,
) -> None:
    """It adds to the folder's faults. `check_dataset` refuses the settings that a dataset's rows have fixed.

    `alone`, nothing is known of other dataflows' batches, so the feeds that rest on those are let be.
    """
    after = built.definitions
    doubtful = {name for kind, name in built.unsound if kind == "dataset"} | _check_cycles(folder, after)
    doubtful = graph.downstream(after, doubtful | graph.external_inputs(after) if alone else doubtful)
    unsound_macros = {name.lower() for kind, name in built.unsound if kind == "macro"}
    with folder.faults.at("macros", 1):
        macros.check_macros(after)
    for each in after:
        key = ("dataset" if isinstance(each, Transformation) else each.kind, each.name)
        if key in built.unsound or (filed := folder.filed.get(key)) is None:
            continue
        with filed.blamed(folder.faults):
            if isinstance(each, Dataset) and each != before.datasets.get(each.name):
                check_dataset(each)
            if isinstance(each, Transformation | Module):
                _check_kept(folder, "module", set(each.analysis.imports) & before.modules.keys())
            if isinstance(each, Transformation | Check | Macro):
                gone = set(each.analysis.calls) & before.callable.keys() - after.callable.keys()
                _check_kept(folder, "macro", gone - unsound_macros)
                if not unsound_macros:
                    macros.check_calls(each, after)
            if isinstance(each, Transformation) and each.name not in doubtful:
                validity.check_feed_after_change(before, after, each, held, outside)


def _check_kept(folder: Folder, kind: str, used: set[str]) -> None:
    for name in sorted(name for name in used if (kind, name) not in folder.filed):
        raise Refused(
            f"It uses the {kind} {name!r}, which the folder lacks.", "Bring its file back, or stop using it."
        )


def _check_cycles(folder: Folder, definitions: Definitions) -> set[str]:
    """The names that are in one."""
    found: set[str] = set()

    def needs(name: str) -> list[str]:
        return [each for each in graph.needs(definitions, name) if each not in found]

    def cycle(names: list[str]) -> Refused:
        found.update(names)
        filed, error = folder.filed["dataset", names[0]], graph.cycle_of(names)
        folder.faults.found.append(Fault(filed.path, filed.code_line, error.message, error.hint))
        return error

    while refusal_of(lambda: graph.in_order(sorted(definitions.datasets.keys() - found), needs, cycle)):
        pass
    return found
