"""How definitions depend on each other."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise

from .definitions import Check, Definitions, Key, Transformation
from .errors import Refused
from .names import is_local


def needs(definitions: Definitions, name: str) -> list[str]:
    """The datasets of this branch that must be ready before `name` is written and checked."""
    step = definitions.transformations.get(name)
    found = list(step.inputs) if step else []
    for check in definitions.checks_on.get(name, ()):
        found += (other for other in check.inputs if other != name)
    return [other for other in found if is_local(other)]


def in_order(
    names: Iterable[str],
    before: Callable[[str], Iterable[str]],
    cycle: Callable[[list[str]], Refused] | None = None,
) -> list[str]:
    """`names` and all that comes before them, each after what it depends on."""
    done: dict[str, None] = {}
    for root in names:
        if root in done:
            continue
        path: dict[str, Iterator[str]] = {root: iter(before(root))}
        while path:
            name = next(reversed(path))
            parent = next((parent for parent in path[name] if parent not in done), None)
            if parent is None:
                done[path.popitem()[0]] = None
            elif parent in path:
                raise (cycle or cycle_of)([*list(path)[list(path).index(parent) :], parent])
            else:
                path[parent] = iter(before(parent))
    return list(done)


def cycle_of(names: list[str]) -> Refused:
    return Refused(
        f"That would make a cycle: {' reads '.join(map(repr, names))}.",
        "A dataset cannot be built from itself. Save the result under a new name.",
    )


def upstream(definitions: Definitions, names: Iterable[str]) -> list[str]:
    """`names` and everything that they need, in running order."""
    return in_order(names, lambda name: needs(definitions, name), partial(_cycle_in, definitions))


def _cycle_in(definitions: Definitions, names: list[str]) -> Refused:
    for name, other in pairwise(names):
        for check in (each for each in definitions.checks_on.get(name, ()) if other in each.inputs):
            if other != name and other not in getattr(definitions.transformations.get(name), "inputs", ()):
                return Refused(
                    f"That would make a cycle: the check {check.name!r} on {name!r} reads {other!r}, "
                    f"which is ready only after {name!r}.",
                    f"Write the check as a query, and put it on {other!r}.",
                )
    return cycle_of(names)


def downstream(
    definitions: Definitions, names: Iterable[str], earlier: Iterable[tuple[str, str]] = ()
) -> set[str]:
    """`names` and every transformation that reads them, however indirectly.

    `earlier` adds steps, each with an input, that the definitions may no longer have. They can make a cycle.
    """
    readers: dict[str, list[str]] = {}
    for reader, name in earlier:
        readers.setdefault(name, []).append(reader)
    for step in definitions.transformations.values():
        for name in step.inputs:
            readers.setdefault(name, []).append(step.name)
    found = set(waiting := list(names))
    while waiting:
        waiting += (new := set(readers.get(waiting.pop(), ())) - found)
        found |= new
    return found


def readers_of(definitions: Definitions, address: str) -> list[str]:
    """The transformations, the macros and the checks of other datasets that read `address` directly."""
    steps = [step.name for step in definitions.transformations.values() if address in step.inputs]
    checks = [c.name for c in definitions.checks.values() if address in c.inputs and c.on != address]
    macros = [each.name for each in definitions.macros.values() if address in each.analysis.inputs]
    return sorted(steps + checks + macros)


def external_inputs(definitions: Definitions) -> set[str]:
    """Every dataset of the library or of another branch that these definitions read."""
    readers: list[Transformation | Check] = [
        *definitions.transformations.values(),
        *definitions.checks.values(),
    ]
    return {name for reader in readers for name in reader.inputs if not is_local(name)}


def named_by(changes: Iterable[Key]) -> set[str]:
    """The datasets and transformations among some changed definitions."""
    return {name for kind, name in changes if kind in ("dataset", "transformation")}
