"""Whether a set of definitions fits together."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable

from . import database_steps, feeds, graph, limits, macros
from .definitions import Changes, Check, Definition, Definitions, Macro, Module, Transformation
from .errors import Refused, listed, refusal_of
from .feed_rules import check_feed
from .names import MAIN, is_local
from .naming import check_ids_differ
from .reading import Outside, Readings
from .results import Result


def check_change(
    before: Definitions,
    after: Definitions,
    changes: Changes,
    held: Callable[[str], Result | None],
    outside: Outside,
) -> None:
    """Refuse changes that leave two names that differ only by case, a missing input, a cycle or a wrong feed."""
    if len(after.by_key) > limits.DEFINITIONS:
        raise Refused(f"A dataflow can have at most {limits.DEFINITIONS:,} definitions.", "Split it in two.")
    _check_case(before, after, changes)
    check_ids_differ(after)
    macros.check_change(after, changes := macros.with_callers(changes, before, after))
    saved = [new for new in changes.values() if new is not None]
    for reader, name in _reads(after if len(saved) < len(changes) else saved):
        if is_local(name) and name not in after.datasets:
            raise missing_input(reader, name)
    for test in (after if len(saved) < len(changes) else Definitions.of(saved)).tests.values():
        if test.on not in after.transformations:
            raise Refused(
                f"The test {test.name!r} needs the transformation {test.on!r}, which is deleted.",
                f"Bring {test.on!r} back, or delete the test.",
            )
    saved = [new for new in saved if new.kind != "test"]
    touched = [getattr(new, "on", new.name) for new in saved if new.kind not in ("module", "macro")]
    graph.upstream(after, touched)
    steps = [after.transformations[name] for name in touched if name in after.transformations]
    for step in steps:
        if step.name in after.datasets:
            database_steps.check_cursor(step, after.datasets[step.name])
    for step in {step.name: step for step in (*steps, *feeds.appending(after))}.values():
        check_feed_after_change(before, after, step, held, outside)


def _check_case(before: Definitions, after: Definitions, changes: Changes) -> None:
    if any(after.defines(name) and not before.defines(name) for name in graph.named_by(changes)):
        names = after.datasets.keys() | after.transformations.keys()
        if len(set(map(str.lower, names))) < len(names):
            folded = Counter(map(str.lower, names))
            clashing = sorted(name for name in names if folded[name.lower()] > 1)
            raise Refused(f"{listed(clashing)} differ only by case.", "Rename one of them.")


def check_feed_after_change(
    before: Definitions,
    after: Definitions,
    step: Transformation,
    held: Callable[[str], Result | None],
    outside: Outside,
) -> None:
    """A step that the library has put in the wrong fails when it runs. It does not stand in the way of other edits."""
    try:
        check_feed(after, step, held, outside)
    except Refused:
        earlier = before.transformations.get(step.name)
        unchanged = earlier == step and earlier.macros == step.macros
        if not (unchanged and refusal_of(lambda: check_feed(before, step, held, outside))):
            raise


def check_feeds_are_drained(before: Readings, after: Definitions) -> None:
    """Refuse to move a step that has run to another feed while a batch is on its way through the old one."""
    old = feeds.feeds_in(before.definitions)
    for name, feed in old.items():
        step, held = after.transformations.get(name), before.own_result(name)
        if not (step and held and held.recipe) or feeds.feed_of(after, step) == feed:
            continue
        taker = name
        while taker in old:
            if before.batches.has_untaken(taker):
                raise Refused(
                    f"{name!r} would no longer be fed by {feed!r}, while {taker!r} has yet to take a batch "
                    f"of {old[taker]!r} on {before.own.name!r}.",
                    f"Use `%run_transform {name}` there first.",
                )
            taker = old[taker]


def check_nothing_lost(merged: Definitions, *sides: Definitions) -> None:
    """Refuse a merge in which one side uses what the other deleted."""
    orphans = {
        name for name in merged.datasets.keys() - merged.transformations.keys() if merged.orphaned(name)
    }
    for reader, name in _reads(merged) if orphans else ():
        if name in orphans and reader in merged.transformations:
            on_purpose = (side.orphaned(name) and (reader, name) in _reads(side) for side in sides)
            if not any(on_purpose):
                raise missing_input(reader, name)
    hint = "Save the macro again on this branch, or stop calling it."
    macros.check_none_is_lost(merged, *sides, hint=hint)
    gone = {name for side in sides for name in side.modules} - merged.modules.keys()
    importers: list[Transformation | Module] = [*merged.transformations.values(), *merged.modules.values()]
    for user in importers:
        for name in sorted(gone.intersection(user.analysis.imports)):
            raise Refused(
                f"{user.name!r} imports the module {name!r}, which is deleted.",
                "Use `%branch update`, then save the module again or stop importing it.",
            )


def missing_input(reader: str, name: str) -> Refused:
    return Refused(
        f"{reader!r} needs the dataset {name!r}, which is deleted.",
        f"Bring {name!r} back, or change {reader!r} so that it does not need it.",
    )


def _reads(definitions: Iterable[Definition]) -> Iterable[tuple[str, str]]:
    for each in definitions:
        match each:
            case Transformation():
                yield from ((each.name, name) for name in each.inputs)
            case Check():
                yield from ((each.name, name) for name in (each.on, *each.inputs))
            case Macro():
                yield from ((f"{each.name}()", name) for name in each.analysis.inputs)


def check_no_address_dangles(
    merged: Definitions, dataflow: str, branch: str, renamed: Collection[str]
) -> None:
    """A rename rewrites plain names, and not those that lead back to the dataset from outside."""
    gone = {name for name in renamed if name not in merged.datasets}
    addresses = {f"{name}@{branch}" for name in gone} | {
        f"{dataflow}.{name}" for name in gone if branch == MAIN
    }
    for reader, address in _reads(merged) if addresses else ():
        if address in addresses:
            raise Refused(
                f"{reader!r} reads {address!r}, which this renames.", "Have it read the plain name."
            )


def check_branch_inputs(definitions: Definitions) -> None:
    """Production must not come to depend on a branch by accident."""
    for reader, name in _reads(each for each in definitions if each.kind != "macro"):
        step = definitions.transformations.get(reader)
        if "@" in name and not (step and step.allow_branch_inputs):
            raise Refused(
                f"{reader!r} reads {name!r}, and production refuses another branch's dataset as an input.",
                f"Read {name.partition('@')[0]!r}, or save the transformation with `--allow-branch-inputs`.",
            )
