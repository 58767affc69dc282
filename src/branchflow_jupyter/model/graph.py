"""How definitions depend on each other."""

from collections.abc import Callable, Iterable, Iterator

from .definitions import NO_FEED, Check, Definitions, Mode, Transformation
from .errors import Refused, listed
from .names import is_local


def needs(definitions: Definitions, name: str) -> list[str]:
    """The datasets of this branch that must be ready before `name` is written and checked."""
    step = definitions.transformations.get(name)
    found = list(step.inputs) if step else []
    for check in definitions.checks_on.get(name, ()):
        found += (other for other in check.analysis.inputs if other != name)
    return [other for other in found if is_local(other)]


def in_order(names: Iterable[str], before: Callable[[str], Iterable[str]]) -> list[str]:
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
                raise _cycle([*list(path)[list(path).index(parent) :], parent])
            else:
                path[parent] = iter(before(parent))
    return list(done)


def _cycle(names: list[str]) -> Refused:
    return Refused(
        f"That would make a cycle: {' reads '.join(map(repr, names))}.",
        "A dataset cannot be built from itself. Save the result under a new name.",
    )


def upstream(definitions: Definitions, names: Iterable[str]) -> list[str]:
    """`names` and everything that they need, in running order."""
    return in_order(names, lambda name: needs(definitions, name))


def downstream(definitions: Definitions, names: Iterable[str]) -> set[str]:
    """`names` and every transformation that reads them, however indirectly."""
    readers: dict[str, list[str]] = {}
    for step in definitions.transformations.values():
        for name in step.inputs:
            readers.setdefault(name, []).append(step.name)
    return set(in_order(names, lambda name: readers.get(name, ())))


def readers_of(definitions: Definitions, address: str) -> list[str]:
    """The transformations, and the checks of other datasets, that read `address` directly."""
    steps = [step.name for step in definitions.transformations.values() if address in step.inputs]
    checks = [c.name for c in definitions.checks.values() if address in c.analysis.inputs and c.on != address]
    return sorted(steps + checks)


def external_inputs(definitions: Definitions) -> set[str]:
    """Every dataset of the library or of another branch that these definitions read."""
    readers: list[Transformation | Check] = [
        *definitions.transformations.values(),
        *definitions.checks.values(),
    ]
    return {name for reader in readers for name in reader.analysis.inputs if not is_local(name)}


def feed_candidates(definitions: Definitions, step: Transformation) -> list[str]:
    """The nearest sources, extractors and append datasets upstream of `step`."""

    def passes_through(name: str) -> tuple[str, ...]:
        other = definitions.transformations.get(name)
        return other.inputs if other and definitions.mode(name) is Mode.REPLACE else ()

    return sorted(name for name in in_order(step.inputs, passes_through) if not passes_through(name))


def feed_of(definitions: Definitions, step: Transformation) -> str | None:
    """The dataset whose batches an append step takes. Other steps have none."""
    if definitions.mode(step.name) is Mode.REPLACE or not step.inputs or step.feed == NO_FEED:
        return None
    return step.feed or feed_candidates(definitions, step)[0]


def check_feed(definitions: Definitions, step: Transformation, mode_of: Callable[[str], Mode]) -> None:
    """Refuse an append step for which "each batch exactly once" would be unclear or untrue."""
    if definitions.mode(step.name) is Mode.REPLACE or not step.inputs:
        if step.feed not in (None, NO_FEED):
            raise Refused(
                f"{step.name!r} has a feed, which only an append step with inputs can have.",
                "Add `--mode append`, or pass `--no-feed`.",
            )
        return
    if step.feed == NO_FEED:
        return
    candidates = feed_candidates(definitions, step)
    choose = (
        f"Pass `--feed` with one of {listed(candidates)}, or `--feed none` to append whenever it is named."
    )
    if step.feed is not None and step.feed not in candidates:
        raise Refused(f"{step.feed!r} cannot be the feed of {step.name!r}.", choose)
    if step.feed is None and (len(candidates) > 1 or step.analysis.reads_clock):
        cause = "reads the clock" if len(candidates) == 1 else "could be fed by several datasets"
        raise Refused(f"The append step {step.name!r} {cause}, so it must say which is its feed.", choose)
    feed = step.feed or candidates[0]
    if mode_of(feed) is Mode.APPEND and feed not in step.inputs:
        raise Refused(
            f"{step.name!r} is fed by the append dataset {feed!r} but does not read it directly, "
            "so it would append old rows again.",
            f"Read {feed!r} directly, or make the steps between them append too.",
        )
