"""What merging a branch would bring to its target."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from . import feeds, graph, macros
from .belonging import Act
from .codec import digest
from .definitions import Changes, Check, Dataset, Definition, Definitions, Transformation, text_of
from .errors import Refused
from .modes import refresh_of
from .plan import Wanted
from .reading import BranchState, Readings
from .results import Result
from .variables import Value

Promoted = Mapping[str, Value | None]
"""None unsets a variable, as the revert of a request that brought it does."""


def with_orphans(merged: Definitions, production: Definitions) -> Definitions:
    """A merge never takes a dataset out of production: it is left there as an orphan."""
    gone = (dataset for name, dataset in production.datasets.items() if name not in merged.datasets)
    orphans: Changes = {("dataset", each.name): replace(each, source=False) for each in gone}
    return merged.changed(orphans) if orphans else merged


def promoted(local: Mapping[str, Value], promote: Collection[str], unset: Collection[str]) -> Promoted:
    values = {name: local[name] for name in promote if name in local and not local[name].secret}
    return {**dict.fromkeys(unset), **values}


def new_sources(changes: Changes, source: BranchState, target: BranchState) -> list[str]:
    """The sources that the target does not have. It may have another of the name, an output, or an orphan."""

    def is_new(dataset: Dataset) -> bool:
        theirs, rows = target.definitions.datasets.get(dataset.name), target.results.get(dataset.name)
        if theirs is None or theirs.origin != dataset.origin:
            return True
        # An orphan becomes its old source again as it is, unless a step has written it or the branch has rows for it.
        return not theirs.source and (dataset.name in source.results or bool(rows and rows.recipe))

    return [
        each.name for each in changes.values() if isinstance(each, Dataset) and each.source and is_new(each)
    ]


def identity(
    changes: Changes,
    values: Promoted,
    arriving: Mapping[str, Result],
    referenced: tuple[str, ...],
) -> str:
    """What a merge applies. Changes that reach the target by other requests are no part of it."""
    return digest(
        sorted((key, new and text_of(new)) for key, new in changes.items()),
        {name: value and value.identity for name, value in values.items()},
        {name: result.identity for name, result in arriving.items()},
        referenced,
    )


def replaced(changes: Changes, values: Promoted, target: BranchState) -> str:
    """Stands for the target's definitions and values that a merge writes over, however they came there."""
    held = target.definitions.by_key
    return identity(
        {key: held.get(key) for key in changes}, {name: target.variables.get(name) for name in values}, {}, ()
    )


def is_empty(changes: Changes, values: Promoted, target: BranchState) -> bool:
    return not changes and all(target.variables.get(name) == value for name, value in values.items())


def rows_appended(state: BranchState) -> dict[str, int]:
    """How many rows each append dataset has."""
    return {
        name: held.row_count
        for name, held in state.results.items()
        if name in state.definitions.datasets and refresh_of(held.mode).accumulates
    }


def rows_that_stay(
    target: BranchState,
    reverted: Definitions,
    values: Promoted,
    before: Mapping[str, int] | None,
    elsewhere: Callable[[Collection[str]], dict[str, int]],
) -> dict[str, int | None]:
    """The rows that were appended with the work that a revert undoes. Without the counts `before` it, None for each."""
    changes = reverted.changes_to(target.definitions)
    sources = [each.name for each in changes.values() if isinstance(each, Dataset) and each.source]
    affected = wanted(reverted, target.definitions, changes, values, sources).reshaped
    held = {name: count for name, count in sorted(rows_appended(target).items()) if name in affected}
    # Rows that were replaced in place do not show in a count.
    keyed = {name: None for name, count in held.items() if count and refresh_of(reverted.mode(name)).keyed}
    return {
        name: None if before is None else count - before.get(name, 0)
        for name, count in (held | elsewhere(affected)).items()
        if count > (before or {}).get(name, 0)
    } | keyed


def merged_state(
    target: BranchState,
    merged: Definitions,
    changes: Changes,
    values: Promoted,
    arrived: Mapping[str, Result],
    *,
    in_production: bool,
) -> BranchState:
    """The target with the merge, before anything has run."""
    state = target.after(changes, merged, Act.MERGE, in_production=in_production)
    variables = {name: value for name, value in {**target.variables, **values}.items() if value}
    return replace(state, variables=variables, results={**state.results, **arrived})


def wanted(
    before: Definitions, after: Definitions, changes: Changes, values: Promoted, arriving: Collection[str]
) -> Wanted:
    """What the merge changes, everything downstream of that, and whatever has new checks."""
    changes = macros.with_callers(changes, before, after)
    modules_changed = any(kind == "module" for kind, _ in changes)
    edited = {
        name
        for name, step in after.transformations.items()
        if (
            (("transformation", name) in changes or modules_changed)
            and after.code_identity(name) != before.code_identity(name)
        )
        or (values and values.keys() & after.needs_of(step).variables)
    }
    old_feeds = feeds.feeds_in(before)
    edited |= {name for name, feed in feeds.feeds_in(after).items() if old_feeds.get(name) != feed}
    rechecked = {new.on for new in changes.values() if isinstance(new, Check)}
    rechecked |= {
        new.name for new in changes.values() if isinstance(new, Dataset) and _asks_more(new, before)
    }
    affected = graph.downstream(after, edited.union(arriving, _rebuilt(before, after)))
    rechecked |= {
        check.on
        for check in after.checks.values()
        if affected.intersection(check.inputs) or values.keys() & check.needs.variables
    }
    return Wanted(
        fresh=frozenset(affected | rechecked),
        tried=frozenset(edited),
        reshaped=frozenset(affected),
        reporting=True,
    )


def _rebuilt(before: Definitions, after: Definitions) -> set[str]:
    earlier = before.datasets
    return {
        name
        for name in after.rebuilt
        if name in earlier and earlier[name].rebuilds != after.datasets[name].rebuilds
    }


def _asks_more(dataset: Dataset, before: Definitions) -> bool:
    """Whether its rows may have a key to pass, or other partitions to move to."""
    earlier = before.datasets.get(dataset.name)
    return bool(dataset.key) or dataset.partition_by != (earlier.partition_by if earlier else ())


def check_promotions(promote: Collection[str], values: Promoted, source: str) -> None:
    for name in promote:
        if name not in values:
            raise Refused(
                f"The request promotes {name!r}, which is no longer a local variable of {source!r}.",
                "Set it again, or edit the request. In a cell: submit again with `--no-promote`.",
            )


def check_sources_arrive(
    names: Collection[str], source: BranchState, target: Definitions, merged: Readings
) -> None:
    for name in names:
        generations = {
            each.generation for each in (source.results.get(name), target.datasets.get(name)) if each
        }
        if generations - {merged[name].generation}:
            raise Refused(
                f"The new source {name!r} cannot arrive with its rows, since one side has rebuilt one of that name.",
                "Use `%branch update` and import it again, or give it another name with `%dataset rename`.",
            )
        if name not in source.results and (name in target.datasets or merged[name].result is None):
            raise Refused(
                f"The new source {name!r} has no rows on {source.name!r} to arrive with.",
                "Import them there, or first merge the branch that has them.",
            )


def check_variables(definition: Definition | None, merged: Readings) -> None:
    if not isinstance(definition, Transformation | Check):
        return
    if definition.kind == "transformation" and merged[definition.name].blocked:
        return
    for name in definition.needs.variables:
        if name not in merged.own.variables and name not in definition.analysis.optional:
            raise Refused(
                f"{definition.name!r} needs the variable {name!r}, which {merged.own.name!r} does not have.",
                "Edit the request to promote it, or have the target's owner set it there. "
                f"In a cell: submit again with `--promote {name}`.",
            )
