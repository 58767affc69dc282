"""Whether a set of definitions fits together."""

from collections.abc import Callable, Iterable

from . import graph, limits
from .definitions import Definitions, Mode, Module, Transformation
from .errors import Refused, listed
from .names import is_local


def check_graph(definitions: Definitions, mode_of_external: Callable[[str], Mode]) -> None:
    """Refuse definitions with two names that differ only by case, a missing input, a cycle or an unclear feed."""
    folded: dict[str, str] = {}
    for name in sorted({*definitions.datasets, *definitions.transformations}):
        if folded.setdefault(name.lower(), name) != name:
            raise Refused(
                f"{listed([folded[name.lower()], name])} differ only by case.", "Rename one of them."
            )
    for reader, name in _reads(definitions):
        if is_local(name) and name not in definitions.datasets:
            raise missing_input(reader, name)
    check_edit(definitions, [*definitions.transformations, *definitions.checks_on], mode_of_external)


def check_edit(
    definitions: Definitions, names: Iterable[str], mode_of_external: Callable[[str], Mode]
) -> None:
    """The part of `check_graph` that saving `names`, with known inputs, can break."""
    if len(definitions.by_key) > limits.DEFINITIONS:
        raise Refused(f"A dataflow can have at most {limits.DEFINITIONS:,} definitions.", "Split it in two.")
    graph.upstream(definitions, names)

    def mode_of(name: str) -> Mode:
        return definitions.mode(name) if is_local(name) else mode_of_external(name)

    appending = [name for name, dataset in definitions.datasets.items() if dataset.mode is Mode.APPEND]
    for name in dict.fromkeys([*names, *appending]):
        if step := definitions.transformations.get(name):
            graph.check_feed(definitions, step, mode_of)


def check_nothing_lost(merged: Definitions, *sides: Definitions) -> None:
    """Refuse a merge in which one side uses what the other deleted."""
    on_purpose = {pair for side in sides for pair in _reads(side) if side.orphaned(pair[1])}
    for reader, name in _reads(merged):
        if merged.orphaned(name) and (reader, name) not in on_purpose and reader in merged.transformations:
            raise missing_input(reader, name)
    gone = {name for side in sides for name in side.modules} - merged.modules.keys()
    importers: list[Transformation | Module] = [*merged.transformations.values(), *merged.modules.values()]
    for user in importers:
        for name in sorted(gone.intersection(user.analysis.imports)):
            raise Refused(
                f"{user.name!r} imports the module {name!r}, which is deleted.",
                "Run `%branch update`, then save the module again or stop importing it.",
            )


def missing_input(reader: str, name: str) -> Refused:
    return Refused(
        f"{reader!r} needs the dataset {name!r}, which is deleted.",
        f"Bring {name!r} back, or change {reader!r} so that it does not need it.",
    )


def _reads(definitions: Definitions) -> Iterable[tuple[str, str]]:
    yield from ((step.name, name) for step in definitions.transformations.values() for name in step.inputs)
    for check in definitions.checks.values():
        yield from ((check.name, name) for name in (check.on, *check.analysis.inputs))


def check_branch_inputs(definitions: Definitions) -> None:
    """Production must not come to depend on a branch by accident."""
    for reader, name in _reads(definitions):
        step = definitions.transformations.get(reader)
        if "@" in name and not (step and step.allow_branch_inputs):
            raise Refused(
                f"{reader!r} reads {name!r}, and production refuses another branch's dataset as an input.",
                f"Read {name.partition('@')[0]!r}, or save the transformation with `--allow-branch-inputs`.",
            )
